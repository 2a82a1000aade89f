import { expect, test } from "vitest";
import { fixture, refused, success } from "../fixture.ts";

async function repository() {
  const made = fixture({ "r/a": "one\n", "r/--all": "" });
  await made.call("bash", { command: "git init -qb main r" });
  const git = (name, input = {}) => made.call(`git_${name}`, { repo: "r", ...input });
  expect(await git("add", { paths: ["a"] })).toEqual(success("add 'a'\n"));
  expect((await git("commit", { message: "--amend $(id)" })).isError).toBe(false);
  await made.call("write", { path: "r/a", content: "two\n" });
  return { ...made, git };
}

test("stages, commits and reads, with no argument taken as an option", async () => {
  const { git } = await repository();
  expect(await git("status")).toEqual(success("## main\n M a\n?? --all\n"));
  expect((await git("diff")).text).toContain("-one\n+two\n");
  expect(await git("diff", { staged: true })).toEqual(success("No differences."));
  expect((await git("log", { path: "a" })).text).toMatch(/ Watchbill: --amend \$\(id\)\n$/);
  expect(await git("show", { ref: "HEAD:a" })).toEqual(success("one\n"));
  expect((await git("blame", { path: "a", end: 1 })).text).toMatch(/1\) two\n$/);
  expect(await git("add", { paths: ["--all"] })).toEqual(success("add '--all'\n"));
  expect(await git("log", { ref: "--output=x" })).toEqual(refused("not an option"));
  expect(await git("status", { repo: "." })).toEqual(refused("not a git repository"));
});

test("a read starts none of the repository's programs", async () => {
  const { call, git } = await repository();
  const command = `printf '#!/bin/sh\\necho STARTED >&2; exit 1' >/workspace/program; chmod +x /workspace/program
    for key in core.fsmonitor core.pager diff.external diff.x.command diff.x.textconv filter.x.clean filter.y.process
    do git config $key /workspace/program; done
    git config filter.x.required true; echo 'a diff=x filter=x' >.gitattributes; git diff`;
  expect((await call("bash", { command, cwd: "r" })).text).toContain("STARTED");
  for (const name of ["status", "diff", "log", "show", "blame"]) {
    const output = await git(name, name === "blame" ? { path: "a" } : {});
    expect(output, name).toEqual(success(expect.not.stringContaining("STARTED")));
  }
});
