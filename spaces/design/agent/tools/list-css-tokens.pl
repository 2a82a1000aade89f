use strict;
use warnings;
use Sources;

my (%definitions, %uses, @literals);
for my $source (sources($ARGV[0])) {
  # Comments are blanked, not removed, so that offsets still give the right line.
  local $_ = $source->{text} =~ s{((?<![\w*"'/])/\*.*?\*/)}{' ' x length $1}gser;
  $uses{$1}++ while /var\(\s*(--[\w-]+)/g;
  next if $source->{path} =~ /\.[jt]sx?$/;
  my $sass = $source->{path} =~ /\.scss$/;
  if ($sass) { $uses{$1}++ while /(\$[\w-]++)(?!\s*:)/g }
  while (/(?<![\w&.-])(\$?[\w-]++)\s*:\s*([^;{}<>"]*+(?:"[^"\n]*"[^;{}<>"]*+)*+)(?=[;}"])/g) {
    my ($name, $value, $offset) = ($1, $2, $-[0]);
    $value = join ' ', split ' ', $value;
    if ($name =~ /^--/ || $sass && $name =~ /^\$/) { push @{ $definitions{$name} }, "$value (" . place($source, $offset) . ')' }
    elsif ($value =~ /#[[:xdigit:]]{3,8}\b|\b(?:rgba?|hsla?|oklch)\(\s*[\d.]/) { push @literals, place($source, $offset) . " $name: $value" }
  }
}
printf "Tokens: %d.\n", scalar keys %definitions;
printf "%s: %s; uses: %d\n", $_, join(', ', @{ $definitions{$_} }), $uses{$_} // 0 for sort keys %definitions;
print "Not defined in these styles: $_\n" for grep { /^--/ && !$definitions{$_} } sort keys %uses;
print "Literal colour: $_\n" for @literals;
