// The history of one directory, which all projects, conversations and processes that work there share.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Config } from "../config/config.ts";
import type { Home } from "../config/home.ts";
import { causeOf, UserError } from "../i18n/messages.ts";
import { isStoreFault } from "../store/faults.ts";
import type { Store } from "../store/store.ts";
import { closedPaths, isWithin, realPath } from "../tools/access.ts";
import {
  dotGitOf,
  type FileChange,
  type FileState,
  fromRaw,
  inverted,
  isRegular,
  isStored,
  parentOf,
  type RawPath,
  type TaskStep,
  toRaw,
  typeOf,
  withAncestors,
} from "./file-state.ts";
import { Actions, type OpenAction } from "./record/actions.ts";
import { Archive, blobHeader, putChange, STEP_FOLDERS } from "./record/archive.ts";
import { readTexts } from "./record/blobs.ts";
import { type Extent, Recorder, type Survey } from "./record/recorder.ts";
import type { Scan } from "./record/scan.ts";
import type { Round } from "./rounds.ts";
import { mergeIndexes } from "./undo/merge-index.ts";
import { type Present, type ReadTexts, replay } from "./undo/replay.ts";
import { Restorer } from "./undo/restore.ts";
import type { RoundTarget } from "./undo/round-target.ts";

export const archiveFolderOf = (home: Home, dir: string): string =>
  path.join(home.history, createHash("sha256").update(dir).digest("hex").slice(0, 16));

export const lockKeyOf = (archiveFolder: string): string => `history-${path.basename(archiveFolder)}`;

/** Muster's own files, where they lie inside the directory. */
export function hiddenIn(config: Config, dir: string): RawPath[] {
  const { hidden, tasks } = closedPaths(config);
  const inside = [...hidden, tasks, realPath(path.dirname(config.home.history))].filter((file) => isWithin(dir, file));
  return inside.map((file) => toRaw(path.relative(dir, file))).filter(Boolean);
}

const extentOf = ({ only, skipped }: OpenAction): Extent =>
  only ? { only } : { entersGitDir: (gitDir) => !skipped.includes(gitDir) };

interface Actor {
  taskId?: string | undefined;
  protectedIn?(scan: Scan): RawPath[];
}

export class DirectoryHistory implements RoundTarget {
  /** Whether this process has recorded all of the directory, so that the next time will be quick. */
  isWarm = false;
  /** The last round that was told of the large files. */
  warnedRoundId: string | undefined;
  private readonly archive: Archive;
  private readonly actions: Actions;
  private readonly recorder: Recorder;
  private readonly restorer: Restorer;
  private readonly cachedSteps = new LRUCache<string, { commit: string | undefined; steps: FileChange[][] }>({
    max: 20,
  });
  /** `underWay` and `signal` are valid only inside `locked`. */
  private underWay: OpenAction[] = [];
  private signal: AbortSignal | undefined;

  /** `dir` is a real path. */
  constructor(
    config: Config,
    private readonly store: Store,
    readonly dir: string,
  ) {
    const env = config.commandEnv;
    this.archive = new Archive(archiveFolderOf(config.home, dir), env);
    this.actions = new Actions(path.join(this.archive.folder, "actions"), store.owners);
    this.recorder = new Recorder(dir, this.archive, { env, hidden: hiddenIn(config, dir) });
    this.restorer = new Restorer(dir, this.archive.git);
  }

