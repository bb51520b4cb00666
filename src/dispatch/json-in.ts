// The JSON in a result. Models put it in a fence or among sentences, and commands print other lines around it.

export interface Found {
  text: string;
  value: unknown;
}

const FENCED = /(?<=^```\w*[ \t]*\r?\n)[\s\S]*?(?=^```)/gm;
/** One line, or an indented block, that opens and closes at the margin. */
const AT_MARGIN = /^[[{].*[\]}]$|^[[{].*\r?\n(?:[ \t].*\r?\n)*[\]}]$/gm;

function parsed(candidate: string): Found[] {
  const text = candidate.trim();
  try {
    return [{ text, value: JSON.parse(text) }];
  } catch {
    return [];
  }
}

/** Gives nothing if there is none, or if there are several that could each be meant. */
export function jsonIn(result: string): Found | undefined {
  const readings = [
    () => [result],
    () => result.match(FENCED) ?? [],
    () => result.match(AT_MARGIN) ?? [],
    () => [result.slice(result.indexOf("{"), result.lastIndexOf("}") + 1)].filter((text) => text.startsWith("{")),
  ];
  for (const candidates of readings) {
    const [found, ...others] = candidates().flatMap(parsed);
    if (found) return others.length === 0 ? found : undefined;
  }
  return undefined;
}
