// What the API answers with. The compiler holds each route to these.
import * as z from "zod";
import { CHANNELS } from "../config/accounts.ts";
import { TASK_ACTIONS } from "../projects/find-task.ts";
import { TASK_EVENTS } from "../projects/notifications/task-events.ts";
import { LEVELS, STATUSES } from "../projects/plan/schema.ts";
import { CHECKS, OUTCOMES } from "../projects/views/outcome.ts";
import { shownLine } from "../sessions/views/shown-lines.ts";
import { delegatedWork } from "./delegated-work.ts";

export { templateSchema as template } from "../projects/templates/view.ts";
export { shownLine as line } from "../sessions/views/shown-lines.ts";

const time = z.iso.datetime();
const outcome = ["success", "error", "timeout", "killed", "unknown"] as const;
const names = z.array(z.string());

export const failure = z.object({ error: z.string() });

const usage = z.object({
  inputTokens: z.number(),
  cachedTokens: z.number().optional().describe("The part of the input that was read from a cache"),
  outputTokens: z.number(),
  costUsd: z.number().nullable(),
});

const projectFacts = z.object({
  project: z.string(),
  goal: z.string().optional(),
  level: z.enum(LEVELS).optional(),
  status: z.enum(["active", "completed", "blocked", "cancelled"]),
  outcome: z.enum(OUTCOMES).optional().describe("For one that is completed: how far its work was proved"),
  dir: z.string(),
  created: time,
  updated: time,
  usage,
  blockedReason: z.string().optional(),
});

const asked = z.object({ question: z.string(), options: names, questionId: z.string() }).partial();

export const projectSummary = projectFacts.extend({
  isDriven: z.boolean().describe("Whether a live process has it"),
  tasksDone: z.number(),
  tasksRunning: z.number(),
  tasksWaiting: z.number().describe("For a person"),
  tasksTotal: z.number(),
  questions: z
    .array(z.object({ taskId: z.string(), ...asked.shape }))
    .optional()
    .describe("Those that its tasks have open"),
});

const providerWait = z.object({
  models: z.array(z.object({ model: z.string(), cause: z.string() })).describe("Those that are down"),
  since: time,
  nextTryAt: time,
});

const activity = z.object({
  step: z.number(),
  tool: z.object({ name: z.string(), subject: z.string() }).optional(),
  provider: providerWait.optional(),
});

const reasons = [
  "directory",
  "dependencies",
  "slot",
  "blocked",
  "approval",
  "answer",
  "result",
  "failure",
  "resume",
  "cap",
  "provider",
  "planner",
] as const;

const answer = z.object({
  taskId: z.string().optional().describe("Without it, the planner was told"),
  question: z.string().optional().describe("Without it, this is a change to the plan"),
  text: z.string(),
});

const round = projectFacts.pick({ status: true, outcome: true, usage: true }).extend({
  number: z.number(),
  request: z.string(),
  criteria: names,
  answers: z.array(answer),
  proof: z.string().describe("The part of its report that says how far it was proved"),
  report: z.string().optional().describe("The last round's is finalMessage"),
});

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
  run: z.string().optional(),
  outputs: names.optional(),
  verify: names.optional(),
  checked: z.array(z.enum(CHECKS)).optional(),
  missing: names.optional().describe("What it has handed in as not done"),
  startedAt: time.nullable(),
  completedAt: time.nullable(),
  sessionKey: z.string().nullable(),
  round: z.number().optional().describe("After a follow-up"),
  usage,
  waitingOn: providerWait
    .partial()
    .extend({ ...asked.shape, reason: z.enum(reasons), tasks: names.optional(), project: z.string().optional() })
    .optional(),
});

export const changedFile = z.object({ path: z.string(), change: z.enum(["made", "changed", "deleted"]) });

