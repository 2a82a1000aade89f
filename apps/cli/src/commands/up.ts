import { adminPortOf, loadSettings, type Running, serveAdmin } from "@watchbill/platform";
import { MODES, modeName } from "@watchbill/protocol";
import { DataFolder } from "../data-folder.ts";
import { checkFit, joinOrStart } from "../embedded/join.ts";
import { gatewayToken, publicPorts } from "../services.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { note, print, table } from "../terminal/output.ts";
import type { Invocation } from "./invocation.ts";
import { askedToStop } from "./lifetime.ts";

export async function up(invocation: Invocation & { host: string; port: number }): Promise<number> {
  const { env, host, port, json } = invocation;
  const stopping = askedToStop();
  const asked = checkSetup(invocation);
  const settings = loadSettings(env, asked.mode && MODES[asked.mode]);
  const data = new DataFolder(invocation.data, env);
  const spaces = asked.spaces ?? defaultSpaces(invocation.packageRoot);
  const setup = { ...asked, spaces, mode: modeName(settings.mode) };

  const adminPort = adminPortOf(env);
  let serving: Running | undefined;
  const isReady = async (): Promise<boolean> => (await serving?.isReady?.()) ?? false;
  const admin =
    adminPort === undefined
      ? undefined
      : await serveAdmin("gateway", { host, port: adminPort, env, isReady });
  const instance = await joinOrStart(
    { data, setup, settings, env, http: publicPorts(settings, host, port) },
    "up",
  );
  serving = instance;
  const { advert, joined, stop } = instance;
  if (joined) checkFit(advert, asked);
  const { httpUrl, grpcAddress = null, natsUrl } = advert;
  const token = gatewayToken({ data, env });
  // A fragment is never sent, so the token reaches no log. An instance has a console when it has gRPC.
  const consoleUrl = grpcAddress && `${httpUrl}/#token=${encodeURIComponent(token)}`;
  const none = "none, since a single command started this instance";
  // Whoever sets the token has it already, and their output is likely to go to a log.
  const secretsShown = !env.WATCHBILL_TOKEN;
  const ready = [
    ["Console", consoleUrl ? (secretsShown ? consoleUrl : httpUrl) : none],
    ["HTTP", httpUrl],
    ["gRPC", grpcAddress ?? none],
    ["NATS", secretsShown ? natsUrl : natsUrl.replace(/\/\/.*@/, "//")],
    ["Token", secretsShown ? token : "the one in WATCHBILL_TOKEN"],
    ["Data", data.path],
  ];
  print(json ? JSON.stringify({ httpUrl, grpcAddress, natsUrl, token, consoleUrl }) : table(ready));

  if (joined) note(`Process ${advert.pid} was already serving this data folder, and goes on doing so.`);
  else await stopping;
  serving = undefined;
  await stop();
  await admin?.stop();
  return 0;
}
