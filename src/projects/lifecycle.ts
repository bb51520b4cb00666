// A project has one stored phase, from the moment it is asked for. This table is the only way in which it changes.
//
//   asking ⇄ planning ⇄ awaiting-approval ──▶ running ──▶ finalizing ──▶ idle, or cancelled
//               └──▶ failed, or cancelled        ▲────────────┴───────────┘  a decision, a rerun, a resume or a follow-up
//
// A follow-up is a request of its own. Where another would start running, it is `merged` into the project that it follows.
import type { Copy } from "../sessions/inputs/attachments.ts";
import type { Answer, Question } from "./dialogue.ts";
import type { RunOptions } from "./launch.ts";
import type { ProjectStatus } from "./scheduler/graph.ts";

export type ProjectPhase =
  "planning" | "asking" | "awaiting-approval" | "merged" | "running" | "finalizing" | "idle" | "failed" | "cancelled";

export type PhaseEvent =
  /** The planner has a question. */
  | "ask"
  | "answer"
  /** The planner's plan needs a person's approval. */
  | "propose"
  /** The person wants another plan. */
  | "revise"
  | "start"
  | "merge"
  /** Its tasks or settings have changed. */
  | "change"
  /** No run of it can move any more. */
  | "drain"
  /** Its report has been written and sent. */
  | "report"
  | "fail"
  | "retry"
  | "cancel";

const TRANSITIONS: Record<ProjectPhase, Partial<Record<PhaseEvent, ProjectPhase>>> = {
  planning: {
    ask: "asking",
    propose: "awaiting-approval",
    start: "running",
    merge: "merged",
    fail: "failed",
    cancel: "cancelled",
  },
  asking: { answer: "planning", cancel: "cancelled" },
  "awaiting-approval": { revise: "planning", start: "running", merge: "merged", cancel: "cancelled" },
  merged: {},
  // To cancel a running project changes its tasks, and it is finalized like any other.
  running: { change: "running", drain: "finalizing" },
  finalizing: { change: "running", report: "idle", cancel: "cancelled" },
  idle: { change: "running" },
  failed: { retry: "planning", cancel: "cancelled" },
  cancelled: {},
};

/** Returns `undefined` if the event does not apply in that phase. */
export const nextPhase = (phase: ProjectPhase, event: PhaseEvent): ProjectPhase | undefined =>
  TRANSITIONS[phase][event];

/**
 * Who has to agree to a plan before it runs. A request from a terminal is cancelled when the process that asks has gone.
 * A question or a requested change turns `terminal` into `review`, so that the person's words outlive that process.
 * `isForPlanOnly` requests are exempt, since they never run.
 */
export type Approval =
  { by: "nobody" } | { by: "review" } | { by: "terminal"; askedBy: string; isForPlanOnly?: boolean | undefined };

/** What a project has in place of a graph, until it starts. */
export interface ProjectRequest {
  text: string;
  options: RunOptions;
  approval: Approval;
  followsUp?: ProjectRef | undefined;
  /** What its attachments have added to the user's folder. */
  copies?: Copy[] | undefined;
  /** In the phase `asking`. */
  question?: Question | undefined;
  answers?: Answer[] | undefined;
  /** Why it has failed, or why its plan was not changed. `isRefusal`: the planner gave a plan, which cannot run here. */
  error?: string | undefined;
  isRefusal?: boolean | undefined;
  /** It has failed since no model could be used, as with a wrong key. */
  isModelUnusable?: boolean | undefined;
  /** It has failed since the planner reached the cap. */
  isAtCap?: boolean | undefined;
}

export function withPersonInvolved(request: ProjectRequest): ProjectRequest {
  const { approval } = request;
  return approval.by === "terminal" && !approval.isForPlanOnly ? { ...request, approval: { by: "review" } } : request;
}

export interface ProjectRef {
  /** Also the id of its scope. */
  id: string;
  name: string;
}

/** A project without its tasks. */
export interface ProjectHeader extends ProjectRef {
  phase: ProjectPhase;
  status: ProjectStatus;
  request: ProjectRequest | undefined;
  version: number;
  createdAt: number;
  updatedAt: number;
}

export type RequestHeader = ProjectHeader & { request: ProjectRequest };

/** Whether it has work left, if only to write its report. A request that holds a person's answers can be planned again. */
export function isUnfinished({ phase, status, request }: ProjectHeader): boolean {
  if (phase === "failed") return Boolean(request?.answers?.length);
  return phase === "idle" ? status !== "completed" : !["cancelled", "merged"].includes(phase);
}
