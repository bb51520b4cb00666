// Builds a project's snapshot from the store: its project file, and its report once it has come to rest.

import type { Config } from "../../config/config.ts";
import { isWork, roundsOf } from "../../history/rounds.ts";
import { messagesIn } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { SCRIPTED_MODEL } from "../../models/scripted.ts";
import { addUsage, NO_USAGE } from "../../models/usage.ts";
import { blockageOf, isProviderBlocker } from "../../runtime/blocking.ts";
import { type Activity, awaitsAnswer, type Run, runsOf, unfinishedRunsIn } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { usageAround, usageByTask, usageOfScope } from "../../sessions/store/usage.ts";
import type { Owners } from "../../store/owners.ts";
import type { Db } from "../../store/store.ts";
import { shownRunsOf } from "../attempts/candidates.ts";
import { roundNumberOf, shownQuestion } from "../dialogue.ts";
import { lacksSearch } from "../plan/search.ts";
import { filesAssumedAway } from "../planner/misreadings.ts";
import { displayStatusOf, isSettled, type Node } from "../scheduler/graph.ts";
import { type Project, readProgress } from "../store.ts";
import { checksPassed, reviewedBy, verdictOn } from "./outcome.ts";
import type { FileTask, ProjectFile, Snapshot, WaitingOn } from "./project-file.ts";
import { type Facts, reportOf } from "./report.ts";
import { WorkingTime } from "./working-time.ts";

const iso = (time: number | undefined) => (time === undefined ? null : new Date(time).toISOString());

const waitingForTasks = (nodes: Node[]): WaitingOn => ({
  reason: "dependencies",
  tasks: nodes.filter(({ state }) => !isSettled(state.status)).map(({ task }) => task.id),
});

function waitingOn(node: Node, isBlocked: boolean, isHeld: boolean, run?: Run): WaitingOn | undefined {
  const { task, state, dependencies, parent, items } = node;
  switch (state.status) {
    case "pending":
      return waitingForTasks(parent?.dependencies ?? dependencies);
    case "expanded":
      return waitingForTasks(items);
    case "replanning":
      return { reason: isHeld ? "planner" : "resume" };
    case "asking":
      return { reason: "answer", ...(state.question && shownQuestion(state.question)) };
    case "waiting":
      return { reason: task.type === "checkpoint" ? "approval" : "result" };
    case "failed":
      return { reason: "failure" };
    case "queued":
    case "starting":
    case "answered":
      return { reason: isBlocked ? "blocked" : isHeld ? "slot" : "resume" };
    case "in-progress":
      if (isHeld && run?.wait?.for === "directory") return { reason: "directory", project: run.wait.project };
      return isHeld && run?.state !== "queued" ? undefined : { reason: isHeld ? "slot" : "resume" };
    default:
      return undefined;
  }
}

type Derived = Pick<FileTask, "usage" | "waitingOn" | "checked" | "error" | "round">;

function fileTask(node: Node, run: Run | undefined, derived: Derived): FileTask {
  const { task, state } = node;
  const { missing, checkedAt: _, ...proof } = state.proof ?? {};
  const facts = Object.entries(proof).filter(([, fact]) => [fact ?? []].flat().length > 0);
  return {
    ...task,
    missing: missing?.length ? missing : undefined,
    proof: facts.length > 0 ? Object.fromEntries(facts) : undefined,
    agentId: task.type === "checkpoint" ? null : (task.agentId ?? "main"),
    status: displayStatusOf(state.status),
    result: state.result ?? "",
    retries: state.retries,
    startedAt: iso(state.startedAt),
    completedAt: iso(state.completedAt),
    sessionKey:
      run?.sessionKey ?? (isSettled(state.status) && typeof task.sessionKey === "string" ? task.sessionKey : null),
    doneBy: state.doneBy,
    ...derived,
  };
}

