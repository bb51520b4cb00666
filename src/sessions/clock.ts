// A running run's time-out. It stands still while the run waits for what is not its own doing.
import type { Store } from "../store/store.ts";
import { type Run, updateRun } from "./runs.ts";

/** A shorter wait is not worth a write. */
const MIN_STORED_MS = 50;

export class Clock {
  hasRunOut = false;
  private deadlineAt: number | null;
  /** Waits may overlap, and the time counts once. */
  private waits = 0;
  private stoppedAt = 0;
  private recorded: Promise<void> | undefined;
  private isOver = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly run: Run,
    private readonly onTimeout: () => void,
  ) {
    this.deadlineAt = run.deadlineAt;
    this.start();
  }

  stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
  }

  async stoppedWhile<Result>(wait: () => Promise<Result>): Promise<Result> {
    if (this.deadlineAt === null) return wait();
    // What `wait` gives may have to be given back, so it must not be lost to a run that was stopped just now.
    const record = (change: Parameters<typeof updateRun>[2]) =>
      this.store.transact((tx) => updateRun(tx, this.run, { ...change, touched_at: tx.now })).catch(() => {});
    if (this.waits++ === 0) {
      [this.stoppedAt, this.recorded] = [Date.now(), undefined];
      clearTimeout(this.timer);
      this.timer = setTimeout(() => {
        this.recorded = record({ clock_stopped: 1 });
      }, MIN_STORED_MS);
    }
    try {
      return await wait();
    } finally {
      if (--this.waits === 0) {
        clearTimeout(this.timer);
        this.deadlineAt += Date.now() - this.stoppedAt;
        this.start();
        if (this.recorded) await record({ deadline_at: this.deadlineAt, clock_stopped: 0 });
      }
    }
  }

  private start(): void {
    if (this.deadlineAt === null || this.isOver) return;
    this.timer = setTimeout(() => {
      this.hasRunOut = true;
      this.onTimeout();
    }, this.deadlineAt - Date.now());
  }
}
