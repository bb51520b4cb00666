// The present state of a request or a project that a chat or a job has started.
import * as z from "zod";
import type { Engine } from "../engine.ts";
import { shownQuestion } from "../projects/dialogue.ts";
import { isUnfinished, type ProjectHeader } from "../projects/lifecycle.ts";
import { projectSummaryOf } from "../projects/views/board.ts";

const STATES = ["planning", "running", "waiting", "paused", "blocked", "failed", "completed", "cancelled"] as const;

export const delegatedWork = z.object({
  id: z.string().describe("Of the project, or of the request until it has a plan"),
  project: z.string().optional(),
  request: z.string().optional().describe("Until it has a plan"),
  state: z.enum(STATES).describe("While it is waiting, it needs a person"),
  error: z.string().optional().describe("Why it has no plan"),
  checkpoints: z.array(z.object({ taskId: z.string(), description: z.string() })).describe("Those that wait"),
  questions: z.array(
    z.object({
      taskId: z.string().optional(),
      question: z.string(),
      options: z.array(z.string()),
      questionId: z.string(),
    }),
  ),
});

type DelegatedWork = z.output<typeof delegatedWork>;

async function stateOf({ projectViews: views }: Engine, header: ProjectHeader) {
  // This is polled, and most projects have ended, so those are not loaded.
  if (!header.request && !isUnfinished(header) && header.status !== "active") return { state: header.status };
  const view = await views.get(header.id);
  if (!("file" in view))
    return { state: view.status === "awaiting-approval" ? "waiting" : view.status, error: view.error } as const;
  const { status, tasksWaiting, isDriven } = projectSummaryOf(view);
  if (status !== "active") return { state: status };
  return { state: tasksWaiting > 0 ? "waiting" : isDriven ? "running" : "paused" } as const;
}

/** Returns `undefined` for one that has been pruned. */
export async function delegatedWorkOf(engine: Engine, scopeId: string): Promise<DelegatedWork | undefined> {
  const { projectViews: views, questions } = engine;
  const started = await views.header(scopeId);
  const followed = started?.request?.followsUp;
  const header = followed ? await views.header(followed.id) : started;
  if (!header) return undefined;
  const { id, name, request } = header;
  const present = await stateOf(engine, (await views.followUpOf(id)) ?? header);
  const open = present.state === "completed" || present.state === "cancelled" ? [] : await questions.open(id);
  const checkpoints = present.state === "waiting" && !request ? await views.checkpoints(id) : [];
  return {
    id,
    checkpoints: checkpoints.map(({ taskId, description }) => ({ taskId, description })),
    ...(request ? { request: request.text } : { project: name }),
    ...present,
    questions: open.map((question) => ({ taskId: question.taskId, ...shownQuestion(question) })),
  };
}