  /** Runs `work` under the archive's lock, after recording the actions that a crash has cut off. */
  async locked<Result>(
    work: () => Promise<Result>,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<Result> {
    const unlock = await this.store.lock(lockKeyOf(this.archive.folder), signal);
    try {
      this.signal = signal;
      await this.archive.refresh();
      this.underWay = await this.actions.list();
      for (const action of this.underWay) if (action.endedAt !== undefined) await this.end(action);
      return await work();
    } finally {
      unlock();
    }
  }

  async record(
    extent: Extent,
    { actions = this.underWay, before }: { actions?: OpenAction[]; before?: Round } = {},
  ): Promise<Survey> {
    try {
      const survey = await this.recorder.record(extent, actions, { signal: this.signal, before: before?.id });
      this.isWarm ||= !("only" in extent);
      return survey;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /**
   * Records what is there now. From here until `end`, the changes within the extent are the round's. `protectedIn` picks the
   * files that the action will not be able to write.
   */
  async begin(round: Round, extent: Extent, { taskId, protectedIn }: Actor = {}) {
    const survey = await this.record(extent, { before: round });
    await this.archive.create().catch((error) => Promise.reject(this.explain(error)));
    const only = "only" in extent ? extent.only : undefined;
    const protectedFiles = protectedIn?.(survey.scan) ?? [];
    const skipped = [...survey.scan.skipped, ...protectedFiles];
    const action = await this.actions.open({ roundId: round.id, taskId, only, skipped });
    this.underWay = [...this.underWay, action];
    return { ...survey, action, protectedFiles };
  }

  async end(action: OpenAction): Promise<void> {
    const others = this.underWay.filter(({ file }) => file !== action.file);
    // Without its marker, the archive has been removed, and all that is there would count as made by it.
    if (others.length < this.underWay.length) await this.record(extentOf(action), { actions: [action, ...others] });
    this.actions.remove(action);
    this.underWay = others;
  }

  /** Takes the lock and ends the action. It never rejects: what it cannot record now, the next holder of the lock does. */
  async endLater(action: OpenAction, signal: AbortSignal): Promise<void> {
    await this.locked(() => this.end(action), signal).catch(() => this.abandon(action));
  }

  abandon(action: OpenAction): Promise<void> {
    return this.actions.abandon(action).catch(() => {});
  }

  /** The round's steps, including what an open action has changed so far. */
  async stepsOf({ id }: Round, { namesOnly = false } = {}): Promise<FileChange[][]> {
    const running = this.underWay.find(({ roundId }) => roundId === id);
    if (running && namesOnly)
      return [...(await this.recordedStepsOf(id)), await this.recorder.peek(extentOf(running), running)];
    if (running) await this.record(extentOf(running));
    return this.recordedStepsOf(id);
  }

  async recordedStepsOf(roundId: string): Promise<FileChange[][]> {
    const [commit, cached] = [this.archive.tip?.commit, this.cachedSteps.get(roundId)];
    if (cached && cached.commit === commit) return cached.steps;
    const steps = [...(await this.archive.stepsIn(`rounds/${roundId}`)).values()];
    this.cachedSteps.set(roundId, { commit, steps });
    return steps;
  }

  async taskStepsOf({ id }: Round, only?: string): Promise<TaskStep[]> {
    // An outside agent's action lasts as long as its process.
    const running = this.underWay.find(({ roundId, taskId }) => roundId === id && taskId === only);
    if (running) await this.record(extentOf(running));
    return this.archive.taskStepsIn(id, only);
  }

  /** Takes back some of a task's changes, as one more step of that task. Returns what that has changed. */
  async takeBack(round: Round, taskId: string, changes: FileChange[]): Promise<FileChange[]> {
    const files = changes.map(({ path }) => path);
    const plan = await replay(inverted(changes), await this.present(files));
    const { action } = await this.begin(round, { only: withAncestors(files) }, { taskId });
    this.restorer.removeTempFiles(files);
    await this.restorer.apply(plan.changes).finally(() => this.end(action));
    return plan.changes;
  }

  async uncertainFilesOf({ id }: Round): Promise<RawPath[]> {
    const changes = [...(await this.archive.stepsIn(`uncertain/${id}`)).values()].flat();
    // What was only moved is still there.
    const kept = new Set(changes.map(({ after }) => after?.blob));
    const gone = changes.filter(({ path, before }) => !dotGitOf(path) && isRegular(before) && !kept.has(before?.blob));
    return [...new Set(gone.map(({ path }) => path))];
  }

  /** Each stored state that the file had before or after a step of any round, oldest first. */
  async versionsOf(file: RawPath): Promise<FileState[]> {
    const versions = [];
    for (const folder of STEP_FOLDERS)
      for await (const {
        file: name,
        entry,
        folders: [, step, side],
      } of this.archive.entriesIn(folder))
        if (name === file && isRegular(entry) && isStored(entry))
          versions.push({ entry, order: 2 * Number(step) + Number(side === "after") });
    return versions.sort((a, b) => a.order - b.order).map(({ entry }) => entry);
  }

  /** Returns false, and writes nothing, if the path is taken. */
  async saveAs(path: RawPath, version: FileState): Promise<boolean> {
    const { changes, clashes } = await replay(
      [{ path, before: undefined, after: version }],
      await this.present([path]),
    );
    await this.restorer.apply(changes);
    return clashes.length === 0;
  }

  /** Writes files from the history into an empty folder. */
  copyTo(folder: string, files: { path: RawPath; after: FileState }[]): Promise<void> {
    return new Restorer(folder, this.archive.git).apply(files.map((file) => ({ ...file, before: undefined })));
  }

  /** Whether the archive has the path. Valid only during `record`, which loads its entries. */
  isRecorded(file: RawPath): boolean {
    return this.recorder.entries.has(file);
  }

  readonly read: ReadTexts = (states) => readTexts(this.archive.git, states);

  async present(files: RawPath[]): Promise<Present> {
    // If the team has removed the directory, the history knows that it is empty.
    if (!fs.existsSync(this.dir) && !(await this.recorder.isEmpty()))
      throw new UserError((t) => t.history.dirGone(this.dir), "untimely");
    const { scan } = await this.record({ only: files });
    const stateOf = (file: RawPath) => (scan.found.has(file) ? this.recorder.entries.get(file) : undefined);
    return {
      stateOf,
      filesIn: (folder) => this.restorer.filesIn(folder),
      read: this.read,
      mergeIndexes: (index, ...states) =>
        mergeIndexes(this.archive, path.join(this.dir, fromRaw(parentOf(index))), ...states),
    };
  }

  async saveRevert({ id }: Pick<Round, "id">, changes: FileChange[]): Promise<string> {
    const step = this.archive.nextStep;
    const blobs = changes.flatMap(({ after }) =>
      after?.content ? [blobHeader(after.content.length), after.content] : [],
    );
    await this.recorder.commit(blobs, () => changes.map((change) => putChange(`reverts/${id}/${step}`, change)));
    return String(step);
  }

  async revertOf({ id, revert }: Round): Promise<FileChange[]> {
    return (await this.archive.stepsIn(`reverts/${id}`)).get(Number(revert)) ?? [];
  }

  async applyRevert(round: Round): Promise<string> {
    const saved = await this.revertOf(round);
    const files = saved.map(({ path }) => path);
    this.restorer.removeTempFiles(files);
    const present = await this.present(files);
    // A folder and a file cannot replace each other in one step, so a crash may have left neither.
    const isHalfReplaced = ({ path, before, after }: FileChange) =>
      !present.stateOf(path) && typeOf(before) !== typeOf(after);
    const wanted = saved.map((change) => (isHalfReplaced(change) ? { ...change, before: undefined } : change));
    await this.restorer.apply((await replay(wanted, present)).changes);
    // Recorded now, these changes are not booked to another conversation's command.
    if (this.underWay.length > 0) await this.record({ only: files }, { actions: [] });
    return round.revert ?? "";
  }

  private explain(error: unknown): unknown {
    if (this.signal?.aborted || isStoreFault(error)) return error;
    const lacksGit = causeOf(error).includes("spawn git ENOENT");
    return new UserError((t) => (lacksGit ? t.history.needsGit : t.history.notRecorded(this.dir, causeOf(error))));
  }
}
