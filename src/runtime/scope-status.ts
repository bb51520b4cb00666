// Whether anything is moving a scope on, for fronts that only look.

import type { Run } from "../sessions/store/runs.ts";
import { loadsOf, unfinishedRuns, unfinishedRunsIn } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { conversationIn } from "../sessions/store/sessions.ts";
import type { Store } from "../store/store.ts";
import { resumesByItself } from "./auto-resume.ts";

/** `orphaned`: it has work left, and no live process. `retrying`: it is blocked, and a gateway will resume it by itself. */
export type ScopeStatus = "paused" | "held" | "orphaned" | "retrying" | "at-rest";

export async function scopeStatus({ db, owners }: Store, scopeId: string): Promise<ScopeStatus> {
  const runs = await unfinishedRunsIn(db, scopeId);
  const { owner, isPaused } = await readScope(db, scopeId);
  if (isPaused) return "paused";
  if (await owners.isAlive(owner)) return "held";
  if (owner !== null || loadsOf(runs).get(scopeId) === "working") return "orphaned";
  return runs.some(resumesByItself) ? "retrying" : "at-rest";
}

/** The work that nothing is moving on, or whose owner has let a deadline pass by `graceMs`. */
export async function stalledWork({ db, owners }: Store, graceMs: number) {
  const runs = await unfinishedRuns(db);
  const stalled: { name: string; reason: "overdue" | "paused" | "orphaned" }[] = [];
  for (const [id, load] of loadsOf(runs)) {
    const { owner, isPaused } = await readScope(db, id);
    const project = await db.selectFrom("projects").select("name").where("id", "=", id).executeTakeFirst();
    const name = project?.name ?? (await conversationIn(db, id))?.key ?? id;
    const isLate = (run: Run) =>
      run.scopeId === id && run.state === "running" && (run.deadlineAt ?? Infinity) + graceMs < Date.now();
    if (!(await owners.isAlive(owner)))
      stalled.push({ name, reason: isPaused || load === "blocked" ? "paused" : "orphaned" });
    else if (runs.some(isLate)) stalled.push({ name, reason: "overdue" });
  }
  return stalled;
}
