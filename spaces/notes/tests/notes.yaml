name: Notes stay the person's own Markdown
agent: note-taker
prompt: Save "Pay 100% of $(bill) & \1 @café" as the note "Café / plan", tagged money and q1. Tag the rota with team.
files:
  TASKS.md: |
    - [ ] Rest
  notes/old/rota.md: "---\ntags: [ops]\n---\nThe Pager rota  "
approvals: approve
replies:
  note-taker:
    - calls:
        tool: create-note
        arguments:
          title: Café / plan
          body: Pay 100% of $(bill) & \1 @café
          tags: money
    - calls:
        tool: create-note
        arguments: { title: Café plan, body: Other }
        expect: { result: exists }
    - calls:
        tool: tag-note
        arguments: { path: notes/café-plan.md, tags: "#q1 money" }
    - calls:
        tool: tag-note
        arguments: { path: notes/old/rota.md, tags: ops team }
    - calls:
        tool: tag-note
        arguments: { path: TASKS.md, tags: ops }
        expect: { result: not a note }
    - calls:
        tool: search-notes
        arguments: { words: CAFÉ $(bill) }
        expect:
          result: |-
            3: Pay 100% of $(bill) & \1 @café
            1 of 2 notes.
    - calls:
        tool: search-notes
        arguments: { words: pager, tag: ops }
        expect:
          result: |-
            notes/old/rota.md #ops #team
              4: The Pager rota
    - The note is saved, and the rota is tagged.
expect:
  files:
    notes/café-plan.md:
      equals: |
        # Café / plan

        Pay 100% of $(bill) & \1 @café

        Tags: #money #q1
    notes/old/rota.md:
      equals: "---\ntags: [ops]\n---\nThe Pager rota \ \n\nTags: #team\n"
