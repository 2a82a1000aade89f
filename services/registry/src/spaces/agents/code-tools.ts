import { CODE, holdingsOf } from "@watchbill/platform";
import type { Space } from "../space.ts";

/** Says why an agent lacks a tool in code that it names. */
export function explainCodeTools({ id, offer, agents }: Space): void {
  const inCode = offer.tools.filter(({ resource }) => holdingsOf(resource));
  for (const { wanted, fields } of inCode.length > 0 ? agents : []) {
    for (const { name, resource } of inCode.filter((tool) => wanted.includes(tool.name))) {
      const lists = (holdingsOf(resource) ?? [])
        .filter((held) => held.resource !== "workspace")
        .map((held) => `resources.${held.resource}.${held.write ? "writers" : "spaces"}`);
      fields.warn(
        ["tools"],
        `the deployment does not grant ${name} to this space. In watchbill.yaml, ${id} must be in ${[...(id === CODE ? [] : ["code.spaces"]), ...lists].join(" and ")}.`,
      );
    }
  }
}
