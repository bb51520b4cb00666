// The team's work that a pull request does not hold yet, as the commits to add to it.
//
// Each has a mark, which says how much of the work is there once it is added: with worktrees the commit on the project's
// branch, and otherwise the numbers of the rounds. A pushed commit tells its mark, so a crash cannot add work twice.
import fs from "node:fs";
import type { DirectoryHistory } from "../../history/directory.ts";
import {
  dotGitOf,
  type FileChange,
  type FileState,
  inverted,
  isFolder,
  isLink,
  isRegular,
  isStored,
  parentOf,
  type RawPath,
  resolverFor,
  stampOf,
  toRaw,
} from "../../history/file-state.ts";
import { isUndone, type Round } from "../../history/rounds.ts";
import { compose } from "../../history/undo/replay.ts";
import { revertMessageOf } from "../git/branch-history.ts";
import { changeToldIn, commitMessageOf, firstSentenceOf } from "../git/commit-message.ts";
import { trailerOf } from "../git/trailers.ts";
import { type Commit, readCommits } from "../git/trees.ts";
import { refusalOf } from "./texts.ts";
import { commitsAfter, type Work } from "./work.ts";

/** Its paths start at the repository's root, and its message ends with a paragraph of trailers. */
export interface Pending extends Commit {
  mark: string;
  /** The commit on the project's branch, which is pushed as it is if it fits. */
  original?: string;
  /** Gives some of the changes with blobs of the repository's, to go on top of `parent`. */
  stored(changes: FileChange[], parent: string): Promise<FileChange[]>;
}

export async function pendingOnBranch({ repository, commits }: Work, mark: string | undefined): Promise<Pending[]> {
  const pending: Pending[] = [];
  for (const original of await commitsAfter(commits, (commit) => commit === mark))
    for (const commit of await readCommits(repository.git, [original]))
      pending.push({ ...commit, mark: original, original, stored: async (changes) => changes });
  return pending;
}

const marked = (rounds: Round[]) => `rounds ${rounds.map(({ number }) => number).join(" ") || "none"}`;
const fileOnly = (state: FileState | undefined) => (state && !isFolder(state) ? state : undefined);

/** Stores changes from a directory's history as `git add` would. */
function storer({ repository, scratch }: Work, directory: DirectoryHistory): Pending["stored"] {
  const inCheckout = resolverFor(repository.root);
  // The history puts off copying a large file that the team has made. It is in the checkout, unless it has changed since.
  const isAtHand = (file: RawPath, state: FileState | undefined) => {
    const stats = state && !isStored(state) && fs.lstatSync(inCheckout(file), { throwIfNoEntry: false });
    return !state || isStored(state) || (stats && isRegular(stats) && stampOf(stats) === state.stamp);
  };
  const store = (files: { path: RawPath; after: FileState }[], parent: string) =>
    scratch.added(
      parent,
      files.map((file) => file.path),
      async (folder) => {
        const inFolder = resolverFor(folder);
        await directory.copyTo(
          folder,
          files.filter(({ after }) => isStored(after) || after.content),
        );
        for (const { path: file } of files.filter(({ after }) => !isStored(after) && !after.content)) {
          fs.mkdirSync(inFolder(parentOf(file)), { recursive: true });
          fs.copyFileSync(inCheckout(file), inFolder(file), fs.constants.COPYFILE_FICLONE);
        }
      },
    );
  return async (changes, parent) => {
    const mixed = changes.filter(({ displaced }) => displaced);
    if (mixed.length > 0) throw refusalOf((t) => t.delivery.mixed, mixed);
    const lacking = changes.filter(({ path, before, after }) => !isAtHand(path, before) || !isAtHand(path, after));
    if (lacking.length > 0) throw refusalOf((t) => t.delivery.noCopy, lacking);
    const side = (name: "before" | "after") =>
      store(
        changes.flatMap(({ path, [name]: after }) =>
          after && (isRegular(after) || isLink(after)) ? { path, after } : [],
        ),
        parent,
      );
    const [before, after] = [await side("before"), await side("after")];
    return changes.map((change) => ({
      path: change.path,
      before: change.before && before.get(change.path),
      after: change.after && after.get(change.path),
    }));
  };
}

/** One task's sentence, or else the goal with a line for each task. */
function messageFor({ file, secrets }: Work, taskIds: Set<string>, isFirst: boolean): string {
  const said = file.tasks
    .filter(({ id }) => taskIds.has(id))
    .map(({ id, description, run, result }) => ({
      id,
      text: (!run && changeToldIn(secrets.mask(result))) || secrets.mask(description || run || id),
    }));
  const [first = { id: "", text: file.project }] = said;
  if (said.length <= 1) return commitMessageOf(first.text, first.id);
  const lines = said.map(({ id, text }) => `- ${id}: ${firstSentenceOf(text)}`);
  return `${commitMessageOf(isFirst && file.goal ? secrets.mask(file.goal) : first.text)}\n\n${lines.join("\n")}`;
}

/** A commit for each round that has been undone since it was pushed, and then one for each round that is new. */
export function pendingInPlace(work: Work, directory: DirectoryHistory, mark: string | undefined): Promise<Pending[]> {
  const rounds = work.rounds.filter(({ dir }) => dir === directory.dir);
  let held = rounds.filter(({ number }) => mark?.split(" ").includes(String(number)));
  const due = [...held.filter(isUndone).reverse(), ...rounds.filter((one) => !isUndone(one) && !held.includes(one))];
  const [prefix, stored] = [toRaw(work.repository.prefix), storer(work, directory)];
  return directory.locked(async () => {
    const pending: Pending[] = [];
    for (const round of due) {
      const changes = (await compose(await directory.stepsOf(round), directory.read))
        .filter((change) => !dotGitOf(change.path))
        .map((change) => ({ ...change, before: fileOnly(change.before), after: fileOnly(change.after) }))
        .flatMap((change) => (change.before || change.after ? { ...change, path: prefix + change.path } : []));
      const taskIds = new Set((await directory.taskStepsOf(round)).map(({ taskId }) => taskId));
      held = isUndone(round) ? held.filter((one) => one !== round) : [...held, round];
      const text = isUndone(round) ? revertMessageOf("undo", round) : messageFor(work, taskIds, round === rounds[0]);
      const message = `${text}\n\n${trailerOf(work.id)}\n`;
      pending.push({ message, changes: isUndone(round) ? inverted(changes) : changes, mark: marked(held), stored });
    }
    return pending;
  }, work.signal);
}
