// The project file as people write it: Team Dispatch's format, with more fields. Unknown fields are kept.
import * as z from "zod";
import { agentId } from "../config/schema.ts";
import { language, listOf, MAX_SECONDS, numeric, oneOf, textual } from "../input/fields.ts";

export const LEVELS = ["S", "M", "L", "XL"] as const;
export type Level = (typeof LEVELS)[number];

const STATUSES = ["pending", "queued", "in-progress", "waiting", "done", "failed", "skipped", "cancelled"] as const;
export type ShownStatus = (typeof STATUSES)[number];

const name = textual(
  z
    .string()
    .trim()
    .normalize("NFC")
    .min(1)
    .max(200)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u),
);
const retryLimit = numeric(z.int().min(0).max(100));
/** Muster writes it, so whatever a file says is dropped. */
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
  status: oneOf(STATUSES, { completed: "done", canceled: "cancelled", inprogress: "in-progress" }).optional(),
  result: z.unknown().optional(),
  error: written,
  retries: written,
  startedAt: written,
  completedAt: written,
  sessionKey: written,
  usage: written,
  waitingOn: written,
  outputs: written,
  verify: written,
  outputSchema: written,
  reviews: written,
  forEach: written,
});

/** A task whose agent is `null` is a person's, whether or not it says so. */
export const taskSchema = taskFields.transform(({ id, type, agentId, ...task }) => ({
  id,
  type: type ?? (agentId === null ? "checkpoint" : "agent"),
  agentId: agentId ?? undefined,
  ...task,
}));

/** Fields that promise a check or a step which this version does not make. To pass over them would mislead. */
export const UNSUPPORTED_TASK_FIELDS = ["outputs", "verify", "outputSchema", "reviews", "forEach"] as const;

export const deliverableSchema = z.looseObject({
  id: textual().optional(),
  type: z.string().optional(),
  path: z.string().optional(),
});

export const planSchema = z.looseObject({
  project: name.optional(),
  goal: textual().optional(),
  language: language.optional(),
  level: oneOf(LEVELS).optional(),
  retryLimit: retryLimit.default(1),
  deliverables: listOf(
    z.preprocess((item) => (typeof item === "string" ? { path: item } : item), deliverableSchema),
  ).optional(),
  tasks: z.array(taskSchema).min(1),
  created: written,
  updated: written,
  status: written,
  summary: written,
  finalMessage: written,
  dir: written,
  usage: written,
  blockedReason: written,
  isolation: written,
});

export type Plan = z.output<typeof planSchema>;
export type PlannedTask = z.output<typeof taskSchema>;
