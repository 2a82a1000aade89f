# Reads and replaces files as bytes, so that what people wrote by hand stays as it is.
package Store;
use strict;
use warnings;
use Cwd 'abs_path';
use Exporter 'import';
our @EXPORT = qw(load save);

# Calls of one turn may run at once, so each holds this lock until it exits.
open our $lock, '<', '.' or die "Cannot open the workspace: $!.\n";
flock $lock, 2;

sub load {
  my ($path) = @_;
  return '' unless -e $path;
  -f $path and open my $file, '<', $path or die "$path is not a readable file.\n";
  local $/;
  return scalar <$file>;
}

sub save {
  my ($path, $bytes) = @_;
  my $real = abs_path($path) // die "The folder of $path does not exist.\n";
  $real =~ m{^/workspace/} or die "$path is outside the workspace.\n";
  my ($next, $mode) = ("$real.$$.tmp", (stat $real)[2] // 0644);
  my $file;
  open $file, '>', $next and print {$file} $bytes and close $file and chmod $mode & 07777, $next and rename $next, $real
    or die "Cannot write $path: $!.\n";
}

1;
