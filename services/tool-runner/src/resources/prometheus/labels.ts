export type Labels = Record<string, string>;

function selector(labels: Labels): string {
  const { __name__: name = "", ...rest } = labels;
  const pairs = Object.entries(rest).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return name && pairs.length === 0 ? name : `${name}{${pairs.join(", ")}}`;
}

/** Says once what all the sets have in common, and gives a way to write the rest of each. */
export function factor(sets: Labels[]): { heading: string[]; own(labels: Labels): string } {
  const shared = Object.entries(sets[0] ?? {}).filter(([key, value]) =>
    sets.every((set) => set[key] === value),
  );
  const all = Object.fromEntries(shared);
  return {
    heading: shared.length > 0 ? [`Common labels: ${selector(all)}`] : [],
    own: (labels) =>
      selector(Object.fromEntries(Object.entries(labels).filter(([key]) => !Object.hasOwn(all, key)))),
  };
}
