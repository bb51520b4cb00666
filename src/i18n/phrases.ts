// Fragments that several catalogues build their messages from.

export const meantEn = (name: string | undefined) => (name ? ` Did you mean ${name}?` : "");
export const meantZh = (name: string | undefined) => (name ? `是不是想写 ${name}？` : "");

export const bullets = (lines: string[]) => lines.map((line) => `\n  - ${line}`).join("");

/** English only, for a noun whose plural ends in a plain "s". */
export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const MAX_LISTED = 10;

/** The first few names, and then how many more there are. */
const some = (names: string[], separator: string, more: (count: number) => string) =>
  names.slice(0, MAX_LISTED).join(separator) + (names.length > MAX_LISTED ? more(names.length - MAX_LISTED) : "");
export const someEn = (names: string[]) => some(names, ", ", (count) => ` and ${count} more`);
export const someZh = (names: string[]) => some(names, "、", (count) => `，另有 ${count} 个`);
