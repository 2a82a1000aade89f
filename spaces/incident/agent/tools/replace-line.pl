use strict;
use warnings;
use Cwd 'abs_path';

my ($action, $path, $number, $before, $after) = @ARGV;
s/\A\s+|\s+\z//g for $before, $after;
"$before$after" !~ /[\r\n]/ or die "Give one line at a time.\n";
my $real = abs_path($path) // '';
-f $real && $real =~ m{^/workspace/} && $real !~ m{/\.git(?:/|$)} or die "$path is not a file of the workspace, outside .git.\n";

# Calls of one turn may run at once.
open my $lock, '<', '/workspace' or die "Cannot open the workspace: $!.\n";
flock $lock, 2;
open my $file, '<', $real or die "Cannot read $path: $!.\n";
my @lines = <$file>;
$number >= 1 && $number <= @lines or die "$path has no line $number.\n";
my ($indent, $text, $ending) = $lines[$number - 1] =~ /\A([ \t]*)(.*?)(\s*)\z/s;

if ($text ne $after) {
  $action eq 'apply' && $text eq $before or die "Line $number of $path reads: $text\nNothing was changed.\n";
  $lines[$number - 1] = "$indent$after$ending";
  open my $next, '>', "$real.$$.tmp" or die "Cannot write $path: $!.\n";
  print {$next} @lines and close $next and chmod((stat $real)[2] & 07777, "$real.$$.tmp") and rename "$real.$$.tmp", $real
    or die "Cannot write $path: $!.\n";
}
print "Line $number of $path now reads: $after\n";
