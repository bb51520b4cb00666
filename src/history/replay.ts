// Decides what an undo or a redo has to write, given what the user has changed meanwhile. It writes nothing itself.
import {
  ancestorsOf,
  blobHash,
  type FileChange,
  type FileState,
  gitDirOf,
  hasSameContent,
  isFolder,
  isRegular,
  isSame,
  isStored,
  type RawPath,
  typeOf,
} from "./file-state.ts";
import { mergeLines } from "./merge.ts";

export type ReadTexts = (states: FileState[]) => Promise<Map<FileState, Buffer | undefined>>;

/** The files as they are now. */
export interface Present {
  /** It has to know the paths that are to change, and their ancestors. */
  stateOf(file: RawPath): FileState | undefined;
  /** All that a folder holds, at any depth, but folders. */
  filesIn(folder: RawPath): RawPath[];
  read: ReadTexts;
}

export interface Replay {
  /** From the present state to the new one. */
  changes: FileChange[];
  clashes: RawPath[];
  /** These cannot be brought back, since the history has no copy. */
  lost: RawPath[];
}

type Side = FileState | undefined;

/** Makes the change from `base` to `theirs` on top of `ours`. Where it is not clean, `ours` wins. */
async function mergeStates(
  read: ReadTexts,
  base: Side,
  ours: Side,
  theirs: Side,
): Promise<{ state: Side; isClean: boolean }> {
  if (isSame(ours, base) || isSame(ours, theirs)) return { state: theirs, isClean: true };
  if ([base, ours, theirs].every((state) => !state || isFolder(state))) return { state: ours, isClean: true };
  const clash = { state: ours, isClean: false };
  if (!base || !ours || !theirs || typeOf(base) !== typeOf(ours) || typeOf(base) !== typeOf(theirs)) return clash;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (hasSameContent(ours, base)) return { state: { ...theirs, mode }, isClean: true };
  if (hasSameContent(theirs, base) || hasSameContent(theirs, ours)) return { state: { ...ours, mode }, isClean: true };
  const texts = isRegular(base) ? await read([base, ours, theirs]) : undefined;
  const [baseText, ourText, theirText] = [base, ours, theirs].map((state) => texts?.get(state));
  if (!baseText || !ourText || !theirText) return clash;
  const { bytes: content, isClean } = mergeLines(baseText, ourText, theirText);
  return { state: { mode, blob: blobHash(content.length).update(content).digest("hex"), content }, isClean };
}

/**
 * The steps as one change for each path. What the user changed between two steps is carried into `before`, so that it
 * is no part of the result. Without `read` it is not, which is enough to tell made, changed and deleted apart.
 */
export async function compose(steps: FileChange[][], read?: ReadTexts): Promise<FileChange[]> {
  const net = new Map<RawPath, FileChange>();
  for (const change of steps.flat()) {
    const earlier = net.get(change.path);
    const merged = earlier && read && (await mergeStates(read, earlier.after, change.before, earlier.before));
    net.set(change.path, { ...change, before: merged ? merged.state : (earlier ?? change).before });
  }
  return [...net.values()]
    .filter(({ before, after }) => !isSame(before, after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Even `git status` rewrites it, so a change to it says little. */
export const isGitIndex = (file: RawPath): boolean => /(^|\/)\.git\/((modules|worktrees)\/.+\/)?index$/s.test(file);

/**
 * A repository's own files are never merged and never clash: what the user has done there since stays. No object is
 * removed, since a later commit may rest on it, unless the whole repository goes and the user has not touched it.
 */
function replayInGitDir(gitDir: RawPath, wanted: FileChange[], { stateOf, filesIn }: Present): FileChange[] {
  const isTouched = ({ path, before, after }: FileChange) =>
    !isSame(stateOf(path), before) && !isSame(stateOf(path), after);
  const others = wanted.filter(({ path }) => !isGitIndex(path));
  const isAsLeft = others.length > 0 && !others.some(isTouched);
  const fromPresent = (changes: FileChange[]) => changes.map((change) => ({ ...change, before: stateOf(change.path) }));
  if (wanted.some(({ path, after }) => path === gitDir && !isFolder(after)) && isFolder(stateOf(gitDir))) {
    const known = new Set(wanted.map(({ path }) => path));
    return isAsLeft && filesIn(gitDir).every((file) => known.has(file)) ? fromPresent(wanted) : [];
  }
  const removesObject = ({ path, after }: FileChange) => !after && path.includes("/objects/", gitDir.length);
  return fromPresent(wanted.filter((change) => !removesObject(change) && (isAsLeft || !isTouched(change))));
}

/** A file cannot be written under what is no folder, nor in the place of a folder that still holds something. */
function obstructed(changes: FileChange[], { stateOf, filesIn }: Present): RawPath[] {
  const planned = new Map(changes.map(({ path, after }) => [path, after]));
  const finalOf = (file: RawPath) => (planned.has(file) ? planned.get(file) : stateOf(file));
  const isInTheWay = (folder: RawPath) => finalOf(folder) !== undefined && !isFolder(finalOf(folder));
  const stays = (file: RawPath) => !planned.has(file) || planned.get(file) !== undefined;
  return changes.flatMap(({ path, before, after }) =>
    after && (ancestorsOf(path).some(isInTheWay) || (isFolder(before) && !isFolder(after) && filesIn(path).some(stays)))
      ? [path]
      : [],
  );
}

/** Makes the `wanted` changes on top of the present files. A path that clashes is left out of the changes. */
export async function replay(wanted: FileChange[], present: Present): Promise<Replay> {
  const byGitDir = new Map<RawPath, FileChange[]>();
  const [merged, clashes]: [FileChange[], RawPath[]] = [[], []];
  for (const change of wanted) {
    const { path, before, after } = change;
    const gitDir = gitDirOf(path);
    if (gitDir) {
      byGitDir.get(gitDir)?.push(change) ?? byGitDir.set(gitDir, [change]);
      continue;
    }
    const { state, isClean } = await mergeStates(present.read, before, present.stateOf(path), after);
    if (isClean) merged.push({ path, before: present.stateOf(path), after: state });
    else clashes.push(path);
  }
  const inGitDirs = [...byGitDir].flatMap(([gitDir, changes]) => replayInGitDir(gitDir, changes, present));
  const all = [...merged, ...inGitDirs].filter(({ before, after }) => !isSame(before, after));
  const lost = new Set(all.flatMap(({ path, after }) => (after && !isStored(after) ? [path] : [])));
  let changes = all.filter(({ path }) => !lost.has(path));
  // To leave one path alone may obstruct another.
  for (
    let blocked = new Set(obstructed(changes, present));
    blocked.size > 0;
    blocked = new Set(obstructed(changes, present))
  ) {
    changes = changes.filter(({ path }) => !blocked.has(path));
    for (const path of blocked) clashes.push(path);
  }
  return { changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)), clashes: clashes.sort(), lost: [...lost] };
}
