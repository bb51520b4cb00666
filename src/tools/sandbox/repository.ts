// Finds the repository around a run's directory. An agent can write a `.git` file that points anywhere, so git is not
// asked: a git directory counts only if it points back.
import path from "node:path";
import { isWithin } from "../access.ts";
import { entriesOf, existingRealPath, headOf, statOf } from "./inspect.ts";
import { withAncestors } from "./rules.ts";

/** All are real paths. */
export interface Repository {
  workTree: string;
  gitDir: string;
  /** Where the objects and the config are. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

const MAX_CONFIG_BYTES = 65_536;
/** Whatever is written to these decides what runs later, outside the sandbox, when the user calls git. */
const CONTROLS = ["hooks", "config", "config.worktree", "commondir", "gitdir"];

const resolved = (base: string, named: string | undefined) => named && existingRealPath(path.resolve(base, named));

/** The git directory that a `.git` folder is, or that a `.git` file names. */
export function gitDirOf(dotGit: string): string | undefined {
  if (statOf(dotGit)?.isDirectory()) return existingRealPath(dotGit);
  return resolved(path.dirname(dotGit), /^gitdir: (.+)/.exec(headOf(dotGit))?.[1]) || undefined;
}

function pointsBack(gitDir: string, workTree: string): boolean {
  const ofWorktree = headOf(path.join(gitDir, "gitdir")).trim();
  if (ofWorktree) return resolved(gitDir, path.dirname(ofWorktree)) === workTree;
  const settings = ["config", "config.worktree"].map((name) => headOf(path.join(gitDir, name), MAX_CONFIG_BYTES));
  return resolved(gitDir, /^\s*worktree = "?(.+?)"?$/m.exec(settings.join("\n"))?.[1]) === workTree;
}

/** A repository of the whole `home`, as for dotfiles, is not a directory's own. */
export function repositoryAround(dir: string, home: string): Repository | undefined {
  for (const workTree of withAncestors(dir)) {
    if (isWithin(workTree, home)) return undefined;
    const dotGit = path.join(workTree, ".git");
    const gitDir = gitDirOf(dotGit);
    if (!gitDir || !statOf(path.join(gitDir, "HEAD"))) continue;
    if (gitDir !== dotGit && !pointsBack(gitDir, workTree)) continue;
    const isLinked = path.basename(path.dirname(gitDir)) === "worktrees" && !isWithin(workTree, gitDir);
    return { workTree, gitDir, commonDir: isLinked ? path.resolve(gitDir, "../..") : gitDir };
  }
  return undefined;
}

/** The git directory, and those of the linked worktrees and the submodules that it holds. */
function gitDirsIn(folder: string): string[] {
  const isGitDir = statOf(path.join(folder, "HEAD")) !== undefined;
  const inner = entriesOf(folder).filter(
    (entry) => entry.isDirectory() && (!isGitDir || ["modules", "worktrees"].includes(entry.name)),
  );
  return [...(isGitDir ? [folder] : []), ...inner.flatMap(({ name }) => gitDirsIn(path.join(folder, name)))];
}

/** The paths in a git directory that no agent may change or create. */
export function controlsIn(gitDir: string): string[] {
  return gitDirsIn(gitDir).flatMap((one) => {
    const existing = CONTROLS.flatMap((name) => existingRealPath(path.join(one, name)) ?? []);
    return statOf(path.join(one, "objects")) && !statOf(path.join(one, "hooks"))
      ? [...existing, path.join(one, "hooks")]
      : existing;
  });
}
