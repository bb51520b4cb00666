// Finds the JSON that a model has written into its text.
import JSON5 from "json5";
import { isMap } from "../input/fields.ts";
import { orUndefined } from "../input/or-undefined.ts";

export const parsedOrUndefined = (text: string): unknown => orUndefined(() => JSON5.parse(text));

/** A small model loses count of its closing braces. An answer that was cut off is never completed so. */
export function objectIn(text: string, isWhole: boolean): Record<string, unknown> | undefined {
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  const miscounted = isWhole ? [`${braced}}`, braced.slice(0, -1)] : [];
  return [braced, ...miscounted].map(parsedOrUndefined).find(isMap);
}

const OPENING = /^\s*(?:(?:<tool_call>|<tools>|```\w*)\s*)?(?=\{)/;
const STRING_OR_BRACE = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/gs;

/** The whole object that a text begins with, and what follows it. */
export function openingObject(text: string): { value: Record<string, unknown>; rest: string } | undefined {
  const start = OPENING.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === "{") depth++;
    if (token !== "}" || --depth > 0) continue;
    const value = parsedOrUndefined(text.slice(start, index + 1));
    return isMap(value) ? { value, rest: text.slice(index + 1) } : undefined;
  }
  return undefined;
}

/** Markup up to the end of the text, or up to another object. */
const NO_PROSE = /^(?:\s|<\/?tool(?:_call|s)>|```(?:json)?)*(?:$|\{)/;

/** Whether a text begins with an object, and has no words about it. */
export function isBareObject(text: string): boolean {
  const opening = openingObject(text);
  return opening !== undefined && NO_PROSE.test(opening.rest);
}

/** Returns the name and arguments, if the value looks like a tool call written as JSON. */
export function writtenCall(value: unknown): { name: unknown; input: unknown } | undefined {
  const [outer] = [isMap(value) ? (value.tool_calls ?? value) : value].flat();
  const call = isMap(outer) && isMap(outer.function) ? outer.function : outer;
  if (!isMap(call)) return undefined;
  const input = call.arguments ?? call.parameters ?? call.args;
  return input === undefined ? undefined : { name: call.name ?? call.tool, input };
}

/** Whether a text begins with a whole call of one of these tools. In a fence, that may be only an example. */
export function opensWithCall(text: string, toolNames: string[]): boolean {
  const called = writtenCall(openingObject(text)?.value)?.name;
  return toolNames.some((name) => name === called) && !text.trimStart().startsWith("`");
}
