import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import {
  approversInput,
  budgetInput,
  describeIssues,
  Fault,
  Mode,
  messageOf,
  modeInput,
  modeName,
  PROVIDERS,
  rulesInput,
} from "@watchbill/protocol";
import { parse } from "yaml";
import { z } from "zod";
import { codeSettings } from "./code-settings.ts";
import { alertSettings } from "./gateway-settings/alert.ts";
import { consoleSettings } from "./gateway-settings/console.ts";
import { deliverySettings } from "./gateway-settings/delivery.ts";
import { identitySettings } from "./gateway-settings/identity.ts";
import { listenerSettings } from "./gateway-settings/listener.ts";
import { slackSettings } from "./gateway-settings/slack.ts";
import { grantSettings, repositorySettings, resourceSettings } from "./resource-settings.ts";
import { sandboxSettings } from "./sandbox-settings.ts";

export type Env = Record<string, string | undefined>;

const DEFAULT_LIMITS = {
  maxTurns: 64 * 25,
  maxTokens: 10_000_000,
  maxSeconds: 24 * 3600,
  maxDepth: 4,
  maxRuns: 64,
  maxChildren: 16,
};

/** A section may be left out, or left empty once its lines have been commented out. */
function section<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => value ?? {}, schema);
}

const positive = z.number().positive();
const dollars = z.number().nonnegative();

const price = z
  .strictObject({
    inputUsd: dollars,
    outputUsd: dollars,
    cacheReadUsd: dollars.optional(),
    cacheWriteUsd: dollars.optional(),
  })
  .transform((given) => ({
    ...given,
    cacheReadUsd: given.cacheReadUsd ?? given.inputUsd,
    cacheWriteUsd: given.cacheWriteUsd ?? given.inputUsd * 1.25,
  }));

const endpoint = z.strictObject({
  provider: z.enum(PROVIDERS),
  baseUrl: z.url({ protocol: /^https?$/ }),
  apiKeyVariable: z.string().optional(),
});

const pattern = z
  .string()
  .min(1)
  .check(({ value, issues }) => {
    try {
      new RegExp(value);
    } catch (error) {
      issues.push({ code: "custom", input: value, message: messageOf(error) });
    }
  });

const settingsFile = section(
  z.strictObject({
    mode: modeInput.optional(),
    limits: section(budgetInput).transform((limits) => ({ ...DEFAULT_LIMITS, ...limits })),
    approvals: section(
      z.strictObject({
        expireSeconds: positive.default(4 * 3600),
        lapseSeconds: positive.default(15 * 60),
        approvers: section(approversInput),
      }),
    ),
    rules: rulesInput.nullish().transform((rules) => rules ?? []),
    ...identitySettings,
    gateway: section(listenerSettings),
    console: section(consoleSettings),
    alerts: section(alertSettings),
    deliveries: section(deliverySettings),
    slack: slackSettings.optional(),
    secrets: section(z.strictObject({ patterns: z.array(pattern).default([]) })),
    resources: section(resourceSettings),
    grants: section(grantSettings),
    repository: repositorySettings.optional(),
    code: codeSettings.optional(),
    sandbox: section(sandboxSettings),
    operator: section(
      z.strictObject({ slots: z.int().positive().default(256), leaseSeconds: positive.min(1).default(6) }),
    ),
    runner: section(z.strictObject({ processes: z.int().positive().default(64) })),
    storage: section(
      z.strictObject({
        maxBytes: z
          .int()
          .min(2 ** 20)
          .default(10 * 2 ** 30),
        replicas: z.int().min(1).max(5).default(1),
        retentionDays: positive.default(30),
      }),
    ),
    models: section(
      z.strictObject({
        maxOutputTokens: z.int().positive().default(16_384),
        fallback: z.string().min(1).optional(),
        concurrency: section(z.partialRecord(z.enum(PROVIDERS), z.int().positive())),
        contextTokens: section(z.record(z.string(), z.int().min(1024))),
        aliases: z.record(z.string(), z.string()).default({}),
        endpoints: z.array(endpoint).default([]),
        prices: z.record(z.string(), price).default({}),
      }),
    ),
  }),
);

export type Settings = Omit<z.output<typeof settingsFile>, "mode"> & { mode: Mode; file?: string };

export function retention({ storage }: Settings): { keepMs: number; sweepMs: number } {
  const keepMs = storage.retentionDays * 24 * 3600 * 1000;
  return { keepMs, sweepMs: Math.min(keepMs, 10 * 60 * 1000) };
}

function readYaml(file: string): unknown {
  try {
    return parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    throw new Fault("INVALID_SETTINGS", `${file} cannot be read as YAML in UTF-8: ${messageOf(error)}`);
  }
}

/** Reads WATCHBILL_CONFIG, else ./watchbill.yaml if there is one. `mode` can only narrow one that the file sets. */
export function loadSettings(env: Env, mode?: Mode): Settings {
  const file = env.WATCHBILL_CONFIG || ["watchbill.yaml", "watchbill.yml"].find((name) => existsSync(name));
  const { data, error } = settingsFile.safeParse(file && readYaml(file));
  if (error) throw new Fault("INVALID_SETTINGS", `${file}: ${describeIssues(error)}. See docs/settings.md.`);
  if (mode && data.mode && mode < data.mode) {
    const problem = `${file} sets the mode ${modeName(data.mode)}, and --mode can only narrow that.`;
    throw new Fault("INVALID_SETTINGS", `${problem} Change the file to allow ${modeName(mode)}.`);
  }
  return { ...data, mode: mode ?? data.mode ?? Mode.APPROVE, file: file && resolve(file) };
}
