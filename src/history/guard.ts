// One turn's side of the history: it claims the directory, and records around each change that the turn's tools make.
import fs from "node:fs";
import path from "node:path";
import type { Deps } from "../deps.ts";
import { messagesIn, UserError } from "../i18n/messages.ts";
import { belongsToProject } from "../sessions/store/runs.ts";
import type { TurnInput } from "../sessions/turn/runner.ts";
import { recordNotice } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import type { Access } from "../tools/access.ts";
import { type Action, type ChangeGuard, DirectoryBusy } from "../tools/change-guard.ts";
import type { DirectoryHistory } from "./directory.ts";
import {
  ancestorsOf,
  dotGitOf,
  type FileChange,
  type FileState,
  fromRaw,
  type RawPath,
  stampOf,
  toRaw,
} from "./file-state.ts";
import { largeFilesText, MAX_PREVIEWED } from "./large-files.ts";
import { mountedIn } from "./protected-files.ts";
import { endStampOf } from "./record/actions.ts";
import type { Extent } from "./record/recorder.ts";
import { type Scan, type Stats, scanOf } from "./record/scan.ts";
import { coveringPaths, LIMITS, MAX_FILE_BYTES } from "./record/size-limit.ts";
import { trackedFiles } from "./record/tracked.ts";
import { holdersOf, insertRound, isUndone, openRoundsOf, type Round, roundsOf, updateRound } from "./rounds.ts";
import { isStale, lastSeen } from "./stale.ts";

/** One lock for all files, since directories that have a history each may overlap, and an edit is over in a moment. */
const EDITS_LOCK = "edits";

/** Makes edits take turns, and records nothing. That is all that a worktree needs, whose history is its project's branch. */
export class EditGuard implements ChangeGuard {
  constructor(
    protected readonly deps: Deps<"config" | "store">,
    protected readonly turn: TurnInput,
    protected readonly access: Access,
  ) {}

  async prepare(_kind: "file" | "action"): Promise<void> {}

  async changeFile<Result>(_file: string, change: () => Promise<Result>): Promise<Result> {
    const unlock = await this.deps.store.lock(EDITS_LOCK, this.turn.signal);
    return change().finally(unlock);
  }

  async beginAction({ isSandboxed }: { isSandboxed: boolean }): Promise<Action> {
    const { dir, protects } = this.access;
    const files = isSandboxed && protects ? mountedIn(await scanOf(dir, this.turn.signal), protects) : [];
    return { readOnly: files.map((file) => path.join(dir, fromRaw(file))), end: async () => {} };
  }

  async filesWritten(): Promise<string[]> {
    return [];
  }

  hasSeen(file: string): boolean {
    return lastSeen(this.turn, file) !== undefined;
  }

  isStale(file: string): Promise<boolean> {
    return isStale(this.deps.store.db, this.turn, file);
  }
}

interface Place {
  /** Opened on first use, so that a turn which changes nothing pays nothing. */
  history(): DirectoryHistory;
  /** Finishes an undo that a crash has cut off. */
  beforeNewRound(): Promise<unknown>;
}

export class DirectoryGuard extends EditGuard {
  private earlierChanges: FileChange[] | undefined;

  constructor(
    deps: Deps<"config" | "store">,
    turn: TurnInput,
    access: Access,
    private readonly place: Place,
  ) {
    super(deps, turn, access);
  }

  override async prepare(kind: "file" | "action"): Promise<void> {
    const round = await this.claim();
    const history = this.place.history();
    // The first copy may take long. In an action, a crash during it would leave the outcome of a command unknown.
    const copy = () => this.locked(() => history.record(this.extentFor(round, true), { before: round }));
    if (kind === "action" && !history.isWarm) await this.turn.deadline.stoppedWhile(copy);
  }

  override async changeFile<Result>(file: string, change: () => Promise<Result>): Promise<Result> {
    const [round, history] = [await this.claim(), this.place.history()];
    const relative = toRaw(path.relative(history.dir, file));
    return this.locked(async () => {
      await this.refuseLarge(round, file, relative);
      const { action } = await history.begin(
        round,
        { only: [relative, ...ancestorsOf(relative)] },
        { taskId: this.taskId },
      );
      return super.changeFile(file, change).finally(() => history.end(action).catch(() => history.abandon(action)));
    });
  }

  override async beginAction({ isSandboxed }: { isSandboxed: boolean }): Promise<Action> {
    const { scope, session, signal, notice } = this.turn;
    const [round, history] = [await this.claim(), this.place.history()];
    const { protects } = this.access;
    const protectedIn = (scan: Scan) => (isSandboxed && protects ? mountedIn(scan, protects) : []);
    const { action, scan, large, protectedFiles } = await this.locked(async () => {
      const begun = await history.begin(round, this.extentFor(round, isSandboxed), {
        taskId: this.taskId,
        protectedIn,
      });
      const listing = begun.oversize.length > 0 ? this.madeByScope(round) : undefined;
      const made = await listing?.catch((error) => history.abandon(begun.action).then(() => Promise.reject(error)));
      return {
        ...begun,
        large: begun.oversize.filter((file) => !isAsLeft(made?.get(file), begun.scan.found.get(file))),
      };
    });
    const end = () => history.endLater(action, signal);
    const wasPreviewed = session.settings.isClosed && scan.found.size <= MAX_PREVIEWED && round.number === 1;
    if (large.length > 0 && !wasPreviewed && history.warnedRoundId !== round.id) {
      history.warnedRoundId = round.id;
      await notice(largeFilesText(large, scope.allowLarge ?? false)(this.t)).catch(() => {});
    }
    const readOnly = [...scan.closedRepositories, ...(scope.allowLarge ? [] : coveringPaths(large))].map(nameable);
    return {
      readOnly: [...readOnly, ...protectedFiles].map((file) => path.join(history.dir, fromRaw(file))),
      endStamp: endStampOf(action),
      end,
    };
  }

