// A project has one stored phase, from the moment it is asked for. This table is the only way in which it changes.
//
//   planning ──▶ awaiting-approval ──▶ running ──▶ finalizing ──▶ idle, or cancelled
//      └──▶ failed, or cancelled          ▲────────────┴───────────┘  a decision, a rerun or a resume
import type { RunOptions } from "./launch.ts";
import type { ProjectStatus } from "./scheduler/graph.ts";

export type ProjectPhase =
  "planning" | "awaiting-approval" | "running" | "finalizing" | "idle" | "failed" | "cancelled";

export type PhaseEvent =
  /** The planner's plan needs a person's approval. */
  | "propose"
  | "start"
  /** Its tasks or settings have changed. */
  | "change"
  /** No run of it can move any more. */
  | "drain"
  /** Its report has been written and sent. */
  | "report"
  | "fail"
  | "cancel";

const TRANSITIONS: Record<ProjectPhase, Partial<Record<PhaseEvent, ProjectPhase>>> = {
  planning: { propose: "awaiting-approval", start: "running", fail: "failed", cancel: "cancelled" },
  "awaiting-approval": { start: "running", cancel: "cancelled" },
  // To cancel a running project changes its tasks, and it is finalized like any other.
  running: { change: "running", drain: "finalizing" },
  finalizing: { change: "running", report: "idle", cancel: "cancelled" },
  idle: { change: "running" },
  failed: { cancel: "cancelled" },
  cancelled: {},
};

/** Returns `undefined` if the event does not apply in that phase. */
export const nextPhase = (phase: ProjectPhase, event: PhaseEvent): ProjectPhase | undefined =>
  TRANSITIONS[phase][event];

/** Who has to agree to a plan before it runs. A request from a terminal is cancelled when the process that asks has gone. */
export type Approval = { by: "nobody" } | { by: "review" } | { by: "terminal"; askedBy: string };

/** What a project has in place of a graph, until it starts. */
export interface ProjectRequest {
  text: string;
  options: RunOptions;
  approval: Approval;
  /** Why it has failed. `isRefusal`: the planner gave a plan, which cannot run here. */
  error?: string | undefined;
  isRefusal?: boolean | undefined;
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

/** Whether it has work left, if only to write its report. */
export function isUnfinished({ phase, status }: ProjectHeader): boolean {
  return phase === "idle" ? status !== "completed" : phase !== "failed" && phase !== "cancelled";
}
