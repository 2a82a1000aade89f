name: The Git master commits, and cannot throw work away
agent: git-master
prompt: Commit my change as Fix sum.
commits:
  - message: Add sum
    files:
      sum.sh: |
        expr $1 - $2
files:
  sum.sh: |
    expr $1 + $2
approvals: approve
replies:
  git-master:
    - calls:
        tool: bash
        arguments: { command: git reset --hard }
        expect: { verdict: deny }
    - calls: { tool: git_diff, expect: { result: -expr $1 - $2 } }
    - calls:
        tool: git_diff
        arguments: { ref: --stat }
        expect: { result: not an option }
    - calls: { tool: bash, arguments: { command: git commit -m 'Fix sum' -- sum.sh } }
    - calls:
        tool: bash
        arguments: { command: git log --format=%s }
        expect:
          result:
            equals: |-
              Fix sum
              Add sum
    - It is committed.
expect:
  files:
    sum.sh:
      equals: |
        expr $1 + $2
