// What the API answers with. The compiler holds each route to these.
import * as z from "zod";
import { CHANNELS } from "../config/accounts.ts";
import { LEVELS, STATUSES } from "../dispatch/plan-schema.ts";

const time = z.iso.datetime();
const outcome = ["success", "error", "timeout", "killed", "unknown"] as const;
const names = z.array(z.string());

export const failure = z.object({ error: z.string() });

const usage = z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: z.number().nullable() });

const projectFacts = z.object({
  project: z.string(),
  goal: z.string().optional(),
  level: z.enum(LEVELS).optional(),
  status: z.enum(["active", "completed", "blocked", "cancelled"]),
  dir: z.string(),
  created: time,
  updated: time,
  usage,
  blockedReason: z.string().optional(),
});

export const projectSummary = projectFacts.extend({ tasksDone: z.number(), tasksTotal: z.number() });

const task = z.object({
  id: z.string(),
  type: z.enum(["agent", "checkpoint", "command"]),
  agentId: z.string().nullable(),
  description: z.string(),
  dependsOn: names,
  status: z.enum(STATUSES),
  result: z.string(),
  error: z.string(),
  retries: z.number(),
  checked: names.optional(),
  startedAt: time.nullable(),
  completedAt: time.nullable(),
  sessionKey: z.string().nullable(),
  usage,
  waitingOn: z.object({ reason: z.string(), tasks: names.optional() }).optional(),
});

export const projectFile = projectFacts
  .extend({ tasks: z.array(task), branch: z.string().optional(), summary: z.string(), finalMessage: z.string() })
  .describe("The project file, which also has every other field of its plan");

export const recorded = z.object({ project: z.string(), warnings: names });

export const submission = z.object({
  id: z.string(),
  status: z.enum(["planning", "started", "failed"]),
  project: z.string().optional(),
  error: z.string().optional(),
  warnings: names.optional(),
});

export const event = z.object({
  id: z.number(),
  at: time,
  type: z.enum(["task", "progress", "project", "unplanned", "notice", "reply", "announce"]),
  scopeId: z.string().describe("The id of the request or project, or of the conversation"),
  project: z.string().optional(),
});

export const agent = z.object({
  id: z.string(),
  name: z.string(),
  emoji: z.string(),
  theme: z.string(),
  model: z.string().nullable(),
  fallbacks: names,
  profile: z.string(),
  workspace: z.string(),
  default: z.boolean(),
});

export const session = z.object({
  sessionKey: z.string(),
  agentId: z.string(),
  label: z.string(),
  taskName: z.string().optional(),
  runId: z.string().optional(),
  state: z.enum(["idle", "queued", "running", "waiting", "capped", ...outcome]),
  runTimeMs: z.number(),
  updatedAt: time,
});

export const said = z.object({ role: z.enum(["user", "assistant", "tool"]), text: z.string() });

const place = z.object({ channel: z.enum(CHANNELS), accountId: z.string().optional(), to: z.string() });

export const firing = z.object({
  status: z.enum(["running", ...outcome]),
  text: z.string(),
  sessionKey: z.string().nullable(),
  startedAt: time,
  endedAt: time.nullable(),
});

export const job = z.object({
  name: z.string(),
  enabled: z.boolean(),
  schedule: z.union([
    z.object({ cron: z.string(), tz: z.string() }),
    z.object({ everyMs: z.number() }),
    z.object({ at: time }),
  ]),
  work: z.object({
    kind: z.enum(["message", "request", "plan", "summary"]),
    text: z.string().optional(),
    agentId: z.string().optional(),
  }),
  dir: z.string().optional(),
  announceTo: place.optional(),
  nextRunAt: time.nullable(),
  lastRun: firing.nullable(),
});

export const delivery = place.extend({
  id: z.string(),
  text: z.string(),
  state: z.enum(["due", "overdue", "refused"]),
  tries: z.number(),
  error: z.string().optional(),
  createdAt: time,
});
