/** Says what a value must be, if it is not. */
export type Check = (value: unknown) => string | undefined;

export function must(be: string, test: (value: unknown) => boolean): Check {
  return (value) => (test(value) ? undefined : be);
}

export const text = must("a string", (value) => typeof value === "string");
export const flag = must("true or false", (value) => typeof value === "boolean");
export const count = must("a whole number above 0", (value) => Number.isInteger(value) && Number(value) > 0);
export const callable = must("a function", (value) => typeof value === "function");
export const object = must("an object", (value) => typeof value === "object" && value !== null);
export const names = must(
  "a list of names",
  (value) => Array.isArray(value) && value.every((one) => typeof one === "string"),
);

export function oneOf(...values: string[]): Check {
  return must(values.map((value) => `"${value}"`).join(" or "), (value) => values.includes(value as string));
}

/** Code is run without its types being checked, and a misspelt limit must not be lost in silence. */
export function checkOptions(
  owner: string,
  options: unknown,
  checks: Record<string, Check>,
  required: string[] = [],
): void {
  if (typeof options !== "object" || options === null) throw new TypeError(`${owner} must be an object.`);
  const given = new Map(Object.entries(options).filter(([, value]) => value !== undefined));
  for (const key of new Set([...given.keys(), ...required])) {
    if (!Object.hasOwn(checks, key))
      throw new TypeError(`${owner}: "${key}" is unknown. Use ${Object.keys(checks).join(", ")}.`);
    const wanted = checks[key]?.(given.get(key));
    if (wanted) throw new TypeError(`${owner}: ${key} must be ${wanted}.`);
  }
}
