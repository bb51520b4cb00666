// Takes a trial's requests through its engine, from wherever an earlier process has left them, with nobody to ask.
import type { Engine } from "../engine.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { addUsage, NO_USAGE } from "../models/usage.ts";
import type { RunOptions } from "../projects/launch.ts";
import { isUnfinished } from "../projects/lifecycle.ts";
import type { Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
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

async function resume({ store, projects, projectViews }: Engine, id: string): Promise<void> {
  const header = await projectViews.find(id);
  if (isUnfinished(header)) await store.transactSynced((await projects.prepareResume(header, {})).change);
}

export async function runRounds(engine: Engine, log: TrialLog, arm: Arm, requests: string[], options: RunOptions) {
  const { store, projectViews } = engine;
  const ids: string[] = [];
  for (const id of log.state.roundIds) if (await projectViews.header(id)) ids.push(id);
  // A follow-up that has started leads to its project, so several rounds may have one view.
  const views = async () => {
    const all = await Promise.all(ids.map((id) => projectViews.get(id)));
    return [...new Map(all.map((view) => [view.id, view])).values()];
  };
  const lastProject = async () => (await views()).findLast((view) => "file" in view);

  let claim: Claim = "unfinished";
  const inFlight = ids.at(-1);
  if (inFlight) {
    await resume(engine, inFlight);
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
  const usage = (await views()).map((view) => ("file" in view ? view.file : view).usage).reduce(addUsage, NO_USAGE);
  return { claim, usage, branch: (await lastProject())?.file.branch };
}
