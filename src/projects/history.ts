// A project's diff, undo and redo, and its deliverables. They come from its directory's history, or from its branch.

import path from "node:path";
import type { Deps } from "../deps.ts";
import { type FileChange, type TaskStep, toRaw } from "../history/file-state.ts";
import type { ChangedFile, FileDiff } from "../history/patch.ts";
import {
  closeRounds,
  insertRound,
  isOpen,
  isReverting,
  isUndone,
  isWork,
  type Round,
  revertingRounds,
  roundsOf,
} from "../history/rounds.ts";
import type { ReadTexts } from "../history/undo/replay.ts";
import { inOrderFor, type Reverted, type RevertOptions, type TargetOf, type Verb } from "../history/undo/revert.ts";
import type { RoundTarget } from "../history/undo/round-target.ts";
import { UserError } from "../i18n/messages.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { contained } from "../store/faults.ts";
import type { Db } from "../store/store.ts";
import { authorsIn, type Deliverable, deliverablesOf } from "./deliverables.ts";
import { type Dialogue, isInRound, roundNumberOf } from "./dialogue.ts";
import type { Authors } from "./follow-up/undone.ts";
import { BranchHistory, ownCommitsOf } from "./git/branch-history.ts";
import { Repository } from "./git/repository.ts";
import { projectWithId, readProgress, saveDeliverables, saveRoundFiles } from "./store.ts";
import { writeMirror } from "./views/mirror.ts";

/** A project's rounds, and where to read their changes. `targetOf` is set only with worktrees. */
interface Source {
  rounds: Round[];
  /** What has landed on the branch since the last round was closed. */
  landing?: Round | undefined;
  targetOf?: TargetOf;
  /** From the root of the paths to the project's directory. */
  prefix?: string;
}

/** The rounds whose work is not undone. With worktrees, one with no commits is an `apply`, which only copies the work. */
const standing = ({ rounds, landing, targetOf }: Source) => [
  ...rounds.filter((round) => !isUndone(round) && (round.commits || !targetOf)),
  ...(landing ? [landing] : []),
];

export class ProjectHistory {
  constructor(
    private readonly deps: Deps<"config" | "store" | "history" | "worktrees" | "projectStore" | "projectViews">,
  ) {}

  /** All of its work that has not been undone, so far, or that of one round. With worktrees, paths start at the repository's root. */
  async diff(id: string, round?: number, only?: string): Promise<FileDiff[]> {
    const whole = await this.sourceOf(id, { fetches: true });
    await this.requireHistory(id, whole);
    const source = round === undefined ? whole : await this.narrowed(id, whole, round);
    return this.deps.history.diffOf(standing(source), source.targetOf, only);
  }

  /** What an undo and a redo would take, and which rounds are undone. `revision` changes with each of them. */
  async state(id: string) {
    const { db } = this.deps.store;
    const [rounds, { settings }, dialogue] = [
      await roundsOf(db, id),
      await readScope(db, id),
      await this.dialogueOf(id),
    ];
    const hasFiles = (await readProgress(db, id)).deliverables?.some(({ change }) => change);
    const numbers = Array.from({ length: roundNumberOf(dialogue) }, (_, index) => index + 1);
    const next = (verb: Verb) => {
      const cutOff = rounds.find(({ state }) => state === `${verb}ing`);
      const round = cutOff ?? inOrderFor(verb, rounds).find(({ revert }) => revert || hasFiles);
      if (!round) return null;
      return {
        round: numbers.find((number) => isInRound(dialogue, number)(round)) ?? 1,
        isApply: !isWork(round, settings),
      };
    };
    const undone = rounds.filter((round) => isUndone(round) && isWork(round, settings));
    return {
      undo: next("undo"),
      redo: next("redo"),
      undoneRounds: numbers.filter((number) => undone.some(isInRound(dialogue, number))),
      prefix: settings.isolation?.prefix ?? "",
      revision: `${rounds.length}-${Math.max(0, ...rounds.map(({ touchedAt }) => touchedAt))}`,
    };
  }

