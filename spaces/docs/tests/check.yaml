name: The doc writer checks its page
agent: doc-writer
prompt: Describe the theme in docs/use.md.
files:
  src/theme.css: |
    :root {}
approvals: approve
replies:
  doc-writer:
    - calls:
        tool: write
        arguments:
          path: docs/use.md
          content: |
            # Use
            ### Theme
            [a](../src/theme.css#x) [b](gone.md) `[c](code.md)`
            ```
            # code
    - calls:
        tool: check-markdown
        arguments: { path: docs/use.md }
        expect:
          result:
            equals: |-
              1: # Use
              2: ### Theme
              Problems:
              2: the heading skips a level
              3: gone.md does not exist
              4: the code fence is never closed
    - The page has three problems.
expect:
  files:
    docs/use.md:
      equals: |
        # Use
        ### Theme
        [a](../src/theme.css#x) [b](gone.md) `[c](code.md)`
        ```
        # code
