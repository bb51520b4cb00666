// What a person and a project have said to each other since the first request: answers, changes to a plan, and follow-ups.
import type { Usage } from "../models/usage.ts";
import type { ProjectStatus } from "./scheduler/graph.ts";
import type { Verdict } from "./views/outcome.ts";
import type { ReportParts } from "./views/report-parts.ts";

export interface Question {
  /** An answer that names it cannot land on a later question. */
  id: string;
  text: string;
  options: string[];
  askedAt: number;
}

/** A question in the shape that the API, MCP and the library return. */
export const shownQuestion = ({ id, text, options }: Question) => ({ question: text, options, questionId: id });
export type ShownQuestion = ReturnType<typeof shownQuestion>;

/** Without a `question`, it is a change that the person asked for in a plan. Without a `taskId`, the planner was told. */
export interface Answer {
  taskId?: string | undefined;
  question?: string | undefined;
  text: string;
}

/** A round that a follow-up has ended, as it stood then. */
export interface PastRound {
  request: string;
  criteria: string[];
  answers: Answer[];
  status: ProjectStatus;
  outcome: Verdict["outcome"] | undefined;
  usage: Usage;
  report: string;
  /** The part of the report that says how far the work was proved. */
  proof: string;
  /** The report in parts, in the project's language. */
  parts: ReportParts;
  retires: string[];
  /** Whether nothing was left of it when the present round began. */
  isUndone: boolean;
  /** The number of its last round in the history of files. It has more than one if it came to rest on the way. */
  lastHistoryRound: number;
}

export interface FollowUp {
  request: string;
  startedAt: number;
  /** The calls after this one are the round's. */
  afterCallId: number;
  /** The earlier tasks whose checks no longer have to hold. */
  retired: string[];
  /** The part of `retired` that this follow-up's own plan has retired. */
  retires: string[];
}

export interface Dialogue {
  /** The answers of the present round, in order. */
  answers: Answer[];
  past: PastRound[];
  /** What began the present round, unless that is the first. */
  followUp?: FollowUp | undefined;
}

export const NO_DIALOGUE: Dialogue = { answers: [], past: [] };

export const roundNumberOf = ({ past }: Dialogue): number => past.length + 1;

/** Whether a round of the history of files belongs to the project's round with this number. */
export const isInRound =
  ({ past }: Dialogue, round: number) =>
  ({ number }: { number: number }): boolean =>
    number > (past[round - 2]?.lastHistoryRound ?? 0) && number <= (past[round - 1]?.lastHistoryRound ?? Infinity);
