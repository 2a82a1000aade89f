import type { UseMutationResult } from "@tanstack/react-query";
import type { Run } from "@watchbill/sdk";
import { useRef } from "react";
import { useLocation } from "wouter";
import { runLink } from "../parts/ids.ts";
import { useChange } from "./queries.ts";
import { post } from "./request.ts";

interface Request {
  agentID: string;
  text: string;
  mode?: string;
  followUp?: string;
  budget?: Run["budget"];
}

function newId(): string {
  // randomUUID is missing on a page that came over plain HTTP.
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Starts a run and opens it. The same request keeps its id, so sending it again after a lost answer starts no second run. */
export function useDispatch(): UseMutationResult<void, Error, Request> {
  const [, navigate] = useLocation();
  const ids = useRef(new Map<string, string>());
  return useChange(async (request: Request) => {
    const key = JSON.stringify(request);
    const id = ids.current.get(key) ?? newId();
    ids.current.set(key, id);
    const { text, ...rest } = request;
    const run = await post<Run>("/v1/runs", { ...rest, id, messages: [{ role: "user", content: text }] });
    navigate(runLink(run.id));
  });
}
