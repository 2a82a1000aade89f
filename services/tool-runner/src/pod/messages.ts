import type { ToolOutput } from "../tools/tool.ts";
import type { Shell } from "./layout.ts";

/** What a call may see of the workspace. */
export interface View {
  hidden: string[];
  only?: string[];
}

export interface Peer {
  host: string;
  port: number;
}

/** What the runner can ask of in-pod.js, and what it gets. Each is one exec, with lines of JSON both ways. */
interface Operations {
  /** `mark` stands in the result for the output that was sent ahead. */
  tool(
    ask: View & { name: string; phase: "run" | "preview"; input: unknown; mark: string },
  ): string | ToolOutput;
  folder(ask: View & { name: string }): string;
  sizes(ask: { paths: string[] }): number[];
  /** Takes an archive, if the workspace has not had one. Gives the commit that it held. */
  fill(ask: object): string;
  /** Whether the peer is out of reach. */
  sealed(ask: Peer): boolean;
  /** Lets a command run in a shell's container, until the runner says that it is over. */
  turn(ask: { shell: Shell; bundle: string }): null;
}

export type Operation = keyof Operations;
export type Ask<Name extends Operation> = Parameters<Operations[Name]>[0];
export type Answer<Name extends Operation> = ReturnType<Operations[Name]>;

/** Data is in base64. An empty line is a sign of life. */
export interface ToPod {
  operation?: Operation;
  ask?: unknown;
  data?: string;
  /** Ends an archive, or a turn. */
  end?: true;
  stop?: true;
}

export interface FromPod {
  data?: string;
  wants?: "archive";
  granted?: true;
  answer?: unknown;
  error?: string;
}
