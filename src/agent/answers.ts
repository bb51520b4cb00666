// Detects model answers that are unusable and have to be requested again.
import JSON5 from "json5";
import { isMap } from "../input/fields.ts";
import { type Answer, callsOf, type ToolCall, textOf } from "../models/conversation.ts";

export type AnswerDefect = "empty" | "length" | "filtered" | "malformed" | "call-as-text" | "no-call";

export interface Offered {
  toolNames: string[];
  /** The tool that every answer has to call, if there is one. */
  requiredTool?: string | undefined;
}

/** How the model families open a tool call, for when a server has failed to parse one. */
const CALL_MARKUP =
  /(?:<tool_call>|<function[=_ ]|<invoke |<[|｜][^>]*(?:tool|invoke|DSML)[^>]*>|\[TOOL_CALLS\])([\s\S]{0,100})/gi;

function parsed(text: string): unknown {
  try {
    return JSON5.parse(text);
  } catch {
    return undefined;
  }
}

/** Returns the name and arguments, if the value looks like a tool call written as JSON. */
function writtenCall(value: unknown): { name: unknown; input: unknown } | undefined {
  const [outer] = [isMap(value) ? (value.tool_calls ?? value) : value].flat();
  const call = isMap(outer) && isMap(outer.function) ? outer.function : outer;
  if (!isMap(call)) return undefined;
  const input = call.arguments ?? call.parameters ?? call.args;
  return input === undefined ? undefined : { name: call.name ?? call.tool, input };
}

function isCallAsText(text: string, toolNames: string[]): boolean {
  const unfenced = text.replace(/^```\w*([\s\S]*)```$/, "$1").trim();
  // Code in an answer may well be about tool calls.
  const prose = unfenced.replace(/```[\s\S]*?```|`[^`\n]*`/g, "");
  const isCall = (part: string) =>
    /^\s*[[{]/.test(part) && toolNames.some((name) => name === writtenCall(parsed(part))?.name);
  if ([unfenced, ...prose.split("\n")].some(isCall)) return true;
  return [...prose.matchAll(CALL_MARKUP)].some(([, after = ""]) =>
    after.split(/\W+/).some((word) => toolNames.includes(word)),
  );
}

export function defectOf(answer: Answer, { toolNames, requiredTool }: Offered): AnswerDefect | undefined {
  if (answer.finish !== "stop") return answer.finish;
  if (callsOf(answer).length > 0) return undefined;
  if (resultOf(answer) === "") return "empty";
  if (requiredTool) return "no-call";
  return isCallAsText(textOf(answer), toolNames) ? "call-as-text" : undefined;
}

/** A small model may wrap its final answer in the tags that it saw around tool results, whatever the prompt says. */
export const resultOf = (answer: Answer): string =>
  textOf(answer)
    .replace(/^<tool_response>\s*(?:<muster-data>)?([\s\S]*?)(?:<\/muster-data>)?\s*(?:<\/tool_response>)?$/, "$1")
    .trim();

/** A small model loses count of its closing braces. An answer that was cut off is never completed so. */
function objectIn(text: string, isWhole: boolean): Record<string, unknown> | undefined {
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  const miscounted = isWhole ? [`${braced}}`, braced.slice(0, -1)] : [];
  return [braced, ...miscounted].map(parsed).find(isMap);
}

const OPENING = /^\s*(?:(?:<tool_call>|<tools>|```\w*)\s*)?(?=\{)/;
const STRING_OR_BRACE = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/gs;

/** The whole object that a text begins with, whatever follows it. */
function openingObject(text: string): Record<string, unknown> | undefined {
  const start = OPENING.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === "{") depth++;
    else if (token === "}" && --depth === 0) return [parsed(text.slice(start, index + 1))].find(isMap);
  }
  return undefined;
}

function callOf(value: Record<string, unknown>, requiredTool: string, toolNames: string[], id: string): ToolCall {
  const { name: written, input: given = value } = writtenCall(value) ?? {};
  const name = toolNames.find((offered) => offered === written) ?? requiredTool;
  return { type: "call", id, name, input: typeof given === "string" ? given : JSON.stringify(given), wasText: true };
}

/** Where one tool has to be called, a JSON object in the text can only be meant as a call, or as that tool's arguments. */
export function withRequiredCall(answer: Answer, { requiredTool, toolNames }: Offered, id: string): Answer {
  if (!requiredTool) return answer;
  const text = textOf(answer);
  // Under a forced call, llama.cpp does not let a model stop after writing the call as text, so the rest is dropped.
  const opening = answer.finish === "length" && openingObject(text);
  if (opening) return { ...answer, finish: "stop", parts: [callOf(opening, requiredTool, toolNames, id)] };
  if (callsOf(answer).length > 0) return answer;
  const fromCall = text.slice(Math.max(0, text.search(/\{\s*"name"\s*:/)));
  const candidates = [text, /```\w*\s*([\s\S]*)```/.exec(text)?.[1] ?? "", fromCall];
  const value = candidates.map((one) => objectIn(one, answer.finish === "stop")).find(Boolean) ?? openingObject(text);
  return value ? { ...answer, parts: [...answer.parts, callOf(value, requiredTool, toolNames, id)] } : answer;
}

/** Whether the model had to call a tool and did not. Some servers silently drop the tools. */
export const ignoredTools = (answer: Answer): boolean => callsOf(answer).every(({ wasText }) => wasText);
