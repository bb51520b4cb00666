// A project before it has a graph. Planning is a run like any other, in the project's own scope, so it survives a crash
// and its usage is the project's.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ignoredTools } from "../../agent/forced-calls.ts";
import { lastExchange } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { requireWorkDir } from "../../history/work-dir.ts";
import { dashboardMessagesIn } from "../../i18n/dashboard-wording.ts";
import type { LocalizedText, Messages } from "../../i18n/messages.ts";
import { messagesIn, UserError } from "../../i18n/messages.ts";
import { parseStrict } from "../../input/parse.ts";
import { post } from "../../outbox/outbox.ts";
import { blockerText, isProviderBlocker } from "../../runtime/blocking.ts";
import {
  attach,
  type Copy,
  checkAttachments,
  removeCopy,
  removeStaged,
  stagingDirOf,
} from "../../sessions/inputs/attachments.ts";
import { grantsIn } from "../../sessions/setup/grants.ts";
import { attachedFiles } from "../../sessions/store/attached.ts";
import type { Blocker } from "../../sessions/store/runs.ts";
import { unfinishedRuns } from "../../sessions/store/runs.ts";
import { amendScope, readScope, type ScopeSettings, saveScope } from "../../sessions/store/scopes.ts";
import { readEntries } from "../../sessions/store/transcripts.ts";
import { recordEvent } from "../../store/events.ts";
import { contained } from "../../store/faults.ts";
import type { Store, Tx } from "../../store/store.ts";
import { realPath } from "../../tools/access.ts";
import type { Outcome } from "../../tools/tool.ts";
import { endProxyRuns, reportSetback, startProxyRun } from "../chat/chat-link.ts";
import { plannedByMain } from "../checks/permission.ts";
import type { Prepared, Proposal, RunOptions, Submission } from "../launch.ts";
import { isUnfinished, type ProjectRequest, type RequestHeader, withPersonInvolved } from "../lifecycle.ts";
import { nameFrom } from "../names.ts";
import { type Plan, planSchema } from "../plan/schema.ts";
import { allTemplates } from "../plan/templates.ts";
import { acceptPlan } from "../plan/validate.ts";
import { answerableIn, questionText, slashAnswer } from "../questions/text.ts";
import { changePhase, insertRequest, openFollowUpOf, projectWithId, requestWithId, saveRequest } from "../store.ts";
import { plannerSetup, SUBMIT_PLAN } from "./setup.ts";
import { lastPlanOf, plannerRunOf, startPlanner } from "./start.ts";

/** Whether the terminal that was to ask for its approval has gone. */
export const isAbandoned = async ({ owners }: Store, { approval }: ProjectRequest): Promise<boolean> =>
  approval.by === "terminal" && !(await owners.isAlive(approval.askedBy));

/** What a person is told about a request that is blocked for want of a model. */
export const blockedText = (blocker: Blocker & { error: string }, t: Messages): string =>
  `${t.cli.noPlan(blocker.error)}\n${t.outage.remedies[blocker.reason]("muster resume")}`;

export const plannerOptionsIn = ({ dir: _, concurrency: __, allowNet: ___, ...options }: RunOptions) => options;

type RequestDeps = Deps<"config" | "store" | "agents" | "lifecycle" | "lease" | "launcher" | "followUps">;

/** `shownPlan` is one that no planner made, such as a template's, and the last of `answers` is a change to it. */
export type NewRequest = Pick<ProjectRequest, "text" | "options" | "approval" | "followsUp" | "answers"> & {
  shownPlan?: Plan | undefined;
};

export class Requests {
  constructor(private readonly deps: RequestDeps) {}

