use strict;
use warnings;

my ($path, $containing) = @ARGV;
-e $path or die "$path does not exist. Find the logs with glob.\n";
my $wanted = length $containing ? qr/\Q$containing\E/i
  : qr/(?:error|exception)\b(?!"?[:=] ?(?:null|nil|false|""))|\b(?:err|warn(?:ing)?|fatal|panic|crit(?:ical)?|fail(?:ed|ure)|refused|timed out|killed|out of memory|no space left)\b|^[EWF]\d{4} |(?:" |status"?[:= ] ?)5\d\d\b|"level":[456]0\b/i;
my $iso = qr/\d{4}[-\/]\d\d[-\/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/;
my $time = qr/$iso|\d\d\/\w{3}\/\d{4}(?::\d\d){3}(?: [+-]\d{4})?|\b[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d|(?<=^[IEWF])\d{4} [\d:.]{8,}|\b1\d{9}(?:\d{3}|\.\d+)?\b/;
my @months = qw(Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec);
my %month = map { $months[$_] => sprintf '%02d', $_ + 1 } 0 .. 11;

sub files {
  my ($path) = @_;
  return -f $path ? $path : () unless -d $path;
  opendir my $folder, $path or die "Cannot read $path: $!.\n";
  return map { files($_) } grep { !-l } map { "$path/$_" } sort grep { !/^\./ } readdir $folder;
}

# Rotated files come in any order, so times are compared as text that sorts.
sub sortable {
  local $_ = shift;
  s{^(\d\d)/(\w{3})/(\d{4})}{$3 . ($month{$2} // '') . $1}e or s/^([A-Z]\w\w) +(\d+)/($month{$1} \/\/ '') . sprintf '%02d', $2/e;
  return s/(?<=:\d\d)(?:Z| ?[+-]\d\d:?\d\d)$//r =~ tr/0-9//cdr;
}

my ($lines, $matches, %groups) = (0, 0);
for my $name (files($path =~ s{(?<=.)/+$}{}r)) {
  my $file;
  ($name =~ /\.gz$/ ? open $file, '-|', 'gzip', '-dc', '--', $name : -T $name ? open $file, '<', $name : do { print "Skipped $name, which is not text.\n"; next })
    or die "Cannot read $name: $!.\n";
  my $at;
  while (my $line = <$file>) {
    $lines++;
    $line =~ s/\e\[[\d;]*m|\r?\n//g;
    # A line of a stack trace has the time of the entry above it.
    $at = $1 if $line =~ /($time)/;
    next unless $line =~ $wanted;
    $matches++;
    my $signature = substr($line, 0, 2000) =~ s/$time//gr
      =~ s/\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b(?=[a-f]*\d)(?:0x)?[[:xdigit:]]{8,}\b/#/gr
      =~ s/((?:request|req|trace|span)[_-]?id"?[:=] ?"?)[\w-]+/$1#/gir
      =~ s/((?:" |status"?[:= ] ?)[1-5]\d\d\b)|\d+(?:\.\d+)*/$1 \/\/ '#'/ger =~ s/\s+/ /gr =~ s/^ //r;
    keys %groups < 100_000 or die "There are over 100,000 signatures. Narrow the path, or set `containing`.\n";
    my $group = $groups{$signature} //= {};
    my $seen = { at => $at // 'no time', order => sortable($at // ''), where => "$name:$.", line => substr $line, 0, 240 };
    $group->{count}++;
    $group->{first} = $seen if !$group->{first} || $seen->{order} lt $group->{first}{order};
    $group->{last} = $seen if !$group->{last} || $seen->{order} ge $group->{last}{order};
  }
  close $file or die "Cannot read all of $name.\n";
}

my @ranked = sort { $groups{$b}{count} <=> $groups{$a}{count} || $a cmp $b } keys %groups;
printf "%d of %d lines match. Signatures: %d%s.\n", $matches, $lines, scalar @ranked, @ranked > 25 ? ', of which 25 follow' : '';
for (splice @ranked, 0, 25) {
  my ($count, $first, $last) = @{ $groups{$_} }{qw(count first last)};
  print "\n${count}x ", substr($_, 0, 200), "\n  first $first->{at}, last $last->{at}\n  $first->{where}: $first->{line}\n";
}
