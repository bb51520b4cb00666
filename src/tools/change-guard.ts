// How a run's tools tell the history that files are about to change. `history/guard.ts` implements it.

/** A stretch of time in which a command, an outside agent or a foreign tool may change anything in the directory. */
export interface Action {
  /** For the sandbox: the repositories that were there before, what is too large for the history, and what a task protects. */
  readOnly: string[];
  /** A file for `lifeline.sh` to write when the command has ended, which it does even if Muster has died. */
  endStamp?: string;
  end(): Promise<void>;
}

export interface ChangeGuard {
  /** The slow part, which has no side effect. Throws `DirectoryBusy` if the run has to wait for another project. */
  prepare(kind: "file" | "action"): Promise<void>;
  /** Runs a change of one file, which takes turns with every other, in any process. */
  changeFile<Result>(file: string, change: () => Promise<Result>): Promise<Result>;
  beginAction(how: { isSandboxed: boolean }): Promise<Action>;
  /** Whether the session has been shown the file, or has written it with a file tool. */
  hasSeen(file: string): boolean;
  /** Whether someone else has changed the file since the run began or last saw it. */
  isStale(file: string): Promise<boolean>;
  /** What a sub-agent of a conversation has made or changed, by any means, as far as the history knows. */
  filesWritten(): Promise<string[]>;
}

/** Another project is changing the directory. The turn ends, and is taken up again at the same step. */
export class DirectoryBusy extends Error {
  constructor(readonly project: string) {
    super(`The project ${project} is changing this directory, so nothing was done. Try again.`);
  }
}
