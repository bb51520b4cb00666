// What a run may read and write. The file tools and the sandbox enforce the same rules.
import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { keyFileOf } from "../config/keys.ts";
import { WORKSPACE_FILES } from "../config/workspace.ts";

/** All paths have their symlinks resolved. */
export interface Access {
  /** The run's directory. */
  dir: string;
  /** Skills and full texts. */
  alsoReadable: string[];
  /** For commands alone, such as the folder for a worktree's submodules. */
  alsoWritable: string[];
  /** Not to be read or written. What is granted inside one of these, such as a workspace in the home, stays granted. */
  hidden: string[];
  readOnly: string[];
  /** Whether it may change the repositories that were there before it. */
  allowGit: boolean;
  /** Read-only too, but a command may create them, or `git init` would fail. */
  gitControls: string[];
}

const CREDENTIALS = [
  ...[".openclaw", ".ssh", ".gnupg", ".netrc", ".git-credentials", ".npmrc", ".pypirc"],
  ...[".aws", ".azure", ".aliyun", ".oci", ".kube", ".docker/config.json", ".config/gcloud", ".config/gh"],
  ...[".claude", ".codex", ".gemini"],
];

/** Whatever is written here runs later, outside the sandbox, when the user calls git. */
const GIT_CONTROLS = [".git/hooks", ".git/config"];

/** Resolves links in a path that need not exist yet, and so a link whose target does not exist. */
export function realPath(file: string): string {
  const parent = path.dirname(file);
  try {
    const isMissing = parent !== file && !fs.lstatSync(file, { throwIfNoEntry: false });
    return isMissing ? path.join(realPath(parent), path.basename(file)) : fs.realpathSync.native(file);
  } catch (error) {
    if (parent === file || (error instanceof Error && error.message.startsWith("ELOOP"))) throw error;
    const inRealParent = path.join(realPath(parent), path.basename(file));
    const target = fs.existsSync(parent) && linkTarget(inRealParent);
    return target ? realPath(path.resolve(path.dirname(inRealParent), target)) : inRealParent;
  }
}

function linkTarget(file: string): string | undefined {
  try {
    return fs.readlinkSync(file);
  } catch {
    return undefined;
  }
}

export function isWithin(root: string, file: string): boolean {
  const [first] = path.relative(root, file).split(path.sep);
  return first !== ".." && path.parse(root).root === path.parse(file).root;
}

/** What is the same for every run under one config. */
export function guardedPaths({ home, files, members }: Config) {
  const agents = [...members.values()];
  const credentials = CREDENTIALS.map((name) => path.join(home.user, name));
  const keys = agents.map(keyFileOf);
  const workspaceFiles = agents.flatMap(({ workspace }) => WORKSPACE_FILES.map((name) => path.join(workspace, name)));
  return {
    hidden: [home.root, home.history, home.envFile, ...files, ...keys, ...credentials].map(realPath),
    tasks: realPath(home.tasks),
    workspaceFiles: workspaceFiles.map(realPath),
  };
}

type GuardedPaths = ReturnType<typeof guardedPaths>;

export function accessFor(
  guarded: GuardedPaths,
  run: {
    dir: string;
    alsoReadable: string[];
    alsoWritable?: string[] | undefined;
    allowGit?: boolean;
    isSubagent: boolean;
  },
) {
  const dir = realPath(run.dir);
  return {
    dir,
    alsoReadable: run.alsoReadable.map(realPath),
    alsoWritable: (run.alsoWritable ?? []).map(realPath),
    allowGit: run.allowGit ?? false,
    hidden: guarded.hidden,
    gitControls: GIT_CONTROLS.map((name) => path.join(dir, name)),
    readOnly: [guarded.tasks, ...(run.isSubagent ? guarded.workspaceFiles : [])],
  };
}

/** Returns the real path of a file that the run may use. Otherwise throws, with a message for the model. */
export function permitted(access: Access, given: string, use: "read" | "write"): string {
  const file = realPath(path.resolve(access.dir, given));
  const roots = use === "read" ? [access.dir, ...access.alsoReadable] : [access.dir];
  const granted = roots.filter((root) => isWithin(root, file));
  if (granted.length === 0)
    throw new Error(
      `${given} is outside your working directory. Use a path inside it. To see what is there, read ".".`,
    );
  if (granted.every((root) => access.hidden.some((hidden) => isWithin(hidden, file) && isWithin(root, hidden))))
    throw new Error(`${given} holds Muster's own data or the user's credentials, and is closed to agents.`);
  // Some file systems ignore letter case.
  const covers = (root: string) => isWithin(root.toLowerCase(), file.toLowerCase());
  if (use === "write" && [...access.readOnly, ...access.gitControls].some(covers))
    throw new Error(`${given} is protected, and agents cannot change it.`);
  return file;
}
