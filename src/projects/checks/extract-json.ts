// The JSON in a result. Models put it in a fence or among sentences, and commands print other lines around it.
import { isTooDeep } from "../../input/data.ts";

export interface Found {
  text: string;
  value: unknown;
}

// No `m` flag: it would also end a line at U+2028, which a JSON string may hold.
const FENCED = /(?<=(?:^|\n)```\w*[ \t]*\r?\n)[\s\S]*?(?<=\n)(?=```)/g;
/** One line, or an indented block, that opens and closes at the margin. */
const AT_MARGIN = /(?<=^|[\r\n])[[{](?:[^\r\n]*|[^\n]*\n(?:[ \t][^\n]*\n)*)[\]}](?=[\r\n]|$)/g;

function parsed(candidate: string): Found[] {
  const text = candidate.trim();
  try {
    const value: unknown = JSON.parse(text);
    return isTooDeep(value) ? [] : [{ text, value }];
  } catch {
    return [];
  }
}

/** From the first bracket to the last of its kind, skipping citations such as [1] and Markdown links. */
function outermost(result: string): string[] {
  const blanked = result.replace(/\[\d+\]|\[[^"[\]]*\](?=\()/g, (text) => " ".repeat(text.length));
  const start = blanked.search(/[[{]/);
  return start < 0 ? [] : [result.slice(start, blanked.lastIndexOf(blanked[start] === "[" ? "]" : "}") + 1)];
}

/** Returns `undefined` if there is no JSON, or more than one candidate. */
export function extractJson(result: string): Found | undefined {
  const readings = [
    () => [result],
    () => result.match(FENCED) ?? [],
    () => result.match(AT_MARGIN) ?? [],
    () => outermost(result),
  ];
  for (const candidates of readings) {
    const [found, ...others] = candidates().flatMap(parsed);
    if (found) return others.length === 0 ? found : undefined;
  }
  return undefined;
}
