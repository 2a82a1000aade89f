name: The Kubernetes analyst summarises saved objects
agent: kubernetes-analyst
prompt: Which pods are unhealthy, and why?
files:
  pods.json: |
    {"kind": "List", "items": [
      {"kind":"Pod","metadata":{"name":"cart-a","namespace":"shop"},
       "spec":{"containers":[{"name":"app","image":"cart:2","resources":{"limits":{"memory":"64Mi"}}}]},
       "status":{"phase":"Running","containerStatuses":[{"name":"app","ready":true,"restartCount":0,"state":{"running":{}}}]}},
      {"kind":"Pod","metadata":{"name":"cart-b","namespace":"shop"},
       "spec":{"containers":[{"name":"app","image":"cart:2","resources":{"limits":{"memory":"64Mi"}}}]},
       "status":{"phase":"Running","containerStatuses":[{"name":"app","ready":false,"restartCount":7,"state":{"waiting":{"reason":"CrashLoopBackOff","message":"back-off\n\"app\""}},"lastState":{"terminated":{"reason":"OOMKilled","exitCode":137}}}]}},
      {"kind":"Node","metadata":{"name":"n1"},
       "status":{"conditions":[{"type":"DiskPressure","status":"True"}]}},
      {"kind":"Event","type":"Warning","reason":"BackOff","count":9,"involvedObject":{"name":"cart-b"}}
    ]}
  cut.json: '{"items": [{"kind": "Pod"'
  describe.txt: |
    Name:   cart-b
    Labels:  a=b
    Containers:
      app:
        Last State:  Terminated
          Exit Code:   137
    Events:
      Warning  BackOff  2m
replies:
  kubernetes-analyst:
    - calls:
        tool: kube-summary
        arguments: { path: pods.json }
        expect:
          result:
            contains: |-
              limits memory=64Mi
                  state waiting reason=CrashLoopBackOff message=back-off "app"
            matches:
              - "^Objects: 4. Marked ! for attention: 3.\\n! Pod shop/cart-b"
              - OOMKilled exitCode=137.*DiskPressure=True.*BackOff count=9\nPod shop/cart-a
    - calls:
        tool: kube-summary
        arguments: { path: describe.txt }
        expect:
          result:
            matches: "app:\\n[^\\n]*Terminated\\n[^\\n]*Exit Code: 137\\nEvents:\\n[^\\n]*BackOff"
            excludes: Labels
    - calls:
        tool: kube-summary
        arguments: { path: cut.json }
        expect: { result: Invalid JSON }
    - cart-b is OOMKilled at its limit of 64Mi.
expect: { text: cart-b }
