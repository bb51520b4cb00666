// The bare git repository that holds one directory's history. Git is only the object store: bytes go in through
// `fast-import`, so no filter, ignore rule or nested repository can change or hide them.
//
// It has one branch, so each update is atomic. The tree of its tip holds:
//
//   current/XX/ENTRY                           the directory as it was last seen
//   rounds/ID/STEP/{before,after}/XX/ENTRY     what a round changed, in order
//   reverts/ID/STEP/{before,after}/XX/ENTRY    what an undo or a redo of it changed
//   uncertain/ID/STEP/{before,after}/XX/ENTRY  what the user changed after a crash cut off its action, which may have too
//   tasks/ID/t-TASK/STEP/…                     the part of a round's steps that one task changed
//
// ENTRY is `MODE,STAMP,SIGNATURE,UNSTORED,PATH`, since git itself keeps neither modes, empty folders nor a path with `.git` in
// it. XX spreads the entries over 256 trees, so that a step rewrites little, however many files one folder has.
// UNSTORED is `!` for a file with no copy, and `BLOB@ROUND` for one whose copy is deferred.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { buffer, text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import type { Environment } from "../../config/home.ts";
import { Git } from "../../tools/git.ts";
import { EMPTY_BLOB, type FileChange, type FileState, isStored, type RawPath, type TaskStep } from "../file-state.ts";

/** `signature` is the ctime and the inode. It lacks the time while the file is so new that the next write might not change it. */
export type Entry = FileState & { signature?: string };

export type ImportStream = AsyncGenerator<string | Buffer>;

/** The folders of the tree that hold steps, by round. */
export const STEP_FOLDERS = ["rounds", "reverts", "uncertain"];

export const taskFolderOf = (roundId: string, taskId: string): string =>
  `tasks/${roundId}/t-${encodeURIComponent(taskId)}`;

const BRANCH = "refs/heads/main";
const NO_BLOB = "!";
const CACHED_LISTING_CHARS = 200_000;
/** The user's own git settings must not change the format. */
const ISOLATED = {
  ...{ GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: "1" },
  ...{ GIT_DEFAULT_HASH: "sha1", GIT_DEFAULT_REF_FORMAT: "files" },
};

function nameOf(file: RawPath, { mode, blob, deferredBy, stamp = "", signature = "" }: Entry): string {
  const shard = (crc32(file) & 0xff).toString(16);
  const unstored = blob ? deferredBy && `${blob}@${deferredBy}` : NO_BLOB;
  return `${shard}/${[mode.toString(8), stamp, signature, unstored, encodeURIComponent(file)].join()}`;
}

function parseName(name: string, storedBlob: string | undefined): { file: RawPath; entry: Entry } {
  const [mode = "", stamp = "", signature = "", unstored, file = ""] = name.split(",");
  const [blob, deferredBy] = unstored === NO_BLOB ? [] : unstored ? unstored.split("@") : [storedBlob];
  return {
    file: decodeURIComponent(file),
    entry: { mode: Number.parseInt(mode, 8), blob, deferredBy, stamp, signature },
  };
}

export const blobHeader = (size: number): string => `blob\ndata ${size}\n`;
export const put = (folder: string, file: RawPath, entry: Entry): string =>
  `M 100644 ${isStored(entry) ? entry.blob : EMPTY_BLOB} ${folder}/${nameOf(file, entry)}\n`;
export const drop = (folder: string, file: RawPath, entry: Entry): string => `D ${folder}/${nameOf(file, entry)}\n`;
export const putChange = (step: string, { path, before, after }: FileChange): string =>
  (before ? put(`${step}/before`, path, before) : "") + (after ? put(`${step}/after`, path, after) : "");

function addSide(step: Map<RawPath, FileChange>, path: RawPath, side: string | undefined, entry: Entry): void {
  const change = step.get(path) ?? { path, before: undefined, after: undefined };
  step.set(path, side === "before" ? { ...change, before: entry } : { ...change, after: entry });
}

export class Archive {
  readonly git: Git;
  /** As of the last `refresh` or `commit`. `step` counts the commits. */
  tip: { commit: string; step: number } | undefined;
  /** By commit and folder. A commit never changes, so none of these goes stale. */
  private readonly listings = new LRUCache<string, string>({ maxSize: CACHED_LISTING_CHARS });

  constructor(
    readonly folder: string,
    readonly env: Environment,
  ) {
    this.git = new Git(env, path.dirname(folder), [`--git-dir=${folder}`, "-c", "core.compression=1"], ISOLATED);
  }

  get nextStep(): number {
    return (this.tip?.step ?? 0) + 1;
  }

  /** Finds the tip, which another process may have moved. */
  async refresh(): Promise<void> {
    // The tip has seldom moved, and reading the ref is much quicker than starting git.
    const ref = await fs.promises.readFile(path.join(this.folder, BRANCH), "utf8").catch(() => "");
    if (ref.trim() === this.tip?.commit) return;
    const listed = this.exists() && (await this.git.run("for-each-ref", "--format=%(objectname) %(subject)", BRANCH));
    const [commit, step] = (listed || "").split(" ");
    this.tip = commit ? { commit, step: Number(step) } : undefined;
  }

