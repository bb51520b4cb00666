// A running run's time-out. It stands still while the run waits for what is not its own doing.
import type { Store } from "../store/store.ts";
import { type Run, updateRun } from "./runs.ts";

/** A shorter wait is not worth a write. */
const MIN_STORED_MS = 50;

export class Clock {
  hasRunOut = false;
  private deadlineAt: number | null;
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
    clearTimeout(this.timer);
  }

  async stoppedWhile<Result>(wait: () => Promise<Result>): Promise<Result> {
    if (this.deadlineAt === null) return wait();
    const stoppedAt = Date.now();
    this.stop();
    // What `wait` gives may have to be given back, so it must not be lost to a run that was stopped just now.
    const record = (change: Parameters<typeof updateRun>[2]) =>
      this.store.transact((tx) => updateRun(tx, this.run, { ...change, touched_at: tx.now })).catch(() => {});
    let recorded: Promise<void> | undefined;
    const lasting = setTimeout(() => {
      recorded = record({ clock_stopped: 1 });
    }, MIN_STORED_MS);
    try {
      return await wait();
    } finally {
      clearTimeout(lasting);
      this.deadlineAt += Date.now() - stoppedAt;
      this.start();
      if (recorded) await record({ deadline_at: this.deadlineAt, clock_stopped: 0 });
    }
  }

  private start(): void {
    if (this.deadlineAt === null) return;
    this.timer = setTimeout(() => {
      this.hasRunOut = true;
      this.onTimeout();
    }, this.deadlineAt - Date.now());
  }
}
