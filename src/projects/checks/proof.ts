// What is known about how far a task's result was proved. It comes with the attempt's outcome, and the report is built from it.

export interface Proof {
  /** From `task_partial`, or the criteria that the last review found unmet. */
  missing?: string[] | undefined;
  /** A reviewer has called `approve_work`. */
  isApproval?: boolean | undefined;
  /** The reviewer has approved changed files without running or opening them, even when asked to. */
  isUntried?: boolean | undefined;
  /** The last review's findings, in the order of the plan's criteria. */
  criteria?: { isMet: boolean; evidence: string }[] | undefined;
  /** Outputs, by whether the task has written them. */
  written?: string[] | undefined;
  untouched?: string[] | undefined;
  empty?: string[] | undefined;
  /** With `failsFirst`: how `verify` ended before the work. */
  failedFirst?: boolean | undefined;
  /** `verify` passed, but ran no test or compared nothing. */
  isVacuous?: boolean | undefined;
  /** How many files `protect` covers. */
  protectedFiles?: number | undefined;
  /** Protected files whose change was taken back. */
  takenBack?: string[] | undefined;
  /** Protected files that changed while another task, which may change them, was running a command too. */
  changedBeside?: string[] | undefined;
  /** Tests and check scripts that were there before, and that the task has deleted or cut down. */
  weakened?: string[] | undefined;
  /** Check scripts that the task itself has made. */
  ownScripts?: string[] | undefined;
  citations?: { links: number; quotations: number } | undefined;
  /** When its checks ran. With worktrees, `commit` has all the files that they saw. */
  checkedAt?: { from: number; to: number; commit?: string | undefined } | undefined;
}

/** A reason why a task is not done, for its agent and for people. */
export interface Problem {
  text: string;
  output?: string;
  /** For the agent alone. */
  advice?: string;
  /** No other answer can mend it, only a change to the files. */
  needsChange?: true;
  /** No check has failed, but the agent has to say why it has weakened one. */
  asksForReason?: true;
}

export interface Findings {
  problems: Problem[];
  proof: Proof;
}
