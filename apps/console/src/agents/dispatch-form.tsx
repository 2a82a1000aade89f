import type { ReactNode } from "react";
import { useDispatch } from "../gateway/dispatch.ts";
import { Failed } from "../parts/states.tsx";
import { TextBox } from "../parts/text-box.tsx";

export function DispatchForm({ agentID }: { agentID: string }): ReactNode {
  const dispatch = useDispatch();
  return (
    <form
      className="card"
      onSubmit={(event) => {
        event.preventDefault();
        const fields = new FormData(event.currentTarget);
        const [text = "", mode, cost] = ["text", "mode", "cost"].map((name) => String(fields.get(name)));
        dispatch.mutate({
          agentID,
          text,
          mode: mode || undefined,
          budget: cost ? { maxCostUsd: Number(cost) } : undefined,
        });
      }}
    >
      <h2>Start a run</h2>
      <label htmlFor="task">
        What should it look into?
        <TextBox id="task" name="text" rows={4} />
      </label>
      <div className="pair">
        <label>
          Changes
          <select name="mode">
            <option value="">As the deployment allows</option>
            <option value="approve">Ask before each</option>
            <option value="propose">Only propose them</option>
          </select>
        </label>
        <label>
          Most to spend, in dollars
          <input name="cost" type="number" min="0.01" step="0.01" placeholder="The deployment's limit" />
        </label>
      </div>
      <Failed error={dispatch.error} />
      <div>
        <button type="submit" className="primary" disabled={dispatch.isPending}>
          Dispatch
        </button>
      </div>
    </form>
  );
}
