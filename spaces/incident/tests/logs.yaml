name: The log analyst groups errors, also in rotated logs
agent: log-analyst
prompt: Which error came first, and when?
files:
  logs/cart.log: |-
    2026-03-01T10:02:00Z INFO served
    2026-03-01T10:03:00Z ERROR no connection after 31ms request_id=zk
    2026-03-01T10:04:00Z WARN 100% of $(pool) [used
    2026-03-01T10:05:00Z ERROR no connection after 250ms request_id=qp
  logs/cart.log.1.gz: !!binary |-
    H4sIAAAAAAAAAzMyMDLT
    NTDWNTAMMTSwMjC0MjCI
    UnANCvIPUsjLV0jOz8tL
    TS7JzM9TSEwrSS1SMM0t
    VihKLSxNLS6Jz0yxTUzi
    AgAOQPo6QQAAAA==
replies:
  log-analyst:
    - calls:
        tool: log-signatures
        arguments: { path: logs }
        expect:
          result: |-
            4 of 5 lines match. Signatures: 2.

            3x ERROR no connection after #ms request_id=#
              first 2026-03-01T10:01:00Z, last 2026-03-01T10:05:00Z
              logs/cart.log.1.gz:1:
    - calls:
        tool: log-signatures
        arguments: { path: logs/cart.log, containing: "$(pool) [" }
        expect: { result: { matches: "^1 of 4 lines.*cart.log:3: .* 100% of" } }
    - The first error is no connection, at 10:01 UTC.
expect: { text: 10:01 }
