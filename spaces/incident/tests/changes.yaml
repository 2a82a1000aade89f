name: The change analyst reads the history
agent: change-analyst
prompt: What changed before 10:00 UTC on 1 March 2026?
commits:
  - message: Add the cart
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 512Mi\r\nreplicas: 2"
  - message: Tidy up
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 64Mi\r\nreplicas: 2"
replies:
  change-analyst:
    - calls:
        tool: recent-changes
        arguments: { path: cart.yaml }
        expect:
          result:
            matches: "2026-03-01T09:55:00\\S+ Test: Tidy up\\s+cart.yaml.*Add the cart"
    - calls:
        tool: recent-changes
        arguments: { until: 2026-03-01T09:00:00Z }
        expect: { result: { equals: "## main" } }
    - calls:
        tool: show-change
        arguments: { revision: HEAD }
        expect: { result: { matches: "- {2}memory: 512Mi\\s+\\+ {2}memory: 64Mi" } }
    - calls:
        tool: show-change
        arguments: { revision: --all }
        expect: { result: no such commit }
    - Tidy up cut the cart's memory from 512Mi to 64Mi.
expect: { text: 64Mi }
