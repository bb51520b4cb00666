// Takes a trial's requests through its engine, from wherever an earlier process has left them, with nobody to ask.
import { randomUUID } from "node:crypto";
import type { Engine } from "../engine.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { addUsage, NO_USAGE, type Usage } from "../models/usage.ts";
import type { RunOptions } from "../projects/launch.ts";
import type { Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import type { Caps } from "../sessions/caps.ts";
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

/**
 * One budget for all the rounds, of what the trial has not spent. Each process gets a new one, since a call that a stop
 * has cut off is charged its worst case, which could fail the arm at its cap.
 */
function budgetLeft({ maxTokens, maxCostUsd }: Caps, { inputTokens, outputTokens, costUsd }: Usage): Caps {
  // A cap of 0 is none.
  const left = (cap: number | undefined, spent: number) => cap && Math.max(cap - spent, Number.EPSILON);
  return {
    budgetId: randomUUID(),
    maxTokens: left(maxTokens, inputTokens + outputTokens),
    maxCostUsd: left(maxCostUsd, costUsd ?? 0),
  };
}

export async function runRounds(engine: Engine, log: TrialLog, arm: Arm, requests: string[], given: RunOptions) {
  const { store, projects, projectViews } = engine;
  const ids: string[] = [];
  for (const id of log.state.roundIds) if (await projectViews.header(id)) ids.push(id);
  // A follow-up that has started leads to its project, so several rounds may have one view.
  const views = async () => {
    const all = await Promise.all(ids.map((id) => projectViews.get(id)));
    return [...new Map(all.map((view) => [view.id, view])).values()];
  };
  const lastProject = async () => (await views()).findLast((view) => "file" in view);
  const spent = async () =>
    (await views()).map((view) => ("file" in view ? view.file : view).usage).reduce(addUsage, NO_USAGE);

  const budget = budgetLeft(given, await spent());
  const options = { ...given, ...budget };
  let claim: Claim = "unfinished";
  const inFlight = ids.at(-1);
  if (inFlight) {
    const { id } = await projectViews.find(inFlight);
    await store.transactSynced((tx) => projects.resume(tx, id, budget));
    claim = claimOf(await settle(engine, inFlight));
  }
  for (const request of requests.slice(ids.length)) {
    if (claim === "capped") break;
    const last = await lastProject();
    const project = last && { id: last.id, name: last.file.project };
    const earlier = requests.slice(0, ids.length);
    const { change } = await prepareRound[arm](engine, { request, earlier, project, options });
    const id = await store.transactSynced(async (tx) => {
      const { id } = await change(tx);
      await log.save({ roundIds: [...ids, id] });
      return id;
    });
    ids.push(id);
    claim = claimOf(await settle(engine, id));
  }
  return { claim, usage: await spent(), branch: (await lastProject())?.file.branch };
}
