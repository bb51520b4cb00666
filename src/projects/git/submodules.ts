// The submodules of one worktree. A commit holds only a pointer for each, and the clones are removed with the worktree.
// So the one change that can land is a move to a commit that the submodule's remote has.
import fs from "node:fs";
import path from "node:path";
import type { Git } from "../../tools/git.ts";
import { isRealFolder, statOf } from "./files.ts";
import { GITLINK_MODE, gitlinksIn, gitlinksOf, readIndex } from "./git-index.ts";
import { type ScanContext, type SubmoduleScan, scanSubmodule } from "./submodule-scan.ts";
import { declaredIn } from "./submodule-setup.ts";

export class Submodules {
  constructor(
    private readonly git: Git,
    private readonly context: ScanContext,
    private readonly signal: AbortSignal,
  ) {}

  /** First unstages the pointers that stand for no submodule, so that what is in their folders counts as new. */
  async scan(base: string): Promise<SubmoduleScan[]> {
    const { git, context, signal } = this;
    const staged = gitlinksIn(await readIndex(git));
    if (staged.size === 0) return [];
    const declared = new Set((await declaredIn(git, context.root, "path")).values());
    const inBase = await gitlinksOf(git, base);
    const scans = [];
    for (const [folder, pointer] of staged) {
      signal.throwIfAborted();
      const isSubmodule = declared.has(folder) || (inBase.has(folder) && !this.hasOnlyPlainFiles(folder));
      if (isSubmodule) scans.push(await scanSubmodule(context, folder, pointer));
      else await git.change(signal, "update-index", "--force-remove", "--", folder);
    }
    return scans;
  }

  async commitsOf(commit: string): Promise<string[]> {
    return [...(await gitlinksOf(this.git, commit)).values()];
  }

  /**
   * Stages the pointer of each submodule that the task has moved. One that is at a commit in `unmoved` keeps the pointer
   * of `base`, which another task may have moved. Returns the folders that are at a commit which no remote has.
   */
  async stageMoves(scans: SubmoduleScan[], base: string, unmoved: string[]): Promise<string[]> {
    if (!scans.some(({ head }) => head)) return [];
    const [inBase, staged] = [await gitlinksOf(this.git, base), gitlinksIn(await readIndex(this.git))];
    const unpublished = [];
    for (const { folder, head, isPublished } of scans) {
      if (!head) continue;
      const pointer = (unmoved.includes(head) && inBase.get(folder)) || head;
      if (pointer !== inBase.get(folder) && !isPublished) unpublished.push(folder);
      else if (pointer !== staged.get(folder)) await this.stagePointer(folder, pointer);
    }
    return unpublished;
  }

  /**
   * Unstages the task's move of each submodule that `tip` has moved elsewhere, and returns their folders. To merge two
   * moves, git would open the submodule's git directory.
   */
  async unstageClashes(base: string, tip: string): Promise<string[]> {
    const staged = gitlinksIn(await readIndex(this.git));
    if (staged.size === 0) return [];
    const [inBase, inTip] = [await gitlinksOf(this.git, base), await gitlinksOf(this.git, tip)];
    const clashes = [...inBase].filter(
      ([folder, before]) => new Set([before, staged.get(folder) ?? before, inTip.get(folder) ?? before]).size === 3,
    );
    for (const [folder, before] of clashes) await this.stagePointer(folder, before);
    return clashes.map(([folder]) => folder);
  }

  private hasOnlyPlainFiles(folder: string): boolean {
    const { root } = this.context;
    if (!isRealFolder(root, folder) || statOf(root, folder, ".git")) return false;
    return fs.readdirSync(path.join(root, folder)).length > 0;
  }

  private stagePointer(folder: string, commit: string): Promise<void> {
    return this.git.change(this.signal, "update-index", "--cacheinfo", `${GITLINK_MODE},${commit},${folder}`);
  }
}
