// The history of the user's files, for projects and conversations alike. docs/undo.md says what it promises.
import fs from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { isEnvFile, secretsIn } from "../config/env-files.ts";
import type { Deps } from "../deps.ts";
import { UserError } from "../i18n/messages.ts";
import { Workload } from "../runtime/workload.ts";
import { readScope } from "../sessions/store/scopes.ts";
import type { TurnInput } from "../sessions/turn/runner.ts";
import type { Access } from "../tools/access.ts";
import type { ChangeGuard } from "../tools/change-guard.ts";
import { archiveFolderOf, DirectoryHistory } from "./directory.ts";
import { type FileChange, fromRaw } from "./file-state.ts";
import { DirectoryGuard, EditGuard } from "./guard.ts";
import { type ChangedFile, changedFiles, diffsOf, type FileDiff } from "./patch.ts";
import { closeRounds, holdersOf, isOpen, isReverting, type Round, roundsOf } from "./rounds.ts";
import { compose, type ReadTexts } from "./undo/replay.ts";
import { type Reverted, Reverter, type RevertOptions, type TargetOf, type Verb } from "./undo/revert.ts";
import { requireWorkDir } from "./work-dir.ts";

/** Each holds a list of its directory's files. */
const CACHED_DIRECTORIES = 8;

/** Both sides of each changed `.env` file, since a secret that the work has removed is no longer in the directory. */
async function envTextsIn(changes: FileChange[], read: ReadTexts): Promise<string[]> {
  const envFiles = changes.filter((change) => isEnvFile(path.posix.basename(change.path)));
  const texts = await read(
    envFiles.flatMap(({ before, after, displaced = [] }) =>
      [before, after, ...displaced].flatMap((state) => state ?? []),
    ),
  );
  return [...texts.values()].map((text) => text?.toString() ?? "");
}

export class History {
  private readonly directories = new LRUCache<string, DirectoryHistory>({ max: CACHED_DIRECTORIES });
  private readonly allowedDirs = new LRUCache<string, true>({ max: 100 });

  constructor(private readonly deps: Deps<"config" | "store">) {}

  readonly directoryOf = ({ dir }: { dir: string }): DirectoryHistory => {
    const history = this.directories.get(dir) ?? new DirectoryHistory(this.deps.config(), this.deps.store, dir);
    this.directories.set(dir, history);
    return history;
  };

  guardFor(turn: TurnInput, access: Access): ChangeGuard {
    if (turn.session.settings.environment?.dir) return new EditGuard(this.deps, turn, access);
    // An agent's workspace has passed no such check, nor has a directory that an earlier release stored.
    if (!turn.session.settings.forcedTool && !this.allowedDirs.has(access.dir)) {
      requireWorkDir(this.deps.config(), access.dir);
      this.allowedDirs.set(access.dir, true);
    }
    let history: DirectoryHistory | undefined;
    return new DirectoryGuard(this.deps, turn, access, {
      history: () => {
        history ??= this.directoryOf(access);
        return history;
      },
      beforeNewRound: () => this.finishReverts(turn.run.scopeId),
    });
  }

  async filesOf(rounds: Round[], targetOf: TargetOf = this.directoryOf): Promise<ChangedFile[]> {
    const files = [];
    for (const { steps } of await this.stepsByDirectory(rounds, targetOf, true))
      files.push(changedFiles(await compose(steps)));
    return files.flat();
  }

  async diffOf(rounds: Round[], targetOf: TargetOf = this.directoryOf, only?: string): Promise<FileDiff[]> {
    const diffs = [];
    for (const { dir, steps, read } of await this.stepsByDirectory(rounds, targetOf)) {
      diffs.push(await this.diffOfSteps(steps, read, dir, only));
    }
    return diffs.flat();
  }

  /** With the secrets of `dir` masked. `only` names the one file that is wanted. */
  async diffOfSteps(steps: FileChange[][], read: ReadTexts, dir: string, only?: string): Promise<FileDiff[]> {
    const changes = await compose(steps, read);
    const secrets = secretsIn(this.deps.config().secrets, dir, await envTextsIn(changes, read));
    const wanted = only === undefined ? changes : changes.filter((change) => fromRaw(change.path) === only);
    return (await diffsOf(wanted, read)).map((diff) => ({ ...diff, patch: secrets.mask(diff.patch) }));
  }

  /** Refuses while the scope, or another project in its directory, is at work. Work that a crash or a pause left is closed. */
  async revert(
    scopeId: string,
    verb: Verb,
    options: RevertOptions,
    targetOf: TargetOf = this.directoryOf,
  ): Promise<Reverted> {
    const { store } = this.deps;
    await this.requireAtRest(scopeId);
    const rounds = await roundsOf(store.db, scopeId);
    for (const dir of new Set(rounds.flatMap(({ dir, commits }) => (commits ? [] : dir))))
      await this.requireFree(scopeId, dir);
    if (rounds.some(isOpen)) await store.transact((tx) => closeRounds(tx, scopeId));
    const reverted = await new Reverter(this.deps, targetOf).revert(scopeId, verb, options);
    if (!reverted) throw new UserError((t) => t.history.nothingTo[verb], "untimely");
    return reverted;
  }

  /** False if the history of these rounds has been moved, or was never made. */
  hasArchiveOf(rounds: Round[]): boolean {
    return rounds.some(({ dir }) => fs.existsSync(archiveFolderOf(this.deps.config().home, dir)));
  }

  /** Refuses while another project is at work in the directory. */
  async requireFree(scopeId: string, dir: string): Promise<void> {
    const { db, owners } = this.deps.store;
    const rival = (await holdersOf(db, owners, scopeId, dir)).find(({ isAtWork }) => isAtWork);
    if (rival) throw new UserError((t) => t.history.heldBy(rival.name, dir), "untimely");
  }

  async requireAtRest(scopeId: string): Promise<void> {
    const { db, owners } = this.deps.store;
    if ((await Workload.read(db)).isBusy(scopeId) && (await owners.isAlive((await readScope(db, scopeId)).owner)))
      throw new UserError((t) => t.history.atWork, "untimely");
  }

  async finishReverts(scopeId: string, targetOf: TargetOf = this.directoryOf): Promise<void> {
    await new Reverter(this.deps, targetOf).finish((await roundsOf(this.deps.store.db, scopeId)).filter(isReverting));
  }

  private async stepsByDirectory(rounds: Round[], targetOf: TargetOf, namesOnly = false) {
    const found = [];
    for (const [dir, last] of new Map(rounds.map((round) => [round.dir, round]))) {
      const target = targetOf(last);
      const steps: FileChange[][] = [];
      await target.locked(async () => {
        for (const round of rounds) if (round.dir === dir) steps.push(...(await target.stepsOf(round, { namesOnly })));
      });
      found.push({ dir, steps, read: target.read });
    }
    return found;
  }
}
