use strict;
use warnings;

sub luminance {
  my ($hex) = $_[0] =~ /\A#?((?:[[:xdigit:]]{3}){1,2})\z/ or die "Write $_[0] as #rgb or #rrggbb.\n";
  $hex =~ s/(.)/$1$1/g if length $hex == 3;
  my ($red, $green, $blue) = map { $_ <= 0.04045 ? $_ / 12.92 : (($_ + 0.055) / 1.055)**2.4 } map { hex() / 255 } $hex =~ /../g;
  return 0.2126 * $red + 0.7152 * $green + 0.0722 * $blue;
}

my ($dark, $light) = sort { $a <=> $b } map { luminance($_) } @ARGV;
# Rounded down, so that a near miss never reads as a pass.
my $ratio = int(100 * ($light + 0.05) / ($dark + 0.05) + 1e-9) / 100;
printf "%.2f:1. AA text (4.5): %s. Large text and controls (3): %s.\n", $ratio, map { $ratio >= $_ ? 'passes' : 'fails' } 4.5, 3;
