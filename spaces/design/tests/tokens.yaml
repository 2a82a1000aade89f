name: The design agents see components, tokens and contrast
agent: design-expert
prompt: Darken --ink just enough to pass AA on white.
approvals: approve
files:
  src/Button.tsx: |
    const LIMIT = 3;
    export const Button = () => <button />;
  src/app-card.vue: |
    <template><Button /></template>
  src/theme.css: |
    /* --old: red; */
    :root {
      --ink: #777;
    }
    a:hover { color: var(--ink); gap: var(--gap); fill: #f00 }
  node_modules/kit/Other.vue: <template />
replies:
  design-expert:
    - calls:
        tool: list-components
        expect:
          result:
            equals: |-
              Components: 2.
              Button src/Button.tsx:2 (files using it: 1)
              app-card src/app-card.vue:1 (files using it: 0)
    - calls:
        tool: list-css-tokens
        expect:
          result:
            equals: |-
              Tokens: 1.
              --ink: #777 (src/theme.css:3); uses: 1
              Not defined in these styles: --gap
              Literal colour: src/theme.css:5 fill: #f00
    - calls:
        tool: edit
        arguments: { path: src/theme.css, oldText: "#777", newText: "#767676" }
    - The ink is darker.
followUps:
  - agent: design-reviewer
    prompt: Does --ink pass AA on white?
    replies:
      design-reviewer:
        - calls:
            tool: list-css-tokens
            arguments: { path: src }
            expect: { result: "--ink: #767676" }
        - calls:
            tool: contrast
            arguments: { foreground: "#777", background: "#fff" }
            expect: { result: "4.47:1. AA text (4.5): fails" }
        - calls:
            tool: contrast
            arguments: { foreground: "#767676", background: "#fff" }
            expect: { result: "4.54:1. AA text (4.5): passes" }
        - It passes.
    expect: { calls: [ contrast ] }
