// A project as people and programs see it: the project file. `snapshot.ts` builds it from the store.

import type { ProviderWait } from "../../models/chain.ts";
import type { Usage } from "../../models/usage.ts";
import type { Blockage } from "../../runtime/blocking.ts";
import type { Activity, Run } from "../../sessions/store/runs.ts";
import type { Proof } from "../checks/proof.ts";
import type { Deliverable } from "../deliverables.ts";
import type { Answer, PastRound, ShownQuestion } from "../dialogue.ts";
import type { DisplayStatus, PlannedTask } from "../plan/schema.ts";
import type { ProjectStatus, TaskState } from "../scheduler/graph.ts";
import type { ProjectFields } from "../store.ts";
import type { Check, Verdict } from "./outcome.ts";
import type { Facts, Reported } from "./report.ts";
import type { WorkingTime } from "./working-time.ts";

type WaitForPerson = "approval" | "answer" | "result" | "failure" | "resume" | "cap";

/** The reason `provider` comes with the models that are down and the next retry, unless the project is blocked. `answer` comes with the question. */
export interface WaitingOn extends Partial<ProviderWait>, Partial<ShownQuestion> {
  reason: WaitForPerson | "dependencies" | "slot" | "blocked" | "provider" | "planner" | "directory";
  /** The dependencies that are not done. */
  tasks?: string[];
  /** The project that is changing the directory. */
  project?: string;
}

type GraphField = "id" | "type" | "dependsOn" | "reviews" | "forEach" | "itemOf" | "isLastReview";
type WorkField =
  | "description"
  | "model"
  | "escalateTo"
  | "candidates"
  | "run"
  | "outputs"
  | "verify"
  | "protect"
  | "failsFirst"
  | "cites"
  | "recheck"
  | "estimateSeconds";

export interface FileTask extends Pick<PlannedTask, GraphField | WorkField> {
  agentId: string | null;
  status: DisplayStatus;
  result: string;
  doneBy: TaskState["doneBy"];
  /** For a task that is done: the checks that its result has passed. */
  checked: Check[] | undefined;
  /** What it has handed in as not done. */
  missing: string[] | undefined;
  proof: Omit<Proof, "missing" | "checkedAt"> | undefined;
  error: string;
  retries: number;
  startedAt: string | null;
  completedAt: string | null;
  sessionKey: string | null;
  usage: Usage;
  waitingOn: WaitingOn | undefined;
  /** After a follow-up: the round in which it ended, or else the present one. */
  round: number | undefined;
}

/** The first request, or a follow-up. */
export type RoundSummary = Omit<PastRound, "report" | "parts" | "lastHistoryRound" | "isUndone" | "retires"> & {
  number: number;
};

export interface ProjectFile
  extends Pick<ProjectFields, "goal" | "criteria" | "language" | "level" | "inputValues" | "assumptions"> {
  project: string;
  status: ProjectStatus;
  /** These two are for a project that is completed. `missing` is what its tasks have handed in as not done. */
  outcome: Verdict["outcome"] | undefined;
  missing: string[] | undefined;
  created: string;
  updated: string;
  dir: string;
  /** The branch that holds the work, if the project uses worktrees. */
  branch: string | undefined;
  tasks: FileTask[];
  deliverables: Deliverable[] | ProjectFields["deliverables"];
  usage: Usage;
  blockedReason: string | undefined;
  /** What the person has said in the present round. */
  answers: Answer[] | undefined;
  /** After a follow-up. `outcome`, `missing`, `criteria` and the report are then the last round's. */
  rounds: (RoundSummary & { report?: string })[] | undefined;
  summary: string;
  finalMessage: string;
}

export interface Snapshot {
  id: string;
  file: ProjectFile;
  /** The present round. */
  round: RoundSummary;
  /** The project with only that round's tasks and usage, and once it is at rest the other facts of its report. */
  reported: Reported;
  facts: Facts | undefined;
  attempts: Run[];
  time: WorkingTime;
  blockage: Blockage | undefined;
  /** What each running task is doing. */
  activities: Map<string, Activity>;
  /** Whether a live process owns the project. */
  isHeld: boolean;
  /** It has work left that only `resume` starts. */
  isPaused: boolean;
  version: number;
  /** The plan's warnings when the project started. */
  warnings: string[];
}

export function summaryOf(file: ProjectFile) {
  const { project, goal, level, status, outcome, dir, created, updated, usage, blockedReason, tasks } = file;
  const tasksDone = tasks.filter((task) => task.status === "done").length;
  const tasksTotal = tasks.length;
  return { project, goal, level, status, outcome, dir, created, updated, usage, blockedReason, tasksDone, tasksTotal };
}