  /** The entries under a folder of the tree, each with the names of the folders in between. */
  async *entriesIn(folder: string): AsyncGenerator<{ folders: string[]; file: RawPath; entry: Entry }> {
    if (!this.tip) return;
    const listing = await this.listingOf(this.tip.commit, folder);
    for (const [, blob, name = ""] of listing.matchAll(/(\w{40})\t([^\0]*)/g)) {
      const folders = name.slice(folder.length + 1).split("/");
      yield { folders, ...parseName(folders.pop() ?? "", blob) };
    }
  }

  /** The steps under a folder such as `rounds/ID`, by their numbers and in order. */
  async stepsIn(folder: string): Promise<Map<number, FileChange[]>> {
    const steps = new Map<number, Map<RawPath, FileChange>>();
    for await (const { folders, file, entry } of this.entriesIn(folder)) {
      const number = Number(folders[0]);
      const step = steps.get(number) ?? new Map<RawPath, FileChange>();
      addSide(step, file, folders[1], entry);
      steps.set(number, step);
    }
    return new Map([...steps].sort(([a], [b]) => a - b).map(([number, step]) => [number, [...step.values()]]));
  }

  /** The steps of each task of a round, or of one, in order. */
  async taskStepsIn(roundId: string, only?: string): Promise<TaskStep[]> {
    const steps = new Map<string, { number: number; taskId: string; changes: Map<RawPath, FileChange> }>();
    const root = only === undefined ? `tasks/${roundId}` : taskFolderOf(roundId, only);
    for await (const { folders, file, entry } of this.entriesIn(root)) {
      const [number, side] = [Number(folders.at(-3)), folders.at(-2)];
      const taskId = only ?? decodeURIComponent(folders[0]?.slice("t-".length) ?? "");
      const step = steps.get(`${number} ${taskId}`) ?? { number, taskId, changes: new Map() };
      steps.set(`${number} ${taskId}`, step);
      addSide(step.changes, file, side, entry);
    }
    const inOrder = [...steps.values()].sort((a, b) => a.number - b.number);
    return inOrder.map(({ taskId, changes }) => ({ taskId, changes: [...changes.values()] }));
  }

  /** `edits` is called once all the blobs have been sent, since their ids are known only then. */
  async commit(blobs: ImportStream | Iterable<string | Buffer>, edits: () => Iterable<string>): Promise<void> {
    const { tip, nextStep: step } = this;
    await this.create();
    // Only the holder of the history's lock writes, so this was left by a crash.
    fs.rmSync(path.join(this.folder, `${BRANCH}.lock`), { force: true });
    async function* script(): ImportStream {
      yield blobHeader(0);
      yield* blobs;
      const committer = `committer Muster <muster@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
      const header = [`commit ${BRANCH}`, "mark :1", committer, `data ${String(step).length}`, step];
      yield `${header.join("\n")}\n${tip ? `from ${tip.commit}\n` : ""}`;
      yield [...edits()].join("");
      yield "\nget-mark :1\ndone\n";
    }
    const commit = await text(this.git.stream(["fast-import", "--quiet", "--done", "--depth=0"], script()));
    this.tip = { commit: commit.trim(), step };
  }

  /** Drops every round but these, and all earlier commits, and returns their space to the disk. */
  async keepOnly(roundIds: ReadonlySet<string>): Promise<void> {
    const [draft, trash] = [`${this.folder}.new`, `${this.folder}.old`];
    fs.rmSync(trash, { recursive: true, force: true });
    // Renamed first, so that a crash leaves no half-removed repository.
    if (roundIds.size === 0 && this.exists()) fs.renameSync(this.folder, trash);
    for (const folder of [draft, trash]) fs.rmSync(folder, { recursive: true, force: true });
    await this.refresh();
    if (!this.tip) return;
    const folders = [...STEP_FOLDERS, "tasks"].map((folder) => `${folder}/`);
    const listed = await this.git.list("ls-tree", "-z", "--name-only", this.tip.commit, ...folders);
    const dropped = listed.filter((folder) => !roundIds.has(path.posix.basename(folder)));
    await this.commit([], () => dropped.map((folder) => `D ${folder}\n`));
    const root = await this.git.run("commit-tree", "-m", String(this.tip.step), `${BRANCH}^{tree}`);
    await this.git.run("update-ref", BRANCH, root);
    await this.git.run("repack", "-a", "-d", "-q", "-n", "--window=0", "--no-write-bitmap-index");
    await this.git.run("prune", "--expire=now");
  }

  private async listingOf(commit: string, folder: string): Promise<string> {
    const key = `${commit} ${folder}`;
    const known = this.listings.get(key);
    if (known !== undefined) return known;
    const listing = (await buffer(this.git.stream(["ls-tree", "-r", "-z", commit, "--", folder]))).toString("latin1");
    this.listings.set(key, listing, { size: key.length + listing.length });
    return listing;
  }

  private exists(): boolean {
    return fs.existsSync(this.folder);
  }

  /** Creates the repository under another name and then renames it, so that a crash leaves no half-made one. */
  async create(): Promise<void> {
    if (this.exists()) return;
    const draft = `${this.folder}.new`;
    fs.rmSync(draft, { recursive: true, force: true });
    fs.mkdirSync(draft, { recursive: true, mode: 0o700 });
    await new Git(this.env, draft, [], ISOLATED).run("init", "--quiet", "--bare", "--template=");
    fs.renameSync(draft, this.folder);
  }
}