/** Must be called inside the read transaction that loaded the project. */
export async function snapshotOf(db: Db, config: Config, owners: Owners, project: Project): Promise<Snapshot> {
  const { id, name, fields, graph, settings, version, dialogue } = project;
  const [{ followUp }, number] = [dialogue, roundNumberOf(dialogue)];
  const progress = await readProgress(db, id);
  const scope = await readScope(db, id);
  const isHeld = await owners.isAlive(scope.owner);
  const runs = await runsOf(db, id);
  const attempts = runs.filter(({ kind }) => kind.type === "task");
  const atWork = runs.filter(({ kind }) => ["task", "replan", "final-check"].includes(kind.type));
  const time = new WorkingTime(atWork, scope.settings.pauses ?? [], isHeld);
  const lastRuns = shownRunsOf(attempts);
  const usages = await usageByTask(db, id);
  const t = messagesIn(fields.language ?? config.language);

  const open = await unfinishedRunsIn(db, id);
  // Keyed by task id. The blocked run may be a sub-agent's.
  const blockers = new Map(open.flatMap(({ taskId, blocker }) => (blocker ? [[taskId, blocker]] : [])));
  const running = open.filter(({ state }) => isHeld && state === "running");
  const outages = new Map(
    running.flatMap(({ taskId, activity }) => (activity?.provider ? [[taskId, activity.provider]] : [])),
  );
  const blockage = await blockageOf(db, config, id);
  // Whoever reads `completed` expects the outcome and the files, which come a moment after the last task.
  const isWindingUp = graph.status === "completed" && project.phase !== "idle" && progress.workingSince !== null;
  const status = blockage ? "blocked" : isWindingUp ? "active" : graph.status;

  const activities = new Map<string, Activity>();
  const { listed } = graph;
  const reviewed = reviewedBy(listed);
  const tasks = listed.map((node) => {
    const taskId = node.task.id;
    const run = lastRuns.get(taskId);
    const [blocker, provider] = [blockers.get(taskId), outages.get(taskId)];
    const isAtWork =
      run?.state === "running" || (run?.state === "waiting" && run.wait?.for !== "directory" && !awaitsAnswer(run));
    if (isHeld && !blocker && isAtWork) activities.set(taskId, { step: 1, ...run.activity, provider });
    const lacksModel = provider !== undefined || isProviderBlocker(blocker);
    const atCap: WaitingOn | undefined = blocker && { reason: "cap" };
    const otherWait = atCap ?? waitingOn(node, status === "blocked", isHeld, run);
    return fileTask(node, run, {
      usage: usages.get(taskId) ?? NO_USAGE,
      error: isProviderBlocker(blocker) ? blocker.error : (node.state.error ?? ""),
      waitingOn: lacksModel ? { reason: "provider", ...provider } : otherWait,
      checked: checksPassed(node, reviewed),
      round: followUp && (node.state.pastRound ?? number),
    });
  });
  const failed = tasks.filter(({ status }) => status === "failed");
  const blockedReasons = [
    ...failed.map((task) => t.report.blockedBy(task.id, task.error)),
    blockage?.text(t),
    graph.status === "blocked" && graph.isAllSkipped && t.proof.allSkipped,
  ];
  const file: ProjectFile = {
    ...fields,
    project: name,
    status,
    outcome: undefined,
    missing: undefined,
    created: new Date(Date.parse(stringOf(fields.created)) || progress.createdAt).toISOString(),
    updated: new Date(progress.updatedAt).toISOString(),
    dir: settings.dir ?? "",
    branch: settings.isolation?.branch,
    usage: [...usages.values()].reduce(addUsage, NO_USAGE),
    blockedReason: blockedReasons.filter(Boolean).join("\n") || undefined,
    deliverables: progress.deliverables?.map(({ taskIds: _, ...shown }) => shown) ?? fields.deliverables ?? [],
    tasks,
    answers: dialogue.answers.length > 0 ? dialogue.answers : undefined,
    rounds: undefined,
    summary: "",
    finalMessage: "",
  };
  let proof = "";
  const usage = followUp ? await usageOfScope(db, id, followUp.afterCallId) : file.usage;
  const own = followUp ? tasks.filter(({ round }) => round === number) : tasks;
  const reported = { ...file, tasks: own, usage };
  let facts: Facts | undefined;
  if (progress.workingSince === null && progress.deliverables) {
    const startedAt = followUp?.startedAt ?? progress.createdAt;
    const files = progress.roundFiles ?? progress.deliverables;
    const lastRound = (await roundsOf(db, id)).findLast(
      (round) => round.revert !== null && round.touchedAt >= startedAt && isWork(round, settings),
    )?.state;
    const isUndone = lastRound !== undefined && lastRound !== "done";
    // An answer or a follow-up may have changed a file's name.
    const request = followUp || file.answers ? "" : (file.goal ?? "");
    const written = files.flatMap(({ path, change }) => (change === "deleted" ? [] : path));
    const unsaved = filesAssumedAway(request, file.assumptions ?? [], written);
    const verdict = status === "completed" ? verdictOn(graph, files, { isUndone, unsaved }) : undefined;
    const missing = own.flatMap((task) => task.missing ?? []);
    if (verdict) Object.assign(file, { outcome: verdict.outcome, missing: missing.length > 0 ? missing : undefined });
    const { finalCheck, escalatedAfterCallId } = graph.counters;
    facts = {
      verdict,
      rechecked: finalCheck?.state === "passed" ? finalCheck.taskIds : [],
      blockage,
      dropped: graph.counters.dropped ?? [],
      stages: escalatedAfterCallId ? await usageAround(db, id, escalatedAfterCallId, followUp?.afterCallId) : undefined,
      files,
      dialogue,
      lastRound,
      elapsedMs: time.at(Date.now()) - time.at(startedAt),
      lackedSearch: lacksSearch(config, { id, settings }, own),
      lackedSandbox: scope.settings.lackedSandbox ?? false,
      grants: scope.settings,
      refused: scope.settings.refused ?? {},
      wasScripted: own.some(({ model }) => model === SCRIPTED_MODEL),
    };
    const report = reportOf(reported, facts, t);
    [file.summary, file.finalMessage, proof] = [report.summary, report.finalMessage, report.proof];
  }
  const { goal = "", criteria = [], outcome } = file;
  const round = {
    number,
    request: followUp?.request ?? goal,
    criteria,
    answers: dialogue.answers,
    status,
    outcome,
    usage,
    proof,
  };
  const past = dialogue.past.map(
    ({ lastHistoryRound: _, isUndone: __, retires: ___, parts: ____, ...shown }, index) => ({
      number: index + 1,
      ...shown,
    }),
  );
  if (followUp) file.rounds = [...past, round];
  const awaitsCheck = !isHeld && graph.counters.finalCheck?.state === "running";
  const isPaused = awaitsCheck || tasks.some(({ waitingOn }) => waitingOn?.reason === "resume");
  const { warnings } = progress;
  return {
    id,
    file,
    round,
    reported,
    facts,
    attempts,
    time,
    blockage,
    activities,
    isHeld,
    isPaused,
    version,
    warnings,
  };
}
