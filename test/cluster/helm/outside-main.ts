// Runs in a pod: the model, and a ledger that counts every POST by its path and drops no repeat.
import { createServer } from "node:http";
import { connect, createServer as createRelay } from "node:net";
import { pipeline } from "node:stream";
import { serveScriptedModel } from "@watchbill/scripted-model";
import { script } from "./script.ts";

const model = new URL((await serveScriptedModel(script)).url);
// The model listens only on loopback.
createRelay((socket) =>
  pipeline(socket, connect(Number(model.port), model.hostname), socket, () => {}),
).listen(8000);

const counts = {};
let held: (() => void)[] | undefined;
createServer({ keepAliveTimeout: 0 }, ({ method, url }, response) => {
  if (method === "POST") {
    counts[url] = (counts[url] ?? 0) + 1;
    const answer = () => response.end("Entered.");
    // Slow, so that pods go while effects are in flight.
    return held ? held.push(answer) : setTimeout(answer, 1000);
  }
  if (url === "/hold") held ??= [];
  if (url === "/release") {
    for (const answer of held ?? []) answer();
    held = undefined;
  }
  response.end(JSON.stringify({ counts, held: held?.length ?? 0 }));
}).listen(8001);
