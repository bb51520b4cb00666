// A running run's time-out. It stands still while the run waits for what is not its own doing, and while the machine
// sleeps. The stored deadline follows it, for other processes and for the run's next turn.
import { awakeNow } from "../awake-time.ts";
import type { TimedCall } from "../models/chain.ts";
import { type Run, updateRun } from "../sessions/store/runs.ts";
import type { Store } from "../store/store.ts";

/** A shorter wait is not worth a write. */
const MIN_STORED_WAIT_MS = 50;
const MAX_DRIFT_MS = 1000;
/** A call that has been silent for this long when time runs out may be a stall, so the time-out waits to see. */
const SUSPECT_SILENCE_MS = 10_000;

export class Deadline {
  hasRunOut = false;
  /** As of `runningSince`, or for good while the clock is stopped. */
  private leftMs: number;
  private runningSince = awakeNow();
  /** Waits may overlap, and the time counts once. */
  private waits = 0;
  private stored: { deadlineAt: number; isStopped: boolean };
  private writing: Promise<void> = Promise.resolve();
  /** The model call in flight. `resume` is set while the time-out waits for it. */
  private call: { leftMsAtProgress: number; resume?: () => void } | undefined;
  private isOver = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly run: Run,
    private readonly onTimeout: () => void,
  ) {
    const deadlineAt = run.deadlineAt ?? Number.POSITIVE_INFINITY;
    this.leftMs = deadlineAt - run.touchedAt;
    this.stored = { deadlineAt, isStopped: false };
    this.schedule();
  }

  /** Settles when the stored deadline is up to date. */
  stop(): Promise<void> {
    this.isOver = true;
    clearTimeout(this.timer);
    return this.save();
  }

  async stoppedWhile<Result>(wait: () => Promise<Result>): Promise<Result> {
    if (this.run.deadlineAt === null) return wait();
    this.setLeft(this.left());
    if (this.waits++ === 0) this.schedule();
    try {
      return await wait();
    } finally {
      this.setLeft(this.left());
      if (--this.waits === 0) {
        this.schedule();
        await this.save();
      }
    }
  }

  /** An outside agent may rightly be silent while its tools run, and the work that it has shown is not lost with its call. */
  startCall(kind: "model" | "agent"): TimedCall {
    const leftMsBefore = this.left();
    const call: Deadline["call"] = { leftMsAtProgress: leftMsBefore };
    this.call = kind === "model" ? call : undefined;
    return {
      onProgress: () => {
        call.leftMsAtProgress = this.left();
        call.resume?.();
      },
      end: async (isRefunded) => {
        this.call = undefined;
        if (isRefunded) this.setLeft(kind === "model" ? leftMsBefore : call.leftMsAtProgress);
        call.resume?.();
        if (isRefunded) await this.save();
      },
    };
  }

  private left(): number {
    return this.leftMs - (this.waits > 0 ? 0 : awakeNow() - this.runningSince);
  }

  private setLeft(leftMs: number): void {
    [this.leftMs, this.runningSince] = [leftMs, awakeNow()];
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.run.deadlineAt === null || this.isOver) return;
    const delayMs = this.waits > 0 ? MIN_STORED_WAIT_MS : Math.min(this.left(), MAX_DRIFT_MS);
    this.timer = setTimeout(() => this.tick(), delayMs);
  }

  private tick(): void {
    const { call } = this;
    if (this.waits > 0 || this.left() > 0) {
      this.save();
      if (this.waits === 0) this.schedule();
    } else if (call && call.leftMsAtProgress >= SUSPECT_SILENCE_MS) {
      this.stoppedWhile(() => new Promise<void>((resume) => Object.assign(call, { resume })));
    } else {
      this.hasRunOut = true;
      this.onTimeout();
    }
  }

  /** Never rejects: the run may have been stopped just now, and what a wait returns may have to be given back. */
  private save(): Promise<void> {
    if (this.run.deadlineAt === null) return this.writing;
    const [now, isStopped] = [Date.now(), this.waits > 0];
    const deadlineAt = now + this.left();
    const isCurrent = isStopped || Math.abs(deadlineAt - this.stored.deadlineAt) < MAX_DRIFT_MS;
    if (isCurrent && isStopped === this.stored.isStopped) return this.writing;
    this.stored = { deadlineAt, isStopped };
    const change = { deadline_at: deadlineAt, clock_stopped: isStopped ? 1 : 0, touched_at: now } as const;
    this.writing = this.store
      .transact((tx) => updateRun(tx, this.run, change), { lock: this.run.scopeId })
      .catch(() => {});
    return this.writing;
  }
}
