name: DevOps, the architect, the debugger and the tester work down a chain
agent: devops
prompt: Set up CI, and have sum.sh fixed so that it adds.
commits:
  - message: Add sum
    files:
      sum.sh: |
        expr $1 - $2
approvals: approve
replies:
  devops:
    - calls:
        tool: write
        arguments:
          path: ci.sh
          content: |
            sh test.sh
    - calls:
        tool: invoke_agent
        arguments: { agent: architect, task: "Make sum.sh add, and have it tested." }
        expect: { result: sum is 5 }
    - calls: { tool: final, arguments: { answer: "ci.sh runs the tests, which pass." } }
  architect:
    - calls:
        tool: read
        arguments: { path: sum.sh }
        expect: { result: expr $1 - $2 }
    - calls:
        tool: invoke_agent
        arguments: { agent: debugger, task: sum.sh subtracts. Fix it. }
    - calls:
        tool: invoke_agent
        arguments: { agent: tester, task: "Test sum.sh in test.sh, and run ci.sh." }
        expect: { result: sum is 5 }
    - calls: { tool: final, arguments: { answer: "sum.sh adds now: sum is 5." } }
  debugger:
    - calls: { tool: edit, arguments: { path: sum.sh, oldText: "-", newText: + } }
    - calls: { tool: final, arguments: { answer: The sign was wrong. } }
  tester:
    - calls:
        tool: write
        arguments:
          path: test.sh
          content: |
            echo "sum is $(sh sum.sh 2 3)"
    - calls:
        tool: bash
        arguments: { command: sh ci.sh }
        expect: { result: sum is 5 }
    - calls: { tool: final, arguments: { answer: "For 2 and 3, sum is 5." } }
expect:
  files:
    sum.sh:
      equals: |
        expr $1 + $2
