# A task is a line such as: - [ ] Renew the certificate (priority: high) (due: 2026-03-01)
use strict;
use warnings;
use POSIX 'strftime';
use Store;

my $path = 'TASKS.md';
my @lines = split /^/, load($path);
my ($fence, $heading, @tasks) = ('', '');
for my $number (1 .. @lines) {
  local $_ = $lines[$number - 1];
  if ($fence) { $fence = '' if /^\s*\Q$fence\E+\s*$/; next }
  if (/^\s*(`{3,}(?!.*`)|~{3,})/) { $fence = $1; next }
  $heading = $1 if /^(#+ [^\r\n]*)/;
  my ($bullet, $mark, $gap, $text, $ending) = /\A((?:\xEF\xBB\xBF)?\s*(?:[-*+]|\d+[.)])\s+\[)([ xX])(\][ \t]+)(.*?)(\s*)\z/s or next;
  push @tasks, { number => $number, heading => $heading, bullet => $bullet, mark => $mark, gap => $gap, text => $text, ending => $ending,
    title => $text =~ s/ \((?:priority|due): [^)]*\)//gr, status => $mark eq ' ' ? 'open' : 'done' };
}

sub title {
  my $title = shift =~ s/\A\s+|\s+\z//gr;
  $title =~ /\A[^\r\n]+\z/ or die "A title is one line of text.\n";
  $title !~ /\((?:priority|due): / or die "Give the priority and due date apart from the title.\n";
  return $title;
}

sub annotated {
  my ($text, %values) = @_;
  if (length $values{due} && $values{due} ne 'none') {
    my ($year, $month, $day) = $values{due} =~ /\A(\d{4})-(\d\d)-(\d\d)\z/;
    $year && strftime('%Y-%m-%d', 0, 0, 12, $day, $month - 1, $year - 1900) eq $values{due}
      or die "$values{due} is not a date. Write YYYY-MM-DD.\n";
  }
  for my $key (grep { length $values{$_} } qw(priority due)) {
    my $note = $values{$key} eq 'none' ? '' : " ($key: $values{$key})";
    $text =~ s/ \($key: [^)]*\)/$note/ or $text .= $note;
  }
  return $text;
}

sub list {
  my ($status) = @_;
  my @shown = grep { $status eq 'all' || $_->{status} eq $status } @tasks;
  printf "Today is %s (UTC). %d of %d tasks.\n", strftime('%A %Y-%m-%d', gmtime), scalar @shown, scalar @tasks;
  my $above = '';
  for (@shown) {
    print $above = $_->{heading}, "\n" if $_->{heading} ne $above;
    print "$_->{number}: [$_->{mark}] $_->{text}\n";
  }
}

sub create {
  my ($title, $priority, $due) = (title(shift), @_);
  my $text = annotated($title, priority => $priority, due => $due);
  return print "Already on line $_->{number}: $_->{text}\n" for grep { $_->{title} eq $title && $_->{status} eq 'open' } @tasks;
  !$fence or die "$path ends inside a code fence. Ask the person to close it.\n";
  my $before = join('', @lines) || "# Tasks\n\n";
  my $newline = $before =~ /\r\n/ ? "\r\n" : "\n";
  save($path, $before . ($before =~ /\n\z/ ? '' : $newline) . "- [ ] $text$newline");
  print "Added: $text\n";
}

sub update {
  my ($title, $priority, $due, $status, $rename, $number) = @_;
  my @found = grep { ($_->{title} eq $title || $_->{text} eq $title) && (!$number || $_->{number} == $number) } @tasks;
  @found or die "No task matches. Take its title from list-tasks.\n";
  @found == 1 or die 'That title is on lines ' . join(', ', map { $_->{number} } @found) . ". Give `line` too.\n";
  my ($task) = @found;
  $task->{text} = join '', title($rename), $task->{text} =~ / \((?:priority|due): [^)]*\)/g if length $rename;
  $task->{text} = annotated($task->{text}, priority => $priority, due => $due);
  $task->{mark} = $status eq 'done' ? 'x' : ' ' if $status && $status ne $task->{status};
  $lines[$task->{number} - 1] = join '', @$task{qw(bullet mark gap text ending)};
  save($path, join '', @lines);
  print "Updated: [$task->{mark}] $task->{text}\n";
}

my %actions = (list => \&list, create => \&create, update => \&update);
my $action = shift;
$actions{$action}->(@ARGV);
