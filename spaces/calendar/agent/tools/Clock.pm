# Converts between instants and local times, by the system's time zone database.
package Clock;
use strict;
use warnings;
use Exporter 'import';
use List::Util 'uniq';
use POSIX qw(mktime strftime tzset);
our @EXPORT = qw(known_zone local_time wall instants instant);

sub known_zone { return $_[0] eq 'UTC' || $_[0] =~ m{\A[A-Z][\w+-]*(?:/[\w+-]+)*\z} && -f "/usr/share/zoneinfo/$_[0]" }

sub local_time {
  my ($format, $instant, $zone) = @_;
  local $ENV{TZ} = $zone;
  tzset();
  return strftime $format, localtime $instant;
}

# A date or local time, in ISO 8601 with or without separators, as seconds on a clock that never shifts.
sub wall {
  my ($text) = @_;
  my @parts = map { $_ // '00' } $text =~ /\A(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d)(?::?(\d\d))?)?\z/;
  local $ENV{TZ} = 'UTC';
  tzset();
  my $seconds = @parts ? mktime(@parts[5, 4, 3, 2], $parts[1] - 1, $parts[0] - 1900) : undef;
  defined $seconds && strftime('%Y%m%d%H%M%S', gmtime $seconds) eq join '', @parts
    or die "$text is not a valid YYYY-MM-DD or YYYY-MM-DDTHH:MM.\n";
  return $seconds + 0;
}

sub reading { return wall(local_time('%Y%m%dT%H%M%S', @_)) }

# None where the clocks skip this time, and two where they repeat it.
sub instants {
  my ($wall, $zone) = @_;
  return grep { reading($_, $zone) == $wall } uniq map { $wall - (reading($_, $zone) - $_) } $wall - 86400, $wall + 86400;
}

# As RFC 5545 reads such a time: by the offset in force before the change.
sub instant {
  my ($wall, $zone) = @_;
  return (instants($wall, $zone))[0] // $wall - (reading($wall - 86400, $zone) - ($wall - 86400));
}

1;
