// When a model has to call a tool, and how the call is read if it comes as text.
import { type Answer, callsOf, type ModelRequest, type ToolCall, textOf } from "../models/conversation.ts";
import { isBareObject, objectIn, openingObject, opensWithCall, writtenCall } from "../models/json-in-text.ts";
import { defectOf, type Offered } from "./answers.ts";
import { type Entry, lastExchange } from "./transcript.ts";

const NAME_IN_CALL = /\b(?:name|tool)["']?\s*[:=]\s*["']([\w-]+)/g;

/** Whether the model had to call a tool and did not. Some servers silently drop the tools. */
export const ignoredTools = (answer: Answer): boolean => callsOf(answer).every(({ wasText }) => wasText);

/** `entries` are the run's own. A model that has failed to make a call gets the stronger force. */
export function forceFor(entries: readonly Entry[], { requiredTool, toolNames }: Offered): ModelRequest["force"] {
  if (requiredTool)
    return entries.some((entry) => entry.role === "assistant" && ignoredTools(entry)) ? "schema" : "call";
  if (!lastExchange(entries).since.some((entry) => entry.role === "user" && entry.needsCall)) return undefined;
  // A single tool's schema asks for bare arguments, which could not be told from a final answer.
  return toolNames.length > 1 ? "schema" : "call";
}

/** Whether the call that the last answer has as text is surely meant, and is no quote of something that the run was given. */
export function meansCall(entries: readonly Entry[], offered: Offered): boolean {
  const given = entries.flatMap((entry) => (entry.role === "user" || entry.role === "tool" ? entry.text : []));
  const named = given.flatMap((text) => [...text.matchAll(NAME_IN_CALL)].map(([, name = ""]) => name));
  if (named.some((name) => offered.toolNames.includes(name))) return false;
  const [last, earlier] = entries.filter((entry) => entry.role === "assistant").reverse();
  if (last && opensWithCall(textOf(last), offered.toolNames)) return true;
  // A call amid other text may be an example, until it comes again.
  return earlier !== undefined && defectOf(earlier, offered) === "call-as-text";
}

/** An object that names no tool is the arguments of the required one. */
function callOf(
  value: Record<string, unknown> | undefined,
  { requiredTool, toolNames }: Offered,
  id: string,
): ToolCall | undefined {
  const { name: written, input: given = value } = writtenCall(value) ?? {};
  const name = toolNames.find((one) => one === written) ?? requiredTool;
  if (!value || !name) return undefined;
  return { type: "call", id, name, input: typeof given === "string" ? given : JSON.stringify(given), wasText: true };
}

/**
 * Under force, a bare object is meant as the call. The server may have refused the force, so with words around it, it may
 * only be quoted, and counts only where one tool is required.
 */
export function withForcedCall(answer: Answer, offered: Offered, id: string): Answer {
  const { finish, parts } = answer;
  if (finish === "filtered" || (finish !== "length" && callsOf(answer).length > 0)) return answer;
  const text = textOf(answer);
  if (!offered.requiredTool && !isBareObject(text)) return answer;
  const opening = callOf(openingObject(text)?.value, offered, id);
  // Under a forced call, llama.cpp does not let a model stop after writing the call as text, so the rest is dropped.
  if (opening)
    return { ...answer, finish: "stop", parts: [...parts.filter(({ type }) => type === "reasoning"), opening] };
  if (!offered.requiredTool || callsOf(answer).length > 0) return answer;
  const fromCall = text.slice(Math.max(0, text.search(/\{\s*"name"\s*:/)));
  const candidates = [text, /```\w*\s*([\s\S]*)```/.exec(text)?.[1] ?? "", fromCall];
  const call = callOf(candidates.map((one) => objectIn(one, finish === "stop")).find(Boolean), offered, id);
  return call ? { ...answer, parts: [...parts, call] } : answer;
}
