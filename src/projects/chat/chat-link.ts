// A project that was started from a conversation. In the conversation it is a child like any other: a run that stands
// in for it waits until the project has ended or needs a person, and then ends, which is the announce.
import { prompt } from "../../assets.ts";
import type { Usage } from "../../models/usage.ts";
import { Paused } from "../../runtime/executor.ts";
import { childRuns, createRun, openRunOf, type Run } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { createSession, keepMsIn, readSession } from "../../sessions/store/sessions.ts";
import { labelFrom } from "../../sessions/tools/spawn.ts";
import type { Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import type { Dispatch } from "../dispatch.ts";
import { readProgress } from "../store.ts";
import { outcomeOf, planAndDrive } from "../unattended.ts";

/** Has the conversation that a project came from, if there is one, hear when the project next comes to rest. */
export async function reportBack({ config }: Dispatch, tx: Tx, scopeId: string, label: string): Promise<void> {
  const { origin } = (await readScope(tx.db, scopeId)).settings;
  if (!origin || (await childRuns(tx.db, origin)).some(({ wait }) => wait?.for === "scope" && wait.scopeId === scopeId))
    return;
  const parent = await readSession(tx.db, origin);
  const settings = {
    label: labelFrom(label),
    isClosed: true,
    keepMs: keepMsIn(config),
  };
  const session = await createSession(
    tx,
    { prefix: `agent:${parent.agentId}:project` },
    { ...parent, depth: 1, parentKey: origin, settings },
  );
  await createRun(tx, session, { reportTo: { kind: "requester", about: null }, wait: { for: "scope", scopeId } });
}

async function carryOut(
  dispatch: Dispatch,
  scopeId: string,
): Promise<{ outcome: Outcome; usage?: Usage; version?: number }> {
  const reached = await planAndDrive(dispatch, scopeId);
  if ("error" in reached) return { outcome: { status: "error", error: reached.error } };
  const { file, version } = reached;
  const { replyTo, origin = "" } = (await readScope(dispatch.store.db, scopeId)).settings;
  const isTold = replyTo && !(await readSession(dispatch.store.db, origin)).settings.isScheduled;
  return {
    outcome: outcomeOf(file, isTold ? prompt("dispatch/report-was-sent") : undefined),
    usage: file.usage,
    version,
  };
}

/** Sees to the projects of the conversations that this process owns. */
export class Errands {
  /** The projects that it has taken on, until a front that has no use for them clears this. */
  readonly scopeIds = new Set<string>();
  private readonly going = new Map<string, Promise<void>>();

  constructor(private readonly dispatch: Dispatch) {}

  takeOn(run: Run, scopeId: string): void {
    if (this.going.has(run.id)) return;
    this.scopeIds.add(scopeId);
    const done = this.seeThrough(run, scopeId)
      .catch((error) => void (error instanceof Paused || this.dispatch.worker.halt(error)))
      .finally(() => this.going.delete(run.id));
    this.going.set(run.id, done);
  }

  /** To call once the worker has halted. */
  async close(): Promise<void> {
    await Promise.all(this.going.values());
  }

  private async seeThrough({ id, sessionKey }: Run, scopeId: string): Promise<void> {
    const { store, lifecycle } = this.dispatch;
    for (let isTold = false; !isTold; ) {
      const { outcome, usage, version } = await carryOut(this.dispatch, scopeId);
      isTold = await store.transact(async (tx) => {
        // A person who has stepped in meanwhile found this run still open, and counts on it.
        if (version !== undefined && version !== (await readProgress(tx.db, scopeId)).version) return false;
        const run = await openRunOf(tx.db, sessionKey);
        if (run?.id === id) await lifecycle.finish(tx, run, outcome, { usage });
        return true;
      });
    }
  }
}
