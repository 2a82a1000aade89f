name: A fix that is not approved changes nothing
agent: remediator
prompt: Restore cart.yaml from HEAD~1.
commits:
  - message: Add the cart
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 512Mi\r\nreplicas: 2"
  - message: Tidy up
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 64Mi\r\nreplicas: 2"
approvals: deny
replies:
  remediator:
    - calls:
        tool: restore-file
        arguments: { path: cart.yaml, revision: HEAD~1 }
    - The restore was denied.
expect:
  calls: [ { tool: restore-file, verdict: ask, state: denied } ]
  files:
    cart.yaml:
      equals: "limits:\r\n  memory: 64Mi\r\nreplicas: 2"
