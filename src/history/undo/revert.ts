// Undo and redo. Each is planned in full, stored, committed as `undoing` or `redoing`, and only then carried out. So a
// clash changes nothing, and what a crash cuts off can be finished.
import path from "node:path";
import type { Deps } from "../../deps.ts";
import { some } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import type { Change } from "../../store/store.ts";
import { type FileChange, fromRaw, inverted } from "../file-state.ts";
import { type ChangedFile, changedFiles } from "../patch.ts";
import { isReverting, isUndone, type Round, roundsOf, updateRound } from "../rounds.ts";
import { withCopies } from "./keep-both.ts";
import { compose, isGitIndex, replay } from "./replay.ts";
import type { RoundTarget } from "./round-target.ts";

export type Verb = "undo" | "redo";

export interface Reverted {
  /** What has happened to the files just now. */
  files: ChangedFile[];
  /** They clashed, so the user's changes stay, and `files` has the other version under a new name. */
  clashes: string[];
  /** The history has no copy of them. */
  lost: string[];
  /** Edited after a crash and so left alone, although the command that it cut off may have changed them too. Absolute. */
  uncertain: string[];
  /** The same command would take another round. */
  hasMore: boolean;
  /** The round was an `apply`, so only the checkout has changed, and not the project's branch. */
  wasApply?: true | undefined;
}

export interface RevertOptions {
  keepBoth?: boolean | undefined;
  /** Returns what would happen, with the clashes, and changes no file. */
  dryRun?: boolean | undefined;
  /** Commits the point of no return, perhaps with rows of the front's own. */
  commit?(change: Change<Reverted>): Promise<Reverted>;
}

export type TargetOf = (round: Round) => RoundTarget;

/** The rounds that `verb` can take, the one that was done or undone last first. */
export function inOrderFor(verb: Verb, rounds: Round[]): Round[] {
  const byNumber = (a: Round, b: Round) => (verb === "redo" ? a.number - b.number : b.number - a.number);
  return rounds
    .filter((round) => isUndone(round) === (verb === "redo"))
    .sort((a, b) => b.touchedAt - a.touchedAt || byNumber(a, b));
}

/** The rows of each round, in that order. */
function candidatesFor(verb: Verb, rounds: Round[]): Round[][] {
  const eligible = inOrderFor(verb, rounds);
  const numbers = [...new Set(eligible.map(({ number }) => number))];
  return numbers.map((number) => eligible.filter((round) => round.number === number));
}

/** After the first undo, each undo or redo reverses the one before it, which makes it exact. */
const changesToReverse = async (target: RoundTarget, round: Round): Promise<FileChange[]> =>
  round.revert ? target.revertOf(round) : compose(await target.stepsOf(round), target.read);

export class Reverter {
  constructor(
    private readonly deps: Deps<"store">,
    private readonly targetOf: TargetOf,
  ) {}

  /** Returns `undefined` if there is nothing to take. To repeat an undo that a crash has cut off only finishes that one. */
  async revert(scopeId: string, verb: Verb, options: RevertOptions): Promise<Reverted | undefined> {
    const { db } = this.deps.store;
    const cutOff = (await roundsOf(db, scopeId)).filter(isReverting);
    if (options.dryRun && cutOff.length > 0) return { files: [], clashes: [], lost: [], uncertain: [], hasMore: false };
    const files = await this.finish(cutOff);
    const candidates = candidatesFor(verb, await roundsOf(db, scopeId));
    if (cutOff.some(({ state }) => state === `${verb}ing`))
      return { files, clashes: [], lost: [], uncertain: [], hasMore: await this.hasMore(candidates) };
    for (const [index, rows] of candidates.entries()) {
      const hasMore = await this.hasMore(candidates.slice(index + 1));
      const reverted = await this.lockingAll(rows, () => this.revertRound(rows, verb, { ...options, hasMore }));
      if (reverted) return reverted;
    }
    return undefined;
  }

