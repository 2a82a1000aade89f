import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { SYSTEMS } from "./systems/index.ts";
import { WORKLOADS } from "./workloads/index.ts";

export const USAGE = `Usage: npm run bench -- [options]

  --peers A,B       Of ${Object.keys(SYSTEMS).join(", ")}. Default: all
  --workloads A,B   Of ${Object.keys(WORKLOADS).join(", ")}. Default: all
  --rounds N        Default 3
  --warmup SECONDS  Load before the window opens. Default 6
  --window SECONDS  Default 15
  --via WAY         How Watchbill gets its runs: dispatch (default), run or http
  --tools           Instead, time bash beside sandbox-runtime, and grep beside ripgrep. Needs bwrap, rg and socat
  --verdict N       Instead, time the gate's verdict under that many rules, such as 100
  --validate N,M    Instead, time "watchbill validate" on that many agents, such as 1000,10000
  --console         Instead, time the console on a tree of 200 agents. Needs Chromium
  --alerts N        Instead, time the acknowledgement of that many alert deliveries, such as 10000
  --listing N       Instead, time GET /v1/runs with that many runs stored, such as 100000
  --profile DIR     Write CPU profiles of Watchbill's Node process, which slows it
  --json            Print every sample as JSON. Use npm run --silent`;

function someOf<Name extends string>(all: Record<Name, unknown>): z.ZodType<Name[]> {
  const names = Object.keys(all) as Name[];
  return z
    .string()
    .transform((list) => [...new Set(list.split(","))])
    .pipe(z.array(z.enum(names)))
    .prefault(names.join(","));
}

const schema = z.object({
  peers: someOf(SYSTEMS),
  workloads: someOf(WORKLOADS),
  rounds: z.coerce.number().int().min(1).max(100).default(3),
  warmup: z.coerce.number().min(0).max(600).default(6),
  window: z.coerce.number().min(1).max(600).default(15),
  via: z.enum(["dispatch", "run", "http"]).default("dispatch"),
  verdict: z.coerce.number().int().min(1).max(1000).optional(),
  alerts: z.coerce.number().int().min(200).max(1_000_000).optional(),
  listing: z.coerce.number().int().min(500).max(1_000_000).optional(),
  validate: z
    .string()
    .transform((list) => list.split(",").map(Number))
    .pipe(z.array(z.number().int().min(1).max(100_000)))
    .optional(),
  // npm moves to the package's root, and leaves the user's folder in INIT_CWD.
  profile: z
    .string()
    .transform((path) => resolve(process.env.INIT_CWD ?? "", path))
    .optional(),
  console: z.boolean().default(false),
  tools: z.boolean().default(false),
  json: z.boolean().default(false),
});

export type Options = z.output<typeof schema>;

/** Gives nothing if the user asked for help. */
export function readOptions(args: string[]): Options | undefined {
  const valued = Object.fromEntries(
    Object.keys(schema.shape).map((name) => [name, { type: "string" as const }]),
  );
  const { values } = parseArgs({
    args,
    options: {
      ...valued,
      json: { type: "boolean" },
      tools: { type: "boolean" },
      console: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return undefined;
  const { data, error } = schema.safeParse(values);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `--${String(path[0])}: ${message}`);
  throw new Error(`${problems.join("\n")}\n\n${USAGE}`);
}
