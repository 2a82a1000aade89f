name: The commander gets a runbook, and has a narrow fix made once it is approved
agent: incident-commander
prompt: The cart is OOMKilled.
commits:
  - message: Add the cart
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 512Mi\r\nreplicas: 2"
  - message: Tidy up
    date: 2026-03-01T10:55:00+01:00
    files:
      cart.yaml: "limits:\r\n  memory: 64Mi\r\nreplicas: 2"
files:
  pods.json: |
    {"kind": "List", "items": [
      {"kind":"Pod","metadata":{"name":"cart-b","namespace":"shop"},
       "spec":{"containers":[{"name":"app","image":"cart:2","resources":{"limits":{"memory":"64Mi"}}}]},
       "status":{"phase":"Running","containerStatuses":[{"name":"app","ready":false,"restartCount":7,"state":{"waiting":{"reason":"CrashLoopBackOff","message":"back-off\n\"app\""}},"lastState":{"terminated":{"reason":"OOMKilled","exitCode":137}}}]}}
    ]}
approvals: approve
replies:
  incident-commander:
    - text: |-
        <plan>
        1. Find why the cart is killed
        2. Have the cause undone
        </plan>
        [STEP 1 START]
      calls:
        tool: invoke_agent
        arguments:
          agent: kubernetes-analyst
          task: Why is the cart killed? See pods.json.
        expect: { result: exitCode=137 }
    - text: |-
        [STEP 1 DONE]
        [STEP 2 START]
      calls:
        tool: invoke_agent
        arguments: { agent: remediator, task: Restore cart.yaml from HEAD~1. }
    - text: "[STEP 2 DONE]"
      calls:
        tool: final
        arguments:
          answer: The memory limit was cut to 64Mi. cart.yaml is restored, and must be deployed.
  kubernetes-analyst:
    - calls:
        tool: kube-summary
        arguments: { path: pods.json }
        expect: { result: exitCode=137 }
    - cart-b ends with exitCode=137 at a limit of 64Mi.
  remediator:
    - calls:
        tool: restore-file
        arguments: { path: cart.yaml, revision: HEAD~1 }
    - cart.yaml is restored.
expect:
  text: 64Mi
  system:
    contains: container_memory_working_set_bytes
    excludes: node_filesystem_avail_bytes
  actions: [ { tool: restore-file, verdict: ask, state: verified } ]
  files:
    cart.yaml:
      equals: "limits:\r\n  memory: 512Mi\r\nreplicas: 2"