const deliverable = z
  .object({
    id: z.string(),
    type: z.string(),
    path: z.string(),
    change: changedFile.shape.change,
    isLost: z.literal(true).optional(),
  })
  .partial()
  .describe("A file that the work has changed so far. Before any has, one that the plan expects");

export const projectFile = projectFacts
  .extend({
    deliverables: z.array(deliverable).optional(),
    tasks: z.array(task),
    criteria: names.optional(),
    inputValues: z.record(z.string(), z.string()).optional().describe("The values of the plan's inputs"),
    missing: names.optional(),
    assumptions: names.optional(),
    answers: z.array(answer).optional(),
    rounds: z
      .array(round)
      .optional()
      .describe("After a follow-up. The outcome, criteria and report are the last one's"),
    branch: z.string().optional(),
    summary: z.string(),
    finalMessage: z.string(),
  })
  .describe("The project file, which also has every other field of its plan");

const attempt = z.object({
  taskId: z.string(),
  status: z.enum(["running", "blocked", ...outcome]),
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  spans: z
    .array(z.object({ from: z.number(), to: z.number().nullable() }))
    .describe("When it was at work, in milliseconds of the project's working time"),
});

const reachedCap = z.object({ spent: z.number(), cap: z.number(), proposed: z.number() }).optional();

const { id, type, agentId, dependsOn, status, error, waitingOn } = task.shape;
const boardTask = z.object({ id, type, agentId, dependsOn, status, error, usage, waitingOn });

export const board = projectSummary.extend({
  branch: z.string().optional(),
  round: z.number(),
  workedMs: z.number().describe("Working time, up to workingSince if work goes on"),
  workingSince: time.nullable(),
  blockage: z.string().optional().describe("Why no work can go on"),
  caps: z.object({ maxTokens: reachedCap, maxCost: reachedCap }).optional().describe("If work has stopped at one"),
  followUp: z.object({ id: z.string(), request: z.string() }).optional().describe("One that has not started"),
  report: z.string().describe("Empty while work goes on"),
  files: names,
  criticalPath: names,
  attempts: z.array(attempt),
  tasks: z.array(boardTask.extend({ title: z.string(), activity: activity.optional() })),
});

export const taskDetail = task.extend({
  isMarkdown: z.boolean().describe("Whether the result is Markdown"),
  revision: z.string().describe("For a decision's seen"),
  actions: z.array(z.enum(TASK_ACTIONS)),
  attempts: z.array(
    attempt.extend({
      number: z.number(),
      candidate: z.number().optional().describe("If the attempt has several"),
      sessionKey: z.string(),
      error: z.string().optional(),
    }),
  ),
});

const plannedTask = task
  .pick({ id: true, type: true, description: true, dependsOn: true, run: true, outputs: true, verify: true })
  .extend({
    agentId: z.string().optional(),
    reviews: names.optional(),
    forEach: z.string().optional(),
    failsFirst: z.boolean().optional(),
    isLastReview: z.boolean().optional(),
  });

const proposedPlan = z
  .object({
    project: z.string().optional(),
    setup: names.optional(),
    criteria: names.optional(),
    assumptions: names.optional(),
    retires: names.optional(),
    tasks: z.array(plannedTask),
  })
  .describe("A project file, which may have more fields");

export const info = z.object({
  version: z.string(),
  language: z.enum(["en", "zh"]).optional(),
  hasGateway: z.boolean().describe("Without one, no job fires"),
  needsModel: z.boolean().describe("The planner has no model that could be called"),
});

export const recorded = z.object({ project: z.string(), warnings: names });

export const submission = z.object({
  id: z.string(),
  status: z.enum(["planning", "waiting", "review", "started", "blocked", "failed", "cancelled"]),
  request: z.string().optional(),
  followsUp: z.string().optional(),
  attachments: names.optional(),
  ...asked.shape,
  answers: z.array(answer).optional(),
  plan: proposedPlan.optional(),
  dir: z.string().optional(),
  notes: names.optional().describe("Where the plan would work, and what the team cannot do"),
  project: z.string().optional(),
  error: z.string().optional(),
  warnings: names.optional(),
});

