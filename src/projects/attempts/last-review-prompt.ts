// The first message of the last review: what the person asked for and what is delivered, and nothing of how it was made.
import { contextBudgetBytes } from "../../agent/context-budget.ts";
import { asData, asNote, escapeTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { cutWithPointer, headAndTail } from "../../tools/long-text.ts";
import { finalTaskIds } from "../plan/final-tasks.ts";
import { dialogueText } from "../questions/prompt.ts";
import { isPast, type Node } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { closingSections, fitted, inputOf, type PromptContext } from "./task-prompt.ts";

const MAX_DESCRIPTION_CHARS = 1500;

export function lastReviewPrompt({ graph, fields }: Project, node: Node, context: PromptContext): string {
  const { goal = "", contextWindow, fullTexts, isIsolated } = context;
  const totalBytes = contextBudgetBytes(contextWindow);
  const present = graph.listed.filter((other) => !isPast(other));
  const nodes = present.filter((other) => other !== node && other.task.type !== "checkpoint");
  const final = finalTaskIds(present.map(({ task, state }) => ({ ...task, status: state.status })));
  // Another reviewer's verdict is no delivery, and would only sway this one.
  const answers = nodes.filter(({ task }) => final.has(task.id) && !task.reviews?.length).map(inputOf);
  const tasks = nodes.flatMap(({ task, parent }) =>
    parent ? [] : `${task.id}: ${headAndTail(task.description || (task.run ?? ""), MAX_DESCRIPTION_CHARS, " … ")}`,
  );
  const commands = new Set(
    nodes.flatMap(({ task, state }) => (state.doneBy === "attempt" && !state.proof?.isVacuous && task.verify) || []),
  );
  const gaps = nodes.flatMap(({ task, state }) =>
    (state.status === "skipped"
      ? [prompt("task/input-skipped", { reason: state.error ?? "" })]
      : (state.proof?.missing ?? [])
    ).map((gap) => `${task.id}: ${gap}`),
  );
  const words = present.flatMap(({ task, state }) => [
    ...(task.type === "checkpoint" && state.result ? [state.result] : []),
    ...(state.reopened?.notes ?? []).flatMap(({ from, text }) => (from === "person" && text) || []),
  ]);
  const listed = (lines: string[]) => asData(cutWithPointer(lines.join("\n"), totalBytes / 4, fullTexts));
  const sections = [
    prompt("review/last", {
      request: [escapeTags(goal), dialogueText(context.dialogue)].filter(Boolean).join("\n"),
      criteria: escapeTags((fields.criteria ?? []).map((text, index) => `${index + 1}. ${text}`).join("\n")),
    }),
    words.length > 0 && prompt("review/last-notes", { notes: escapeTags([...new Set(words)].join("\n")) }),
    answers.length > 0 && prompt("review/last-answers", { answers: fitted(answers, totalBytes / 2, fullTexts) }),
    prompt("review/last-tasks", { tasks: listed(tasks) }),
    commands.size > 0 && prompt("review/last-passed", { commands: listed([...commands]) }),
    gaps.length > 0 && prompt("review/last-gaps", { gaps: listed(gaps) }),
    asNote(`${prompt("review/last-terms")} ${prompt(isIsolated ? "review/last-apart" : "review/last-in-place")}`),
    ...closingSections(node, context),
  ];
  return sections.filter(Boolean).join("\n\n");
}
