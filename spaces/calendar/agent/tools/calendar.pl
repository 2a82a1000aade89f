# Times are written in UTC, which every calendar reads without a VTIMEZONE.
use strict;
use warnings;
use Clock;
use Ical;
use Store;

my ($path, $day, $utc) = ('calendar.ics', 86400, '%Y%m%dT%H%M%SZ');
my ($action, $zone, @arguments) = @ARGV;
known_zone($zone) or die "$zone is not in this system's time zone database. Use a name such as Europe/Berlin, or UTC.\n";
my $calendar = load($path) || "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Watchbill//Calendar//EN\r\nEND:VCALENDAR\r\n";
$calendar =~ /^END:VCALENDAR\s*\z/mi or die "$path does not end with END:VCALENDAR. Ask the person to repair it.\n";
my @events = events($calendar);

sub moment {
  my ($value, $parameters) = @{ $_[0] };
  my $in = $value =~ s/Z$// ? 'UTC' : $parameters =~ /TZID="?([^";]+)/i ? $1 : $zone;
  known_zone($in) or die "it starts or ends at $value in the unknown zone $in\n";
  return instant(wall($value), $in);
}

sub span {
  my ($event) = @_;
  my ($start) = property($event, 'DTSTART') or die "it has no start\n";
  my ($end) = property($event, 'DTEND');
  my ($from, $whole) = (moment($start), $start->[0] !~ /T/ || 0);
  my %seconds = (W => 7 * $day, D => $day, H => 3600, M => 60, S => 1);
  my ($length, $duration) = (0, text($event, 'DURATION'));
  $length += $1 * $seconds{$2} while $duration =~ /(\d+)([WDHMS])/g;
  return ($from, $end ? moment($end) : $whole ? instant(wall($start->[0]) + ($length || $day), $zone) : $from + $length, $whole);
}

sub repeats { return property($_[0], 'RRULE') + property($_[0], 'RDATE') }

sub shown {
  my ($event) = @_;
  my ($from, $to, $whole) = eval { span($event) };
  my $when = !defined $from ? 'Time unclear, as ' . $@ =~ s/\.?\n//r
    : $whole ? join(' to ', map { local_time('%a %Y-%m-%d', $_, $zone) } $from, $to - 1) . ', all day'
    : join ' to ', map { local_time('%a %Y-%m-%d %H:%M', $_, $zone) } $from, $to;
  my @details = map { length text($event, $_) ? lc($_) . ': ' . substr text($event, $_), 0, 300 : () } qw(LOCATION DESCRIPTION STATUS TRANSP);
  for my $name (repeats($event) ? qw(DTSTART RRULE RDATE EXDATE) : 'RECURRENCE-ID') {
    push @details, "$name$_->[1]:$_->[0]" for property($event, $name);
  }
  return join("\n  ", map { tr/\n/ /r } "$when: " . text($event, 'SUMMARY'), 'id: ' . text($event, 'UID'), @details) . "\n";
}

# An event that repeats, or whose time is unclear, may fall in the period, so it is never hidden.
sub during {
  my ($from, $to) = @_;
  return map { $_->[0] } sort { ($a->[1] // 0) <=> ($b->[1] // 0) }
    grep { !defined $_->[1] || $_->[1] < $to && ($_->[2] > $from || $_->[1] >= $from || repeats($_->[0])) }
    map { [$_, eval { span($_) }] } @events;
}

sub stamp {
  my ($time) = @_;
  my @instants = instants(wall($time), $zone);
  @instants or die "$time does not exist in $zone, since the clocks go forward.\n";
  @instants == 1 or die "$time occurs twice in $zone, since the clocks go back. Give it in UTC.\n";
  return local_time($utc, $instants[0], 'UTC');
}

sub change {
  my ($event, $title, $start, $end, $location, $description, $status) = @_;
  if (length "$start$end") {
    length $start && length $end && ($start =~ /T/) == ($end =~ /T/) or die "Give both start and end, in the same form.\n";
    !repeats($event) or die "A repeating event cannot be moved here. Use a calendar application.\n";
    my @times = $start =~ /T/ ? map { ':' . stamp($_) } $start, $end
      : map { local_time(';VALUE=DATE:%Y%m%d', $_, 'UTC') } wall($start), wall($end) + $day;
    $times[0] lt $times[1] or die "The end must be after the start.\n";
    put($event, @$_) for ['DTSTART', "DTSTART$times[0]"], ['DTEND', "DTEND$times[1]"], ['DURATION'];
  }
  my %texts = (SUMMARY => $title, LOCATION => $location, DESCRIPTION => $description, STATUS => uc($status // ''));
  put($event, $_, "$_:" . escaped($texts{$_})) for grep { length $texts{$_} } sort keys %texts;
  put($event, 'DTSTAMP', 'DTSTAMP:' . local_time($utc, time, 'UTC'));
}

sub confirm {
  my ($event) = @_;
  save($path, $calendar);
  print "Saved. Times are in $zone.\n", shown($event);
  my ($from, $to) = eval { span($event) };
  return if !defined $from || text($event, 'STATUS') eq 'CANCELLED';
  print 'May clash with ', shown($_) for grep { $_ != $event && text($_, 'STATUS') ne 'CANCELLED' } during($from, $to);
}

sub list {
  my ($first, $days) = @_;
  $days >= 1 && $days <= 3660 or die "Give 1 to 3660 days.\n";
  my $from = wall($first || local_time('%Y-%m-%d', time, $zone));
  my @found = during(map { instant($_, $zone) } $from, $from + $days * $day);
  printf "Now: %s. Times are in %s. Events: %d.\n", local_time('%a %Y-%m-%d %H:%M', time, $zone), $zone, scalar @found;
  print shown($_) for @found;
}

sub create {
  my ($title, $start) = @_;
  $title =~ /\S/ && length $start or die "An event needs a title, a start and an end.\n";
  open my $random, '<', '/dev/urandom' or die "Cannot make an id: $!.\n";
  read $random, my $bytes, 16;
  my $event = {};
  put($event, 'UID', 'UID:' . unpack 'H*', $bytes);
  change($event, @_);
  return print "Already there. Times are in $zone.\n", shown($_)
    for grep { text($_, 'SUMMARY') eq text($event, 'SUMMARY') && text($_, 'DTSTART') eq text($event, 'DTSTART') && text($_, 'STATUS') ne 'CANCELLED' } @events;
  my $block = join '', "BEGIN:VEVENT\r\n", @{ $event->{items} }, "END:VEVENT\r\n";
  $calendar =~ s/^(?=END:VCALENDAR\s*\z)/$block/mi;
  confirm($event);
}

sub update {
  my $id = shift;
  my ($event) = grep { text($_, 'UID') eq $id && !property($_, 'RECURRENCE-ID') } @events
    or die "No event or series has that id. Take it from list-events.\n";
  change($event, @_);
  put($event, 'SEQUENCE', 'SEQUENCE:' . (1 + (text($event, 'SEQUENCE') || 0)));
  substr($calendar, $event->{offset}, $event->{length}) = join '', @{ $event->{items} };
  confirm($event);
}

my %actions = (list => \&list, create => \&create, update => \&update);
$actions{$action}->(@arguments);
