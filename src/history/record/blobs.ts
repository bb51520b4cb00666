// Reads any number of blobs, of any size, from one git process.
import type { Git } from "../../tools/git.ts";
import { type FileState, isStored, MAX_TEXT_BYTES } from "../file-state.ts";

/** Yields each state's size, and then its bytes in any number of chunks. */
export async function* streamBlobs(git: Git, states: FileState[]): AsyncGenerator<number | Buffer> {
  if (states.length === 0) return;
  let [left, header] = [0, ""];
  for await (let chunk of git.stream(
    ["cat-file", "--batch", "--buffer"],
    [states.map(({ blob }) => `${blob}\n`).join("")],
  )) {
    while (chunk.length > 0) {
      const end = left > 0 ? Math.min(left, chunk.length) : chunk.indexOf("\n") + 1 || chunk.length;
      if (left > 0) {
        left -= end;
        // A line feed follows the bytes.
        yield chunk.subarray(0, left === 0 ? end - 1 : end);
      } else header += chunk.toString("latin1", 0, end);
      chunk = chunk.subarray(end);
      if (!header.endsWith("\n")) continue;
      const size = Number(header.split(" ")[2]);
      if (Number.isNaN(size)) throw new Error(`git cat-file: ${header.trim()}`);
      [left, header] = [size + 1, ""];
      yield size;
    }
  }
}

/** Each state's bytes, or `undefined` where there are none, or they are too many or not text. */
export async function readTexts(git: Git, states: FileState[]): Promise<Map<FileState, Buffer | undefined>> {
  const stored = states.filter((state) => isStored(state) && !state.content);
  const read: (Buffer[] | undefined)[] = [];
  for await (const part of streamBlobs(git, stored)) {
    if (typeof part === "number") read.push(part <= MAX_TEXT_BYTES ? [] : undefined);
    else if (part.includes(0)) read[read.length - 1] = undefined;
    else read.at(-1)?.push(part);
  }
  const texts = new Map<FileState, Buffer | undefined>(states.map((state) => [state, state.content]));
  for (const [index, state] of stored.entries()) texts.set(state, read[index] && Buffer.concat(read[index]));
  return texts;
}
