use strict;
use warnings;
use List::Util qw(all uniq);
use Store;

my $tag = qr{[A-Za-z\x80-\xFF][\w\x80-\xFF/-]*};

sub folded { utf8::decode(my $text = shift); return lc $text }

sub notes {
  my ($path) = @_;
  opendir my $folder, $path or return $path =~ /\.md$/ ? $path : ();
  return map { notes($_) } grep { !-l } map { "$path/$_" } sort grep { !/^\./ } readdir $folder;
}

# Hashtags outside code, and the tags that other editors keep in front matter.
sub tags_of {
  my ($text) = @_;
  my ($front) = $text =~ /\A---\r?\n(.*?)^---/ms;
  my ($listed) = ($front // '') =~ /^tags:(.*(?:\n\s*- .*)*)/m;
  return uniq(($listed // '') =~ /($tag)/g, $text =~ s/(`+).*?\1//gsr =~ /(?<!\S)#($tag)/g);
}

sub parsed { return uniq map { /\A#?($tag)\z/ ? $1 : die "$_ is not a tag. Start with a letter, and use letters, digits, - and /.\n" } grep { length } split /[\s,]+/, shift }

sub tagged {
  my ($text, $tags) = @_;
  my %has = map { folded($_) => 1 } tags_of($text);
  my $added = join '', map { " #$_" } grep { !$has{ folded($_) }++ } parsed($tags);
  return $text if !$added || $text =~ s/^(Tags: #[^\r\n]*)(?=\s*\z)/$1$added/m;
  my $newline = $text =~ /\r\n/ ? "\r\n" : "\n";
  return $text . ($text =~ /\n\z/ ? '' : $newline) . "${newline}Tags:$added$newline";
}

sub search {
  my @words = split ' ', folded(shift);
  my @wanted = map { folded($_) } parsed(shift);
  my ($found, @notes) = (0, notes('notes'));
  for my $path (@notes) {
    my $text = load($path);
    my ($whole, @tags) = (folded($path) . ' ' . folded($text), tags_of($text));
    my %has = map { folded($_) => 1 } @tags;
    next unless (all { $has{$_} } @wanted) && all { index($whole, $_) >= 0 } @words;
    $found++;
    print join(' ', $path, map { "#$_" } @tags), "\n";
    my @lines = split /\r?\n/, $text;
    my @matches = grep { my $line = folded($lines[$_]); grep { index($line, $_) >= 0 } @words } 0 .. $#lines;
    printf "  %d: %.300s\n", $_ + 1, $lines[$_] for splice @matches, 0, 3;
  }
  printf "%d of %d notes.\n", $found, scalar @notes;
}

sub create {
  my ($title, $body, $tags) = @_;
  utf8::encode(my $name = substr join('-', folded($title) =~ /\w+/gu), 0, 60);
  length $name && $title !~ /[\r\n]/ or die "A title is one line, with a letter or digit.\n";
  my $path = "notes/$name.md";
  my $text = tagged("# $title\n\n" . $body =~ s/\n*\z/\n/r, $tags);
  !-e $path || load($path) eq $text or die "$path exists. Edit it, or choose another title.\n";
  mkdir 'notes';
  save($path, $text);
  print "Wrote $path.\n";
}

sub tag {
  my ($path, $tags) = @_;
  $path =~ s{^(?:/workspace|\.)/}{};
  grep { $_ eq $path } notes('notes') or die "$path is not a note. Find it with search-notes.\n";
  my $text = tagged(load($path), $tags);
  save($path, $text);
  print join(' ', $path, map { "#$_" } tags_of($text)), "\n";
}

my %actions = (search => \&search, create => \&create, tag => \&tag);
my $action = shift;
$actions{$action}->(@ARGV);
