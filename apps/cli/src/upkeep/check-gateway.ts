import { type LoadProblem, messageOf } from "@watchbill/protocol";
import { type Finding, failed, finding } from "./finding.ts";

const PROBLEMS_SHOWN = 10;

export async function checkGateway(url: string, token = ""): Promise<Finding[]> {
  const get = (path: string): Promise<Response> =>
    fetch(`${url.replace(/\/+$/, "")}${path}`, {
      headers: { authorization: `Bearer ${token.trim()}` },
      signal: AbortSignal.timeout(20_000),
    });
  const found: Finding[] = [];
  /** Each check needs the one before it. */
  const passes = (...given: Parameters<typeof finding>): boolean => {
    found.push(finding(...given));
    return given[1];
  };

  try {
    const ready = await get("/readyz");
    const unready = "Check that WATCHBILL_URL is the gateway's HTTP port, and that the gateway reaches NATS.";
    if (!passes("gateway", ready.ok, ready.ok ? "ready" : `/readyz gave ${ready.status}`, unready))
      return found;

    const listed = await get("/v1/agents");
    const known = listed.status !== 401 && listed.status !== 403;
    const refused = "Set WATCHBILL_TOKEN to the gateway's token, or to one that has a role.";
    if (!passes("token", known, known ? "accepted" : `refused with ${listed.status}`, refused)) return found;

    const { agents = [], error } = (await listed.json()) as {
      agents?: unknown[];
      error?: { message: string };
    };
    const empty = "Start the registry, with spaces that have agents and the same keys as the gateway.";
    if (!passes("catalogue", agents.length > 0, error?.message ?? `agents: ${agents.length}`, empty) && error)
      return found;

    const reported = await get("/v1/problems");
    if (!reported.ok) throw new Error(`/v1/problems gave ${reported.status}`);
    const { problems = [] } = (await reported.json()) as { problems?: LoadProblem[] };
    const errors = problems.filter(({ severity }) => severity === "error");
    const lines = errors
      .slice(0, PROBLEMS_SHOWN)
      .map(({ file, line, message }) => `${file}:${line}: ${message}`);
    const counts = `errors: ${errors.length}, warnings: ${problems.length - errors.length}`;
    passes(
      "spaces",
      errors.length === 0,
      [counts, ...lines].join("\n"),
      "Correct them. `watchbill validate` checks a folder.",
    );
  } catch (error) {
    // Only the cause: fetch itself would quote a URL or a token that it cannot use.
    const why =
      error instanceof TypeError ? messageOf(error.cause ?? "the URL or the token is malformed") : error;
    found.push(
      failed("gateway", why, "Check WATCHBILL_URL, and NODE_EXTRA_CA_CERTS if its authority is your own."),
    );
  }
  return found;
}
