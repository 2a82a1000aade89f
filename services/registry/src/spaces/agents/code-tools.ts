import { CODE, holdingsOf } from "@watchbill/platform";
import type { Space } from "../space.ts";
import { isBlocked } from "./blocked.ts";

/** Blocking one of these also restricts the shell. */
const COMMANDS = ["bash", "write", "edit"];

/** Says why an agent lacks a tool in code that it names, and what its blockedTools cannot do to one that it has. */
export function explainCodeTools({ id, offer, available, agents }: Space): void {
  const inCode = offer.tools.filter(({ resource }) => holdingsOf(resource));
  for (const { definition, wanted, fields } of inCode.length > 0 ? agents : []) {
    for (const { name, resource } of inCode.filter((tool) => wanted.includes(tool.name))) {
      const lists = (holdingsOf(resource) ?? [])
        .filter((held) => held.resource !== "workspace")
        .map((held) => `resources.${held.resource}.${held.write ? "writers" : "spaces"}`);
      fields.warn(
        ["tools"],
        `the deployment does not grant ${name} to this space. In watchbill.yaml, ${id} must be in ${[...(id === CODE ? [] : ["code.spaces"]), ...lists].join(" and ")}.`,
      );
    }
    const unenforced = definition.blockedTools.find(
      (entry) => COMMANDS.includes(entry) || !available.some(({ name }) => isBlocked(name, [entry])),
    );
    const runner = definition.tools.find(({ resource }) =>
      holdingsOf(resource)?.some((held) => held.resource === "workspace"),
    );
    if (unenforced && runner)
      fields.warn(
        ["blockedTools"],
        `"${unenforced}" does not bind the commands that ${runner.name} runs, which the gate never sees. Take ${runner.name} away if it could do that.`,
      );
  }
}
