// Looks at paths in a worktree, where an agent may have put anything: a link, a pipe, or a file in a folder's place.
import fs from "node:fs";
import path from "node:path";
import { codeOf } from "../../i18n/messages.ts";

/** Does not follow a link at the end of the path. */
export function statOf(...parts: string[]): fs.Stats | undefined {
  try {
    return fs.lstatSync(path.join(...parts), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The path's folders from the top down, and then the path itself: `a/b/` gives `a` and `a/b`. */
export function prefixesOf(file: string): string[] {
  const names = file.split("/").filter(Boolean);
  return names.map((_, index) => names.slice(0, index + 1).join("/"));
}

/** Whether it is a folder that no link leads to, and so lies inside `root`. */
export const isRealFolder = (root: string, folder: string): boolean =>
  prefixesOf(folder).every((prefix) => statOf(root, prefix)?.isDirectory());

/** Git lists a folder in place of its files, such as a nested repository, with a slash at the end. */
export const isListedFolder = (file: string): boolean => file.endsWith("/");
