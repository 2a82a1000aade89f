name: The reviewer sees uncommitted changes
agent: code-reviewer
prompt: Review my uncommitted changes.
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
  code-reviewer:
    - calls:
        tool: bash
        arguments: { command: git diff }
        expect: { result: +expr $1 + $2 }
    - calls: { tool: final, arguments: { answer: I found no defect. } }
expect: { never: [ write, edit ] }
