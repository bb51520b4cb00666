import { createHash } from "node:crypto";
import filenamify from "filenamify";

/** Leaves room for an extension and a number within the 255 bytes of a file name, in any script. */
const MAX_FILE_NAME_CHARS = 60;
const MAX_MADE_UP_CHARS = 40;

/** A project's name as the name of a file or a folder that is valid on every system. */
export function fileNameOf(name: string): string {
  const valid = filenamify(name.normalize("NFC"), { replacement: "_", maxLength: Number.MAX_SAFE_INTEGER });
  const chars = [...valid.replace(/^\./, "_")];
  if (chars.length <= MAX_FILE_NAME_CHARS) return chars.join("");
  const digest = createHash("sha256").update(valid.toLowerCase()).digest("hex").slice(0, 8);
  return chars.slice(0, MAX_FILE_NAME_CHARS - digest.length).join("") + digest;
}

/** Two names with the same key would share a file somewhere, so they count as one name. */
export const nameKey = (name: string): string => fileNameOf(name).toLowerCase();

/** A name that is easy to type, made from a request or from what a model proposed. */
export function nameFrom(text: string): string {
  const [first = "project", ...words] = text.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  let name = [...first].slice(0, MAX_MADE_UP_CHARS).join("");
  for (const word of words) {
    if (name.length + word.length >= MAX_MADE_UP_CHARS) break;
    name += `-${word}`;
  }
  return name;
}

/** Whether a path, on any system, names something within the directory that it starts from. */
export const staysInside = (path: string): boolean =>
  !/^([\\/]|~[\\/]|[a-z]:[\\/])|\p{Cc}/iu.test(path) && !path.split(/[\\/]/).includes("..");
