import {
  admit,
  admitApplication,
  conflict,
  Journal,
  listStarted,
  readResult,
  readStarted,
  requestDigest,
  sendWork,
  viewRun,
  watchStorage,
} from "@watchbill/journal";
import { randomHex, type ServiceContext } from "@watchbill/platform";
import {
  type Dispatch,
  Fault,
  isId,
  publicSubjects,
  type Run,
  required,
  type Started,
} from "@watchbill/protocol";
import type { Api, Caller } from "./contract.ts";
import { listen } from "./listen.ts";

export function dispatchApi(context: ServiceContext): Pick<Api, "createRun" | "applyAction"> {
  const hasRoom = watchStorage(context);

  /** Gives the first entry of the run that has the id, whoever wrote it. */
  async function open(start: Started): Promise<Started | undefined> {
    if (!(await hasRoom())) {
      throw new Fault(
        "STORAGE_FULL",
        "Storage is too full for a new run. Raise storage.maxBytes, or keep runs for fewer days.",
      );
    }
    // Queued first: a crash after this still runs it, where a journal with no message would never wake.
    await sendWork(context.store, "intake", { runId: start.id, start });
    if (!(await Journal.begin(context, start).commit(""))) return readStarted(context, start.id);
    await listStarted(context.store, start);
    return start;
  }

  async function accept(dispatch: Dispatch, caller: Caller): Promise<{ repeated: boolean }> {
    const earlier = await readStarted(context, dispatch.id);
    const first =
      earlier ??
      (await open(
        await admit(context, dispatch, {
          requester: caller.name,
          requesterEmail: caller.email,
          origin: caller.origin,
          atMs: Date.now(),
        }),
      ));
    if (first?.requestDigest !== requestDigest(dispatch)) throw conflict(dispatch.id);
    return { repeated: earlier !== undefined };
  }

  async function acceptAndWait(dispatch: Dispatch, caller: Caller): Promise<Run> {
    const results = listen(context.bus, publicSubjects.result(dispatch.id), caller.signal);
    try {
      if (!(await accept(dispatch, caller)).repeated) await results.next();
      for (; ; await results.next()) {
        const result = await readResult(context, dispatch.id);
        if (result) return result;
      }
    } finally {
      results.close();
    }
  }

  return {
    async applyAction({ id }, caller) {
      if (!isId(id))
        throw new Fault("NOT_FOUND", "That is not the id of an action. `watchbill runs show` lists a run's.");
      const start = await admitApplication(context, id, caller.name);
      if (!(await readStarted(context, start.id))) await open(start);
      return { run: await viewRun(context, start.id) };
    },

    async createRun(request, caller) {
      const given = required(request.dispatch, "dispatch");
      const dispatch = { ...given, id: given.id || `run-${randomHex(16)}` };
      if (request.wait) return { run: await acceptAndWait(dispatch, caller) };
      await accept(dispatch, caller);
      return { run: await viewRun(context, dispatch.id) };
    },
  };
}
