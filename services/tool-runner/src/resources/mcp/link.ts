import type { Client, Tool } from "@modelcontextprotocol/client";
import type { Host } from "../contract.ts";
import { causeOf } from "../endpoint.ts";
import type { Declaration } from "./declaration.ts";

interface Connection {
  client: Promise<Client>;
  users: number;
  worked: boolean;
}

/** Keeps one connection to a server, and replaces it when the server no longer answers on it. */
export class Link {
  readonly #declared: Declaration;
  readonly #host: Host;
  readonly #closing = new AbortController();
  readonly #open = new Set<Connection>();
  #current: Connection | undefined;

  constructor(declared: Declaration, host: Host) {
    this.#declared = declared;
    this.#host = host;
  }

  /** Listing the tools is harmless to repeat, so it is what finds a dead connection. `act` runs at most once. */
  async use<Result>(
    act: (tools: Tool[], client: Client) => Result,
    signal?: AbortSignal,
  ): Promise<Awaited<Result>> {
    this.#closing.signal.throwIfAborted();
    this.#current ??= this.#connect();
    const connection = this.#current;
    const mayBeStale = connection.worked;
    connection.users++;
    try {
      let client: Client;
      let tools: Tool[];
      try {
        client = await connection.client;
        // A client that has closed forgets that the server has tools, and would list none.
        if (!client.transport) throw new Error("The connection closed.");
        const timeout = this.#declared.timeoutSeconds * 1000;
        ({ tools } = await client.listTools(undefined, { cacheMode: "refresh", timeout, signal }));
        connection.worked = true;
      } catch (error) {
        signal?.throwIfAborted();
        if (this.#current === connection) this.#current = undefined;
        if (mayBeStale) return await this.use(act, signal);
        throw new Error(
          `Could not reach the MCP server ${this.#host.name}, so no tool was called. ${causeOf(error)}`,
        );
      }
      signal?.throwIfAborted();
      return await act(tools, client);
    } finally {
      // Calls that are still out on a replaced connection may yet be answered.
      if (--connection.users === 0 && this.#current !== connection) void this.#end(connection);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("The runner is shutting down."));
    await Promise.all([...this.#open].map((connection) => this.#end(connection)));
  }

  #connect(): Connection {
    const client = import("./connect.ts").then(({ connect }) =>
      connect(this.#declared, this.#host, this.#closing.signal),
    );
    const connection = { client, users: 0, worked: false };
    this.#open.add(connection);
    return connection;
  }

  async #end(connection: Connection): Promise<void> {
    await connection.client.then((client) => client.close()).catch(() => {});
    this.#open.delete(connection);
  }
}
