// Brings an archive up to date with its directory, and books each change to the round that made it.
import type { Environment } from "../../config/home.ts";
import {
  type FileChange,
  isAtOrUnder,
  isFolder,
  isSame,
  LEFT_OUT,
  MAX_TEXT_BYTES,
  type RawPath,
  resolverFor,
  stampOf,
  withAncestors,
} from "../file-state.ts";
import type { OpenAction } from "./actions.ts";
import { type Archive, drop, type Entry, type ImportStream, put, putChange, taskFolderOf } from "./archive.ts";
import { type Authors, authorsAmong } from "./authors.ts";
import { blobIdOf, importFile } from "./read-file.ts";
import { cooperative, Scan, type Stats } from "./scan.ts";
import { oversizeFiles } from "./size-limit.ts";
import { trackedFiles } from "./tracked.ts";

/** Some file systems keep times to two seconds, so a file that is newer may change again and keep its signature. */
const RACY_MS = 2000;
/** New signatures alone are worth a commit once they save reading this much. */
const REREAD_BYTES = 5e6;
const COPIES_OF_LARGE_FILE = 3;
const BYTES_PER_OPEN = 20_000;

/** Either these paths, whatever their size, or the whole directory less the repositories that need no copy. */
export type Extent = { only: RawPath[] } | { entersGitDir(gitDir: RawPath): Promise<boolean> | boolean };

interface RecordOptions {
  signal: AbortSignal | undefined;
  /** The round that is about to act. All that it did not write itself has to be copied by then. */
  before?: string | undefined;
}

export interface Survey {
  scan: Scan;
  /** Largest first. */
  oversize: RawPath[];
}

const signatureOf = (stats: Stats) => (isFolder(stats) ? "" : `${stats.ctimeMs}:${stats.ino}`);

/** A deferred copy is due before a file tool, an undo or another round touches the file. */
function needsCopy({ deferredBy }: Entry, extent: Extent, beforeRoundId: string | undefined): boolean {
  if (!deferredBy) return false;
  return "only" in extent || (beforeRoundId !== undefined && beforeRoundId !== deferredBy);
}

export class Recorder {
  private current = new Map<RawPath, Entry>();
  /** How often each round has changed each large file. */
  private readonly rewrites = new Map<string, number>();
  /** The commit that `current` was read from. */
  private loadedFrom: string | undefined;

  constructor(
    private readonly dir: string,
    private readonly archive: Archive,
    private readonly context: { env: Environment; hidden: RawPath[] },
  ) {}

  get entries(): ReadonlyMap<RawPath, Entry> {
    return this.current;
  }

  /** A change that none of `actions` can have made is booked to nobody: it is the user's. */
  async record(extent: Extent, actions: OpenAction[], { signal, before }: RecordOptions): Promise<Survey> {
    const { updates, ...survey } = await this.compare(extent, signal, before);
    const { found } = survey.scan;
    const [resolve, yieldIfDue] = [resolverFor(this.dir), cooperative(signal)];
    const authorsOf = authorsAmong(actions, { known: this.current, scan: survey.scan, updates });
    const mayDefer =
      !("only" in extent) && new Set([...actions.map(({ roundId }) => roundId), before ?? []].flat()).size === 1;
    const oversize = new Set(survey.oversize);
    const unread: [RawPath, Stats, Entry][] = [];
    let rereadBytes = 0;

    for (const [file, entry] of updates) {
      await yieldIfDue();
      const [known, stats] = [this.current.get(file), found.get(file)];
      if (!entry || !stats) continue;
      const mayBeSame = known?.blob && known.stamp?.startsWith(`${stats.size}:`) && !needsCopy(known, extent, before);
      // Deferring spares a database that each command writes to a copy after each.
      const author =
        mayDefer && stats.size > MAX_TEXT_BYTES && !oversize.has(file) && authorsOf(file).actions[0]?.roundId;
      const deferredBy = author && this.isRewrittenOften(author, file, entry) ? author : undefined;
      const blob = mayBeSame || deferredBy ? blobIdOf(resolve(file), stats) : undefined;
      if (mayBeSame && blob === known.blob) {
        Object.assign(entry, { blob, deferredBy: known.deferredBy });
        rereadBytes += stats.size + BYTES_PER_OPEN;
      } else if (deferredBy && blob !== known?.blob) Object.assign(entry, { blob, deferredBy });
      else if (!oversize.has(file)) unread.push([file, stats, entry]);
    }

    const hasChanges = [...updates].some(([file, entry]) => !isSame(this.current.get(file), entry));
    if (!hasChanges && unread.length === 0 && rereadBytes < REREAD_BYTES) return survey;
    async function* blobs(): ImportStream {
      for (const [file, stats, entry] of unread) {
        await yieldIfDue();
        entry.blob = yield* importFile(resolve(file), stats);
      }
    }
    await this.commit(blobs(), () => this.editsFor(updates, authorsOf));
    for (const [file, entry] of updates) entry ? this.current.set(file, entry) : this.current.delete(file);
    return survey;
  }

