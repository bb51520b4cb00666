// Extracts the JSON in a result. Models put it in a fence or among sentences, and commands print lines around it.
import { isTooDeep, parsedJson } from "../../input/data.ts";

interface JsonMatch {
  text: string;
  value: unknown;
}

// No `m` flag: it would also end a line at U+2028, which a JSON string may hold.
const FENCED = /(?<=(?:^|\n)```\w*[ \t]*\r?\n)[\s\S]*?(?<=\n)(?=```)/g;
/** One line, or an indented block, that opens and closes at the margin. */
const AT_MARGIN = /(?<=^|[\r\n])[[{](?:[^\r\n]*|[^\n]*\n(?:[ \t][^\n]*\n)*)[\]}](?=[\r\n]|$)/g;

function parsed(candidate: string): JsonMatch[] {
  const text = candidate.trim();
  const value = parsedJson(text);
  return value === undefined || isTooDeep(value) ? [] : [{ text, value }];
}

/** Returns the span from the first bracket to the last of its kind. Skips citations such as [1] and Markdown links. */
function outermost(result: string): string[] {
  const blanked = result.replace(/\[\d+\]|\[[^"[\]]*\](?=\()/g, (text) => " ".repeat(text.length));
  const start = blanked.search(/[[{]/);
  return start < 0 ? [] : [result.slice(start, blanked.lastIndexOf(blanked[start] === "[" ? "]" : "}") + 1)];
}

/** Returns `undefined` if there is no JSON, or more than one candidate. */
export function extractJson(result: string): JsonMatch | undefined {
  const matchesOf = (pattern: RegExp) => () => result.match(pattern) ?? [];
  for (const candidates of [() => [result], matchesOf(FENCED), matchesOf(AT_MARGIN), () => outermost(result)]) {
    const [found, ...others] = candidates().flatMap(parsed);
    if (found) return others.length === 0 ? found : undefined;
  }
  return undefined;
}