  /** Checks that the planner can run. The change stores the request and queues the planner. */
  async prepare({ shownPlan, ...given }: NewRequest): Promise<Submission> {
    const [config, { lease }] = [this.deps.config(), this.deps];
    const [id, text] = [randomUUID(), config.secrets.mask(given.text)];
    const { followsUp } = given;
    // Each round has its cap to itself.
    const chosen = followsUp ? { budgetId: id, ...given.options } : given.options;
    const { dir, model, origin, replyTo, mayAsk, isOneAgent, maxTokens, maxCostUsd, budgetId } = chosen;
    checkAttachments(chosen.attach);
    if (dir) requireWorkDir(config, dir);
    const inputsDir = dir ?? stagingDirOf(config, id);
    const looksAt = chosen.attach || (dir && fs.existsSync(dir)) ? inputsDir : undefined;
    const scope = {
      dir: looksAt,
      language: chosen.language,
      model,
      origin,
      replyTo,
      mayAsk,
      isOneAgent,
      maxTokens,
      maxCostUsd,
      budgetId,
      ...grantsIn(chosen),
    };
    const { setup, background, warnings } = await this.plannerFor(id, { ...given, text }, scope);
    const change = async (tx: Tx) => {
      // Whoever asks again for what is blocked does not want it done twice.
      const replaced = new Set<string>();
      for (const { blocker, kind, scopeId } of await unfinishedRuns(tx.db)) {
        const other = blocker && kind.type === "plan" ? (await projectWithId(tx.db, scopeId))?.request : undefined;
        if (other?.text === text && other.options.dir === dir) replaced.add(scopeId);
      }
      const rival = followsUp && (await openFollowUpOf(tx.db, followsUp.id));
      if (rival?.request && (await isAbandoned(this.deps.store, rival.request))) replaced.add(rival.id);
      if (rival && !replaced.has(rival.id))
        throw new UserError((t) => t.followUps.isOpen(followsUp.name, rival.name), "untimely");
      const copies: Copy[] = [];
      const attachments = chosen.attach && attach(inputsDir, chosen.attach, copies);
      const options = { ...chosen, attach: attachments?.map((name) => path.join(inputsDir, name)) };
      const request = { ...given, text, options, ...(dir && copies.length > 0 && { copies }) };
      await saveScope(tx, id, { ...setup.scope, attachments });
      // Only now, so that they leave the attachments that this request shares with them.
      for (const other of replaced) await this.cancel(tx, other);
      await insertRequest(tx, id, request);
      await startPlanner(tx, config, setup, request, { ...background, lastPlan: shownPlan });
      await lease.acquire(tx, id);
      return { id };
    };
    return { warnings, change };
  }

  /** Sends a plan that awaits approval back to the planner, with what the person wants changed in `lastPlan`. */
  async prepareRevision(id: string, text: string, lastPlan: Plan): Promise<Submission> {
    const [config, { store, lease }] = [this.deps.config(), this.deps];
    const seen = await plannerRunOf(store.db, id);
    const { settings } = await readScope(store.db, id);
    const { setup, background, warnings } = await this.plannerFor(
      id,
      (await requestWithId(store.db, id)).request,
      settings,
    );
    const change = async (tx: Tx) => {
      if ((await plannerRunOf(tx.db, id)).id !== seen.id || !(await changePhase(tx, id, "revise")))
        throw new UserError((t) => t.gateway.notUnderReview, "untimely");
      const { request: earlier } = await requestWithId(tx.db, id);
      const request = {
        ...withPersonInvolved(earlier),
        error: undefined,
        answers: [...(earlier.answers ?? []), { text }],
      };
      await saveRequest(tx, id, request);
      await startPlanner(tx, config, setup, request, { ...background, lastPlan });
      await lease.acquire(tx, id);
      return { id };
    };
    return { warnings, change };
  }

  /** Plans a request that has failed again, with the answers that it has. */
  async prepareRetry({ id, request }: RequestHeader, options: RunOptions): Promise<Prepared<boolean>> {
    const [config, { store, lease }] = [this.deps.config(), this.deps];
    const scope = { ...(await readScope(store.db, id)).settings, ...plannerOptionsIn(options) };
    const { setup, background, warnings } = await this.plannerFor(id, request, scope);
    const change = async (tx: Tx) => {
      if (!(await changePhase(tx, id, "retry"))) return false;
      const retried = {
        ...request,
        options: { ...request.options, ...options },
        error: undefined,
        isRefusal: undefined,
        isModelUnusable: undefined,
        isAtCap: undefined,
      };
      await saveScope(tx, id, scope);
      await saveRequest(tx, id, retried);
      await startPlanner(tx, config, setup, retried, background);
      await startProxyRun(config, tx, id, request.text);
      return lease.acquire(tx, id);
    };
    return { warnings, change };
  }

