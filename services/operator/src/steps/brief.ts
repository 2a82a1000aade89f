import { requestOf } from "@watchbill/journal";
import { renderSkills, renderSystemPrompt } from "@watchbill/prompt";
import { Fault, NATS_REQUESTER } from "@watchbill/protocol";
import type { Scene } from "../context.ts";

/** Renders the system prompt, once: caches and signed reasoning both need it never to change. */
export function brief({ run, roster, terms: { agent }, record }: Scene): void {
  try {
    const { context, requester, requesterEmail, persona, earlier } = run.started;
    const user =
      requester === NATS_REQUESTER ? undefined : { id: requester, email: requesterEmail || undefined };
    const request = requestOf(run.started);
    const facts = { workspace: roster.workspace, context, user, request, persona };
    const system = earlier?.system ?? renderSystemPrompt(agent, facts);
    const skills = earlier && renderSkills(agent, facts);
    const texts = [system, ...agent.tools.flatMap((tool) => [tool.name, tool.description, tool.inputSchema])];
    const sizeBytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
    record({ case: "briefed", value: { system, sizeBytes, skills } });
  } catch (error) {
    record({ case: "halted", value: Fault.of(error).failure });
  }
}
