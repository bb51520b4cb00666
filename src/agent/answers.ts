// Detects model answers that are unusable and have to be requested again.
import { type Answer, callsOf, textOf } from "../models/conversation.ts";
import { opensWithCall, parsedOrUndefined, writtenCall } from "../models/json-in-text.ts";

export type AnswerDefect = "empty" | "length" | "filtered" | "malformed" | "call-as-text" | "no-call";

export interface Offered {
  toolNames: string[];
  /** The tool that every answer has to call, if there is one. */
  requiredTool?: string | undefined;
}

/** How the model families open a tool call, for when a server has failed to parse one. */
const CALL_MARKUP =
  /(?:<tool_call>|<function[=_ ]|<invoke |<[|｜][^>]*(?:tool|invoke|DSML)[^>]*>|\[TOOL_CALLS\])([\s\S]{0,100})/gi;

function isCallAsText(text: string, toolNames: string[]): boolean {
  const unfenced = text.replace(/^```\w*([\s\S]*)```$/, "$1").trim();
  // Code in an answer may well be about tool calls.
  const prose = unfenced.replace(/```[\s\S]*?```|`[^`\n]*`/g, "");
  const isCall = (part: string) =>
    /^\s*[[{]/.test(part) && toolNames.some((name) => name === writtenCall(parsedOrUndefined(part))?.name);
  if ([unfenced, ...prose.split("\n")].some(isCall)) return true;
  return [...prose.matchAll(CALL_MARKUP)].some(([, after = ""]) =>
    after.split(/\W+/).some((word) => toolNames.includes(word)),
  );
}

export function defectOf(answer: Answer, { toolNames, requiredTool }: Offered): AnswerDefect | undefined {
  const hasCalls = callsOf(answer).length > 0;
  // A model that begins so often repeats its call up to the length limit.
  if (!hasCalls && !requiredTool && opensWithCall(textOf(answer), toolNames)) return "call-as-text";
  if (answer.finish !== "stop") return answer.finish;
  if (hasCalls) return undefined;
  if (resultOf(answer) === "") return "empty";
  if (requiredTool) return "no-call";
  return isCallAsText(textOf(answer), toolNames) ? "call-as-text" : undefined;
}

/** A small model may wrap its final answer in the tags that it saw around tool results, whatever the prompt says. */
export const resultOf = (answer: Answer): string =>
  textOf(answer)
    .replace(/^<tool_response>\s*(?:<muster-data>)?([\s\S]*?)(?:<\/muster-data>)?\s*(?:<\/tool_response>)?$/, "$1")
    .trim();
