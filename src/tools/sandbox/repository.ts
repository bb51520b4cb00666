// Finds the repository around a run's directory. An agent can write a `.git` file that points anywhere, so git is not
// asked: a git directory counts only if it points back.
import path from "node:path";
import { type Access, isWithin } from "../access.ts";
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

const hasHead = (folder: string) => statOf(path.join(folder, "HEAD")) !== undefined;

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

/** A repository of all the user's home, as for dotfiles, or of all of a hidden folder, is not a directory's own. */
export function repositoryAround({
  dir,
  userHome,
  hidden,
}: Pick<Access, "dir" | "userHome" | "hidden">): Repository | undefined {
  for (const workTree of withAncestors(dir)) {
    if (isWithin(workTree, userHome) || hidden.includes(workTree)) return undefined;
    const dotGit = path.join(workTree, ".git");
    const gitDir = gitDirOf(dotGit);
    if (!gitDir || !hasHead(gitDir) || (gitDir !== dotGit && !pointsBack(gitDir, workTree))) continue;
    const main = path.resolve(gitDir, "../..");
    const isLinked = path.basename(path.dirname(gitDir)) === "worktrees" && hasHead(main);
    return { workTree, gitDir, commonDir: isLinked ? main : gitDir };
  }
  return undefined;
}

/** The git directories in `modules` or `worktrees`. A submodule's name may have slashes. */
const gitDirsBelow = (folder: string): string[] =>
  entriesOf(folder)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => path.join(folder, name))
    .flatMap((child) => (hasHead(child) ? [child] : gitDirsBelow(child)));

/** The paths that no agent may change or create: in a git directory, and in those of its worktrees and submodules. */
export function controlsIn(gitDir: string): string[] {
  const hooks = path.join(gitDir, "hooks");
  const lacksHooks = statOf(path.join(gitDir, "objects")) && !statOf(hooks);
  const holders = entriesOf(gitDir).filter((entry) => entry.isDirectory() && /^(modules|worktrees)$/.test(entry.name));
  return [
    ...CONTROLS.flatMap((name) => existingRealPath(path.join(gitDir, name)) ?? []),
    ...(lacksHooks ? [hooks] : []),
    ...holders.flatMap(({ name }) => gitDirsBelow(path.join(gitDir, name))).flatMap(controlsIn),
  ];
}
