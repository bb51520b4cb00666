// Writes states from the history into a directory. Each file is replaced atomically, and all of it can be repeated.

import fs from "node:fs";
import { codeOf } from "../../i18n/messages.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import type { Git } from "../../tools/git.ts";
import {
  ancestorsOf,
  type FileChange,
  type FileState,
  isFolder,
  isLink,
  parentOf,
  type RawPath,
  resolverFor,
} from "../file-state.ts";
import { streamBlobs } from "../record/blobs.ts";

const PERMISSIONS = 0o7777;
const OWNER_ALL = 0o700;

/** Always the same name, so that the next try removes what a crash has left. */
const tempBeside = (file: RawPath) => `${parentOf(file)}/.muster-restore.tmp`.replace(/^\//, "");

type Write = { path: RawPath; after: FileState };

export class Restorer {
  private readonly resolve: (file: RawPath) => Buffer;

  constructor(
    private readonly dir: string,
    private readonly git: Git,
  ) {
    this.resolve = resolverFor(dir);
  }

  /** `changes` are sorted by path, and start from the present state. */
  async apply(changes: FileChange[]): Promise<void> {
    fs.mkdirSync(this.dir, { recursive: true });
    const modes = this.makeWritable(changes);
    for (const { path, before, after } of changes.toReversed()) {
      if (isFolder(before) && !isFolder(after)) this.removeFolder(path, after !== undefined);
      else if (before && !isFolder(before) && (!after || isFolder(after)))
        fs.rmSync(this.resolve(path), { force: true });
    }
    const writes = changes.flatMap(({ path, after }) => (after ? [{ path, after }] : []));
    for (const { path, after } of writes) {
      fs.mkdirSync(this.resolve(isFolder(after) ? path : parentOf(path)), { recursive: true });
      if (isFolder(after)) modes.set(path, after.mode);
    }
    await this.writeFiles(writes.filter(({ after }) => !isFolder(after)));
    for (const [folder, mode] of [...modes].sort(([a], [b]) => (a < b ? 1 : -1)))
      if (this.statsOf(folder)?.isDirectory()) fs.chmodSync(this.resolve(folder), mode & PERMISSIONS);
  }

  /** Everything under a folder but folders. */
  filesIn(folder: RawPath): RawPath[] {
    return this.childrenOf(folder).flatMap((child) =>
      this.statsOf(child)?.isDirectory() ? this.filesIn(child) : child,
    );
  }

  removeTempFiles(files: RawPath[]): void {
    for (const temp of new Set(files.map(tempBeside))) if (this.statsOf(temp)) fs.unlinkSync(this.resolve(temp));
  }

  /** Returns the modes to put back. */
  private makeWritable(changes: FileChange[]): Map<RawPath, number> {
    const modes = new Map<RawPath, number>();
    for (const folder of ["", ...new Set(changes.flatMap(({ path }) => ancestorsOf(path)))].sort()) {
      const stats = this.statsOf(folder);
      if (!stats?.isDirectory() || (stats.mode & OWNER_ALL) === OWNER_ALL) continue;
      modes.set(folder, stats.mode);
      fs.chmodSync(this.resolve(folder), (stats.mode & PERMISSIONS) | OWNER_ALL);
    }
    return modes;
  }

  /** A folder that holds anything else stays. `isInTheWay`: it holds only empty folders, and they go too. */
  private removeFolder(folder: RawPath, isInTheWay: boolean): void {
    for (const child of isInTheWay ? this.childrenOf(folder) : []) this.removeFolder(child, true);
    try {
      fs.rmdirSync(this.resolve(folder));
    } catch (error) {
      if (isInTheWay || codeOf(error) !== "ENOTEMPTY") throw error;
    }
  }

  private async writeFiles(writes: Write[]): Promise<void> {
    const stored = writes.filter(({ after }) => !after.content);
    const [waiting, entries] = [stored.values(), stored.map(({ after }) => after)];
    let file: ReturnType<Restorer["begin"]> | undefined;
    try {
      for (const write of writes) {
        if (!write.after.content) continue;
        file = this.begin(write);
        file.add(write.after.content);
        file.finish();
      }
      file = undefined;
      for await (const part of streamBlobs(this.git, entries)) {
        if (typeof part !== "number") file?.add(part);
        else {
          file?.finish();
          const { value } = waiting.next();
          file = value && this.begin(value);
        }
      }
      file?.finish();
    } finally {
      file?.close();
    }
  }

  private begin({ path, after }: Write) {
    const [temp, target] = [this.resolve(tempBeside(path)), this.resolve(path)];
    const chunks: Buffer[] = [];
    const descriptor = isLink(after) ? undefined : fs.openSync(temp, "wx", 0o600);
    let isOpen = true;
    function close() {
      if (descriptor !== undefined && isOpen) fs.closeSync(descriptor);
      isOpen = false;
    }
    return {
      close,
      add: (chunk: Buffer) =>
        void (descriptor === undefined ? chunks.push(chunk) : fs.writeFileSync(descriptor, chunk)),
      finish() {
        if (descriptor === undefined) fs.symlinkSync(Buffer.concat(chunks), temp);
        else {
          fs.fchmodSync(descriptor, after.mode & PERMISSIONS);
          fs.fsyncSync(descriptor);
          close();
        }
        fs.renameSync(temp, target);
      },
    };
  }

  private childrenOf(folder: RawPath): RawPath[] {
    return fs.readdirSync(this.resolve(folder), "latin1").map((name) => `${folder}/${name}`);
  }

  private statsOf(file: RawPath): fs.Stats | undefined {
    return orUndefined(() => fs.lstatSync(this.resolve(file)));
  }
}
