use strict;
use warnings;
use Sources;

my (@components, %users);
for my $source (sources($ARGV[0])) {
  local $_ = $source->{text};
  $users{ lc $1 =~ tr/-//dr }{ $source->{path} } = 1 while /<([A-Z]\w*|[a-z]\w*-[\w-]+)/g;
  push @components, [$1, "$source->{path}:1"] if $source->{path} =~ m{([^/]+)\.(?:vue|svelte|astro)$};
  push @components, [$1, place($source, $-[0])] while /(?:customElements\.define\(|\@customElement\(|\bselector:)\s*["'](\w+-[\w-]+)/g;
  next unless $source->{path} =~ /\.[jt]sx$/ || $source->{path} =~ /\.js$/ && m{</\w|/>};
  push @components, [$1 // $2, place($source, $-[0])]
    while /^(?:export\s+(?:default\s+)?)?(?:(?:async\s+)?(?:function|class)\s+([A-Z]\w*)|const\s+([A-Z]\w*)[^=\n]*=\s*(?:[(<]|\w+\s*=>|function|styled|(?:React\.)?(?:memo|forwardRef)))/mg;
}
printf "Components: %d.\n", scalar @components;
printf "%s %s (files using it: %d)\n", @$_, scalar keys %{ $users{ lc $_->[0] =~ tr/-//dr } // {} } for @components;
