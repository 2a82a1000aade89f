import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeIssues, Fault, readJson } from "@watchbill/protocol";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Identity } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { addPages } from "./pages.ts";
import { providerSignIn, type SignIn } from "./sign-in.ts";

const OPEN = { config: { authenticatesItself: true } };
const finishing = z.strictObject({ secret: z.string().regex(/^[\w-]{43}$/), query: z.string().max(16_384) });

function addSessionRoutes(app: FastifyInstance, { settings }: GatewayContext, signIn?: SignIn): void {
  app.addHook("onRequest", async (_, reply) => void reply.header("cache-control", "no-store"));
  app.get("/auth/session", async (request) => {
    const { name, grants } = request.getDecorator<Identity>("identity");
    return { name, grants, traceUrl: settings.console.traceUrl };
  });
  app.get("/auth/provider", OPEN, async () => signIn?.provider ?? {});
  if (!signIn) return;
  app.post("/auth/begin", OPEN, () => signIn.begin());
  app.post("/auth/finish", OPEN, async ({ body }) => {
    const { data, error } = finishing.safeParse(body instanceof Uint8Array ? readJson(body) : undefined);
    if (error) throw new Fault("INVALID_REQUEST", describeIssues(error));
    return { token: await signIn.finish(data) };
  });
}

/** Gives what adds the console, and the routes by which it signs in, to the HTTP server. */
export function consoleRoutes(context: GatewayContext, folder: string): (app: FastifyInstance) => void {
  const signIn = providerSignIn(context);
  return (app) => {
    void app.register(async (routes) => addSessionRoutes(routes, context, signIn));
    if (existsSync(join(folder, "index.html"))) addPages(app, folder);
    else context.log.warn({ folder }, "the console has not been built, so only the API is served");
  };
}
