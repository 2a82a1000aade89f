import { type ReactNode, useRef } from "react";
import { useChange } from "../gateway/queries.ts";
import { path, post } from "../gateway/request.ts";
import { Failed } from "../parts/states.tsx";

export function Cancel({ id }: { id: string }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useChange(() => post(path`/v1/runs/${id}/cancel`));
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button type="button" disabled={cancel.isSuccess} onClick={() => dialog.current?.showModal()}>
        {cancel.isSuccess ? "Cancelling…" : "Cancel run"}
      </button>
      <dialog ref={dialog} aria-label="Cancel this run?">
        <div className="card">
          <h2>Cancel this run?</h2>
          <p>Its agents and their commands stop. What they have already changed stays changed.</p>
          <Failed error={cancel.error} />
          <div className="line">
            <button type="button" onClick={close}>
              Keep it going
            </button>
            <button
              type="button"
              className="danger"
              disabled={cancel.isPending}
              onClick={() => cancel.mutate(undefined, { onSuccess: close })}
            >
              Stop the run
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