  /** What each task has changed, or one, in order. Paths start at the project's directory. `unlanded` is one more commit. */
  async workOf(id: string, only?: string, unlanded?: string): Promise<{ steps: TaskStep[]; read: ReadTexts }> {
    return this.workIn(await this.sourceOf(id, { unlanded }), only);
  }

  /** The tasks whose changes are undone, and those whose changes stand. Both sets are empty if nothing is undone. */
  async authorsOf(id: string): Promise<Authors> {
    if (!(await roundsOf(this.deps.store.db, id)).some(isUndone)) return { undone: new Set(), standing: new Set() };
    const source = await this.sourceOf(id, { fetches: true });
    const idsIn = async (part: Source) => new Set((await this.workIn(part)).steps.map(({ taskId }) => taskId));
    const undone = source.rounds.filter(isUndone).map((round) => ({ ...round, state: "done" as const }));
    return { undone: await idsIn({ ...source, rounds: undone, landing: undefined }), standing: await idsIn(source) };
  }

  /** The diff of these tasks' work, for a reviewer. */
  async diffOfTasks(id: string, dir: string, isWanted: (taskId: string) => boolean): Promise<FileDiff[]> {
    const { steps, read } = await this.workOf(id);
    const wanted = steps.flatMap(({ taskId, changes }) => (isWanted(taskId) ? [changes] : []));
    return this.deps.history.diffOfSteps(wanted, read, dir);
  }

  async revert(id: string, verb: Verb, options: RevertOptions = {}): Promise<Reverted> {
    const { history } = this.deps;
    await history.requireAtRest(id);
    const source = await this.closeRound(id);
    await this.requireHistory(id, source);
    if (options.dryRun) return history.revert(id, verb, options, source.targetOf);
    // `afterRevert` also runs after a refusal, which repairs the deliverables if a crash kept it from running before.
    const reverted = await history.revert(id, verb, options, source.targetOf).finally(() => this.afterRevert(id));
    const before = new Map(source.rounds.map((round) => [round.id, round.state]));
    const taken = (await roundsOf(this.deps.store.db, id)).find((round) => before.get(round.id) !== round.state);
    return source.targetOf && taken && !taken.commits ? { ...reverted, wasApply: true } : reverted;
  }

