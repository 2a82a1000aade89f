name: The shell expert's commands write to the workspace
agent: shell-expert
prompt: Put the output of sum.sh for 20 and 22 in the file answer.
files:
  sum.sh: |
    expr $1 + $2
approvals: approve
replies:
  shell-expert:
    - calls: { tool: bash, arguments: { command: sh sum.sh 20 22 > answer } }
    - It is 42.
expect:
  files:
    answer:
      equals: |
        42
