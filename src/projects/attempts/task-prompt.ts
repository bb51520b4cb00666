// The first message of an attempt: the task, the goal, what the tasks before it found, how it will be checked, and
// why it runs again.

import { contextBudgetBytes, maxBytesPerText } from "../../agent/context-budget.ts";
import { languageRule } from "../../agent/language.ts";
import { asData, asNote, escapeTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Language } from "../../i18n/messages.ts";
import { type Grants, grantArguments } from "../../sessions/setup/grants.ts";
import { charsIn, cutWithPointer, saveFullText } from "../../tools/long-text.ts";
import type { Dialogue } from "../dialogue.ts";
import { dialogueText } from "../questions/prompt.ts";
import { itemText, sourceFor } from "../scheduler/for-each.ts";
import { type Node, type Note, throughCheckpoints } from "../scheduler/graph.ts";
import type { LastFailures } from "./candidates.ts";
import { commandOf, listsOwedBy } from "./spec.ts";

/** With less than this for each, the results that are left over go into one file. */
const MIN_SHARE_BYTES = 600;
const TAG_BYTES = 100;

export interface PromptContext {
  goal: string | undefined;
  dialogue: Dialogue;
  mayAsk: boolean;
  failures?: LastFailures | undefined;
  isIsolated: boolean;
  grants: Grants;
  protect: string[];
  language: Language | undefined;
  contextWindow: number | undefined;
  /** The folder for texts that are too long to send. */
  fullTexts: string;
}

interface Input {
  text: string;
  attributes: Record<string, string>;
}

/** Whose task it is just now. */
export const agentIdOf = ({ task, state }: Node): string =>
  (state.onFallback ? task.fallbackAgentId : task.agentId) ?? "main";

/** First, so that it is kept where a long result is cut. */
function missingIn(node: Node): string | undefined {
  const missing = [node, ...node.items].flatMap(({ state }) => state.proof?.missing ?? []);
  return missing.length > 0
    ? prompt("task/input-partial", { missing: missing.map((text) => `- ${text}`).join("\n") })
    : undefined;
}

export function inputOf(node: Node): Input {
  const { task, state } = node;
  const isCheckpoint = task.type === "checkpoint";
  const attributes = {
    task: task.id,
    agent: isCheckpoint ? "the user" : commandOf(node) ? "a command" : agentIdOf(node),
  };
  if (state.status === "skipped")
    return { attributes, text: prompt("task/input-skipped", { reason: state.error ?? "the user chose to" }) };
  if (isCheckpoint) return { attributes, text: `${prompt("task/input-approved")} ${state.result ?? ""}`.trim() };
  return { attributes, text: [missingIn(node), state.result].filter(Boolean).join("\n\n") };
}

const shareAmong = (inputs: Input[], totalBytes: number) =>
  maxBytesPerText(
    inputs.map(({ text }) => text),
    totalBytes - inputs.length * TAG_BYTES,
  );

export function fitted(inputs: Input[], totalBytes: number, fullTexts: string): string {
  const fitsAll = inputs.length * TAG_BYTES <= totalBytes && shareAmong(inputs, totalBytes) >= MIN_SHARE_BYTES;
  const shown = fitsAll ? inputs : inputs.slice(0, Math.max(1, totalBytes / (MIN_SHARE_BYTES + TAG_BYTES)));
  const share = Math.max(MIN_SHARE_BYTES, shareAmong(shown, totalBytes));
  const blocks = shown.map(({ text, attributes }) =>
    asData(cutWithPointer(text, charsIn(share, text), fullTexts), attributes),
  );
  const rest = inputs
    .slice(shown.length)
    .map(({ text, attributes }) => `## ${attributes.task} (${attributes.agent})\n${text}`);
  const file = rest.length > 0 && saveFullText(rest.join("\n\n"), fullTexts);
  if (file) blocks.push(asNote(prompt("task/more-inputs", { count: rest.length, file })));
  return blocks.join("\n");
}

/** Of the result that its list came from, an item gets only its own part. */
function inputsOf({ task, parent, dependencies }: Node): Input[] {
  const sourceId = parent && sourceFor(parent.task)?.taskId;
  return throughCheckpoints(parent?.dependencies ?? dependencies).map((node) =>
    node.task.id === sourceId
      ? { ...inputOf(node), text: [missingIn(node), itemText(task.itemOf?.value)].filter(Boolean).join("\n\n") }
      : inputOf(node),
  );
}