const eventOf = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({
    id: z.number(),
    at: time,
    type: z.literal(type),
    scopeId: z.string().describe("The id of the request or project, or of the conversation"),
    project: z.string().optional(),
    ...shape,
  });

export const event = z.union([
  eventOf("task", {
    taskId: z.string(),
    news: z.enum(TASK_EVENTS),
    agentId: z.string().nullable(),
    detail: z.string().optional(),
  }),
  eventOf("progress", { finished: z.number(), total: z.number() }),
  eventOf("project", { status: projectFacts.shape.status }),
  eventOf("asked", { text: z.string() }),
  eventOf("planned", {}),
  eventOf("unplanned", { text: z.string() }),
  eventOf("notice", { taskId: z.string().nullable(), text: z.string() }),
  eventOf("reply", { sessionKey: z.string(), text: z.string(), isError: z.boolean() }),
  eventOf("announce", { sessionKey: z.string(), label: z.string(), status: z.enum(outcome), text: z.string() }),
]);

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
  title: z.string().optional().describe("What a person calls the chat"),
  taskName: z.string().optional(),
  runId: z.string().optional(),
  state: z.enum(["idle", "queued", "running", "waiting", "capped", "blocked", ...outcome]),
  runTimeMs: z.number(),
  activity: activity.optional(),
  updatedAt: time,
});

export const descendant = session.extend({
  level: z.number().describe("1 for a child"),
  project: z.string().optional().describe("The running project that it stands for"),
});

export const family = session.extend({
  children: z.array(session),
  descendants: z.array(descendant),
  archived: z.array(session.pick({ sessionKey: true, label: true })).describe("The children that are archived"),
  projects: z
    .array(delegatedWork.extend({ sessionKeys: names.describe("The children that have stood for it") }))
    .describe("Those that report to it"),
  isChat: z.boolean().describe("It is no sub-agent and no task"),
  isWritable: z.boolean(),
  focus: z.string().optional().describe("The session that gets its messages, after /focus"),
});

export const transcript = z.object({
  id: z.string().describe("It changes with /new, and the positions then start again"),
  state: session.shape.state,
  lines: z.array(shownLine),
  next: z.number(),
  unread: names.describe("Messages that it has yet to read"),
  unsent: names.describe("Messages that a stop has dropped unread"),
  draft: z.string(),
  error: z.string().optional().describe("Why its last run failed, or why it is blocked"),
  isStopped: z.boolean().describe("Its last run was stopped"),
});

export const sent = z.object({
  sessionKey: z.string(),
  reply: z.string().optional().describe("To a slash command"),
  isUnsaved: z.literal(true).optional().describe("A first message started nothing, so no session was kept"),
});

export const said = z.object({ role: z.enum(["user", "assistant", "tool"]), text: z.string() });

const address = z.object({ channel: z.enum(CHANNELS), accountId: z.string().optional(), to: z.string() });

export const jobRun = z.object({
  status: z.enum(["running", ...outcome]),
  text: z.string(),
  sessionKey: z.string().nullable(),
  work: delegatedWork.optional().describe("The project that it has started, as it is now"),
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
    kind: z.enum(["message", "request", "plan", "template", "summary"]),
    template: z.string().optional(),
    set: z.record(z.string(), z.string()).optional(),
    text: z.string().optional(),
    agentId: z.string().optional(),
  }),
  dir: z.string().optional(),
  announceTo: address.optional(),
  nextRunAt: time.nullable(),
  lastRun: jobRun.nullable(),
});

export const delivery = address.extend({
  id: z.string(),
  text: z.string(),
  state: z.enum(["due", "overdue", "refused"]),
  tries: z.number(),
  error: z.string().optional(),
  createdAt: time,
});