  /** What an action has changed since the last record, by sizes and times alone. It reads and stores nothing. */
  async peek(extent: Extent, action: OpenAction): Promise<FileChange[]> {
    const { updates, scan } = await this.compare(extent);
    const authorsOf = authorsAmong([action], { known: this.current, scan, updates });
    const changes = [...updates].map(([path, after]) => ({ path, before: this.current.get(path), after }));
    return changes.filter(({ path, before, after }) => authorsOf(path).actions.length > 0 && !isSame(before, after));
  }

  async isEmpty(): Promise<boolean> {
    await this.load();
    return this.current.size === 0;
  }

  /** For edits that leave `current/` alone, or that the caller repeats in memory. */
  async commit(...update: Parameters<Archive["commit"]>): Promise<void> {
    await this.load();
    await this.archive.commit(...update);
    this.loadedFrom = this.archive.tip?.commit;
  }

  /** A file that was there before is copied the first few times, since the user may be the one who saves it. */
  private isRewrittenOften(roundId: string, file: RawPath, { stamp }: Entry): boolean {
    const [known, key] = [this.current.get(file), `${roundId} ${file}`];
    if (!known || known.deferredBy === roundId) return true;
    this.rewrites.set(key, (this.rewrites.get(key) ?? 0) + Number(stamp !== known.stamp));
    return (this.rewrites.get(key) ?? 0) > COPIES_OF_LARGE_FILE;
  }

  /** The files that may differ from their entries, as entries with no blob yet. `undefined` for one that is gone. */
  private async compare(extent: Extent, signal?: AbortSignal, beforeRoundId?: string) {
    await this.load();
    const settledBefore = Date.now() - RACY_MS;
    const survey = await this.survey(extent, signal);
    const { scan } = survey;
    const [oversize, yieldIfDue] = [new Set(survey.oversize), cooperative(signal)];
    const updates = new Map<RawPath, Entry | undefined>();
    for (const [file, stats] of scan.found) {
      await yieldIfDue();
      const [known, signature] = [this.current.get(file), signatureOf(stats)];
      const stamp = scan.regenerable.has(file) ? LEFT_OUT : stampOf(stats);
      const looksSame = known?.mode === stats.mode && known.stamp === stamp;
      const isUpToDate = known?.blob
        ? known.signature === signature && !needsCopy(known, extent, beforeRoundId)
        : oversize.has(file);
      if (looksSame && isUpToDate) continue;
      updates.set(file, {
        mode: stats.mode,
        blob: undefined,
        stamp,
        signature: isFolder(stats) || stats.ctimeMs < settledBefore ? signature : `:${stats.ino}`,
      });
    }
    for (const file of "only" in extent ? withAncestors(extent.only) : this.current.keys())
      if (!scan.found.has(file) && this.current.has(file) && !scan.isSkipped(file)) updates.set(file, undefined);
    return { ...survey, updates };
  }

  private *editsFor(
    updates: Map<RawPath, Entry | undefined>,
    authorsOf: (file: RawPath) => Authors,
  ): Generator<string> {
    for (const [path, after] of updates) {
      const before = this.current.get(path);
      if (before) yield drop("current", path, before);
      if (after) yield put("current", path, after);
      if (isSame(before, after)) continue;
      const { actions, possible } = authorsOf(path);
      const folders = new Set([
        ...actions.map(({ roundId }) => `rounds/${roundId}`),
        ...actions.flatMap(({ roundId, taskId }) => (taskId === undefined ? [] : taskFolderOf(roundId, taskId))),
        ...possible.map(({ roundId }) => `uncertain/${roundId}`),
      ]);
      for (const folder of folders) yield putChange(`${folder}/${this.archive.nextStep}`, { path, before, after });
    }
  }

  private async survey(extent: Extent, signal?: AbortSignal): Promise<Survey> {
    const { env, hidden } = this.context;
    const scan = new Scan(this.dir, hidden, signal);
    if ("only" in extent) return scan.add(extent.only).then(() => ({ scan, oversize: [] }));
    await scan.walk(extent.entersGitDir);
    let listing: Promise<Set<RawPath>> | undefined;
    const tracked = () => {
      listing ??= trackedFiles(env, this.dir, scan.gitDirs);
      return listing;
    };
    // What is recorded once stays recorded, so no command can hide a folder by making it look like a cache.
    const kept = scan.regenerable.size > 0 ? [...this.current.keys(), ...(await tracked())] : [];
    await scan.add(kept.filter((file) => isAtOrUnder(scan.regenerable, file)));
    return { scan, oversize: await oversizeFiles(scan.found, tracked) };
  }

  private async load(): Promise<void> {
    const commit = this.archive.tip?.commit;
    if (commit === this.loadedFrom) return;
    const current = new Map<RawPath, Entry>();
    for await (const { file, entry } of this.archive.entriesIn("current")) current.set(file, entry);
    [this.current, this.loadedFrom] = [current, commit];
  }
}
