// The program in a sandbox pod. It does one thing that a runner asks, and ends.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { startFolder } from "../workspace/hold.ts";
import { MOUNT } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { fill } from "./inside/archive.ts";
import { Line } from "./inside/line.ts";
import { sealed } from "./inside/network.ts";
import { tool } from "./inside/tool.ts";
import { turn } from "./inside/turn.ts";
import type { Answer, Ask, Operation } from "./messages.ts";

type Handler<Name extends Operation> = (ask: Ask<Name>, line: Line) => Answer<Name> | Promise<Answer<Name>>;

function sizeOf(path: string): number {
  try {
    return lstatSync(join(MOUNT, path)).size;
  } catch {
    return 0;
  }
}

const HANDLERS: { [Name in Operation]: Handler<Name> } = {
  tool,
  fill,
  sealed,
  turn,
  folder: ({ hidden, only, name }) => startFolder(new Workspace(MOUNT, hidden, only), name),
  sizes: ({ paths }) => paths.map(sizeOf),
};

async function main(line: Line): Promise<void> {
  try {
    const { operation, ask } = await line.next();
    const handler = operation && HANDLERS[operation];
    if (!handler)
      throw new Error("The sandbox image does not match the runner. Use the same release of both.");
    line.send({ answer: await handler(ask as never, line) });
  } catch (error) {
    line.send({ error: messageOf(error) });
  }
  process.stdout.write("", () => process.exit());
}

void main(new Line());