  /** Before the work is delivered: closes its round, and finishes an undo, a redo or an `apply` that was cut off. */
  async settle(id: string): Promise<void> {
    const source = await this.closeRound(id);
    await this.requireHistory(id, source);
    if (!source.rounds.some(isReverting)) return;
    await this.deps.history.finishReverts(id, source.targetOf);
    await this.afterRevert(id);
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

  /** Ends the round of a project that has come to rest, which frees its directory for other projects. */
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

  async deliverables(id: string, known?: Source, { withAuthors = true } = {}): Promise<Deliverable[]> {
    const { store, history, projectStore } = this.deps;
    const source = known ?? (await this.sourceOf(id));
    const read = async (db: Db) => ({ ...(await projectStore.load(db, id)), ...(await readProgress(db, id)) });
    const { fields, deliverables: earlier } = await store.read(read);
    const inDir = (file: ChangedFile) => ({
      ...file,
      path: source.prefix ? path.posix.relative(source.prefix, file.path) : file.path,
    });
    const authorsOf = authorsIn(withAuthors ? (await this.workIn(source)).steps : []);
    const files = (await history.filesOf(standing(source), source.targetOf))
      .map(inDir)
      .map((file) => ({ ...file, taskIds: authorsOf(file.path) }));
    // A branch knows all the work on it, however old.
    return deliverablesOf(
      files,
      fields.deliverables,
      source.landing || source.rounds.some(({ commits }) => commits) ? [] : earlier,
    );
  }

  /** After a follow-up, stores what the present round alone has changed, for its report. */
  async listRoundFiles(id: string, known?: Source): Promise<void> {
    const { store } = this.deps;
    const dialogue = await this.dialogueOf(id);
    if (!dialogue.followUp) return;
    const source = await this.narrowed(id, known ?? (await this.sourceOf(id)), roundNumberOf(dialogue));
    const files = (await this.deliverables(id, source)).filter(({ change }) => change);
    await store.transact((tx) => saveRoundFiles(tx, id, files), { lock: id });
  }

  /** Stores the deliverables of a running project. Returns whether they have changed. */
  async refreshDeliverables(id: string, haveTasksChanged: boolean): Promise<boolean> {
    const { store } = this.deps;
    // A branch moves only with a task.
    if (!haveTasksChanged && (await readScope(store.db, id)).settings.isolation) return false;
    const source = await this.sourceOf(id);
    if (!source.landing && !source.rounds.some(({ state }) => state === "holding")) return false;
    const deliverables = await this.deliverables(id, source, { withAuthors: false });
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

  private dialogueOf(id: string): Promise<Dialogue> {
    return this.deps.store.read(async (db) => (await this.deps.projectStore.load(db, id)).dialogue);
  }

  /** The part of the history that belongs to the first request, which is round 1, or to a follow-up. */
  private async narrowed(id: string, source: Source, round: number): Promise<Source> {
    const dialogue = await this.dialogueOf(id);
    const last = roundNumberOf(dialogue);
    if (!Number.isInteger(round) || round < 1 || round > last)
      throw new UserError((t) => t.followUps.noRound(last), "missing");
    const rounds = source.rounds.filter(isInRound(dialogue, round));
    return { ...source, rounds, landing: round === last ? source.landing : undefined };
  }

  private async afterRevert(id: string): Promise<void> {
    const { config, store, projectViews } = this.deps;
    await this.listRoundFiles(id);
    const deliverables = await this.deliverables(id);
    await store.transact((tx) => saveDeliverables(tx, id, deliverables), { lock: id });
    await writeMirror(config().home, (await projectViews.snapshot(id)).file).catch(() => {});
  }

  private async workIn(source: Source, only?: string): Promise<{ steps: TaskStep[]; read: ReadTexts }> {
    const { targetOf = this.deps.history.directoryOf, prefix } = source;
    const steps: TaskStep[][] = [];
    let read: ReadTexts = async () => new Map();
    for (const round of standing(source)) {
      const target: RoundTarget = targetOf(round);
      // A branch's commits never change, and its lock is one for all worktrees.
      steps.push(
        await (round.commits ? target.taskStepsOf(round, only) : target.locked(() => target.taskStepsOf(round, only))),
      );
      read = target.read;
    }
    const inDir = (change: FileChange) => ({
      ...change,
      path: path.posix.relative(`/${toRaw(prefix ?? "")}`, `/${change.path}`),
    });
    return {
      steps: steps.flat().map(({ taskId, changes }) => ({ taskId, changes: prefix ? changes.map(inDir) : changes })),
      read,
    };
  }

  private async sourceOf(
    id: string,
    { fetches, unlanded }: { fetches?: boolean; unlanded?: string | undefined } = {},
  ): Promise<Source> {
    const { config, store, worktrees } = this.deps;
    const [rounds, { settings }] = [await roundsOf(store.db, id), await readScope(store.db, id)];
    const { dir = "", isolation } = settings;
    if (!isolation) return { rounds };
    const repository = await Repository.around(config().commandEnv, dir);
    if (fetches && isolation.remote) await worktrees.exclusively(() => repository.fetch(isolation));
    const branch = new BranchHistory(repository, isolation, (work, signal) => worktrees.exclusively(work, signal));
    const closed = new Set(rounds.flatMap(({ commits = [] }) => commits));
    const commits = (await ownCommitsOf(repository, isolation, { id, ...(await readProgress(store.db, id)) })).filter(
      (commit) => !closed.has(commit),
    );
    if (unlanded) commits.push(unlanded);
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
      targetOf: (round) => (round.commits ? branch : this.deps.history.directoryOf(round)),
      prefix: isolation.prefix,
    };
  }
}