  /** For a request whose planner has succeeded. */
  async proposalOf({ id, request }: RequestHeader): Promise<Proposal> {
    const { config, store } = this.deps;
    const { text, options, answers, followsUp, error } = request;
    const { outcome, sessionId = "" } = (await lastPlanOf(store.db, id)) ?? {};
    if (outcome?.status !== "success") throw new UserError((t) => t.gateway.notUnderReview, "untimely");
    const { answer } = lastExchange(await readEntries(store.db, sessionId));
    const warnings: LocalizedText[] = answer && ignoredTools(answer) ? [(t) => t.model.ignoredTools(answer.model)] : [];
    if (error) warnings.push(() => error);
    const document = { goal: text, ...JSON.parse(outcome.result) };
    // A follow-up's tasks can be checked only together with the project's.
    const plan = followsUp
      ? parseStrict(planSchema, document)
      : (await acceptPlan(document, config(), SUBMIT_PLAN)).plan;
    const name = followsUp?.name ?? plan.project ?? nameFrom(text);
    const made = {
      plan: { ...plan, project: name },
      name,
      warnings,
      options: { ...plannedByMain(options), isPlanned: true },
    };
    return {
      ...made,
      origin: "made-up",
      scopeId: id,
      answers,
      followUp: followsUp && { projectId: followsUp.id, request: text },
    };
  }

  /** The step after the planner has come to rest: the project starts, waits for approval, stays blocked or fails. */
  async finishPlanning(header: RequestHeader): Promise<void> {
    const { store, lease, launcher } = this.deps;
    const config = this.deps.config();
    const [{ id }, { by }] = [header, header.request.approval];
    const { language = config.language } = (await readScope(store.db, id)).settings;
    const t = (by === "review" ? dashboardMessagesIn : messagesIn)(language);
    const { blocker, outcome } = await plannerRunOf(store.db, id);
    const failure = by === "review" ? t.ui.review.failed : t.cli.noPlan;
    // It can wait for a model only if its plan could go on without the command that asked for it.
    if (isProviderBlocker(blocker) && (by === "nobody" || (by === "review" && blocker.reason === "outage")))
      return store.transact((tx) => this.leaveBlocked(tx, id, blockedText(blocker, t)));
    const cause = blocker
      ? (await blockerText(store.db, config, id, blocker))(t)
      : outcome && "error" in outcome && outcome.error;
    if (typeof cause === "string")
      return by === "review" && (await lastPlanOf(store.db, id))
        ? this.keepLastPlan(header, t.questions.notChanged(cause))
        : this.fail(header, failure(cause), {
            isModelUnusable: blocker?.reason === "unusable",
            isAtCap: blocker?.reason === "cap",
          });
    if (!outcome) return;
    try {
      const proposal = await this.proposalOf(header);
      const draft = by === "nobody" && (await launcher.draft(proposal));
      await store.transact(async (tx) => {
        if ((await projectWithId(tx.db, id))?.phase !== "planning") return;
        if (draft) return void (await draft.start(tx));
        await changePhase(tx, id, "propose");
        // A terminal keeps the lease, so that its death leaves an orphan, which is then cancelled.
        if (by === "terminal") return;
        recordEvent(tx, id, { type: "planned" });
        await lease.release(tx, id);
      });
    } catch (error) {
      const text = config.secrets.mask(contained(error).text(t));
      await this.fail(header, by === "review" ? failure(text) : text, { isRefusal: error instanceof UserError });
    }
  }

  /** Returns false if it is no longer a request that can be cancelled. */
  async cancel(tx: Tx, id: string): Promise<boolean> {
    const request = (await projectWithId(tx.db, id))?.request;
    if (!request || !(await changePhase(tx, id, "cancel"))) return false;
    if (request.approval.by !== "terminal") recordEvent(tx, id, { type: "project", status: "cancelled" });
    await this.close(tx, id, this.deps.lifecycle.killed);
    return true;
  }

