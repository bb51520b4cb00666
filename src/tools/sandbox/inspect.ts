// Looks at files that may be missing, unreadable or made by an agent. None of these throws or blocks.

import fs from "node:fs";
import path from "node:path";
import { orUndefined } from "../../input/or-undefined.ts";

const MAX_LINKS = 40;

export const statOf = (file: string) => orUndefined(() => fs.statSync(file, { throwIfNoEntry: false }));

export const existingRealPath = (file: string) => orUndefined(() => fs.realpathSync.native(file));

export const entriesOf = (folder: string) => orUndefined(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];

/** The start of a regular file, or "". */
export function headOf(file: string, maxBytes = 4096): string {
  if (!statOf(file)?.isFile()) return "";
  const read = () => {
    const [descriptor, bytes] = [fs.openSync(file, fs.constants.O_NONBLOCK), Buffer.alloc(maxBytes)];
    try {
      return bytes.toString("utf8", 0, fs.readSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
  };
  return orUndefined(read) ?? "";
}

/** Each symbolic link that is passed on the way to an absolute path, with its target. */
export function linksOnWayTo(file: string): [link: string, target: string][] {
  const links: [string, string][] = [];
  const names = file.split("/");
  let reached = "/";
  while (names.length > 0 && links.length < MAX_LINKS) {
    const next = path.join(reached, names.shift() ?? "");
    const target = orUndefined(() => fs.lstatSync(next).isSymbolicLink() && fs.readlinkSync(next));
    if (target) {
      links.push([next, target]);
      names.unshift(...target.split("/"));
      if (path.isAbsolute(target)) reached = "/";
    } else reached = next;
  }
  return links;
}
