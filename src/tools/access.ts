// What a run may read and write. The file tools and the sandbox enforce the same rules.

import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { keyFileOf } from "../config/keys.ts";
import { WORKSPACE_FILES } from "../config/workspace.ts";
import { orUndefined } from "../input/or-undefined.ts";
import { CHATS_FOLDER } from "./chat-folders.ts";
import { matcherOf } from "./globs.ts";
import { noteOn, type Refusal, RefusedError } from "./refusal.ts";

/** All paths but `namedAs` have their symlinks resolved. */
export interface Access {
  /** The run's directory. */
  dir: string;
  /** Skills, full texts, and what the user has allowed. */
  alsoReadable: string[];
  /** The sandbox's temp folder, which the file tools may read. The shell sets it with the first command. */
  temp?: string | undefined;
  /** The paths above as they were given, so that the sandbox can keep the links in them. */
  namedAs: string[];
  /** Commands see of it only what they need. */
  userHome: string;
  /** Such as the folder for a worktree's submodules. The file tools may write only those that are inside `dir`. */
  alsoWritable: string[];
  /** Not to be read or written. What is granted inside one of these, such as a workspace in the home, stays granted. */
  hidden: string[];
  /** Those of `hidden` that no grant should open: Muster's own files, and those of other chats. */
  neverReadable: string[];
  readOnly: string[];
  /** Whether the task's `protect` covers a path, given from `dir` with forward slashes. */
  protects: ((file: string) => boolean) | undefined;
  /** Read-only for the length of one action: repositories, files that are too large for the history, and protected ones. */
  irreplaceable: string[];
  /** Whether it may change the repositories that were there before it. */
  allowGit: boolean;
  /** Muster alone commits in a worktree that it has made for a task. */
  isTaskWorktree: boolean;
}

/** In the user's home. These stay closed even inside a folder that is readable, unless the user names them. */
const CREDENTIALS = [
  ...[".openclaw", ".ssh", ".gnupg", ".netrc", ".git-credentials", ".npmrc", ".pypirc"],
  ...[".aws", ".azure", ".aliyun", ".oci", ".kube", ".docker/config.json", ".config/gcloud", ".config/gh"],
  ...[".claude", ".codex", ".gemini", ".cargo/credentials", ".cargo/credentials.toml", ".config/git/credentials"],
];

/** Whatever is written here runs later, outside the sandbox, when the user calls git. */
const GIT_CONTROL =
  /(^|\/)\.git($|\/((modules|worktrees)\/.+\/)?(hooks(\/|$)|(config(\.worktree)?|commondir|gitdir)$))/i;
const IN_DOT_GIT = /(^|\/)\.git(\/|$)/i;

const GIT_DIR_PARTS = ["HEAD", "objects", "refs"];

/** Whether a folder with these entries is a git directory, whatever its name. */
export const isGitDirListing = (names: string[]): boolean => GIT_DIR_PARTS.every((part) => names.includes(part));

export const isGitDir = (folder: string): boolean =>
  GIT_DIR_PARTS.every((part) => fs.existsSync(path.join(folder, part)));

/** The path that a file in a bare repository below `dir` would have if that were named `.git`. */
function asInDotGit(dir: string, file: string): string[] {
  for (let folder = path.dirname(file); folder.length > dir.length; folder = path.dirname(folder))
    if (isGitDir(folder)) return [path.join(dir, ".git", path.relative(folder, file))];
  return [];
}

/** Resolves links in a path that need not exist yet, and so a link whose target does not exist. */
export const realPath = (file: string): string => resolveLinks(file, realPath);

/** For many paths in a few folders, most of which do not exist. Each folder is looked at once. */
function realPaths(files: string[]): string[] {
  const known = new Map<string, string>();
  function resolve(file: string): string {
    const real = known.get(file) ?? resolveLinks(file, resolve);
    known.set(file, real);
    return real;
  }
  return files.map(resolve);
}

function resolveLinks(file: string, resolve: (file: string) => string): string {
  const parent = path.dirname(file);
  try {
    const isMissing = parent !== file && !fs.lstatSync(file, { throwIfNoEntry: false });
    return isMissing ? path.join(resolve(parent), path.basename(file)) : fs.realpathSync.native(file);
  } catch (error) {
    if (parent === file || (error instanceof Error && error.message.startsWith("ELOOP"))) throw error;
    const inRealParent = path.join(resolve(parent), path.basename(file));
    const target = fs.existsSync(parent) && orUndefined(() => fs.readlinkSync(inRealParent));
    return target ? resolve(path.resolve(path.dirname(inRealParent), target)) : inRealParent;
  }
}

export function isWithin(root: string, file: string): boolean {
  const [first] = path.relative(root, file).split(path.sep);
  return first !== ".." && path.parse(root).root === path.parse(file).root;
}

/** Muster's own files and the user's credentials, and the folder of mirrors. */
export function closedPaths({ home, files, members, alsoClosed = [] }: Config) {
  const credentials = CREDENTIALS.map((name) => path.join(home.user, name));
  const keyFiles = [...members.values()].map(keyFileOf);
  const own = realPaths([home.root, home.history, home.envFile, ...files, ...keyFiles, ...alsoClosed]);
  return { own, hidden: [...own, ...realPaths(credentials)], tasks: realPath(home.tasks) };
}

/** What is the same for every run under one config. */
export function guardedPaths(config: Config) {
  const { home, members } = config;
  const workspaces = [...members.values()].map(({ workspace }) => workspace);
  const workspaceFiles = workspaces.flatMap((workspace) => WORKSPACE_FILES.map((name) => path.join(workspace, name)));
  // Skills load with no list, so they are prompt files too. A workspace elsewhere may be a project with a `skills` of its own.
  for (const workspace of workspaces)
    if (isWithin(home.root, workspace)) workspaceFiles.push(path.join(workspace, "skills"));
  return { ...closedPaths(config), userHome: realPath(home.user), workspaceFiles: realPaths(workspaceFiles) };
}

