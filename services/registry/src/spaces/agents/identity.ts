import type { Markdown } from "../source/front-matter.ts";
import { fold } from "../source/restrictions.ts";
import { text } from "../source/scalars.ts";
import type { Space } from "../space.ts";

const ID = /^(?=.{1,100}$)[a-z0-9]+(-[a-z0-9]+)*$/;

function kebab(name: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "");
  return (
    plain
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? ""
  );
}

/** Comes before validation, so that an invalid agent's id is not taken to mean another agent. */
export function claimIdentity(
  { fileName, fields, body }: Markdown,
  space: Space,
): { id: string; name: string } {
  const field = (name: string): string | undefined =>
    text.safeParse(Object.entries(fields.values).find(([key]) => fold(key) === name)?.[1]).data || undefined;
  const given = { id: field("id"), name: field("name") };
  if (!given.id && !given.name && fileName.toLowerCase() !== "config.md")
    throw fields.refusal(
      [],
      "This agent has no id and no name. Add one in front matter, or move the file out of agent/.",
    );

  const id = given.id ?? kebab(given.name ?? space.id);
  const name = given.name ?? given.id ?? /^# +(\S.*)/m.exec(body)?.[1]?.trim() ?? space.id;
  const path = [given.id ? "id" : "name"];
  if (!ID.test(id))
    throw fields.refusal(
      path,
      `"${given.id ?? name}" is not a kebab-case id of at most 100 characters. Set "id: ${kebab(id).slice(0, 40) || "my-agent"}".`,
    );
  const owner = space.claims.get(id);
  if (owner) throw fields.refusal(path, `${owner} already has the id "${id}". Give this agent another.`);
  space.claims.set(id, fileName);
  return { id, name };
}
