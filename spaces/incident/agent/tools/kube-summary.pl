use strict;
use warnings;
use Evidence;

my $text = contents($ARGV[0]);
if ($text =~ /\A\s*\{/) {
  my @summaries = map { summary($_) } map { $_->{items} ? @{ $_->{items} } : $_ } documents($text);
  my @troubled = grep { /^!/ } @summaries;
  printf "Objects: %d. Marked ! for attention: %d.\n", scalar @summaries, scalar @troubled;
  print @troubled, grep { !/^!/ } @summaries;
} else {
  $text =~ /^Name:/m or die "This is neither `kubectl get -o json` nor `kubectl describe` output. Use read.\n";
  my $field = qr/Name|Namespace|Node|Status|Replicas|Image|(?:Last )?State|Reason|Message|Exit Code|Started|Finished|Ready|Restart Count|Limits|Requests|cpu|memory|Liveness|Readiness|Taints/;
  my $section = '';
  for (split /\r?\n/, $text) {
    $section = $1 if /^(\S[^:]*):/;
    print s/(?<=\S) {2,}/ /gr, "\n" if /^\s*(?:$field):/ || /\S/ && $section =~ /^(?:Events|Conditions)$/ || $section =~ /Containers$/ && /^(?:  )?\S.*:$/;
  }
}

sub fields {
  my ($object, @keys) = @_;
  return join ' ', map { "$_=$object->{$_}" } grep { defined $object->{$_} } @keys;
}

sub summary {
  my ($object) = @_;
  my ($meta, $spec, $status) = map { $object->{$_} // {} } qw(metadata spec status);
  my $kind = $object->{kind} // die "An object has no kind. Save the output of `kubectl get -o json`.\n";
  if ($kind eq 'Event') {
    my $about = $object->{involvedObject} // $object->{regarding} // {};
    return (($object->{type} // '') eq 'Warning' ? '! ' : '') . 'Event ' . fields($about, qw(kind namespace name)) . ' '
      . fields($object, qw(reason count firstTimestamp lastTimestamp eventTime message note)) . "\n";
  }
  my $phase = $status->{phase} // '';
  my $troubled = $phase =~ /Pending|Failed|Unknown|Lost/;
  my @lines = join ' ', grep { length } $kind, join('/', grep { defined } @$meta{qw(namespace name)}),
    fields($meta, 'creationTimestamp'), fields($spec, qw(nodeName replicas unschedulable)),
    fields($status, qw(phase reason message readyReplicas updatedReplicas unavailableReplicas numberUnavailable));
  $troubled = 1 if $status->{unavailableReplicas} || $status->{numberUnavailable} || ($spec->{replicas} // 0) > ($status->{readyReplicas} // 0);

  for my $condition ($phase eq 'Succeeded' ? () : @{ $status->{conditions} // [] }) {
    my $healthy = $condition->{type} =~ /Pressure|Unavailable|Fail|Disruption|Suspended|Limited|Deadlock|Readonly|Frequent/ ? 'False' : 'True';
    next if $condition->{status} eq $healthy;
    $troubled = 1;
    push @lines, "  $condition->{type}=$condition->{status} " . fields($condition, qw(reason lastTransitionTime message));
  }

  my %states = map { $_->{name} => $_ } map { @{ $status->{$_} // [] } } qw(initContainerStatuses containerStatuses);
  my $pod = $spec->{template}{spec} // $spec;
  for my $container (map { @{ $pod->{$_} // [] } } qw(initContainers containers)) {
    my $now = $states{ $container->{name} } // {};
    $troubled = 1 if $now->{restartCount} || $now->{state}{waiting};
    push @lines, join ' ', "  container $container->{name}", grep { length } fields($container, 'image'), fields($now, qw(ready restartCount));
    for my $bound (qw(requests limits)) {
      my $amounts = $container->{resources}{$bound} or next;
      push @lines, "    $bound " . fields($amounts, sort keys %$amounts);
    }
    for my $when (qw(state lastState)) {
      push @lines, "    $when $_ " . fields($now->{$when}{$_}, qw(reason exitCode startedAt finishedAt message)) for keys %{ $now->{$when} // {} };
    }
  }
  return ($troubled ? '! ' : '') . join '', map { "$_\n" } @lines;
}
