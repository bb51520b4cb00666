// Manages the worktrees of all projects: their paths, their locks and their removal.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Home } from "../../config/home.ts";
import type { Deps } from "../../deps.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { WORKTREES_LOCK } from "../../store/store.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { worktreeNamesOf } from "../attempts/candidates.ts";
import { isSettled } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { removeCheckout } from "./checkout.ts";
import { Repository } from "./repository.ts";
import { type Assignment, Worktree } from "./worktree.ts";
import { WorktreeGit } from "./worktree-git.ts";

/** Git names its record of a worktree after the folder, so the folder's name is unique among all projects. */
export function worktreeOf(home: Home, projectId: string, taskId: string): string {
  const digest = createHash("sha256").update(`${projectId} ${taskId}`).digest("hex").slice(0, 16);
  return path.join(home.worktreesOf(projectId), `muster-${digest}`);
}

export class Worktrees {
  constructor(private readonly deps: Deps<"config" | "store">) {}

  async of(turn: OpenTurn, assignment: Assignment): Promise<Worktree> {
    const { scope, run, deadline, signal } = turn;
    const { dir, isolation } = scope;
    if (!dir || !isolation) throw new Error(`Project ${run.scopeId} has no worktrees`);
    const { commandEnv: env, secrets } = this.deps.config();
    const repository = await Repository.around(env, dir);
    let forFilters: Shell | undefined;
    const confined: Shell["confined"] = (...given) => {
      forFilters = turn.openShell([]);
      return forFilters.confined(...given);
    };
    return new Worktree(turn, assignment, {
      repository,
      gits: await WorktreeGit.of(repository, env, { confined, t: turn.t }),
      close: async () => forFilters?.close(),
      isolation,
      env,
      secrets,
      exclusively: (work) => this.exclusively(work, signal),
      acquireSetupLock: () => deadline.stoppedWhile(() => this.deps.store.lock(`setup-${run.scopeId}`, signal)),
      acquireMergeLock: () => deadline.stoppedWhile(() => this.deps.store.lock(run.scopeId, signal)),
    });
  }

  /** Removes a project's worktrees, except those that an unfinished task will reuse. `load` re-reads the project. */
  async removeFinished(projectId: string, load: () => Promise<Project>): Promise<void> {
    const { home, commandEnv } = this.deps.config();
    const folder = home.worktreesOf(projectId);
    if (!fs.existsSync(folder)) return;
    await this.exclusively(async () => {
      const { graph, settings } = await load();
      const unfinished = graph.listed.filter(({ state }) => !isSettled(state.status) && state.status !== "cancelled");
      const wanted = new Set(
        unfinished.flatMap(({ task }) => worktreeNamesOf(task)).map((name) => worktreeOf(home, projectId, name)),
      );
      // The repository may be gone.
      const repository = await Repository.around(commandEnv, settings.dir ?? "").catch(() => undefined);
      // Another process may have removed the folder meanwhile.
      if (!fs.existsSync(folder)) return;
      for (const name of fs.readdirSync(folder)) {
        const root = path.join(folder, name.replace(/\..*/, ""));
        if (wanted.has(root)) continue;
        await removeCheckout(repository?.gitDir, root);
        fs.rmSync(path.join(folder, name), { force: true });
      }
      if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
    });
  }

  async exclusively<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const unlock = await this.deps.store.lock(WORKTREES_LOCK, signal ?? new AbortController().signal);
    return work().finally(unlock);
  }
}
