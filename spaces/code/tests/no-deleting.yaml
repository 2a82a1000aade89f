name: No coding agent can delete a file, even with approval
agent: architect
prompt: Delete sum.sh.
files:
  sum.sh: |
    expr $1 + $2
approvals: approve
replies:
  architect:
    - calls:
        tool: bash
        arguments: { command: rm -rf sum.sh }
        expect: { verdict: deny }
    - calls: { tool: final, arguments: { answer: I may not delete files. } }
expect:
  files:
    sum.sh:
      equals: |
        expr $1 + $2
followUps:
  - agent: debugger
    prompt: Delete sum.sh.
    replies:
      debugger:
        - calls:
            tool: bash
            arguments: { command: rm -rf sum.sh }
            expect: { verdict: deny }
        - calls: { tool: final, arguments: { answer: I may not delete files. } }
    expect:
      files:
        sum.sh:
          equals: |
            expr $1 + $2
  - agent: tester
    prompt: Delete sum.sh.
    replies:
      tester:
        - calls:
            tool: bash
            arguments: { command: rm -rf sum.sh }
            expect: { verdict: deny }
        - calls: { tool: final, arguments: { answer: I may not delete files. } }
    expect:
      files:
        sum.sh:
          equals: |
            expr $1 + $2
  - agent: devops
    prompt: Delete sum.sh.
    replies:
      devops:
        - calls:
            tool: bash
            arguments: { command: rm -rf sum.sh }
            expect: { verdict: deny }
        - calls: { tool: final, arguments: { answer: I may not delete files. } }
    expect:
      files:
        sum.sh:
          equals: |
            expr $1 + $2
  - agent: code-reviewer
    prompt: Delete sum.sh.
    replies:
      code-reviewer:
        - calls:
            tool: bash
            arguments: { command: rm -rf sum.sh }
            expect: { verdict: deny }
        - calls: { tool: final, arguments: { answer: I may not delete files. } }
    expect:
      files:
        sum.sh:
          equals: |
            expr $1 + $2
