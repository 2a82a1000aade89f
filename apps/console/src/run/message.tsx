import type { Run } from "@watchbill/sdk";
import { type ReactNode, useState } from "react";
import { useDispatch } from "../gateway/dispatch.ts";
import { useChange } from "../gateway/queries.ts";
import { path, post } from "../gateway/request.ts";
import { Failed } from "../parts/states.tsx";
import { TextBox } from "../parts/text-box.tsx";

interface Props {
  label: string;
  verb: string;
  progress: { isPending: boolean; error: Error | null };
  receipt?: string;
  send(text: string, clear: () => void): void;
}

function MessageForm({ label, verb, progress, receipt, send }: Props): ReactNode {
  const [text, setText] = useState("");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        send(text, () => setText(""));
      }}
    >
      <div className="message">
        <TextBox
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" disabled={progress.isPending}>
          {verb}
        </button>
      </div>
      <Failed error={progress.error} />
      {receipt && !text && (
        <p role="status" className="muted">
          {receipt}
        </p>
      )}
    </form>
  );
}

export function Steer({ id, name }: { id: string; name: string }): ReactNode {
  const steer = useChange((text: string) => post(path`/v1/runs/${id}/steer`, { text }));
  return (
    <MessageForm
      label={`Tell ${name} something`}
      verb="Steer"
      progress={steer}
      receipt={steer.isSuccess ? "Sent. The agent reads it with its next turn." : undefined}
      send={(text, onSuccess) => steer.mutate(text, { onSuccess })}
    />
  );
}

export function FollowUp({ run }: { run: Run }): ReactNode {
  const dispatch = useDispatch();
  const { maxTurns, maxTokens, maxCostUsd } = run.budget ?? {};
  // A dollar limit that is asked for would refuse a model of unknown price.
  const budget = {
    maxTurns,
    maxTokens,
    maxCostUsd: run.usage?.costUsd === undefined ? undefined : maxCostUsd,
  };
  return (
    <MessageForm
      label="Ask a further question"
      verb="Follow up"
      progress={dispatch}
      send={(text) =>
        dispatch.mutate({ agentID: `${run.space}/${run.agentID}`, followUp: run.id, text, budget })
      }
    />
  );
}
