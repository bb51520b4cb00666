// What `pr` and `apply` know of a project that has come to rest.
import type { Config } from "../../config/config.ts";
import type { Secrets } from "../../config/secrets.ts";
import type { Round } from "../../history/rounds.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import type { Repository } from "../git/repository.ts";
import type { ProjectFile } from "../views/project-file.ts";
import type { Scratch } from "./scratch.ts";

export interface Work {
  id: string;
  config: Config;
  file: ProjectFile;
  settings: ScopeSettings;
  rounds: Round[];
  /** With worktrees: the team's commits on the project's branch, with those of undo and redo, oldest first. */
  commits: string[];
  /** The earliest time that one of the project's commits can have, as an option for git. */
  maxAge: string;
  repository: Repository;
  scratch: Scratch;
  secrets: Secrets;
  signal: AbortSignal;
}

/** Returns the commits after the last one for which `isThere` holds. */
export async function commitsAfter(commits: string[], isThere: (commit: string) => Promise<boolean> | boolean) {
  const later: string[] = [];
  for (const commit of commits.toReversed()) {
    if (await isThere(commit)) break;
    later.unshift(commit);
  }
  return later;
}
