import { loadSettings } from "@watchbill/platform";
import { MODES, modeName } from "@watchbill/protocol";
import { DataFolder } from "../data-folder.ts";
import { checkFit, joinOrStart } from "../embedded/join.ts";
import { gatewayToken, publicPorts } from "../services.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { note, print, table } from "../terminal/output.ts";
import type { Invocation } from "./invocation.ts";
import { askedToStop } from "./lifetime.ts";

export async function up(invocation: Invocation & { port: number }): Promise<number> {
  const { env, port, json } = invocation;
  const stopping = askedToStop();
  const asked = checkSetup(invocation);
  const settings = loadSettings(env, asked.mode && MODES[asked.mode]);
  const data = new DataFolder(invocation.data, env);
  const spaces = asked.spaces ?? defaultSpaces(invocation.packageRoot);
  const setup = { ...asked, spaces, mode: modeName(settings.mode) };

  const { advert, joined, stop } = await joinOrStart(
    { data, setup, settings, env, http: publicPorts(settings, "127.0.0.1", port) },
    "up",
  );
  if (joined) checkFit(advert, asked);
  const { httpUrl, grpcAddress = null, natsUrl } = advert;
  const token = gatewayToken({ data, env });
  // A fragment is never sent, so the token reaches no log. An instance has a console when it has gRPC.
  const consoleUrl = grpcAddress && `${httpUrl}/#token=${encodeURIComponent(token)}`;
  const none = "none, since a single command started this instance";
  const ready = [
    ["Console", consoleUrl ?? none],
    ["HTTP", httpUrl],
    ["gRPC", grpcAddress ?? none],
    ["NATS", natsUrl],
    ["Token", token],
    ["Data", data.path],
  ];
  print(json ? JSON.stringify({ httpUrl, grpcAddress, natsUrl, token, consoleUrl }) : table(ready));

  if (joined) note(`Process ${advert.pid} was already serving this data folder, and goes on doing so.`);
  else await stopping.then(stop);
  return 0;
}
