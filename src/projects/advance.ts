// What a project needs next, by its phase. The supervisor calls this in whichever process holds the project's lease.
import type { Deps } from "../deps.ts";
import type { ScopeWork } from "../runtime/supervisor.ts";
import { endProxyRuns, reportSetback, startProxyRun } from "./chat/chat-link.ts";
import { isAbandoned } from "./planner/requests.ts";
import { projectWithId } from "./store.ts";

type WorkDeps = Deps<"config" | "store" | "lifecycle" | "lease" | "preflight" | "requests" | "finalizer" | "projects">;

export async function projectWork(deps: WorkDeps, id: string): Promise<ScopeWork | undefined> {
  const { config, store, lease, preflight, requests, finalizer, projects } = deps;
  const header = await projectWithId(store.db, id);
  if (!header) return undefined;
  const { name, phase, request } = header;
  const cancelIfAbandoned = async () =>
    request && (await isAbandoned(store, request)) && store.transact((tx) => requests.cancel(tx, id));

  return {
    name,
    preflight: async () => (await cancelIfAbandoned()) || preflight.resume(header),
    async advance(isBusy) {
      if (!request) return isBusy ? finalizer.refresh(header) : finalizer.finalize(id);
      if ((await cancelIfAbandoned()) || isBusy) return;
      if (phase === "planning") return requests.finishPlanning({ ...header, request });
      if (phase === "asking") return store.transact((tx) => requests.awaitAnswer(tx, id));
      if (phase === "awaiting-approval" && request.approval.by === "terminal") return;
      // The request may have left this phase since its header was read.
      await store.transact(async (tx) => {
        if ((await projectWithId(tx.db, id))?.phase !== phase || !(await lease.release(tx, id))) return;
        await endProxyRuns(
          deps,
          tx,
          id,
          request.error ? { status: "error", error: request.error } : deps.lifecycle.killed,
        );
      });
    },
    reportPause: (tx, text) => reportSetback(deps, tx, id, text),
    async unblock(tx) {
      await startProxyRun(config(), tx, id, request?.text ?? name);
      await projects.resume(tx, id, {});
    },
  };
}