/** An agent that knows how it will be checked seldom has to be sent back. */
function termsOf(node: Node, { isIsolated, grants, protect, mayAsk }: PromptContext): string[] {
  const flags = grantArguments(grants).join(" ");
  const { outputs = [], verify = [], outputSchema, reviews = [], cites } = node.task;
  const terms = [
    isIsolated && prompt("term/worktree"),
    flags !== "" && prompt("term/granted", { flags: escapeTags(flags) }),
    outputs.length > 0 && prompt("term/outputs", { files: outputs.join(", ") }),
    verify.length > 0 && prompt("term/verify", { commands: verify.join("\n") }),
    protect.length > 0 && prompt("term/protect", { globs: protect.join(", ") }),
    cites === true && prompt("term/cites"),
    outputSchema !== undefined && prompt("term/schema", { schema: JSON.stringify(outputSchema) }),
    ...listsOwedBy(node).map(({ fields }) =>
      fields.length > 0 ? prompt("term/list-field", { field: fields.join(".") }) : prompt("term/list"),
    ),
    reviews.length > 0 ? prompt("term/reviews", { ids: reviews.join(", ") }) : prompt("term/partial"),
    reviews.length > 0 && isIsolated && prompt("term/reviews-apart"),
    mayAsk ? prompt("term/ask") : outputSchema === undefined && reviews.length === 0 && prompt("term/assume"),
  ];
  return [...new Set(terms.filter((term) => term !== false))];
}

/** Only a person's note is an order. What a reviewer or a failed task has said is another agent's text. */
function noteText({ from, about, text }: Note, aside: (text: string) => string): string {
  const ids = about.join(", ");
  if (from === "person") return asNote(text ? prompt("note/person", { ids, text }) : prompt("note/changed", { ids }));
  if (from === "planner") return `${asNote(prompt("note/planner"))}\n${aside(text)}`;
  const head = "reviewer" in from ? prompt("note/review", { ids, ...from }) : prompt("note/check", { ids, ...from });
  return `${asNote(head)}\n${aside(text)}`;
}

/** Notes on the work that a task reviews were for that work's agent, who has acted on them by now. */
function reopening({ task: { reviews = [], isLastReview } }: Node, notes: readonly Note[]): string {
  const isOnTheWork = ({ from, about }: Note) =>
    (from === "planner" && isLastReview) || (about.length > 0 && about.every((id) => reviews.includes(id)));
  const isReviewAgain = notes.length > 0 && notes.every(isOnTheWork);
  return prompt(isReviewAgain ? "review/reopened" : "task/reopened");
}

const asideIn =
  ({ contextWindow, fullTexts }: PromptContext) =>
  (text: string) =>
    fitted([{ text, attributes: {} }], contextBudgetBytes(contextWindow) / 4, fullTexts);

/** Why it runs again, and the language. */
export function closingSections(node: Node, context: PromptContext): (string | false | undefined)[] {
  const { dialogue, language, failures } = context;
  const goal = dialogue.followUp?.request ?? context.goal;
  const { reopened } = node.state;
  const error = failures ? failures.own : node.state.error;
  const aside = asideIn(context);
  return [
    reopened?.lastResult && prompt("task/last-result", { result: aside(reopened.lastResult) }),
    reopened &&
      [asNote(reopening(node, reopened.notes)), ...reopened.notes.map((note) => noteText(note, aside))].join("\n"),
    error !== undefined && prompt("task/retry", { error: aside(error) }),
    failures && prompt("task/other-candidates", { errors: aside(failures.others.join("\n\n")) }),
    asNote(languageRule(language, goal ?? node.task.description)),
  ];
}

export function taskPrompt(node: Node, context: PromptContext): string {
  const { goal, contextWindow, fullTexts } = context;
  const { description, run } = node.task;
  const inputs = inputsOf(node);
  const sections = [
    escapeTags(description),
    run && prompt("task/for-command", { command: asData(run) }),
    goal && prompt("task/goal", { goal: escapeTags(goal) }),
    dialogueText(context.dialogue, node.task.id),
    inputs.length > 0 &&
      prompt("task/inputs", { inputs: fitted(inputs, contextBudgetBytes(contextWindow), fullTexts) }),
    asNote(termsOf(node, context).join("\n")),
    ...closingSections(node, context),
  ];
  return sections.filter(Boolean).join("\n\n");
}
