# Reads saved output. Minimal systems have Perl without its JSON module.
package Evidence;
use strict;
use warnings;
use Exporter 'import';
our @EXPORT = qw(contents documents);

sub contents {
  my ($path) = @_;
  -f $path or die "$path is not a file. Find one with glob.\n";
  -s $path <= 32 * 2**20 or die "$path is over 32 MiB. Save a narrower query.\n";
  open my $file, '<', $path or die "Cannot read $path: $!.\n";
  local $/;
  return <$file> =~ s/\A\xEF\xBB\xBF//r;
}

# Every JSON value in a text, since output is often appended to one file.
sub documents {
  local $_ = shift;
  my @values;
  push @values, value() while /\G\s*+(?=\S)/gc;
  return @values;
}

sub invalid { die 'Invalid JSON at byte ' . (pos() // 0) . ". If the file was cut short, use grep.\n" }

sub value {
  /\G\s+/gc;
  return string() if /\G"/gc;
  return "$1" if /\G(-?\d[\d.eE+-]*|true|false)/gc;
  return undef if /\Gnull/gc;
  if (/\G\[\s*/gc) {
    my @list;
    return \@list if /\G\]/gc;
    do { push @list, value() } while /\G\s*,/gc;
    return /\G\s*\]/gc ? \@list : invalid();
  }
  /\G\{\s*/gc or invalid();
  my %object;
  return \%object if /\G\}/gc;
  do {
    my $key = /\G\s*"/gc ? string() : invalid();
    $object{$key} = /\G\s*:/gc ? value() : invalid();
  } while /\G\s*,/gc;
  return /\G\s*\}/gc ? \%object : invalid();
}

# Control characters become spaces, so that a summary keeps one item to a line.
sub string {
  my $text = '';
  until (/\G"/gc) {
    if (/\G([^"\\]+)/gc || /\G\\(["\\\/])/gc) { $text .= $1 }
    elsif (/\G\\(?:[bfnrt]|u00[01][[:xdigit:]])/gc) { $text .= ' ' }
    elsif (/\G\\u([dD][89abAB]\w\w)\\u([[:xdigit:]]{4})/gc) { $text .= bytes(0x10000 + (hex($1) & 1023) * 1024 + (hex($2) & 1023)) }
    elsif (/\G\\u([[:xdigit:]]{4})/gc) { $text .= bytes(hex $1) }
    else { invalid() }
  }
  return $text;
}

sub bytes { utf8::encode(my $character = chr shift); return $character }

1;
