/** What the mock model does in one run. It is the run's prompt, as JSON, so the mock needs no state. */
export type Task = { reads: number } | { children: number; each: Task };

export interface Call {
  name: string;
  arguments: object;
}

export const AGENT = "worker";
/** Each turn reads another file, as a run that repeated one call would be stopped. */
export const FILES = {
  count: 200,
  path: (n: number): string => `${n}.txt`,
  text: "0123456789abcdef".repeat(64),
};

export function turnsOf(task: Task): number {
  return "reads" in task ? task.reads + 1 : 2 + task.children * turnsOf(task.each);
}

function callsOf(task: Task): number {
  return "reads" in task ? task.reads : task.children;
}

export function answerTo(task: Task): string {
  return `All ${callsOf(task)} results were right.`;
}

/** The right answer is given only for the right tool results, so checking it checks the whole tree. */
export function nextMove(task: Task, results: string[]): Call[] | string {
  if (results.length >= callsOf(task)) {
    const expected = "reads" in task ? FILES.text : answerTo(task.each);
    const wrong = results.find((result) => !result.includes(expected));
    if (wrong !== undefined) return `A result was wrong: ${wrong}`;
    return results.length === callsOf(task) ? answerTo(task) : `There were ${results.length} results.`;
  }
  if ("reads" in task) return [{ name: "read", arguments: { path: FILES.path(results.length) } }];
  const invocation = { name: "invoke_agent", arguments: { agent: AGENT, task: JSON.stringify(task.each) } };
  return Array.from({ length: task.children }, () => invocation);
}
