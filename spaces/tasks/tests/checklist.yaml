name: Tasks stay the person's own Markdown
agent: task-manager
prompt: Add the task "Pay 100% of $(bill) & \1 @café", due 2026-03-01. Mark Call Bo as done, with high priority.
files:
  TASKS.md: "# Mine\r\n```\r\n- [ ] Sample\r\n```\r\n  * [ ] Call Bo  \r\n- [X] Rest\r\n\r\nNo newline"
approvals: approve
replies:
  task-manager:
    - calls:
        tool: create-task
        arguments: { title: Pay 100% of $(bill) & \1 @café, due: 2026-03-01 }
    - calls:
        tool: create-task
        arguments: { title: Pay 100% of $(bill) & \1 @café }
        expect: { result: Already on line 9 }
    - calls:
        tool: update-task
        arguments: { title: Call Bo, status: done, priority: high }
    - calls:
        tool: update-task
        arguments: { title: Pay 100% of $(bill) & \1 @café, due: 2026-02-30 }
        expect: { result: not a date }
    - calls:
        tool: update-task
        arguments: { title: Sample, status: done }
        expect: { result: No task matches }
    - calls:
        tool: list-tasks
        expect:
          result: |-
            1 of 3 tasks.
            # Mine
            9: [ ] Pay 100% of $(bill) & \1 @café
    - Both are done.
expect:
  files:
    TASKS.md:
      equals: "# Mine\r\n```\r\n- [ ] Sample\r\n```\r\n  * [x] Call Bo (priority: high)  \r\n- [X] Rest\r\n\r\nNo newline\r\n- [ ] Pay 100% of $(bill) & \\1 @café (due: 2026-03-01)\r\n"
