// Takes a trial's requests through its engine, from wherever an earlier process has left them, with nobody to ask.

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../engine.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { addUsage, NO_USAGE, type Usage } from "../models/usage.ts";
import type { RunOptions } from "../projects/launch.ts";
import type { FileTask, Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import { type Arm, prepareRound } from "./arms.ts";
import type { Claim, TrialLog } from "./trial-log.ts";

type View = Snapshot | RequestView;

/** A trial cannot go on, for a cause that is no failure of its arm, such as an outage or a wrong key. */
export class TrialStopped extends Error {
  constructor(readonly text: LocalizedText) {
    super("a trial has stopped");
  }
}

function stopCauseOf(view: View): LocalizedText | undefined {
  const paused: LocalizedText = (t) => t.eval.trialPaused;
  if (!("file" in view)) return view.status === "failed" ? undefined : (t) => view.error ?? paused(t);
  const lacksModel = view.blockage?.reasons.some((reason) => reason === "outage" || reason === "unusable");
  return lacksModel ? view.blockage?.text : view.isPaused ? paused : undefined;
}

function claimOf(view: View): Claim {
  if (!("file" in view)) return view.request.isAtCap ? "capped" : "unfinished";
  return view.blockage?.reasons.includes("cap") ? "capped" : (view.file.outcome ?? "unfinished");
}

/** Whether some round has more than one task beside its last review. */
function hasTeam(tasks: FileTask[]): boolean {
  const rounds = tasks.filter(({ isLastReview }) => !isLastReview).map(({ round }) => round);
  return new Set(rounds).size < rounds.length;
}

/** Waits until a round has come to rest, and approves each checkpoint on the way. */
async function settle(engine: Engine, id: string): Promise<View> {
  const { store, projects, projectViews } = engine;
  const view = await projects.wait(id);
  const cause = stopCauseOf(view);
  if (cause) throw new TrialStopped(cause);
  const [checkpoint] = "file" in view && view.file.status === "active" ? await projectViews.checkpoints(view.id) : [];
  if (!checkpoint) return view;
  await store.transactSynced(await projects.prepareDecision(view.id, { type: "approve", taskId: checkpoint.taskId }));
  return settle(engine, view.id);
}

/** A new budget, of what the trial has not spent. */
function budgetLeft({ maxTokens, maxCostUsd }: Caps, { inputTokens, outputTokens, costUsd }: Usage): Caps {
  // A cap of 0 is none.
  const left = (cap: number | undefined, spent: number) => cap && Math.max(cap - spent, Number.EPSILON);
  return {
    budgetId: randomUUID(),
    maxTokens: left(maxTokens, inputTokens + outputTokens),
    maxCostUsd: left(maxCostUsd, costUsd ?? 0),
  };
}

/** Takes each round's view. A follow-up that has started leads to its project, so several rounds may have the same. */
function standingOf(views: View[]) {
  const usages = new Map(views.map((view) => [view.id, ("file" in view ? view.file : view).usage]));
  const last = views.findLast((view) => "file" in view);
  return {
    usage: [...usages.values()].reduce(addUsage, NO_USAGE),
    lastProject: last,
    firstUnplanned: last ? views.lastIndexOf(last) + 1 : 0,
  };
}

export async function runRounds(engine: Engine, log: TrialLog, arm: Arm, requests: string[], given: RunOptions) {
  const { store, projects, projectViews } = engine;
  const ids: string[] = [];
  for (const id of log.state.roundIds) if (await projectViews.header(id)) ids.push(id);
  const standing = async () => standingOf(await Promise.all(ids.map((id) => projectViews.get(id))));
  const spent = async () => (await standing()).usage;

  // A call that a stop or the provider has cut off is charged its worst case, which is no fault of the arm. So a round
  // is at its cap only when a new budget has let it spend nothing.
  const resume = async (roundId: string): Promise<Claim> => {
    const [{ id }, before] = [await projectViews.find(roundId), await spent()];
    await store.transactSynced((tx) => projects.resume(tx, id, budgetLeft(given, before)));
    const claim = claimOf(await settle(engine, roundId));
    return claim === "capped" && !isDeepStrictEqual(await spent(), before) ? resume(roundId) : claim;
  };

  const inFlight = ids.at(-1);
  let claim = inFlight ? await resume(inFlight) : "unfinished";
  for (const request of requests.slice(ids.length)) {
    if (claim === "capped") break;
    const { usage, lastProject, firstUnplanned } = await standing();
    const project = lastProject && { id: lastProject.id, name: lastProject.file.project };
    const earlier = requests.slice(0, ids.length);
    const unplanned = earlier.slice(firstUnplanned);
    const options = { ...given, ...budgetLeft(given, usage) };
    const { change } = await prepareRound[arm](engine, { request, earlier, unplanned, project, options });
    const id = await store.transactSynced(async (tx) => {
      const { id } = await change(tx);
      await log.save({ roundIds: [...ids, id] });
      return id;
    });
    ids.push(id);
    claim = claimOf(await settle(engine, id));
    if (claim === "capped") claim = await resume(id);
  }
  const { usage, lastProject } = await standing();
  const { branch, tasks = [] } = lastProject?.file ?? {};
  return { claim, usage, branch, wasTeam: hasTeam(tasks) };
}
