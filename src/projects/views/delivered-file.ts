// Reads one of a project's files for a person. An agent chose the file's name, and may have made it a symlink.
import fs from "node:fs";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../i18n/messages.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import { accessFor, guardedPaths, permitted } from "../../tools/access.ts";
import { Git } from "../../tools/git.ts";
import { staysInside } from "../names.ts";

const MAX_FILE_MB = 32;

type SizeCheck = (size: number) => void;

const atMost =
  (name: string): SizeCheck =>
  (size) => {
    if (size > MAX_FILE_MB * 2 ** 20) throw new UserError((t) => t.input.tooLarge(name, MAX_FILE_MB));
  };

async function fromBranch(git: Git, branch: string, name: string, requireSmall: SizeCheck): Promise<Buffer> {
  const blob = `refs/heads/${branch}:./${name}`;
  const size = Number((await git.tryRun("cat-file", "-s", blob)).output);
  requireSmall(size);
  const { isOk, bytes } = await git.tryRun("cat-file", "blob", blob);
  if (!isOk) throw new Error("no such blob");
  return bytes;
}

async function fromDisk(config: Config, dir: string, name: string, requireSmall: SizeCheck): Promise<Buffer> {
  const file = permitted(accessFor(guardedPaths(config), { dir, alsoReadable: [], isSubagent: true }), name, "read");
  const stats = await fs.promises.stat(file);
  if (!stats.isFile()) throw new Error("not a file");
  requireSmall(stats.size);
  return fs.promises.readFile(file);
}

/** Reads from the project's branch if the project uses worktrees, and otherwise from its directory. */
export async function readDelivered(
  config: Config,
  settings: ScopeSettings,
  name: string,
  requireSmall = atMost(name),
): Promise<Buffer> {
  const { dir = "", isolation } = settings;
  const missing = new UserError((t) => t.gateway.noSuchFile(name), "missing");
  if (!staysInside(name) || !fs.existsSync(dir)) throw missing;
  const git = new Git(config.commandEnv, dir);
  const reading = isolation
    ? fromBranch(git, isolation.branch, name, requireSmall)
    : fromDisk(config, dir, name, requireSmall);
  return reading.catch((error) => Promise.reject(error instanceof UserError ? error : missing));
}
