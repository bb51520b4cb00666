// The project file as people write it: Team Dispatch's format, with more fields. Unknown fields are kept.

import * as z from "zod";
import { notify } from "../../config/bot-channels.ts";
import { agentId } from "../../config/values.ts";
import { flag, language, listOf, MAX_SECONDS, numeric, oneOf, textual } from "../../input/fields.ts";
import { inputDeclarations, inputValues, unfilledPlanFields, unfilledTaskFields } from "./input-schema.ts";

export const LEVELS = ["S", "M", "L", "XL"] as const;
export type Level = (typeof LEVELS)[number];

const OPEN_STATUSES = ["pending", "queued", "in-progress", "waiting"] as const;
export const STATUSES = [...OPEN_STATUSES, "done", "failed", "skipped", "cancelled"] as const;
export type DisplayStatus = (typeof STATUSES)[number];

const MAX_CANDIDATES = 8;
const PRINTABLE = /^[^\p{Cc}\p{Cs}]*$/u;
const name = textual(z.string().trim().normalize("NFC").min(1).max(200).regex(PRINTABLE));
const retryLimit = numeric(z.int().min(0).max(100));
const commands = listOf(z.string().trim().min(1)).optional();
/** An output field: Muster writes it, and ignores its value in a given file. */
const written = z.unknown().optional();

export const taskFields = z.looseObject({
  id: name,
  type: oneOf(["agent", "checkpoint", "command"]).optional(),
  agentId: agentId.nullable().optional(),
  description: textual().default(""),
  descriptionCN: z.string().optional(),
  dependsOn: listOf(name).default([]),
  onFailure: oneOf(["block", "skip", "fallback", "manual", "replan"]).default("block"),
  fallbackAgentId: agentId.optional(),
  retryLimit: retryLimit.optional(),
  timeoutSeconds: numeric(z.number().min(0).max(MAX_SECONDS)).optional(),
  estimateSeconds: numeric(z.number().min(0)).optional(),
  model: z.string().trim().optional(),
  escalateTo: z.string().trim().optional(),
  candidates: numeric(z.int().min(1).max(MAX_CANDIDATES)).optional(),
  outputs: listOf(textual(z.string().trim().min(1))).optional(),
  verify: commands,
  protect: listOf(textual(z.string().trim().min(1).max(1000))).optional(),
  failsFirst: flag.optional(),
  cites: flag.optional(),
  recheck: flag.optional(),
  outputSchema: z.unknown().optional(),
  reviews: listOf(name).optional(),
  forEach: textual(z.string().trim().normalize("NFC").max(1000)).optional(),
  run: z.string().trim().optional(),
  /** An interrupted command is safe to run again. */
  repeatable: flag.optional(),
  /** Marks the task that `criteria` add. */
  isLastReview: flag.optional(),
  /** Marks a task that `forEach` made. */
  itemOf: z.object({ task: name, value: z.unknown().nullable().optional() }).optional(),
  unfilled: unfilledTaskFields.optional(),
  status: oneOf(STATUSES, { completed: "done", canceled: "cancelled", inprogress: "in-progress" }).optional(),
  result: z.unknown().optional(),
  error: written,
  retries: written,
  startedAt: written,
  completedAt: written,
  sessionKey: written,
  usage: written,
  waitingOn: written,
  doneBy: written,
  checked: written,
  missing: written,
  proof: written,
  round: written,
});

/** Infers `type`: a task with `run` is a command, and one with `agentId: null` is a checkpoint. */
export const taskSchema = taskFields.transform(({ id, type, agentId, ...task }) => ({
  id,
  type: type ?? (task.run ? "command" : agentId === null ? "checkpoint" : "agent"),
  agentId: agentId ?? undefined,
  ...task,
}));

const deliverable = z.preprocess(
  (item) => (typeof item === "string" ? { path: item } : item),
  z.looseObject({ id: textual().optional(), type: z.string().optional(), path: z.string().optional() }),
);

export const planSchema = z.looseObject({
  project: name.optional(),
  goal: textual().optional(),
  inputs: inputDeclarations.optional(),
  inputValues: inputValues.optional(),
  unfilled: unfilledPlanFields.optional(),
  criteria: listOf(textual(z.string().trim().min(1))).optional(),
  /** What the planner has settled without asking. */
  assumptions: listOf(textual(z.string().trim().min(1))).optional(),
  /** In a follow-up's plan: the earlier tasks whose checks no longer have to hold, or that are not to be finished. */
  retires: listOf(name).optional(),
  language: language.optional(),
  level: oneOf(LEVELS).optional(),
  retryLimit: retryLimit.default(1),
  maxReviewRounds: retryLimit.optional(),
  isolation: oneOf(["worktree", "none"], { worktrees: "worktree" }).optional(),
  setup: commands,
  notifyOnComplete: flag.optional(),
  notify: notify.optional(),
  deliverables: listOf(deliverable).optional(),
  tasks: z.array(taskSchema).min(1),
  created: written,
  updated: written,
  status: written,
  outcome: written,
  missing: written,
  summary: written,
  finalMessage: written,
  dir: written,
  usage: written,
  blockedReason: written,
  branch: written,
  answers: written,
  rounds: written,
});

export type Plan = z.output<typeof planSchema>;
export type PlannedTask = z.output<typeof taskSchema>;

/** A stored project may have a field of its own by this name. */
export const candidatesOf = ({ candidates }: PlannedTask): number => (typeof candidates === "number" ? candidates : 1);
