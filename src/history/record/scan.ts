// Lists a directory as it is now. It never follows a link.

import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { codeOf } from "../../i18n/messages.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import { isGitDirListing } from "../../tools/access.ts";
import {
  dotGitOf,
  isAtOrUnder,
  isFolder,
  isLink,
  isRegular,
  parentOf,
  type RawPath,
  resolverFor,
  withAncestors,
} from "../file-state.ts";

export type Stats = Pick<fs.Stats, "mode" | "size" | "mtimeMs" | "ctimeMs" | "birthtimeMs" | "ino">;

/** Folders that only tools fill. */
const REGENERABLE = new Set([
  ...["node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"],
  ...[".next", ".nuxt", ".turbo", ".parcel-cache", ".gradle", ".cache"],
]);
/** All that a Python environment has at its top. A folder with more in it is also someone's project. */
const VENV_PARTS = /^(pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock|bin|Scripts|[Ll]ib|lib64|[Ii]nclude|share|etc|man)$/;
const MAX_BLOCKING_MS = 15;

/** Whether a folder with these entries is a Python environment or has tagged itself as a cache. */
const isRegenerable = (names: string[]) =>
  names.includes("pyvenv.cfg") ? names.every((name) => VENV_PARTS.test(name)) : names.includes("CACHEDIR.TAG");

export const isRegenerableName = (name: string): boolean => REGENERABLE.has(name);

/** Synchronous calls are several times faster than the thread pool, so long loops use them and call this in between. */
export function cooperative(signal?: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < MAX_BLOCKING_MS) return undefined;
    return setImmediate().then(() => {
      signal?.throwIfAborted();
      since = performance.now();
    });
  };
}

const isGone = (error: unknown) => ["ENOENT", "ENOTDIR"].includes(String(codeOf(error)));

export class Scan {
  readonly found = new Map<RawPath, Stats>();
  /** The directory itself, if it is there. */
  readonly root: Stats | undefined;
  /** Folders that can be made again, and were not entered. */
  readonly regenerable = new Set<RawPath>();
  /** Nothing is known of what lies at or under these. */
  readonly skipped: Set<RawPath>;
  /** Every `.git`, entered or not. */
  readonly gitDirs: RawPath[] = [];
  /** The `.git`s and the bare repositories that were not entered. */
  readonly closedRepositories: RawPath[] = [];
  private readonly resolve: (file: RawPath) => Buffer;
  private readonly yieldIfDue: ReturnType<typeof cooperative>;

  constructor(dir: string, hidden: RawPath[], signal?: AbortSignal) {
    this.resolve = resolverFor(dir);
    this.root = orUndefined(() => fs.statSync(dir));
    this.skipped = new Set(hidden);
    this.yieldIfDue = cooperative(signal);
  }

  /** Returns false if it has stopped at `maxEntries`. */
  async walk(
    entersGitDir: (gitDir: RawPath) => Promise<boolean> | boolean,
    maxEntries = Number.POSITIVE_INFINITY,
  ): Promise<boolean> {
    const folders = [""];
    for (const folder of folders) {
      const names = this.namesIn(folder);
      if (this.found.size + names.length > maxEntries) return false;
      if (folder && isRegenerable(names)) {
        this.regenerable.add(folder);
        continue;
      }
      if (folder && isGitDirListing(names) && !dotGitOf(folder) && !(await entersGitDir(folder))) {
        this.close(folder);
        continue;
      }
      for (const name of names) {
        await this.yieldIfDue();
        const file = folder ? `${folder}/${name}` : name;
        if (name === ".git" && dotGitOf(file) === file) {
          this.gitDirs.push(file);
          // The sandbox cannot protect a link, so it is recorded like any other.
          if (!this.isLinkAt(file) && !(await entersGitDir(file))) this.close(file);
        }
        if (!isFolder(this.stat(file))) continue;
        // A branch may have any name.
        if (REGENERABLE.has(name) && !dotGitOf(file)) this.regenerable.add(file);
        else folders.push(file);
      }
    }
    return true;
  }

  /** Adds single paths, with their ancestors. */
  async add(files: RawPath[]): Promise<void> {
    for (const file of withAncestors(files)) {
      await this.yieldIfDue();
      const parent = parentOf(file);
      if (!this.found.has(file) && (!parent || isFolder(this.found.get(parent)))) this.stat(file);
    }
  }

  isSkipped(file: RawPath): boolean {
    return isAtOrUnder(this.skipped, file);
  }

  private close(repository: RawPath): void {
    this.skipped.add(repository);
    this.closedRepositories.push(repository);
  }

  private isLinkAt(file: RawPath): boolean {
    return isLink(orUndefined(() => fs.lstatSync(this.resolve(file))));
  }

  private namesIn(folder: RawPath): string[] {
    try {
      return fs.readdirSync(this.resolve(folder), "latin1");
    } catch (error) {
      if (isGone(error)) return [];
      if (!folder) throw error;
      this.skipped.add(folder);
      return [];
    }
  }

  /** Sockets, pipes and devices hold no bytes, and count as absent. */
  private stat(file: RawPath): Stats | undefined {
    if (this.skipped.has(file)) return undefined;
    try {
      const { mode, size, mtimeMs, ctimeMs, birthtimeMs, ino } = fs.lstatSync(this.resolve(file));
      const stats = { mode, size, mtimeMs, ctimeMs, birthtimeMs, ino };
      if (isRegular(stats) || isFolder(stats) || isLink(stats)) this.found.set(file, stats);
    } catch (error) {
      if (!isGone(error)) this.skipped.add(file);
    }
    return this.found.get(file);
  }
}

/** Scans all of `dir`, without entering any git directory. */
export async function scanOf(dir: string, signal?: AbortSignal): Promise<Scan> {
  const scan = new Scan(dir, [], signal);
  await scan.walk(() => false);
  return scan;
}
