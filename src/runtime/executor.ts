// Runs the turns that this process has claimed, and commits how each ends. Which turns come to it is up to its `RunQueue`.

import type { TurnEnd } from "../agent/next-step.ts";
import type { Deps } from "../deps.ts";
import { causeOf, messagesIn, UserError } from "../i18n/messages.ts";
import { ModelsUnavailable } from "../models/chain.ts";
import { OverBudget } from "../models/meter.ts";
import type { ClaimedRun, Handover } from "../sessions/run-kind.ts";
import { handlerOf } from "../sessions/run-kind.ts";
import type { Blocker, Run } from "../sessions/store/runs.ts";
import { claimRun, StaleClaimError } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { isConversation } from "../sessions/store/sessions.ts";
import { recordCall } from "../sessions/store/usage.ts";
import { RunJournal } from "../sessions/turn/journal.ts";
import { Paused } from "../shutdown.ts";
import { recordNotice } from "../store/events.ts";
import { isStoreFault } from "../store/faults.ts";
import type { Change, Tx } from "../store/store.ts";
import { DirectoryBusy } from "../tools/change-guard.ts";
import type { Outcome } from "../tools/tool.ts";
import { blockerText, blockRun } from "./blocking.ts";
import type { Amount } from "./budget.ts";
import { checkTurnLimit, countTurn } from "./budget.ts";
import { Deadline } from "./deadline.ts";
import { waitForDirectory } from "./directory-wait.ts";
import { TurnMeter } from "./meter.ts";
import { recordProviderWait } from "./provider-wait.ts";
import { timeoutOutcome } from "./recovery.ts";

export interface ActiveTurn {
  run: Run;
  stop: AbortController;
  deadline: Deadline;
  /** The reason with which `stop` is aborted when the deadline passes. */
  timeout: Outcome;
  /** Its end has been written, so the store no longer has it as running. */
  isCommitted: boolean;
  done?: Promise<void>;
}

interface StartOptions {
  /** Aborted when another worker is to have the run. */
  lost?: AbortSignal;
  /** From a queue that lets the end of a turn claim the next runs. */
  slotsAfter?(tx: Tx, ended: Run): Handover["takeSlot"];
  spentBefore?: Amount | undefined;
}

type TurnParts = StartOptions & { turn: ActiveTurn; journal: RunJournal; meter: TurnMeter };
type HeldUp = { status: "blocked"; blocker: Blocker } | { status: "directory-busy"; project: string };

export class Executor {
  readonly active = new Set<ActiveTurn>();

  /** `onFault` gets an error that no run can be failed with, such as one in a commit. */
  constructor(
    private readonly deps: Deps<"config" | "store" | "stopping" | "lifecycle" | "turns" | "runKinds">,
    private readonly onFault: (error: unknown, scopeId: string) => void,
  ) {}

  async claim(tx: Tx, queued: Run, job?: { claim: number; jobId: string }): Promise<ClaimedRun> {
    const run = await claimRun(tx, queued, job);
    const session = await this.deps.lifecycle.startTurn(tx, queued, run);
    if (isConversation(session) && queued.wait) await countTurn(tx, run.scopeId);
    return { run, session, scope: (await readScope(tx.db, run.scopeId)).settings };
  }

  /** For a claim that has committed. Settles when the turn is over, however it ends. */
  start(claimed: ClaimedRun, options: StartOptions = {}): Promise<void> {
    const { config, store, stopping } = this.deps;
    const { run, scope } = claimed;
    const stop = new AbortController();
    const timeout = timeoutOutcome(run, scope.language ?? config().language);
    const deadline = new Deadline(store, run, () => stop.abort(timeout));
    const turn: ActiveTurn = { run, stop, timeout, deadline, isCommitted: false };
    options.lost?.addEventListener("abort", () => stop.abort(new StaleClaimError()));
    if (stopping.aborted || options.lost?.aborted) stop.abort(stopping.reason ?? new StaleClaimError());
    this.active.add(turn);
    turn.done = this.runTurn(claimed, turn, options)
      .catch((error) => void (error instanceof StaleClaimError || this.onFault(error, run.scopeId)))
      .finally(() => {
        this.active.delete(turn);
        if (!turn.isCommitted) store.wake();
      });
    return turn.done;
  }

  /** The turns of a scope that may still be touching its files. */
  turnsIn(scopeId: string): ActiveTurn[] {
    return [...this.active].filter(({ run, isCommitted }) => run.scopeId === scopeId && !isCommitted);
  }

  /** Aborts those of `turns` whose runs were ended from outside or taken over. Returns their scopes. */
  abortStale(running: Pick<Run, "id" | "claim">[], turns = [...this.active]): Set<string> {
    const claims = new Map(running.map(({ id, claim }) => [id, claim]));
    const stale = turns.filter(({ run, isCommitted }) => !isCommitted && claims.get(run.id) !== run.claim);
    for (const { stop } of stale) stop.abort(new StaleClaimError());
    return new Set(stale.map(({ run }) => run.scopeId));
  }

