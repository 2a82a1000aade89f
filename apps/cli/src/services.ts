import { resolve } from "node:path";
import {
  type CertificateFiles,
  certificateFiles,
  codeFolder,
  type Env,
  type NatsAccess,
  type Running,
  readCertificate,
  type Settings,
  startService,
} from "@watchbill/platform";
import { Fault, PROVIDERS, required, type ServiceName } from "@watchbill/protocol";
import type { Problem } from "@watchbill/registry";
import type { DataFolder } from "./data-folder.ts";
import { loadOptions } from "./local-spaces.ts";
import { findProgram } from "./programs/index.ts";
import type { Setup } from "./setup.ts";
import { note } from "./terminal/output.ts";

/** All that it takes to start any of the services. This is the one place that knows them all. */
export interface Composition {
  data: DataFolder;
  setup: Setup;
  settings: Settings;
  env: Env;
  /** A gateway that serves one command has no gRPC, console or TLS. */
  http: { host: string; port: number; grpcPort?: number; consoleFolder?: string; tls?: CertificateFiles };
  natsAccess?: NatsAccess;
  /** How long a stop waits for effects in flight. Absent: until they end. */
  stopGraceMs?: number;
  /** It serves one command, so the spaces are read once and taken as they are. */
  once?: boolean;
  /** The start of a registry beside it. Until then, an operator would work from the last instance's catalog. */
  published?: Promise<unknown>;
  onProblem?(problem: Problem): void;
}

export interface Service extends Running {
  /** The gateway's. */
  url?: string;
  grpcAddress?: string;
  closed: Promise<unknown>;
}

/** Where a gateway that is there for others listens. The port between the two is for the NATS of `up`. */
export function publicPorts(settings: Settings, host: string, port: number): Composition["http"] {
  if (port > 65_533)
    throw new Fault("INVALID_SETTINGS", "--port: use at most 65533, since gRPC takes the port two above it.");
  const tls = certificateFiles(settings);
  if (tls) readCertificate(tls);
  // The build puts it beside the bundle.
  const consoleFolder = resolve(import.meta.dirname, "console");
  return { host, port, grpcPort: port && port + 2, consoleFolder, tls };
}

export function gatewayToken({ data, env }: Pick<Composition, "data" | "env">): string {
  return env.WATCHBILL_TOKEN || data.secret("token");
}

/** Finds each program once, and tries again after a failure. */
function programFinder(env: Env): (name: "bwrap" | "rg") => Promise<string> {
  const found = new Map<string, Promise<string>>();
  return (name) => {
    const path = found.get(name) ?? findProgram(name, { env, notify: note });
    found.set(name, path);
    path.catch(() => found.delete(name));
    return path;
  };
}

/** Whoever starts the instance is its deployment, so their --base-url may be given the provider's key. */
function withBaseUrl(settings: Settings, baseUrl: string | undefined): Settings {
  if (!baseUrl) return settings;
  const endpoints = [...settings.models.endpoints, ...PROVIDERS.map((provider) => ({ provider, baseUrl }))];
  return { ...settings, models: { ...settings.models, endpoints } };
}

/** Services are imported as they are needed, so a process that serves one does not load the rest. */
export function startNamed(name: ServiceName, natsUrl: string, composition: Composition): Promise<Service> {
  const { data, setup, env, http, natsAccess, onProblem, published } = composition;
  const keysFolder = env.WATCHBILL_KEYS || data.file("keys");
  const settings = withBaseUrl(composition.settings, setup.baseUrl);
  return startService(name, { natsUrl, natsAccess, keysFolder, settings, env }, async (context) => {
    switch (name) {
      case "registry":
        return (await import("@watchbill/registry")).startRegistry(context, {
          spaces: required(setup.spaces, "spaces"),
          workspace: setup.workspace ?? "",
          ...(await loadOptions(setup, settings, env)),
          once: composition.once,
          onProblem,
        });
      case "operator":
        return (await import("@watchbill/operator")).startOperator(context, { env, published });
      case "hook-gate":
        return (await import("@watchbill/hook-gate")).startHookGate(context);
      case "tool-runner":
        return (await import("@watchbill/tool-runner")).startToolRunner(context, {
          workspaces: data.file("workspaces"),
          bundles: data.file("bundles"),
          outputs: data.file("outputs"),
          env,
          hidden: [
            data.path,
            keysFolder,
            settings.file,
            codeFolder(settings),
            certificateFiles(settings)?.keyFile,
            ...[env.NATS_KEY, env.NATS_CREDS].map((file) => (file ? resolve(file) : undefined)),
          ].filter((path) => path !== undefined),
          program: programFinder(env),
          stopGraceMs: composition.stopGraceMs,
        });
      case "gateway":
        return (await import("@watchbill/gateway")).startGateway(context, {
          ...http,
          env,
          token: gatewayToken(composition),
        });
    }
  });
}
