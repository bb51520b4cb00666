// What a task has done to the files, in the project's directory or in a worktree of its own.
import type { Deps } from "../../deps.ts";
import { ancestorsOf, type FileChange, fromRaw, isFolder, stampOf, toRaw } from "../../history/file-state.ts";
import { isUndone, roundsOf } from "../../history/rounds.ts";
import type { ReadTexts } from "../../history/undo/replay.ts";
import { matcherOf } from "../../tools/globs.ts";
import { hasContent, isWrittenAfter, type OutputFile, someFileOf } from "./outputs.ts";
import { netChanges } from "./task-changes.ts";

export interface TaskFiles {
  /** Puts back what it has changed of the protected files. `wasThere` is false for one that it has made. */
  restore(protects: (file: string) => boolean): Promise<{ file: string; wasThere: boolean }[]>;
  /** The protected files that `restore` leaves, since another task may be the one that has changed them. */
  changedBeside(protects: (file: string) => boolean): Promise<string[]>;
  /** The task's changes in all its attempts, oldest first. */
  changes(): Promise<{ changes: FileChange[]; read: ReadTexts }>;
  /** The outputs that it has written, if only with the same bytes. `since` is when its first attempt began. */
  writtenAmong(outputs: readonly string[], since: number): Promise<string[]>;
}

export class FilesInPlace implements TaskFiles {
  constructor(
    private readonly deps: Deps<"store" | "history" | "projectHistory" | "projectStore">,
    private readonly task: { projectId: string; taskId: string; dir: string },
  ) {}

  /** It also runs after the attempt has been stopped, so no signal ends it. */
  async restore(protects: (file: string) => boolean) {
    const { store, history } = this.deps;
    const { projectId, taskId } = this.task;
    const round = (await roundsOf(store.db, projectId)).findLast((one) => !isUndone(one));
    const { latest, own: covered } = await this.changesTo(protects);
    if (!round || covered.length === 0) return [];
    // A link may have taken the place of a folder.
    const folders = new Set(covered.flatMap(({ path, before }) => (before ? ancestorsOf(path) : [])));
    const wanted = new Set([...covered, ...latest.filter(({ path, before }) => folders.has(path) && isFolder(before))]);
    const directory = history.directoryOf(round);
    const restored = await directory.locked(() => directory.takeBack(round, taskId, [...wanted]));
    const files = restored.filter(({ before, after }) => !isFolder(after ?? before));
    return files.map(({ path, after }) => ({ file: fromRaw(path), wasThere: after !== undefined }));
  }

  async changedBeside(protects: (file: string) => boolean): Promise<string[]> {
    return (await this.changesTo(protects)).shared.map(({ path }) => fromRaw(path));
  }

  /** What changes while several commands run counts for each of their tasks. It is `shared` if one of those may change the file. */
  private async changesTo(protects: (file: string) => boolean) {
    const { store, projectStore, projectHistory } = this.deps;
    const { projectId, taskId } = this.task;
    const latest = [...netChanges((await this.changes()).changes).values()].flatMap((own) => own.at(-1) ?? []);
    const covered = latest.filter(({ path }) => protects(fromRaw(path)));
    if (covered.length === 0) return { latest, own: [], shared: [] };
    const { graph } = await projectStore.loadCopy(store, projectId);
    const keyOf = ({ path, after, before }: FileChange) => `${path} ${(after ?? before)?.stamp} ${Boolean(after)}`;
    const ofOthers = new Set(
      (await projectHistory.workOf(projectId)).steps.flatMap((step) => {
        const other = step.taskId !== taskId && graph.nodes.get(step.taskId)?.task;
        if (!other) return [];
        const isClosed = matcherOf(other.protect ?? []);
        return step.changes.filter(({ path }) => !isClosed(fromRaw(path))).map(keyOf);
      }),
    );
    const shared = covered.filter((change) => ofOthers.has(keyOf(change)));
    return { latest, own: covered.filter((change) => !shared.includes(change)), shared };
  }

  async changes() {
    const { steps, read } = await this.deps.projectHistory.workOf(this.task.projectId, this.task.taskId);
    return { changes: steps.flatMap(({ changes }) => changes), read };
  }

  /** The history has no record of a write that changed no byte, so a file's time counts too, unless another task set it. */
  async writtenAmong(outputs: readonly string[], since: number): Promise<string[]> {
    const { projectId, dir } = this.task;
    const own = new Set((await this.changes()).changes.map(({ path }) => path));
    const among = (isWritten: (file: OutputFile) => boolean) =>
      outputs.filter((output) => someFileOf(dir, output, (file) => isWritten(file) && hasContent(file)));
    const changed = among(({ name }) => own.has(toRaw(name)));
    if (changed.length === outputs.length) return changed;
    const { steps } = await this.deps.projectHistory.workOf(projectId);
    const left = new Set(steps.flatMap(({ changes }) => changes.map(({ path, after }) => `${path} ${after?.stamp}`)));
    const isRewritten = (file: OutputFile) =>
      isWrittenAfter(file, since) && !left.has(`${toRaw(file.name)} ${stampOf(file.stats)}`);
    return among((file) => own.has(toRaw(file.name)) || isRewritten(file));
  }
}