  async abortAll(reason: unknown, scopeId?: string): Promise<void> {
    const left = () => [...this.active].filter(({ run }) => run.scopeId === (scopeId ?? run.scopeId));
    for (let turns = left(); turns.length > 0; turns = left()) {
      for (const { stop } of turns) stop.abort(reason);
      await Promise.all(turns.map(({ done }) => done));
    }
  }

  private async runTurn(claimed: ClaimedRun, turn: ActiveTurn, options: StartOptions): Promise<void> {
    const { store, turns } = this.deps;
    const { run, session } = claimed;
    const { deadline, timeout } = turn;
    const { signal } = turn.stop;
    const meter = new TurnMeter(this.deps, claimed, { deadline, signal, spentBefore: options.spentBefore });
    const inScope = (change: Change) => store.transact(change, { lock: run.scopeId });
    const journal = await RunJournal.open(store, claimed, (tx) => meter.writePending(tx)).catch((error) =>
      deadline.stop().then(() => Promise.reject(error)),
    );
    const runAgent = async () => {
      if (isConversation(session)) await checkTurnLimit(store.db, run.scopeId);
      return turns.run({
        ...claimed,
        ...{ signal, deadline, meter, journal },
        notice: (text) => inScope((tx) => recordNotice(tx, run.scopeId, text, run.taskId)),
        showWait: (wait) => store.transact((tx) => recordProviderWait(tx, run, wait)),
        recordUsage: (model, usage) =>
          inScope((tx) => recordCall(tx, run, model, usage).then(() => meter.writePending(tx))),
      });
    };
    try {
      const end = await runAgent()
        .catch((error) =>
          signal.aborted ? (signal.reason === timeout ? timeout : undefined) : this.endAfter(error, claimed),
        )
        .finally(() => deadline.stop());
      if (!end || end.status === "suspended") return;
      await inScope((tx) => this.commitTurn(tx, claimed, end, { ...options, turn, journal, meter }));
    } finally {
      // Whatever has kept the end from being committed, the answer and its cost must not be lost with it.
      await journal.flush().finally(() => meter.flush());
    }
  }

  private async commitTurn(tx: Tx, claimed: ClaimedRun, end: TurnEnd | HeldUp, parts: TurnParts): Promise<void> {
    const { turn, journal, meter, slotsAfter } = parts;
    const { config, lifecycle } = this.deps;
    const { run, scope } = claimed;
    turn.isCommitted = true;
    tx.onRollback(() => Object.assign(turn, { isCommitted: false }));
    if (end.status === "directory-busy")
      return waitForDirectory(tx, run, end.project).then(() => journal.writePending(tx));
    if (end.status === "blocked") {
      const isFirst = await blockRun(tx, run, end.blocker);
      await journal.writePending(tx);
      const text = isFirst && (await blockerText(tx.db, config(), run.scopeId, end.blocker));
      if (text) recordNotice(tx, run.scopeId, text(messagesIn(scope.language ?? config().language)), run.taskId);
      return;
    }
    const successors: ClaimedRun[] = [];
    const handover = slotsAfter && { takeSlot: slotsAfter(tx, run), add: (next: ClaimedRun) => successors.push(next) };
    await lifecycle.endTurn(tx, claimed, end, { journal, handover });
    // With a successor the slot is taken again, and the scope is still busy, so the supervisor need not wake.
    if (successors.length === 0) tx.wake();
    for (const next of successors) tx.onCommit(() => void this.start(next, { slotsAfter, spentBefore: meter.spent }));
  }

  /** How a turn ends that has thrown. Only a fault of the store is passed on. */
  private endAfter(error: unknown, { run, scope }: ClaimedRun): Outcome | HeldUp {
    const { language, secrets } = this.deps.config();
    const t = messagesIn(scope.language ?? language);
    if (error instanceof OverBudget) return { status: "blocked", blocker: { reason: error.reason } };
    if (error instanceof DirectoryBusy) return { status: "directory-busy", project: error.project };
    if (error instanceof UserError) return { status: "error", error: error.text(t) };
    if (error instanceof StaleClaimError || error instanceof Paused || isStoreFault(error)) throw error;
    if (!(error instanceof ModelsUnavailable))
      return { status: "error", error: secrets.mask(t.run.unexpected(causeOf(error))) };
    const { reason, message } = error;
    const fails = reason === "unusable" && handlerOf(this.deps.runKinds, run).isInteractive;
    return fails ? { status: "error", error: message } : { status: "blocked", blocker: { reason, error: message } };
  }
}
