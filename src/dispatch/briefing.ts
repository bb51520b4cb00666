// The first message of an attempt: the task, the goal, what the tasks before it found, and why it runs again.

import { languageRule } from "../agent/language.ts";
import { asData, asNote, disarm } from "../agent/marking.ts";
import { roomFor, shareOf } from "../agent/room.ts";
import { prompt } from "../assets.ts";
import type { Language } from "../i18n/messages.ts";
import { charsIn, cutWithPointer, saveFullText } from "../tools/long-text.ts";
import { type Node, throughCheckpoints } from "./graph.ts";

/** With less than this for each, the results that are left over go into one file. */
const MIN_SHARE_BYTES = 600;
const TAG_BYTES = 100;

export interface Briefing {
  goal: string | undefined;
  language: Language | undefined;
  contextWindow: number | undefined;
  /** The folder for texts that are too long to send. */
  fullTexts: string;
  now: number;
}

interface Input {
  text: string;
  attributes: Record<string, string>;
}

/** Whose task it is just now. */
export const agentIdOf = ({ task, state }: Node): string =>
  (state.onFallback ? task.fallbackAgentId : task.agentId) ?? "main";

function inputOf(node: Node): Input {
  const { task, state } = node;
  const isCheckpoint = task.type === "checkpoint";
  const attributes = { task: task.id, agent: isCheckpoint ? "the user" : agentIdOf(node) };
  if (state.status === "skipped")
    return { attributes, text: prompt("input-skipped", { reason: state.error ?? "the user chose to" }) };
  return {
    attributes,
    text: isCheckpoint ? `${prompt("input-approved")} ${state.result ?? ""}`.trim() : (state.result ?? ""),
  };
}

const shareAmong = (inputs: Input[], totalBytes: number) =>
  shareOf(
    inputs.map(({ text }) => text),
    totalBytes - inputs.length * TAG_BYTES,
  );

function fitted(inputs: Input[], totalBytes: number, fullTexts: string): string {
  const fitsAll = inputs.length * TAG_BYTES <= totalBytes && shareAmong(inputs, totalBytes) >= MIN_SHARE_BYTES;
  const shown = fitsAll ? inputs : inputs.slice(0, Math.max(1, totalBytes / (MIN_SHARE_BYTES + TAG_BYTES)));
  const share = Math.max(MIN_SHARE_BYTES, shareAmong(shown, totalBytes));
  const blocks = shown.map(({ text, attributes }) =>
    asData(cutWithPointer(text, charsIn(share, text), fullTexts), attributes),
  );
  const rest = inputs
    .slice(shown.length)
    .map(({ text, attributes }) => `## ${attributes.task} (${attributes.agent})\n${text}`);
  if (rest.length > 0)
    blocks.push(
      asNote(prompt("more-inputs", { count: rest.length, file: saveFullText(rest.join("\n\n"), fullTexts) })),
    );
  return blocks.join("\n");
}

export function firstMessage(node: Node, { goal, language, contextWindow, fullTexts, now }: Briefing): string {
  const { error, reopened } = node.state;
  const totalBytes = roomFor(contextWindow);
  const inputs = throughCheckpoints(node.dependencies).map(inputOf);
  const aside = (text: string) => fitted([{ text, attributes: {} }], totalBytes / 4, fullTexts);
  const sections = [
    disarm(node.task.description),
    goal && prompt("task-goal", { goal: disarm(goal) }),
    inputs.length > 0 && prompt("task-inputs", { inputs: fitted(inputs, totalBytes, fullTexts) }),
    reopened?.lastResult && prompt("task-last-result", { result: aside(reopened.lastResult) }),
    reopened && asNote(prompt("task-reopened", { notes: reopened.notes.map((note) => `- ${note}`).join("\n") })),
    error !== undefined && prompt("task-retry", { error: aside(error) }),
    asNote(
      `${prompt("today", { date: new Date(now).toLocaleDateString("sv") })} ${languageRule(language, goal ?? node.task.description)}`,
    ),
  ];
  return sections.filter(Boolean).join("\n\n");
}
