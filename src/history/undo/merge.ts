// A three-way merge by lines. Unlike git's, it takes changes of neighbouring lines, and clashes only where two overlap.
import { diffArrays } from "diff";

const DIFF_TIMEOUT_MS = 2000;

/** The lines of the base from `start` up to `end` give way to `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];

function hunksOf(base: string[], changed: string[]): Hunk[] {
  const parts = diffArrays(base, changed, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [{ start: 0, end: base.length, lines: changed }];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if ((added || removed) && hunks.at(-1)?.end !== at) hunks.push({ start: at, end: at, lines: [] });
    if (!added) at += value.length;
    const hunk = hunks.at(-1);
    if (hunk && (added || removed))
      Object.assign(hunk, { end: at, lines: added ? hunk.lines.concat(value) : hunk.lines });
  }
  return hunks;
}

const hasSameRange = (a: Hunk, b: Hunk) => a.start === b.start && a.end === b.end;
const overlaps = (a: Hunk, b: Hunk) => (a.start < b.end && b.start < a.end) || hasSameRange(a, b);

/** Where the two sides clash, the result has `ours`. */
export function mergeLines(base: Buffer, ours: Buffer, theirs: Buffer): { bytes: Buffer; isClean: boolean } {
  const baseLines = linesOf(base);
  const ourHunks = hunksOf(baseLines, linesOf(ours));
  const hunks = [...ourHunks];
  let isClean = true;
  for (const hunk of hunksOf(baseLines, linesOf(theirs))) {
    const rival = ourHunks.find((other) => overlaps(hunk, other));
    if (!rival) hunks.push(hunk);
    else isClean &&= hasSameRange(hunk, rival) && hunk.lines.join("") === rival.lines.join("");
  }
  const pieces: string[][] = [];
  let at = 0;
  for (const { start, end, lines } of hunks.sort((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(baseLines.slice(at, start), lines);
    at = end;
  }
  const merged = [...pieces, baseLines.slice(at)].flat();
  // One side's last line has no line end, and the other side has added lines after it.
  const text = merged.map((line, index) => (line.endsWith("\n") || index === merged.length - 1 ? line : `${line}\n`));
  return { bytes: Buffer.from(text.join(""), "latin1"), isClean };
}