type GuardedPaths = ReturnType<typeof guardedPaths>;

interface RunPaths {
  dir: string;
  alsoReadable: string[];
  alsoWritable?: string[] | undefined;
  /** For a run on a channel: its chat's folder, from `dir`. Those of other chats are closed to it. */
  chatFolder?: string | undefined;
  /** What the user has allowed to be read. */
  allowRead?: string[];
  allowGit?: boolean;
  isTaskWorktree?: boolean;
  isSubagent: boolean;
  protect?: string[] | undefined;
  isReadOnly?: boolean | undefined;
}

/** Test runners keep their caches there, and fail if they cannot. It is no part of what is delivered. */
function packagesIn(dir: string): string[] {
  const folder = path.join(dir, "node_modules");
  return fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() ? [folder] : [];
}

export function accessFor(guarded: GuardedPaths, run: RunPaths): Access {
  const { dir, alsoReadable, alsoWritable = [], allowRead = [], allowGit = false, isTaskWorktree = false } = run;
  const allowed = allowRead.map(realPath).filter((file) => !guarded.own.some((root) => isWithin(root, file)));
  const chats = run.chatFolder ? [realPath(path.join(dir, CHATS_FOLDER))] : [];
  // If the chat's folder is a symlink, granting it would grant its target.
  const ownChat = run.chatFolder
    ? [path.join(realPath(dir), run.chatFolder)].filter((folder) => realPath(folder) === folder)
    : [];
  return {
    dir: realPath(dir),
    alsoReadable: [...alsoReadable.map(realPath), ...allowed, ...ownChat],
    namedAs: [dir, ...alsoReadable, ...allowRead],
    userHome: guarded.userHome,
    alsoWritable: [...alsoWritable.map(realPath), ...ownChat, ...(run.isReadOnly ? packagesIn(realPath(dir)) : [])],
    hidden: [...guarded.hidden, ...chats].filter((file) => !allowed.includes(file)),
    neverReadable: [...guarded.own, ...chats],
    readOnly: [
      guarded.tasks,
      ...(run.isSubagent ? guarded.workspaceFiles : []),
      ...(run.isReadOnly ? [realPath(dir)] : []),
    ],
    protects: run.protect?.length ? matcherOf(run.protect) : undefined,
    irreplaceable: [],
    allowGit: allowGit && !isTaskWorktree,
    isTaskWorktree,
  };
}

/** As in a shell, `~` is the user's home and `$TMPDIR` the temp folder. */
const resolveGiven = ({ dir, userHome, temp }: Access, given: string) =>
  path.resolve(
    dir,
    given.replace(/^~(?=\/|$)/, () => userHome).replace(/^\$TMPDIR(?=\/|$)/, (name) => temp ?? name),
  );

/** Whether to suggest `--allow-read` for a path. Nobody should be advised to open the home, or a folder of projects. */
export const isGrantable = ({ dir, userHome, neverReadable }: Access, file: string): boolean =>
  !neverReadable.some((root) => isWithin(root, file)) && !isWithin(file, dir) && !isWithin(file, userHome);

function outsideError(access: Access, given: string, file: string, use: "read" | "write"): Error {
  const message = `${given} is outside your working directory. Use a path inside it. To see what is there, read ".".`;
  if (use === "write" || !isGrantable(access, file) || !fs.existsSync(file)) return new Error(message);
  const refusal: Refusal = { kind: "read", names: [file] };
  return new RefusedError(refusal, `${message} ${noteOn(refusal)}`);
}

function requireWritable(access: Access, given: string, file: string): void {
  // Some file systems ignore letter case.
  const covers = (root: string) => isWithin(root.toLowerCase(), file.toLowerCase());
  if (access.readOnly.some(covers)) throw new Error(`${given} is protected, and agents cannot change it.`);
  // As typed too, since `.git` may be a link.
  const names = [file, resolveGiven(access, given), ...asInDotGit(access.dir, file)].map((one) =>
    path.relative(access.dir, one).replaceAll(path.sep, "/"),
  );
  if (names.some((name) => access.protects?.(name))) throw new RefusedError({ kind: "protected", names: [given] });
  if (names.some((name) => GIT_CONTROL.test(name)))
    throw new Error(
      `${given} is protected: it decides what git runs, so agents cannot change it, even with --allow-git.`,
    );
  if (!access.allowGit && names.some((name) => IN_DOT_GIT.test(name)))
    throw new RefusedError({ kind: access.isTaskWorktree ? "worktree" : "git", names: [file] });
  if (access.irreplaceable.some(covers)) throw new RefusedError({ kind: "large", names: [file] });
}

/** Returns the real path of a file that the run may use. Otherwise throws, with a message for the model. */
export function permitted(access: Access, given: string, use: "read" | "write"): string {
  const file = realPath(resolveGiven(access, given));
  const { dir, alsoReadable, alsoWritable, temp } = access;
  const more = use === "read" ? [alsoReadable, temp ?? []].flat() : alsoWritable.filter((root) => isWithin(dir, root));
  const roots = [dir, ...more];
  const granted = roots.filter((root) => isWithin(root, file));
  if (granted.length === 0) throw outsideError(access, given, file, use);
  if (granted.every((root) => access.hidden.some((hidden) => isWithin(hidden, file) && isWithin(root, hidden))))
    throw new Error(
      `${given} holds Muster's own data, the user's credentials or other chats' files, and is closed to agents.`,
    );
  if (use === "write") requireWritable(access, given, file);
  return file;
}
