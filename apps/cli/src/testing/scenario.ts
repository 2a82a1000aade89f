import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { hasKeys, scenarioFormat, type Written } from "./format.ts";

/** Keys, from the top of the file down. */
export type Place = PropertyKey[];

export interface Miss {
  at: Place;
  message: string;
}

export type Step = Written["followUps"][number] & { at: Place };

export interface Source {
  file: string;
  /** The folder of its space. */
  space: string;
  name: string;
  /** Absent if the file has a fault. */
  written?: Written;
  faults: Miss[];
  lineOf(at: Place): number;
}

export function stepsOf({ agent, prompt, replies, expect, followUps }: Written): Step[] {
  const later = followUps.map((step, index) => ({ ...step, at: ["followUps", index] }));
  return [{ agent, prompt, replies, expect, at: [] }, ...later];
}

/** Expectations inside the script say nothing about a real model. */
export function expectsAnything(written: Written, { scripted }: { scripted: boolean }): boolean {
  return stepsOf(written).some(({ expect, replies }) => {
    const calls = Object.values(replies).flatMap((list) => list.flatMap((reply) => reply.calls ?? []));
    return hasKeys(expect) || (scripted && calls.some((call) => call.expect));
  });
}

function missesOf(issue: z.core.$ZodIssue, above: Place = []): Miss[] {
  const at = [...above, ...issue.path];
  if (issue.code === "unrecognized_keys")
    return issue.keys.map((key) => ({ at: [...at, key], message: "is not a known key. Check its spelling" }));
  // Where a value may have several shapes, the fault is in the shape that it has.
  const shaped =
    issue.code === "invalid_union" &&
    issue.errors.find(([first]) => first?.code === "unrecognized_keys" || first?.path.length);
  const inner = issue.code === "invalid_key" ? issue.issues : shaped;
  if (inner) return inner.flatMap((one) => missesOf(one, at));
  return [
    {
      at,
      message:
        issue.code === "invalid_type" && (issue.input === undefined || issue.input === null)
          ? "needs a value"
          : issue.message,
    },
  ];
}

/** The line of the deepest key that the file has. A list of one may have been written without the list. */
function offsetOf(node: unknown, [key, ...rest]: Place): number | undefined {
  if (key === undefined) return undefined;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined;
  }
  if (!isMap(node)) return undefined;
  if (key === 0) return offsetOf(node, rest);
  const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
  return pair && isScalar(pair.key) ? (offsetOf(pair.value, rest) ?? pair.key.range?.[0]) : undefined;
}

function readScenario(file: string, space: string): Source {
  const refused = (message: string, line = 1): Source => ({
    ...{ file, space, name: file },
    faults: [{ at: [], message }],
    lineOf: () => line,
  });
  try {
    const lineCounter = new LineCounter();
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    const document = parseDocument(text, {
      lineCounter,
      merge: true,
      prettyErrors: false,
      logLevel: "error",
    });
    const [broken] = [...document.errors, ...document.warnings];
    if (broken)
      return refused(`This is not valid YAML: ${broken.message}`, lineCounter.linePos(broken.pos[0]).line);

    const lineOf = (at: Place): number => lineCounter.linePos(offsetOf(document.contents, at) ?? 0).line;
    const { data, error } = scenarioFormat.safeParse(document.toJS() ?? {}, { reportInput: true });
    const faults = (error?.issues ?? [])
      .flatMap((issue) => missesOf(issue))
      .map(({ at, message }) => ({ at, message: `${z.core.toDotPath(at) || "The file"}: ${message}.` }));
    if (data && !expectsAnything(data, { scripted: true }))
      faults.push({ at: ["expect"], message: "This scenario expects nothing. Add `expect`." });
    return {
      file,
      space,
      name: data?.name ?? file,
      written: faults.length ? undefined : data,
      faults,
      lineOf,
    };
  } catch (error) {
    return refused(`This cannot be read as YAML in UTF-8: ${messageOf(error)}`);
  }
}

/** The scenarios of one space, or of each space in a folder. */
export function findScenarios(folder: string): Source[] {
  const has = (space: string, name: string): boolean => existsSync(join(space, name));
  return [
    folder,
    ...readdirSync(folder)
      .sort()
      .map((name) => join(folder, name)),
  ]
    .filter((space) => has(space, "tests") && (has(space, "agent") || has(space, "agents")))
    .flatMap((space) =>
      readdirSync(join(space, "tests"), { recursive: true, encoding: "utf8" })
        .filter((name) => /\.ya?ml$/i.test(name) && !/(^|\/)\./.test(name))
        .sort()
        .map((name) => readScenario(join(space, "tests", name), space)),
    );
}
