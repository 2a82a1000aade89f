import type { CommandParameter } from "./gen/watchbill/v1/definition_pb.ts";

/** The environment in which a command tool finds its arguments. The gate judges it, and the runner sets it. */
export function commandVariables(parameters: CommandParameter[], values: object): Record<string, string> {
  const given = new Map(Object.entries(values));
  return Object.fromEntries(
    parameters.map(({ name, variable, defaultValue }) => {
      const value = given.has(name) ? given.get(name) : JSON.parse(defaultValue || '""');
      return [variable, typeof value === "string" ? value : JSON.stringify(value)];
    }),
  );
}
