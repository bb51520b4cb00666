// A follow-up is planned as a request of its own, so its project stays as it is until the plan starts. One transaction then
// gives the project the plan's tasks and the cost of planning, as a new round.
import type { Deps } from "../../deps.ts";
import { type Round, roundsOf } from "../../history/rounds.ts";
import { localizeAll, messagesIn, UserError } from "../../i18n/messages.ts";
import { unblockRuns } from "../../runtime/blocking.ts";
import { attach, checkAttachments } from "../../sessions/inputs/attachments.ts";
import { grantsIn } from "../../sessions/setup/grants.ts";
import { readScope, type ScopeSettings } from "../../sessions/store/scopes.ts";
import { lastCallId, rebookCalls } from "../../sessions/store/usage.ts";
import { contained } from "../../store/faults.ts";
import type { Tx } from "../../store/store.ts";
import { redirectProxyRuns, startProxyRun } from "../chat/chat-link.ts";
import { type Dialogue, type PastRound, roundNumberOf } from "../dialogue.ts";
import { isolationForNextRound } from "../git/next-round.ts";
import { type Draft, PlanOutdated, type Proposal, type RunOptions } from "../launch.ts";
import type { ProjectRef } from "../lifecycle.ts";
import { levelOf } from "../plan/levels.ts";
import type { NewRound } from "../scheduler/scheduler.ts";
import { changePhase, type Project, saveRoundFiles, saveWarnings } from "../store.ts";
import { reportPartsOf } from "../views/report-parts.ts";
import { checkWorkDir } from "../work-dir.ts";
import { mergeFollowUp } from "./plan.ts";
import { followUpPrompt } from "./prompt.ts";
import { UndoneWork } from "./undone.ts";

type FollowUpDeps = Deps<"config" | "store" | "lease" | "projectStore" | "scheduler" | "preflight"> &
  Deps<"projectViews" | "projectHistory" | "worktrees">;

/** Changes whenever the project, or what has been undone of it, does. */
const fingerprintOf = ({ version }: Project, history: Round[]) =>
  JSON.stringify([version, history.map(({ state }) => state)]);

function requireAtRest({ name, phase, graph }: Project): void {
  if (phase === "cancelled") throw new UserError((t) => t.followUps.isCancelled(name), "untimely");
  if (phase !== "idle") throw new UserError((t) => t.followUps.notAtRest(name), "untimely");
  if (graph.count("asking") > 0) throw new UserError((t) => t.followUps.hasQuestion(name), "untimely");
}

/** The settings that belong to the project, and not to a round. */
function lastingIn(settings: ScopeSettings): ScopeSettings {
  const { language, isolation, delivery, pauses, attachments, origin, replyTo, isOnlyWatched } = settings;
  return { language, isolation, delivery, pauses, attachments, origin, replyTo, isOnlyWatched };
}

export class FollowUps {
  constructor(private readonly deps: FollowUpDeps) {}

  /** Refuses a project that cannot be followed up now. Returns the options of the new round: the last one's, unless they are given. */
  async optionsFor(id: string, given: RunOptions): Promise<RunOptions> {
    const { config, store, projectStore } = this.deps;
    requireAtRest(await projectStore.loadCopy(store, id));
    const { settings } = await readScope(store.db, id);
    await checkWorkDir(config(), settings, given.dir);
    await isolationForNextRound(this.deps, id);
    const { dir, model, concurrency, maxTokens, maxCostUsd, hostAnswers } = settings;
    return {
      ...{ dir, model, concurrency, maxTokens, maxCostUsd, hostAnswers, ...grantsIn(settings), ...given },
      mustSandbox: settings.mustSandbox || given.mustSandbox,
      submitterIds: [...(settings.submitterIds ?? []), ...(given.submitterIds ?? [])],
    };
  }

  async backgroundFor(id: string, request: string) {
    const { store, projectStore, projectHistory } = this.deps;
    const project = await projectStore.loadCopy(store, id);
    const { has: isUndone } = new UndoneWork(project, await projectHistory.authorsOf(id));
    // The history may have been pruned, and the planner can still read the files. `contained` rethrows a fault of the store.
    const diffs = await projectHistory.diff(id).catch((error) => contained(error) && []);
    const text = (fullTexts: string) => followUpPrompt(project, { request, diffs, isUndone, fullTexts });
    return { text, language: project.fields.language };
  }

