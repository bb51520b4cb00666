// Splits a text to a channel's length limit at natural breaks. A code block is closed and reopened across a split.

const FENCE = /^ {0,3}(```[\w+-]{0,20})[ \t]*$/gm;
const CLOSING = "\n```";
const BREAKS = [/^[\s\S]*\n\n/, /^[\s\S]*\n/, /^[\s\S]*(?:[.!?] |[。！？；])/, /^[\s\S]* /];

function cutPoint(text: string, maxLength: number): number {
  const head = text.slice(0, maxLength);
  const natural = BREAKS.map((pattern) => pattern.exec(head)?.[0].length ?? 0).find((length) => length > maxLength / 2);
  const whole = new Intl.Segmenter().segment(text.slice(0, maxLength + 2)).containing(maxLength)?.index ?? 0;
  return natural ?? (whole > maxLength / 2 ? whole : maxLength);
}

export function split(text: string, maxLength: number): string[] {
  const parts: string[] = [];
  let rest = text.toWellFormed();
  while (rest.length > maxLength) {
    const at = cutPoint(rest, maxLength - CLOSING.length);
    const part = rest.slice(0, at);
    const fences = [...part.matchAll(FENCE)];
    const open = fences.length % 2 === 1 ? fences.at(-1)?.[1] : undefined;
    parts.push(open ? part.replace(/\n$/, "") + CLOSING : part);
    rest = (open ? `${open}\n` : "") + rest.slice(at);
  }
  // Channels reject a blank message.
  return [...parts, rest].filter((part) => part.trim() !== "").map((part) => part.toWellFormed());
}
