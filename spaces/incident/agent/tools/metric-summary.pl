use strict;
use warnings;
use Evidence;
use List::Util 'reduce';
use POSIX 'strftime';

my ($path, $containing) = @ARGV;
my $text = contents($path);
my @series = $text =~ /\A\s*\{/ ? map { queried($_) } documents($text) : scraped($text);
my @shown = grep { index($_->[0], $containing) >= 0 } @series;
printf "%d of %d series.\n", scalar @shown, scalar @series;
print "$_->[0] $_->[1]\n" for @shown;

sub scraped {
  my ($text) = @_;
  my %type = $text =~ /^# TYPE (\S+) (\w+)/mg;
  my @found;
  while ($text =~ /^([a-zA-Z_:][\w:]*)(\{(?:[^"}\n]|"(?:[^"\\\n]|\\.)*")*\})?[ \t]+([-+]?(?:\.?\d[\d.eE+-]*|Inf)|NaN)(?!\S)/mg) {
    my ($name, $labels, $value) = ($1, $2 // '', $3);
    my $type = $type{$name} // $type{ $name =~ s/_(?:bucket|sum|count|total)$//r };
    push @found, ["$name$labels", $type ? "$value ($type)" : $value];
  }
  return @found ? @found : die "$path has no Prometheus samples. Use read.\n";
}

sub queried {
  my ($response) = @_;
  die "The saved query failed: $response->{error}\n" if $response->{error};
  my $result = $response->{data}{result} // die "$path has no data.result. Save the whole response.\n";
  return ['scalar', sample($result)] if @$result && !ref $result->[0];
  return map { [name(%{ $_->{metric} // {} }), course(@{ $_->{values} // [$_->{value} // ()] })] } @$result;
}

sub name {
  my %labels = @_;
  my $name = delete $labels{__name__} // '';
  return $name . '{' . join(',', map { qq($_="$labels{$_}") } sort keys %labels) . '}';
}

sub sample { return "$_[0][1] at " . strftime '%Y-%m-%dT%H:%M:%SZ', gmtime $_[0][0] }

sub course {
  return sample(@_) if @_ == 1;
  my @finite = grep { $_->[1] !~ /NaN|Inf/ } @_;
  my $count = sprintf '%d samples, %d finite', scalar @_, scalar @finite;
  return $count unless @finite;
  my $size = sub { abs($finite[ $_[0] ][1] - $finite[ $_[0] - 1 ][1]) };
  my $step = reduce { $size->($b) > $size->($a) ? $b : $a } 1 .. $#finite;
  return join "\n  ", $count,
    'first ' . sample($finite[0]) . ', last ' . sample($finite[-1]),
    'min ' . sample(reduce { $b->[1] < $a->[1] ? $b : $a } @finite) . ', max ' . sample(reduce { $b->[1] > $a->[1] ? $b : $a } @finite),
    $step && $size->($step) ? "largest step from $finite[$step - 1][1] to " . sample($finite[$step]) : ();
}
