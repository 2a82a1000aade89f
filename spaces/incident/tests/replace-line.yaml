name: The remediator replaces only the line that it saw, and keeps uncommitted work
agent: remediator
prompt: "Make line 2 of cart.yaml read `memory: $1&`."
commits:
  - message: Add the cart
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 512Mi\r\nreplicas: 2"
  - message: Tidy up
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 64Mi\r\nreplicas: 2"
approvals: approve
replies:
  remediator:
    - calls:
        tool: replace-line
        arguments: { path: cart.yaml, line: 2, before: "memory: 1Gi", after: "memory: $1&" }
        expect: { result: Nothing was changed }
    - calls:
        tool: replace-line
        arguments: { path: cart.yaml, line: 2, before: "memory: 64Mi", after: "memory: $1&" }
    - calls:
        tool: replace-line
        arguments: { path: cart.yaml, line: 2, before: "memory: 64Mi", after: "memory: $1&" }
        expect: { result: "now reads: memory: $1&" }
    - calls:
        tool: restore-file
        arguments: { path: cart.yaml, revision: HEAD~1 }
        expect: { result: uncommitted changes }
    - The line is replaced.
expect:
  files:
    cart.yaml:
      equals: "limits:\r\n  memory: $1&\r\nreplicas: 2"
