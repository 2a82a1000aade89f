# Reads a project's own interface files, without its dependencies, build output and tests.
package Sources;
use strict;
use warnings;
use Exporter 'import';
our @EXPORT = qw(sources place);

sub sources {
  my ($path) = @_;
  $path = '.' unless length $path;
  -e $path or die "$path does not exist. Find the folder with glob.\n";
  if (-d $path) {
    opendir my $folder, $path or die "Cannot read $path: $!.\n";
    return map { sources($_) } grep { !-l } map { "$path/$_" =~ s{^\./}{}r }
      sort grep { !/^(?:\.|(?:node_modules|dist|build|vendor|coverage)$)|\.(?:min|test|spec|stories)\./ } readdir $folder;
  }
  return unless -f $path && $path =~ /\.(?:[jt]sx?|vue|svelte|astro|html|s?css|less)$/;
  open my $file, '<', $path or die "Cannot read $path: $!.\n";
  local $/;
  return { path => $path, text => scalar <$file> };
}

sub place {
  my ($source, $offset) = @_;
  return "$source->{path}:" . (1 + substr($source->{text}, 0, $offset) =~ tr/\n//);
}

1;
