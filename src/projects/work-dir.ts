// The directory that a project works in.

import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import { UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import { guardedPaths, isWithin, realPath } from "../tools/access.ts";
import { Repository } from "./git/repository.ts";
import { fileNameOf } from "./names.ts";

export const projectsRoot = ({ home, paths, env }: Config) => home.expand(requireExpanded(paths.projectsRoot, env));

export const defaultDir = (config: Config, name: string) => path.join(projectsRoot(config), fileNameOf(name));

/** Makes the directory, unless agents could not work in it. */
export function prepareDir(config: Config, dir = projectsRoot(config)): void {
  const { hidden, tasks } = guardedPaths(config);
  const real = realPath(dir);
  if (hidden.includes(real) || isWithin(tasks, real)) throw new UserError((t) => t.project.forbiddenDir(dir));
  ensureWritable(dir);
}

/** Refuses a directory that the work cannot go on in. To make one again that is gone would leave it without its files. */
export async function checkWorkDir(config: Config, { dir = "", isolation }: ScopeSettings, newDir?: string) {
  if (!newDir && !fs.existsSync(dir)) throw new UserError((t) => t.project.dirGone(dir));
  if (isolation && (await (await Repository.around(config.commandEnv, newDir ?? dir)).isCheckedOut(isolation.branch)))
    throw new UserError((t) => t.worktree.checkedOut(isolation.branch));
  if (newDir) prepareDir(config, newDir);
}
