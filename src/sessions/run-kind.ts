// Why a run exists, which decides who is told of its end. `run-kinds.ts` has the table with a handler for each kind.

import type { Usage } from "../models/usage.ts";
import type { Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Run } from "./store/runs.ts";
import type { ScopeSettings } from "./store/scopes.ts";
import type { Session } from "./store/sessions.ts";
import type { StoredEntry } from "./store/transcripts.ts";
import type { OpenTurn, TurnResult } from "./turn/runner.ts";

export type RunKind =
  /** Answers whoever is talking to the session. */
  | { type: "chat" }
  /** Announces its end to the parent session. */
  | { type: "subagent" }
  /** Answers only the session whose send started it. */
  | { type: "send" }
  | { type: "plan" }
  | { type: "task"; taskId: string; generation: number }
  | { type: "replan"; taskId: string; generation: number }
  /** Runs a project's checks again on what it delivers. It calls no model. */
  | { type: "final-check"; generation: number };

/** A run whose claim has been made. One that was created claimed comes with its transcript. */
export interface ClaimedRun {
  run: Run;
  session: Session;
  scope: ScopeSettings;
  transcript?: StoredEntry[];
}

/** Lets the transaction that ends a turn create the next runs already claimed, which saves each a commit. */
export interface Handover {
  /** Returns whether one more run of this scope may start at once. */
  takeSlot(sharesSlots: boolean): Promise<boolean>;
  add(claimed: ClaimedRun): void;
}

export interface RunEnd {
  session: Session;
  run: Run;
  outcome: Outcome;
  /** The run's own part of the transcript. */
  entries: readonly StoredEntry[];
  /** For a proxy run, whose transcript is empty. */
  usage?: Usage | undefined;
  handover?: Handover | undefined;
}

export interface RunKindHandler<Kind = RunKind> {
  /** With no usable model such a run fails, since its caller can mend a key and ask again. Any other is blocked. */
  isInteractive: boolean;
  /** These two are part of the transaction that starts the first turn, or that ends the run. */
  onStart?(tx: Tx, run: Run, kind: Kind): Promise<void>;
  onEnd?(tx: Tx, end: RunEnd, kind: Kind): Promise<void>;
  /** For a kind that has more to do in a turn than run the agent. */
  runTurn?(turn: OpenTurn): Promise<TurnResult>;
}

export type RunKindTable = { [Type in RunKind["type"]]: RunKindHandler<Extract<RunKind, { type: Type }>> };

export const handlerOf = (table: RunKindTable, { kind }: Run): RunKindHandler => table[kind.type];