  /** Drafts the next round. The draft's plan has only the tasks that are to run. */
  async draft(proposal: Proposal, { projectId: id, request }: NonNullable<Proposal["followUp"]>): Promise<Draft> {
    const [config, { store, projectStore, projectHistory, preflight }] = [this.deps.config(), this.deps];
    const [project, history] = [await projectStore.loadCopy(store, id), await roundsOf(store.db, id)];
    requireAtRest(project);
    const undone = new UndoneWork(project, await projectHistory.authorsOf(id));
    const given = { ...proposal.plan, tasks: proposal.plan.tasks.filter(({ isLastReview }) => !isLastReview) };
    const merged = await mergeFollowUp(config, project, undone, given);
    if ("errors" in merged)
      throw new UserError((t) => t.plan.invalid(t.ui.review.source, localizeAll(merged.errors, t)));

    const { attach: files, ...options } = proposal.options;
    checkAttachments(files);
    await checkWorkDir(config, project.settings, options.dir);
    const isolation = await isolationForNextRound(this.deps, id);
    const settings = { ...lastingIn(project.settings), ...options, dir: options.dir ?? "" };
    const { name, fields } = project;
    const { assumptions } = given;
    const setup = given.setup?.length ? given.setup : fields.setup;
    const { criteria, retired, retires } = merged;
    const plan = {
      ...given,
      project: name,
      isolation: fields.isolation,
      setup,
      criteria,
      retires: retired,
      tasks: merged.due,
    };
    const warnings = [...(proposal.warnings ?? []), ...(await preflight.team({ id, settings }, plan))];
    const past = await this.pastRoundsOf(project, history, undone);

    const start = async (tx: Tx): Promise<ProjectRef> => {
      const dialogue: Dialogue = {
        past,
        answers: proposal.answers ?? [],
        followUp: { request, retired, retires, startedAt: tx.now, afterCallId: await lastCallId(tx.db, id) },
      };
      await this.absorbRequest(tx, proposal.scopeId ?? "", id);
      const present = await projectStore.loadToChange(tx, id);
      requireAtRest(present);
      if (fingerprintOf(present, await roundsOf(tx.db, id)) !== fingerprintOf(project, history))
        throw new PlanOutdated();
      const level = fields.level === "S" ? levelOf({ ...plan, tasks: merged.tasks }) : fields.level;
      Object.assign(present, { dialogue, fields: { ...fields, criteria, assumptions, setup, level } });
      await saveWarnings(tx, id, localizeAll(warnings, messagesIn(fields.language ?? config.language)));
      await saveRoundFiles(tx, id, []);
      const attachments = [...new Set([...(settings.attachments ?? []), ...attach(settings.dir, files)])];
      // A person who was shown the plan has agreed to what it retires.
      const loosened = proposal.isShown ? [] : retires;
      await this.beginRound(
        tx,
        project,
        { ...options, attachments, isolation },
        { request, tasks: merged.tasks, retired, loosened },
      );
      return { id, name };
    };
    return { id, name, plan, settings, warnings, start };
  }

  private async pastRoundsOf(project: Project, history: Round[], undone: UndoneWork): Promise<PastRound[]> {
    const snapshot = await this.deps.projectViews.snapshot(project.id);
    const { file, round } = snapshot;
    const parts = reportPartsOf(snapshot, messagesIn(file.language ?? this.deps.config().language));
    const { number: _, ...ending } = round;
    const lastHistoryRound = history.at(-1)?.number ?? 0;
    const { retires = [] } = project.dialogue.followUp ?? {};
    const past = [...project.dialogue.past, { ...ending, retires, report: file.finalMessage, parts, lastHistoryRound }];
    return past.map((one, index) => ({ ...one, isUndone: undone.hasRound(index + 1) }));
  }

  private async absorbRequest(tx: Tx, requestId: string, id: string): Promise<void> {
    if (!(await changePhase(tx, requestId, "merge"))) throw new UserError((t) => t.gateway.notUnderReview, "untimely");
    await rebookCalls(tx, requestId, id);
    await redirectProxyRuns(tx, requestId, id);
    await this.deps.lease.release(tx, requestId);
  }

  private async beginRound(tx: Tx, project: Project, settings: ScopeSettings, change: Omit<NewRound, "pastRound">) {
    const { config, lease, scheduler } = this.deps;
    const { id, name, dialogue } = project;
    await scheduler.reconfigure(tx, id, (stored) => ({ ...lastingIn(stored), ...settings }));
    await startProxyRun(config(), tx, id, name);
    await lease.acquire(tx, id);
    await unblockRuns(tx, id);
    await scheduler.apply(tx, id, { type: "followed-up", pastRound: roundNumberOf(dialogue), ...change });
  }
}
