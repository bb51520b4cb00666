// The directory that a project works in.

import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import { requireWorkDir } from "../history/work-dir.ts";
import { UserError } from "../i18n/messages.ts";
import { ensureWritable } from "../input/files.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import { Repository } from "./git/repository.ts";
import { fileNameOf } from "./names.ts";

export const projectsRoot = ({ home, paths, env }: Config) => home.expand(requireExpanded(paths.projectsRoot, env));

export const defaultDir = (config: Config, name: string) => path.join(projectsRoot(config), fileNameOf(name));

/** Makes the directory, unless agents may not work in it. Without one, the folder in which new ones are made. */
export function prepareDir(config: Config, dir: string | undefined): void {
  requireWorkDir(config, dir ?? defaultDir(config, "project"));
  ensureWritable(dir ?? projectsRoot(config));
}

/** Refuses a directory that the work cannot go on in. To make one again that is gone would leave it without its files. */
export async function checkWorkDir(config: Config, { dir = "", isolation }: ScopeSettings, newDir?: string) {
  if (!newDir && !fs.existsSync(dir)) throw new UserError((t) => t.project.dirGone(dir));
  if (isolation && (await (await Repository.around(config.commandEnv, newDir ?? dir)).isCheckedOut(isolation.branch)))
    throw new UserError((t) => t.worktree.checkedOut(isolation.branch));
  if (newDir) prepareDir(config, newDir);
  else requireWorkDir(config, dir);
}
