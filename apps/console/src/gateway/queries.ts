import {
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { AgentSummary, Approval, Run } from "@watchbill/sdk";
import { get, Refusal } from "./request.ts";

export const POLL_MS = 2000;

export function createQueries(): QueryClient {
  return new QueryClient({
    defaultOptions: {
      queries: {
        networkMode: "always",
        retry: false,
        refetchInterval: ({ state }) => state.error !== null && !(state.error instanceof Refusal) && POLL_MS,
      },
      // By default one made while offline is sent later, when the person may no longer want it.
      mutations: { networkMode: "always" },
    },
  });
}

export function usePolled<Answer>(path: string, everyMs = POLL_MS): UseQueryResult<Answer> {
  return useQuery({ queryKey: [path], queryFn: () => get<Answer>(path), refetchInterval: everyMs });
}

/** These two go on in a hidden tab, whose title counts what waits. */
function useWatched<Answer>(path: string, everyMs: number): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path],
    queryFn: () => get<Answer>(path),
    refetchInterval: everyMs,
    refetchIntervalInBackground: true,
  });
}

export function useApprovals(): UseQueryResult<{ approvals: Approval[]; nextPageToken?: string }> {
  return useWatched("/v1/approvals?limit=200", POLL_MS);
}

/** Less often, since the gateway reads the journal of every unfinished run for it. */
export function useAskingRuns(): Run[] {
  const { data } = useWatched<{ runs: Run[] }>("/v1/runs?status=waiting&status=running&limit=200", 5000);
  return data?.runs.filter(({ questions }) => questions.length > 0) ?? [];
}

export function useAgents(): UseQueryResult<{ agents: AgentSummary[] }> {
  return usePolled("/v1/agents", 10_000);
}

/** A change, which counts as pending until what is on screen has been read again. */
export function useChange<Input = void, Answer = unknown>(
  change: (input: Input) => Promise<Answer>,
  mutationKey?: string[],
): UseMutationResult<Answer, Error, Input> {
  const queries = useQueryClient();
  return useMutation({ mutationKey, mutationFn: change, onSuccess: () => queries.invalidateQueries() });
}