  async finish(rounds: Round[]): Promise<ChangedFile[]> {
    const files = [];
    for (const { id, scopeId } of rounds) {
      const latest = async () =>
        (await roundsOf(this.deps.store.db, scopeId)).filter((round) => round.id === id && isReverting(round));
      // It may only be slow, in another process, which then has the lock.
      files.push(await this.lockingAll(await latest(), async () => this.applyAll(await latest())));
    }
    return files.flat();
  }

  private async hasMore(candidates: Round[][]): Promise<boolean> {
    for (const round of candidates.flat()) {
      const target = this.targetOf(round);
      if (round.revert || hasEffect(await target.locked(async () => compose(await target.stepsOf(round))))) return true;
    }
    return false;
  }

  private async revertRound(
    rows: Round[],
    verb: Verb,
    options: RevertOptions & { hasMore: boolean },
  ): Promise<Reverted | undefined> {
    const { store } = this.deps;
    const stored = await roundsOf(store.db, rows[0]?.scopeId ?? "");
    if (
      rows.some(
        ({ id, state, revert }) => !stored.some((now) => now.id === id && now.state === state && now.revert === revert),
      )
    )
      throw new UserError((t) => t.history.raced, "untimely");
    const plans = [];
    for (const round of rows) {
      const target = this.targetOf(round);
      const wanted = inverted(await changesToReverse(target, round));
      const uncertain = (verb === "undo" && (await target.uncertainFilesOf?.(round))) || [];
      if (!round.revert && !hasEffect(wanted) && uncertain.length === 0) continue;
      const present = await target.present(wanted.map(({ path }) => path));
      const plan = await replay(wanted, present);
      const keepsBoth = options.keepBoth && plan.clashes.length > 0;
      const changes = keepsBoth ? await withCopies(target, plan, present, verb) : plan.changes;
      plans.push({ ...plan, round, target, changes, uncertain });
    }
    if (plans.length === 0) return undefined;
    const clashes = plans.flatMap((plan) => plan.clashes.map(({ path }) => fromRaw(path)));
    const indented = clashes.map((file) => `  ${file}`);
    if (clashes.length > 0 && !options.keepBoth && !options.dryRun)
      throw new UserError((t) => t.history.clash[verb](some(indented, t)), "untimely");

    const files = plans.flatMap(({ changes }) => changedFiles(changes));
    const lost = plans.flatMap((plan) => plan.lost.map(fromRaw));
    const uncertain = plans.flatMap((plan) => plan.uncertain.map((file) => path.join(plan.round.dir, fromRaw(file))));
    const reverted = { files, clashes, lost, uncertain, hasMore: options.hasMore };
    if (options.dryRun) return reverted;

    const pending: (Round & { revert: string })[] = [];
    for (const { round, target, changes } of plans)
      pending.push({ ...round, state: `${verb}ing`, revert: await target.saveRevert(round, changes, verb) });
    const { commit = (change) => store.transactSynced(change) } = options;
    await commit(async (tx) => {
      for (const round of pending) await updateRound(tx, round, { state: round.state, revert: round.revert });
      return reverted;
    });
    await this.applyAll(pending);
    return reverted;
  }

  private async applyAll(rounds: Round[]): Promise<ChangedFile[]> {
    const [files, finished]: [ChangedFile[][], (Round & { revert: string })[]] = [[], []];
    for (const round of rounds) {
      const target = this.targetOf(round);
      files.push(changedFiles(await target.revertOf(round)));
      finished.push({ ...round, revert: await target.applyRevert(round) });
    }
    const finish: Change = async (tx) => {
      for (const round of finished)
        await updateRound(tx, round, { state: isUndone(round) ? "undone" : "done", revert: round.revert });
    };
    await this.deps.store.transactSynced(finish);
    return files.flat();
  }

  /** In one order, so that two processes cannot wait for each other. */
  private lockingAll<Result>(rows: Round[], work: () => Promise<Result>): Promise<Result> {
    const [first, ...rest] = rows.toSorted((a, b) => (a.dir < b.dir ? -1 : 1));
    return first ? this.targetOf(first).locked(() => this.lockingAll(rest, work)) : work();
  }
}

/** A round whose commands only looked at a repository is no round to a person. */
const hasEffect = (changes: FileChange[]) => changes.some(({ path }) => !isGitIndex(path));
