// Changes as people see them: a list of files, and a unified diff that `git apply` takes.
import { isUtf8 } from "node:buffer";
import { type StructuredPatchHunk, structuredPatch } from "diff";
import {
  dotGitOf,
  type FileChange,
  type FileState,
  fromRaw,
  hasSameContent,
  isFolder,
  isLeftOut,
  isLink,
  isSame,
} from "./file-state.ts";
import { isGitIndex, type ReadTexts } from "./undo/replay.ts";

export type ChangeKind = "made" | "changed" | "deleted";

export interface ChangedFile {
  /** With forward slashes. One that ends in a slash stands for all of a folder, such as `.git/`. */
  path: string;
  change: ChangeKind;
  /** The history has no copy of what it was. */
  isLost?: true | undefined;
}

export interface FileDiff extends ChangedFile {
  /** Numbers of lines. Both are `null` if it is not shown as text. */
  added: number | null;
  removed: number | null;
  patch: string;
}

const DIFF_TIMEOUT_MS = 2000;
const FILES_AT_ONCE = 200;

const kindOf = ({ before, after }: FileChange): ChangeKind => (before ? (after ? "changed" : "deleted") : "made");

/** Folders are implied by their files. Only a repository, and a deleted folder that the history leaves out, are listed. */
function visible(changes: FileChange[]): { files: FileChange[]; folders: ChangedFile[] } {
  const files: FileChange[] = [];
  const folders = new Map<string, ChangeKind>();
  for (const whole of changes) {
    const change = whole.displaced ? { ...whole, before: whole.displaced[0] } : whole;
    if (isSame(change.before, change.after)) continue;
    if (isLeftOut(change.before) && !isFolder(change.after)) folders.set(change.path, "deleted");
    const gitDir = dotGitOf(change.path);
    const [before, after] = [change.before, change.after].map((state) => (isFolder(state) ? undefined : state));
    if (gitDir === change.path) folders.set(gitDir, kindOf(change));
    else if (gitDir && (before || after) && !isGitIndex(change.path))
      folders.set(gitDir, folders.get(gitDir) ?? "changed");
    else if (!gitDir && (before || after)) files.push({ path: change.path, before, after });
  }
  return { files, folders: [...folders].map(([folder, change]) => ({ path: `${fromRaw(folder)}/`, change })) };
}

export function changedFiles(changes: FileChange[]): ChangedFile[] {
  const { files, folders } = visible(changes);
  // A file that was only moved still has its stamp.
  const stamps = new Set(files.map(({ after }) => after?.stamp));
  const isLost = ({ before }: FileChange) => before && !before.blob && !stamps.has(before.stamp);
  const listed = (file: FileChange): ChangedFile => ({
    ...{ path: fromRaw(file.path), change: kindOf(file) },
    ...(isLost(file) && { isLost: true }),
  });
  return [...files.map(listed), ...folders];
}

/** As git quotes a name, so that none can pass for a line of the diff. */
function quoted(name: string): string {
  const escaped = name.replace(
    /["\\]|(?=\p{ASCII})\p{Cc}/gu,
    (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

const gitMode = (state: FileState) => (isLink(state) ? "120000" : state.mode & 0o100 ? "100755" : "100644");

function modeLines({ before, after }: FileChange): string[] {
  if (!before) return after ? [`new file mode ${gitMode(after)}`] : [];
  if (!after) return [`deleted file mode ${gitMode(before)}`];
  if (gitMode(before) !== gitMode(after)) return [`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`];
  return before.mode === after.mode
    ? []
    : [`old mode ${before.mode.toString(8)}`, `new mode ${after.mode.toString(8)}`];
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const between = (a: string, b: string) =>
    structuredPatch("", "", a, b, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS })?.hunks;
  const hunks = between(before, after);
  if (hunks) return hunks;
  // To find the shortest diff takes too long, so the file is shown as replaced.
  const [gone, come] = [between(before, "")?.[0], between("", after)?.[0]];
  const lines = [gone?.lines ?? [], come?.lines ?? []].flat();
  return [{ oldStart: 1, oldLines: gone?.oldLines ?? 0, newStart: 1, newLines: come?.newLines ?? 0, lines }];
}

const rangeOf = (start: number, lines: number) => `${lines === 0 ? start - 1 : start},${lines}`;

function diffOf(change: FileChange, texts: Map<FileState, Buffer | undefined>): FileDiff {
  const { before, after } = change;
  const path = fromRaw(change.path);
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  const diff = (added: number | null, removed: number | null, body: string[]): FileDiff => ({
    ...{ path, change: kindOf(change), added, removed },
    patch: `${[`diff --git ${a} ${b}`, ...modeLines(change), ...body].join("\n")}\n`,
  });
  // To git, a link that replaces a file is one deletion and one new file.
  if (before && after && isLink(before) !== isLink(after)) {
    const gone = diffOf({ ...change, after: undefined }, texts);
    const made = diffOf({ ...change, before: undefined }, texts);
    const counts =
      gone.added === null || made.added === null ? diff(null, null, []) : diff(made.added, gone.removed, []);
    return { ...counts, patch: gone.patch + made.patch };
  }
  if (before && after && hasSameContent(before, after)) return diff(0, 0, []);
  const [old, now] = [before, after].map((state) => (state ? texts.get(state) : Buffer.alloc(0)));
  if (!old || !now || !isUtf8(old) || !isUtf8(now)) return diff(null, null, [`Binary files ${from} and ${to} differ`]);
  const hunks = hunksOf(old.toString(), now.toString());
  const count = (sign: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  const body = hunks.flatMap((hunk) => [
    `@@ -${rangeOf(hunk.oldStart, hunk.oldLines)} +${rangeOf(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  const tab = (name: string) => (name.includes(" ") ? `${name}\t` : name);
  return diff(count("+"), count("-"), body.length > 0 ? [`--- ${tab(from)}`, `+++ ${tab(to)}`, ...body] : []);
}

export async function diffsOf(changes: FileChange[], read: ReadTexts): Promise<FileDiff[]> {
  const { files, folders } = visible(changes);
  const diffs: FileDiff[] = [];
  for (let from = 0; from < files.length; from += FILES_AT_ONCE) {
    const some = files.slice(from, from + FILES_AT_ONCE);
    const texts = await read(some.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()));
    diffs.push(...some.map((change) => diffOf(change, texts)));
  }
  return [...diffs, ...folders.map((folder) => ({ ...folder, added: null, removed: null, patch: "" }))];
}