  override async filesWritten(): Promise<string[]> {
    const { run } = this.turn;
    const { dir } = this.access;
    const rounds = run.taskId === null ? await roundsOf(this.deps.store.db, run.scopeId) : [];
    const round = rounds.findLast((one) => one.dir === dir);
    const steps = round ? await this.locked(() => this.place.history().taskStepsOf(round, run.id)) : [];
    return steps.flatMap(({ changes }) =>
      changes.flatMap((change) => (change.after && !dotGitOf(change.path) ? path.join(dir, fromRaw(change.path)) : [])),
    );
  }

  /** Whom the archive names as the author. A sub-agent outside a project is named by its run. */
  private get taskId(): string | undefined {
    const { run } = this.turn;
    return run.kind.type === "final-check" ? "" : (run.taskId ?? (run.kind.type === "subagent" ? run.id : undefined));
  }

  private get t() {
    return messagesIn(this.turn.scope.language ?? this.deps.config().language);
  }

  /** A repository that the sandbox protects needs no copy. */
  private extentFor(round: Round, isSandboxed: boolean): Extent {
    const [{ access }, { history }] = [this, this.place];
    const isOwn = async (gitDir: RawPath) =>
      history().isRecorded(gitDir) && (await this.madeByScope(round)).has(gitDir);
    return { entersGitDir: (gitDir) => !isSandboxed || access.allowGit || isOwn(gitDir) };
  }

  /** What the scope has made is its own, and is not protected from it. Each is as the scope last left it. */
  private async madeByScope(open: Round): Promise<Map<RawPath, FileState | undefined>> {
    const changesIn = async (rounds: Round[]) => {
      const steps = [];
      for (const { id } of rounds) steps.push(await this.place.history().recordedStepsOf(id));
      return steps.flat(2);
    };
    const isEarlier = (round: Round) => round.dir === open.dir && round.id !== open.id && !isUndone(round);
    this.earlierChanges ??= await changesIn((await roundsOf(this.deps.store.db, open.scopeId)).filter(isEarlier));
    const made = new Map<RawPath, FileState | undefined>();
    for (const { path, before, after } of [...this.earlierChanges, ...(await changesIn([open]))])
      if (!before || made.has(path)) made.set(path, after);
    return made;
  }

  private async refuseLarge(round: Round, file: string, relative: RawPath): Promise<void> {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats || stats.size <= MAX_FILE_BYTES || this.turn.scope.allowLarge) return;
    if (isAsLeft((await this.madeByScope(round)).get(relative), stats)) return;
    const tracked = await trackedFiles(this.deps.config().commandEnv, path.dirname(file), []);
    if (!tracked.has(toRaw(path.basename(file))))
      throw new UserError((t) => t.history.large.readOnly(fromRaw(relative), LIMITS));
  }

  private locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.place.history().locked(work, this.turn.signal);
  }

  /** Returns the scope's open round in this directory. A project also has to hold the directory. */
  private async claim(): Promise<Round> {
    const { store } = this.deps;
    const { run } = this.turn;
    const { dir } = this.access;
    const openIn = async (db = store.db) => (await openRoundsOf(db, run.scopeId)).find((round) => round.dir === dir);
    const isProject = belongsToProject(run);
    // A tool would make it again, without the files that were there.
    if (isProject && !fs.existsSync(dir)) throw new UserError((t) => t.project.dirGone(dir));
    const known = await openIn();
    if (known && (known.state === "holding" || !isProject)) return known;
    if (!known) await this.place.beforeNewRound();

    const take = async (tx: Tx) => {
      const earlier = await openIn(tx.db);
      const round = earlier ?? (await insertRound(tx, run.scopeId, dir));
      const holders = isProject ? await holdersOf(tx.db, store.owners, run.scopeId, dir) : undefined;
      const rival = holders?.find(({ isAtWork }) => isAtWork);
      if (rival && !earlier) recordNotice(tx, run.scopeId, this.t.history.waitsFor(rival.name, dir), run.taskId);
      if (rival || !holders) return { round, rival };
      for (const holder of holders) await updateRound(tx, holder, { state: "open" });
      await updateRound(tx, round, { state: "holding" });
      return { round, rival };
    };
    const { round, rival } = await store.transact(take, { synced: !known });
    if (rival) throw new DirectoryBusy(rival.name);
    return round;
  }
}

/** The sandbox takes paths as text, so one that is not UTF-8 is protected through the nearest folder that is. */
const nameable = (file: RawPath): RawPath =>
  [file, ...ancestorsOf(file)].find((one) => toRaw(fromRaw(one)) === one) ?? "";

/** A file that the team has made is the user's once the user has written to it. */
const isAsLeft = (left: FileState | undefined, now: Stats | undefined) => left && now && left.stamp === stampOf(now);