  /** Lets go of a request whose planner has asked a question, and tells the chat that it came from. */
  async awaitAnswer(tx: Tx, id: string): Promise<void> {
    const { name, phase, request } = await requestWithId(tx.db, id);
    if (phase !== "asking" || !request.question || !(await this.releaseFirst(tx, id))) return;
    const t = messagesIn(this.deps.config().language);
    const { replyTo } = request.options;
    const text = `${questionText(request.question, undefined, t)}\n${(replyTo ? t.channel : t.questions).toAnswer(slashAnswer(name))}`;
    if (replyTo) await post(tx, replyTo, { text, isMarkdown: true, ...answerableIn(id, request.question) }, id);
    const postscript = prompt(replyTo ? "dispatch/question-was-sent" : "dispatch/question", { project: name });
    await endProxyRuns(this.deps, tx, id, { status: "unknown", error: `${text}\n\n${postscript}` });
  }

  private async plannerFor(id: string, { text, followsUp }: NewRequest, scope: ScopeSettings) {
    const [config, { agents, followUps }] = [this.deps.config(), this.deps];
    const { templates, warnings = [] } = followsUp ? {} : await allTemplates(config);
    const earlier = followsUp && (await followUps.backgroundFor(followsUp.id, text));
    const setup = plannerSetup(
      config,
      { id, settings: { ...scope, ...(earlier && { language: earlier.language }) } },
      templates,
    );
    return { setup, background: { project: earlier?.text }, warnings: [...warnings, ...(await agents.check(setup))] };
  }

  /** A change that the planner could not make costs the person neither the plan that they had, nor their answers. */
  private keepLastPlan({ id, request }: RequestHeader, error: string): Promise<void> {
    const { store, lifecycle, lease } = this.deps;
    const { answers = [] } = request;
    const change = answers.findLast(({ question }) => question === undefined);
    return store.transact(async (tx) => {
      if (!(await changePhase(tx, id, "propose"))) return;
      const run = await plannerRunOf(tx.db, id);
      if (run.state !== "ended") await lifecycle.endRun(tx, run, { status: "error", error });
      await saveRequest(tx, id, { ...request, error, answers: answers.filter((answer) => answer !== change) });
      recordEvent(tx, id, { type: "planned" });
      await lease.release(tx, id);
    });
  }

  private fail(
    { id, name, request }: RequestHeader,
    cause: string,
    { isRefusal = false, isModelUnusable = false, isAtCap = false } = {},
  ): Promise<void> {
    const { answersKept } = messagesIn(this.deps.config().language).questions;
    const error = request.answers?.length ? `${cause}\n${answersKept(name)}` : cause;
    return this.deps.store.transact(async (tx) => {
      if (!(await changePhase(tx, id, "fail"))) return;
      await saveRequest(tx, id, { ...request, error, isRefusal, isModelUnusable, isAtCap });
      recordEvent(tx, id, { type: "unplanned", text: error });
      await reportSetback(this.deps, tx, id, error);
      await this.close(tx, id, { status: "error", error });
    });
  }

  private async close(tx: Tx, id: string, outcome: Outcome): Promise<void> {
    const run = await plannerRunOf(tx.db, id);
    if (run.state !== "ended") await this.deps.lifecycle.endRun(tx, run, outcome);
    await endProxyRuns(this.deps, tx, id, outcome);
    await this.deps.lease.release(tx, id);
    const header = await requestWithId(tx.db, id);
    if (!isUnfinished(header)) await this.removeAttachments(tx, header);
  }

  private async removeAttachments(tx: Tx, { id, request: { copies } }: RequestHeader): Promise<void> {
    tx.onCommit(() => removeStaged(this.deps.config(), id));
    await amendScope(tx, id, { attachments: undefined });
    if (!copies) return;
    const inUse = await attachedFiles(tx.db);
    for (const copy of copies) if (!inUse.has(realPath(copy.file))) tx.onCommit(() => removeCopy(copy));
  }

  private async leaveBlocked(tx: Tx, id: string, text: string): Promise<void> {
    if (await this.releaseFirst(tx, id)) await reportSetback(this.deps, tx, id, text);
  }

  /** Returns whether it has let the request go. In a cluster, another holder may have been first. */
  private async releaseFirst(tx: Tx, id: string): Promise<boolean> {
    const wasOwned = (await readScope(tx.db, id)).owner !== null;
    return (await this.deps.lease.release(tx, id)) && wasOwned;
  }
}
