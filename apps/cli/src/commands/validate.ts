import { readSpaces } from "../local-spaces.ts";
import { note, plain, print } from "../terminal/output.ts";
import { isError, problemLine } from "../terminal/problems.ts";
import type { Invocation } from "./invocation.ts";

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

export async function validate(folder: string, { env, json }: Invocation): Promise<number> {
  const { agents, problems } = await readSpaces(folder, env);
  const errors = problems.filter(isError).length;
  if (json) {
    const listed = agents.map(({ id, space, name, tools }) => ({
      id,
      space,
      name,
      tools: tools.map((tool) => tool.name),
    }));
    print(plain(JSON.stringify({ agents: listed, problems })));
  } else {
    if (problems.length > 0) print(problems.map(problemLine).join("\n"));
    note(
      `${count(agents.length, "agent")}, ${count(errors, "error")}, ${count(problems.length - errors, "warning")}.`,
    );
  }
  return errors > 0 ? 1 : 0;
}
