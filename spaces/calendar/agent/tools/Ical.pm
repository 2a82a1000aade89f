# An event is a list of raw properties, so those that are not changed keep their bytes.
package Ical;
use strict;
use warnings;
use Exporter 'import';
our @EXPORT = qw(events property text escaped put);

# A nested component, such as an alarm, is one item, which hides its properties.
sub events {
  my ($calendar) = @_;
  my @events;
  while ($calendar =~ /^BEGIN:VEVENT\r?\n(.*?)^END:VEVENT/gmsi) {
    my ($body, $event) = ($1, { offset => $-[1], length => length $1 });
    push @{ $event->{items} }, $1 while $body =~ /\G(BEGIN:(\w+)(?s:.*?)^END:\2\r?\n|.*\n(?:[ \t].*\n)*)/gmi;
    push @events, $event;
  }
  return @events;
}

# Each property of this name, as its value and parameters.
sub property {
  my ($event, $name) = @_;
  return map { s/\r?\n[ \t]?//gr =~ /\A$name((?:;(?:[^:"]|"[^"]*")*)?):(.*)/i ? [$2, $1] : () } @{ $event->{items} };
}

sub text {
  my ($first) = property(@_);
  return $first ? $first->[0] =~ s/\\(.)/lc $1 eq 'n' ? "\n" : $1/ger : '';
}

sub escaped { return $_[0] =~ s/([\\;,])/\\$1/gr =~ s/\r\n|[\r\n]/\\n/gr =~ tr/\x00-\x08\x0B-\x1F\x7F//dr }

# Replaces, adds or, without a line, removes a property. Lines fold at 75 bytes, between characters.
sub put {
  my ($event, $name, $line) = @_;
  my @folded = defined $line ? join("\r\n ", $line =~ /(.{1,74})(?![\x80-\xBF])/g) . "\r\n" : ();
  my $items = $event->{items} //= [];
  my ($same) = grep { $items->[$_] =~ /\A$name[;:]/i } 0 .. $#$items;
  my ($nested) = grep { $items->[$_] =~ /\ABEGIN:/i } 0 .. $#$items;
  splice @$items, $same // $nested // scalar @$items, defined $same ? 1 : 0, @folded;
}

1;
