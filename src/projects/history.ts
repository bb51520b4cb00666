// A project's diff, undo and redo, and its deliverables. They come from its directory's history, or from its branch.

import path from "node:path";
import type { Deps } from "../deps.ts";
import type { ChangedFile, FileDiff } from "../history/patch.ts";
import {
  closeRounds,
  insertRound,
  isOpen,
  isUndone,
  type Round,
  revertingRounds,
  roundsOf,
} from "../history/rounds.ts";
import type { Reverted, RevertOptions, TargetOf, Verb } from "../history/undo/revert.ts";
import { UserError } from "../i18n/messages.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { contained } from "../store/faults.ts";
import type { Db } from "../store/store.ts";
import { type Deliverable, deliverablesOf } from "./deliverables.ts";
import { BranchHistory } from "./git/branch-history.ts";
import { Repository } from "./git/repository.ts";
import { projectWithId, readProgress, saveDeliverables } from "./store.ts";
import { writeMirror } from "./views/mirror.ts";

interface Source {
  rounds: Round[];
  /** What has landed on the branch since the last round was closed. */
  landing?: Round | undefined;
  targetOf?: TargetOf;
  /** From the root of the paths to the project's directory. */
  prefix?: string;
}

const standing = ({ rounds, landing }: Source) => [
  ...rounds.filter((round) => !isUndone(round)),
  ...(landing ? [landing] : []),
];

export class ProjectHistory {
  constructor(
    private readonly deps: Deps<"config" | "store" | "history" | "worktrees" | "projectStore" | "projectViews">,
  ) {}

  /** All of its work that has not been undone, so far. With worktrees, paths start at the repository's root. */
  async diff(id: string): Promise<FileDiff[]> {
    const source = await this.sourceOf(id, { fetches: true });
    await this.requireHistory(id, source);
    return this.deps.history.diffOf(standing(source), source.targetOf);
  }

  async revert(id: string, verb: Verb, options: RevertOptions = {}): Promise<Reverted> {
    const { history } = this.deps;
    await history.requireAtRest(id);
    const source = await this.closeRound(id);
    await this.requireHistory(id, source);
    // Also after a refusal, which mends the list if a crash came just before this step.
    return history.revert(id, verb, options, source.targetOf).finally(() => this.afterRevert(id));
  }

  /** Finishes each undo or redo in the home that a crash has cut off. Returns whether it has finished any. */
  async finishReverts(onRefusal: (error: UserError) => void): Promise<boolean> {
    const { store, history } = this.deps;
    let hasFinished = false;
    for (const id of new Set((await revertingRounds(store.db)).map(({ scopeId }) => scopeId))) {
      try {
        await history.finishReverts(id, (await this.sourceOf(id, { fetches: true })).targetOf);
        if (await projectWithId(store.db, id)) await this.afterRevert(id);
        hasFinished = true;
      } catch (error) {
        onRefusal(contained(error));
      }
    }
    return hasFinished;
  }

  /** For work that has come to rest. It lets other projects have the directory. */
  async closeRound(id: string): Promise<Source> {
    const { store } = this.deps;
    const source = await this.sourceOf(id, { fetches: true });
    const { rounds, landing } = source;
    if (rounds.some(isOpen)) await store.transact((tx) => closeRounds(tx, id), { lock: id });
    if (!landing) return source;
    await store.transact(
      // In a cluster, another holder may have been first.
      async (tx) =>
        (await roundsOf(tx.db, id)).length === rounds.length && insertRound(tx, id, landing.dir, landing.commits),
      { lock: id },
    );
    return source;
  }

  async deliverables(id: string, known?: Source): Promise<Deliverable[]> {
    const { store, history, projectStore } = this.deps;
    const source = known ?? (await this.sourceOf(id));
    const read = async (db: Db) => ({ ...(await projectStore.load(db, id)), ...(await readProgress(db, id)) });
    const { fields, deliverables: earlier } = await store.read(read);
    const inDir = (file: ChangedFile) => ({
      ...file,
      path: source.prefix ? path.posix.relative(source.prefix, file.path) : file.path,
    });
    const files = (await history.filesOf(standing(source), source.targetOf)).map(inDir);
    // A branch knows all the work on it, however old.
    return deliverablesOf(
      files,
      fields.deliverables,
      source.landing || source.rounds.some(({ commits }) => commits) ? [] : earlier,
    );
  }

  /** For a project at work. Returns whether the list has changed. */
  async refreshDeliverables(id: string, haveTasksChanged: boolean): Promise<boolean> {
    const { store } = this.deps;
    // A branch moves only with a task.
    if (!haveTasksChanged && (await readScope(store.db, id)).settings.isolation) return false;
    const source = await this.sourceOf(id);
    if (!source.landing && !source.rounds.some(({ state }) => state === "holding")) return false;
    const deliverables = await this.deliverables(id, source);
    if (JSON.stringify(deliverables) === JSON.stringify((await readProgress(store.db, id)).deliverables ?? []))
      return false;
    await store.transact((tx) => saveDeliverables(tx, id, deliverables), { lock: id });
    return true;
  }

  /** Without this, work whose history is gone would look like work that has changed nothing. */
  private async requireHistory(id: string, { rounds, targetOf }: Source): Promise<void> {
    const { config, store, history } = this.deps;
    if (targetOf || history.hasArchiveOf(rounds) || !(await readProgress(store.db, id)).deliverables?.length) return;
    throw new UserError((t) => t.history.missing(config().home.history), "untimely");
  }

  private async afterRevert(id: string): Promise<void> {
    const { config, store, projectViews } = this.deps;
    const deliverables = await this.deliverables(id);
    await store.transact((tx) => saveDeliverables(tx, id, deliverables), { lock: id });
    await writeMirror(config().home, (await projectViews.snapshot(id)).file).catch(() => {});
  }

  private async sourceOf(id: string, { fetches = false } = {}): Promise<Source> {
    const { config, store, worktrees } = this.deps;
    const [rounds, { settings }] = [await roundsOf(store.db, id), await readScope(store.db, id)];
    const { dir = "", isolation } = settings;
    if (!isolation) return { rounds };
    const repository = await Repository.around(config().commandEnv, dir);
    if (fetches && isolation.remote) await worktrees.exclusively(() => repository.fetch(isolation));
    const branch = new BranchHistory(repository, isolation, (work, signal) => worktrees.exclusively(work, signal));
    const closed = new Set(rounds.flatMap(({ commits = [] }) => commits));
    const commits = (await branch.commitsOf({ id, ...(await readProgress(store.db, id)) })).filter(
      (commit) => !closed.has(commit),
    );
    const landing = {
      id: "",
      scopeId: id,
      number: 0,
      dir,
      state: "open",
      commits,
      revert: null,
      touchedAt: 0,
    } as const;
    return {
      rounds,
      landing: commits.length > 0 ? landing : undefined,
      targetOf: () => branch,
      prefix: isolation.prefix,
    };
  }
}
