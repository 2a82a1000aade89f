import { readFileSync } from "node:fs";
import { type Env, loadSettings, persist, pinnedTo } from "@watchbill/platform";
import { Fault, isFault, MODES } from "@watchbill/protocol";
import { Client } from "@watchbill/sdk";
import type { DataFolder } from "./data-folder.ts";
import type { Advert, Purpose } from "./embedded/instance.ts";
import { joinOrStart } from "./embedded/join.ts";
import { gatewayToken } from "./services.ts";
import type { Setup } from "./setup.ts";
import { showProblem } from "./terminal/problems.ts";

interface Link {
  client: Client;
  /** Absent for a remote gateway. */
  advert?: Advert;
  /** The gateway is in this process, so it cannot have gone away. */
  own: boolean;
  stop(): Promise<void>;
}

/** How long a command waits for a gateway that it has lost. */
const PATIENCE_MS = 60_000;

/** The certificate of `up` need not name loopback, nor come from an authority that this machine knows. */
async function pinnedFetch(certFile: string): Promise<typeof fetch> {
  const { Agent, fetch: send } = (await import("undici")).default;
  return ((url: string, init: object) => {
    // An agent for each request, because the certificate may be renewed while a command waits.
    const dispatcher = new Agent({
      connect: { ...pinnedTo(certFile), ca: readFileSync(certFile) },
      pipelining: 0,
    });
    return send(url, { ...init, dispatcher });
  }) as typeof fetch;
}

/** A command's way to a gateway. If the instance that it joined goes away, it starts its own and goes on. */
export class Connection {
  readonly #open: () => Promise<Link>;
  #link: Promise<Link>;
  #answered = false;

  private constructor(open: () => Promise<Link>) {
    this.#open = open;
    this.#link = open();
  }

  static remote(url: string, token: string | undefined): Connection {
    if (!token)
      throw new Fault(
        "INVALID_SETTINGS",
        "WATCHBILL_URL is set, so set WATCHBILL_TOKEN to the gateway's token.",
      );
    return new Connection(async () => ({
      client: new Client({ url, token }),
      own: false,
      stop: async () => {},
    }));
  }

  static embedded({
    data,
    setup,
    env,
    purpose,
  }: {
    data: DataFolder;
    setup: Setup;
    env: Env;
    purpose: Purpose;
  }): Connection {
    const settings = loadSettings(env, setup.mode && MODES[setup.mode]);
    // The terminal shows the run itself, so the services keep quiet unless they are asked not to.
    const quiet = { ...env, WATCHBILL_LOG_LEVEL: env.WATCHBILL_LOG_LEVEL || "error" };
    const composition = {
      data,
      setup,
      settings,
      env: quiet,
      http: { host: "127.0.0.1", port: 0 },
      once: true,
      onProblem: showProblem,
    };
    return new Connection(async () => {
      const { advert, joined, stop } = await joinOrStart(composition, purpose);
      return {
        client: new Client({
          url: advert.httpUrl,
          token: gatewayToken(composition),
          fetch: advert.certFile ? await pinnedFetch(advert.certFile) : undefined,
        }),
        advert,
        own: !joined,
        stop,
      };
    });
  }

  async advert(): Promise<Advert | undefined> {
    return (await this.#link).advert;
  }

  /** Repeats a request, which must be safe to repeat, until a gateway answers it. */
  ask<T>(request: (client: Client) => Promise<T>): Promise<T> {
    let embedded = false;
    const attempt = async (retried: boolean): Promise<T> => {
      if (retried) this.#link = this.#link.then((link) => (link.own ? link : this.#open()));
      const { client, advert } = await this.#link;
      embedded = advert !== undefined;
      const answer = await request(client);
      this.#answered = true;
      return answer;
    };
    // A remote gateway that has never answered is more likely a wrong URL than an outage.
    const passing = (error: unknown): boolean =>
      isFault(error, "UNAVAILABLE") && (embedded || this.#answered);
    return persist(attempt, { passing, forMs: PATIENCE_MS });
  }

  async close(): Promise<void> {
    await (await this.#link.catch(() => undefined))?.stop();
  }
}
