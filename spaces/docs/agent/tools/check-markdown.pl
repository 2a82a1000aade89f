use strict;
use warnings;
use File::Basename 'dirname';

my ($path) = @ARGV;
-f $path and open my $file, '<', $path or die "$path is not a readable file. Find one with glob.\n";
my ($level, $fence, $opened, @problems);
while (<$file>) {
  s/\r?\n//;
  if ($fence) { undef $fence if /^\s*\Q$fence\E+\s*$/; next }
  if (/^\s*(`{3,}(?!.*`)|~{3,})/) { ($fence, $opened) = ($1, $.); next }
  if (/^(#{1,6}) /) {
    print "$.: $_\n";
    push @problems, "$.: the heading skips a level" if $level && length $1 > $level + 1;
    $level = length $1;
  }
  s/(`+).*?\1//g;
  while (/(?:\]\(|^\[[^^\]][^\]]*\]:)\s*(?:<([^>]+)>|((?:[^\s()]|\([^\s()]*\))+))/g) {
    my $target = ($1 // $2) =~ s/[#?].*//r =~ s/%([[:xdigit:]]{2})/chr hex $1/ger;
    next if $target =~ m{^(?:$|//|[a-z][a-z\d+.-]*:)}i;
    push @problems, "$.: $target does not exist" unless -e ($target =~ m{^/} ? ".$target" : dirname($path) . "/$target");
  }
}
push @problems, "$opened: the code fence is never closed" if $fence;
print @problems ? join("\n", 'Problems:', @problems) : 'No problems.', "\n";
