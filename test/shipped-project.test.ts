import { expect, test } from "vitest";
import { call, calls, invoke } from "./support/model.ts";
import { deployShipped } from "./support/shipped.ts";

const bash = (command) => call("bash", { command });

test("the coding, shell and Git agents work on a repository, within their restrictions", async () => {
  const system = await deployShipped();
  const { use, commit, file, git, parts } = system;
  commit("Add sum", { "sum.sh": "expr $1 - $2\n" });
  parts["DevOps engineer"] = [
    calls(call("write", { path: "ci.sh", content: "sh test.sh\n" })),
    calls(invoke("architect")),
  ];
  parts.Architect = [
    calls(call("read", { path: "sum.sh" })),
    calls(invoke("debugger")),
    calls(invoke("tester")),
  ];
  parts.Debugger = [calls(call("edit", { path: "sum.sh", oldText: "-", newText: "+" }))];
  parts.Tester = [
    calls(call("write", { path: "test.sh", content: 'echo "sum is $(sh sum.sh 2 3)"\n' })),
    calls(bash("sh ci.sh")),
  ];

  const run = await system.approved(await system.start("devops", "Set up CI."));
  expect(run.text).toMatch(/expr \$1 - \$2.*sum is 5/s);

  for (const agent of ["architect", "debugger", "tester", "devops", "code-reviewer"])
    await use(agent, bash("rm -rf sum.sh"));
  await use("git-master", bash("git reset --hard"));
  expect(file("sum.sh")).toBe("expr $1 + $2\n");

  expect(await use("code-reviewer", bash("git diff"))).toEqual([expect.stringContaining("+expr $1 + $2")]);
  await use("shell-expert", bash("sh sum.sh 20 22 > answer"));
  expect(file("answer")).toBe("42\n");

  const [diff, option] = await use(
    "git-master",
    call("git_diff"),
    call("git_diff", { ref: "--stat" }),
    bash("git commit -m 'Fix sum' -- sum.sh"),
  );
  expect(diff).toContain("-expr $1 - $2");
  expect(option).toContain("not an option");
  expect(git("log", "--format=%s")).toBe("Fix sum\nAdd sum\n");
});

test("the design agents see components and tokens, and the doc writer checks its page", async () => {
  const { use, file } = await deployShipped({
    "src/Button.tsx": "const LIMIT = 3;\nexport const Button = () => <button />;\n",
    "src/app-card.vue": "<template><Button /></template>\n",
    "src/theme.css":
      "/* --old: red; */\n:root {\n  --ink: #777;\n}\na:hover { color: var(--ink); gap: var(--gap); fill: #f00 }\n",
    "node_modules/kit/Other.vue": "<template />",
  });

  const [components, tokens] = await use(
    "design-expert",
    call("list-components"),
    call("list-css-tokens"),
    call("edit", { path: "src/theme.css", oldText: "#777", newText: "#767676" }),
  );
  expect(components.split("\n")).toEqual([
    "Components: 2.",
    "Button src/Button.tsx:2 (files using it: 1)",
    "app-card src/app-card.vue:1 (files using it: 0)",
  ]);
  expect(tokens.split("\n")).toEqual([
    "Tokens: 1.",
    "--ink: #777 (src/theme.css:3); uses: 1",
    "Not defined in these styles: --gap",
    "Literal colour: src/theme.css:5 fill: #f00",
  ]);

  const [changed, before, after] = await use(
    "design-reviewer",
    call("list-css-tokens", { path: "src" }),
    ...["#777", "#767676"].map((foreground) => call("contrast", { foreground, background: "#fff" })),
  );
  expect(changed).toContain("--ink: #767676");
  expect(before).toContain("4.47:1. AA text (4.5): fails");
  expect(after).toContain("4.54:1. AA text (4.5): passes");

  const content = "# Use\n### Theme\n[a](../src/theme.css#x) [b](gone.md) `[c](code.md)`\n```\n# code\n";
  const path = "docs/use.md";
  const [, checked] = await use(
    "doc-writer",
    call("write", { path, content }),
    call("check-markdown", { path }),
  );
  expect(file(path)).toBe(content);
  expect(checked.split("Problems:\n")).toEqual([
    "1: # Use\n2: ### Theme\n",
    "2: the heading skips a level\n3: gone.md does not exist\n4: the code fence is never closed",
  ]);
});
