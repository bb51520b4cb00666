// `onFailure: "replan"`, and the escalation from one agent to a team. The planner sees the failure, and may replace what is unfinished.

import { languageRule } from "../../agent/language.ts";
import { asData, escapeTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import { startRun } from "../../sessions/apply.ts";
import { createSession } from "../../sessions/store/sessions.ts";
import { lastCallId } from "../../sessions/store/usage.ts";
import type { Tx } from "../../store/store.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { taskFail } from "../attempts/hand-in.ts";
import { dialogueText } from "../questions/prompt.ts";
import { itemText } from "../scheduler/for-each.ts";
import { type Node, pastIdsIn } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { mergeTasks } from "./merge-tasks.ts";
import { plannerSetup } from "./setup.ts";
import { tasksOutline } from "./tasks-outline.ts";

const MAX_ITEM_CHARS = 600;
const MAX_ERROR_CHARS = 4000;

export async function startReplan(
  tx: Tx,
  config: Config,
  project: Project,
  node: Node,
  { isEscalation = false } = {},
): Promise<void> {
  const { task, state, parent } = node;
  const item = task.itemOf
    ? prompt("planner/replan-item", { item: headAndTail(itemText(task.itemOf.value), MAX_ITEM_CHARS) })
    : "";
  const { goal = "", language = config.language } = project.fields;
  const setup = plannerSetup(config, project);
  // Without it, the planner could only say no by making the same plan again.
  const extraTools = [...(setup.settings.extraTools ?? []), ...(isEscalation ? [taskFail.name] : [])];
  const session = await createSession(
    tx,
    { prefix: "agent:main:planner" },
    { ...setup, settings: { ...setup.settings, extraTools } },
  );
  const text = prompt(task.isLastReview ? "planner/escalate-review" : "planner/replan-request", {
    goal: [escapeTags(goal), dialogueText(project.dialogue, task.id)].filter(Boolean).join("\n"),
    id: escapeTags((parent ?? node).task.id),
    error: asData(`${item}\n${headAndTail(state.error ?? "", MAX_ERROR_CHARS)}`.trim()),
    tasks: tasksOutline(project.graph),
    language: languageRule(language, goal || task.description),
  });
  const kind = { type: "replan", taskId: task.id, generation: state.generation } as const;
  const sections = [
    text,
    isEscalation && !task.isLastReview && prompt("planner/escalate", { id: escapeTags(task.id) }),
    prompt(project.settings.isolation ? "planner/replan-worktrees" : "planner/replan-in-place"),
  ];
  await startRun(tx, session, sections.filter(Boolean).join("\n\n"), { kind, taskId: task.id });
}

/** The one agent that the planner began with has failed its checks. What is spent from here on is the second stage's. */
export async function startEscalation(tx: Tx, config: Config, project: Project, node: Node): Promise<void> {
  project.graph.counters.escalatedAfterCallId = await lastCallId(tx.db, project.id);
  await startReplan(tx, config, project, node, { isEscalation: true });
}

/** If the failed task is left out, so is all that still needs it. */
export function checkReplan(
  config: Config,
  project: Pick<Project, "graph" | "fields">,
  failedId: string,
  submitted: unknown,
) {
  const failed = project.graph.nodes.get(failedId);
  const unwanted = failed ? [failed.parent ?? failed] : [];
  return mergeTasks(config, project, submitted, { unwanted, pastIds: pastIdsIn(project.graph) });
}
