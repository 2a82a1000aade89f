import { setTimeout as sleep } from "node:timers/promises";
import type { Env, Settings } from "@watchbill/platform";
import { describeIssues, Fault, messageOf, type ToolDefinition } from "@watchbill/protocol";
import { ZodError } from "zod";
import type { Kind, Operation, Resource } from "./contract.ts";
import { http } from "./http/index.ts";
import { kubernetes } from "./kubernetes/index.ts";
import { loki } from "./loki/index.ts";
import { mcp } from "./mcp/index.ts";
import { prometheus } from "./prometheus/index.ts";

const KINDS: Record<Settings["resources"][string]["kind"], Kind> = {
  kubernetes,
  prometheus,
  loki,
  http,
  mcp,
};

/** The registry waits this long at its start. A slower server is asked again later. */
const LISTING_MS = 10_000;

interface Opened {
  resource: Resource;
  discovers: boolean;
  operations?: Operation[];
}

/** The deployment's resources. Their credentials are read here and go no further. */
export class Resources {
  readonly #opened = new Map<string, Opened>();

  constructor(
    { resources, file }: Pick<Settings, "resources" | "file">,
    env: Env,
    conceal: (secret: string) => string,
  ) {
    for (const [name, { kind, spaces: _spaces, writers: _writers, ...declaration }] of Object.entries(
      resources,
    )) {
      try {
        const { discovers = false, open } = KINDS[kind];
        this.#opened.set(name, { discovers, resource: open(declaration, { name, env, conceal }) });
      } catch (error) {
        const problem = error instanceof ZodError ? describeIssues(error) : messageOf(error);
        throw new Fault(
          "INVALID_SETTINGS",
          `${file}: the resource ${name}: ${problem}. See docs/resources.md.`,
        );
      }
    }
  }

  /** The tools of the resources that have to be asked for them, or of those that do not. */
  async tools({
    discovered,
  }: {
    discovered: boolean;
  }): Promise<{ tools: ToolDefinition[]; silent: Map<string, string> }> {
    const silent = new Map<string, string>();
    const lists = [...this.#opened]
      .filter(([, { discovers }]) => discovers === discovered)
      .map(async ([resource, opened]) => {
        try {
          const late = sleep(LISTING_MS, undefined, { ref: false }).then(() =>
            Promise.reject(new Error(`No answer in ${LISTING_MS / 1000} s.`)),
          );
          opened.operations = await Promise.race([opened.resource.operations(), late]);
          return opened.operations.map(({ definition }) => ({
            ...definition,
            resource,
            operation: definition.name,
            optIn: true,
          }));
        } catch (error) {
          silent.set(resource, messageOf(error));
          return [];
        }
      });
    return { tools: (await Promise.all(lists)).flat(), silent };
  }

  async operation(resource: string, name: string): Promise<Operation> {
    const opened = this.#opened.get(resource);
    if (!opened) throw new Fault("NOT_FOUND", `The deployment no longer has the resource ${resource}.`);
    const find = (): Operation | undefined =>
      opened.operations?.find(({ definition }) => definition.name === name);
    if (!find()) opened.operations = await opened.resource.operations();
    const found = find();
    if (found) return found;
    const names = opened.operations?.map(({ definition }) => definition.name).join(", ");
    throw new Fault("NOT_FOUND", `The resource ${resource} does not offer ${name}. It has: ${names}.`);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#opened.values()].map(({ resource }) => resource.close?.()));
  }
}
