// Planning is a run like any other, in the scope that the project will have. So it survives a crash, and its usage
// is the project's.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { ignoredTools } from "../../agent/answers.ts";
import { languageRule } from "../../agent/language.ts";
import { asData, disarm } from "../../agent/marking.ts";
import { lastExchange } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import { type LocalizedText, messagesIn, UserError } from "../../i18n/messages.ts";
import { post } from "../../outbox/outbox.ts";
import { blockerText, isProviderBlocker, unblockRuns } from "../../runtime/blocking.ts";
import { deliver } from "../../sessions/store/inbox.ts";
import { type Blocker, createRun, runsOf, unfinishedRuns } from "../../sessions/store/runs.ts";
import { amendScope, readScope, type ScopeSettings, saveScope } from "../../sessions/store/scopes.ts";
import { createSession, readSession } from "../../sessions/store/sessions.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { eventsAfter, recordEvent } from "../../store/events.ts";
import type { Db, Tx } from "../../store/store.ts";
import { plannedByMain } from "../checks/permission.ts";
import { NOT_WORK } from "../deliverables.ts";
import type { Dispatch } from "../dispatch.ts";
import type { Proposal, RunOptions } from "../launch.ts";
import { nameFrom } from "../names.ts";
import { allTemplates } from "../plan/templates.ts";
import { acceptPlan } from "../plan/validate.ts";
import { projectExists } from "../store.ts";
import { plannerSetting, SUBMIT_PLAN } from "./setup.ts";

export interface Request {
  text: string;
  options: RunOptions;
  /** Whether the plan may run without a person having seen it. */
  isApproved: boolean;
  /** The process that will show it to that person. */
  askedBy?: string | undefined;
}

declare module "../../sessions/store/runs.ts" {
  interface Recipients {
    plan: Request;
  }
}

const MAX_OUTLINE_ENTRIES = 60;

/** The first two levels of the directory. */
function outlineOf(dir: string): string {
  const list = (folder: string) => {
    try {
      const entries = fs.readdirSync(`${dir}/${folder}`, { withFileTypes: true });
      return entries
        .filter(({ name }) => !NOT_WORK.has(name))
        .map((entry) => `${folder}${entry.name}${entry.isDirectory() ? "/" : ""}`);
    } catch {
      return [];
    }
  };
  // A list that is cut says so, or the planner would take it for all there is.
  const cut = (folder: string, limit: number) => {
    const names = list(folder);
    return names.length > limit ? [...names.slice(0, limit), `${folder}… (${names.length - limit} more)`] : names;
  };
  const top = cut("", MAX_OUTLINE_ENTRIES);
  const folders = top.filter((name) => /^[^.].*\/$/.test(name));
  const share = Math.floor(Math.max(0, MAX_OUTLINE_ENTRIES - top.length) / folders.length);
  return top.flatMap((name) => (folders.includes(name) && share > 0 ? [name, ...cut(name, share)] : name)).join("\n");
}

/** Checks that the planner can run. `queue` then starts it, in a new scope that this process owns. */
export async function preparePlanning(
  { config, worker, turns, lifecycle }: Dispatch,
  given: Request,
): Promise<{ scopeId: string; warnings: LocalizedText[]; queue(tx: Tx): Promise<void> }> {
  const request = { ...given, text: config.secrets.mask(given.text) };
  const { templates, warnings } = await allTemplates(config);
  const { dir, model, origin, replyTo, maxTokens, maxCostUsd, budgetId } = request.options;
  const scope = { model, origin, replyTo, maxTokens, maxCostUsd, budgetId };
  const setting = plannerSetting(config, randomUUID(), scope, templates);
  warnings.push(...(await turns.check(setting)));

  const outline = dir && outlineOf(dir);
  const sections = [
    disarm(request.text),
    outline && prompt("planner/outline", { outline: asData(outline) }),
    `${prompt("planner/request")} ${languageRule(config.language, request.text)}`,
  ];
  async function queue(tx: Tx): Promise<void> {
    // Whoever asks again for what is blocked does not want it done twice.
    for (const { blocker, reportTo, sessionKey } of await unfinishedRuns(tx.db)) {
      const isSame = reportTo.kind === "plan" && reportTo.about.text === request.text;
      if (blocker && isSame && reportTo.about.options.dir === dir) await lifecycle.kill(tx, sessionKey);
    }
    await saveScope(tx, setting.scopeId, setting.scope);
    const session = await createSession(tx, { prefix: "agent:main:planner" }, setting);
    await deliver(tx, session.key, { kind: "message", text: sections.filter(Boolean).join("\n\n") });
    await createRun(tx, session, { reportTo: { kind: "plan", about: { ...request, askedBy: worker.owners.self } } });
    await worker.adopt(tx, setting.scopeId);
  }
  return { scopeId: setting.scopeId, warnings, queue };
}

/** Waits for the planner. The scope stays this process's until its project starts or `dropPlanning` is called. */
export async function finishPlanning(dispatch: Dispatch, scopeId: string): Promise<Proposal | { error: string }> {
  const { worker } = dispatch;
  // In a cluster, another process may be the first to make the project.
  await worker.until(
    async (tx, loads) =>
      (await worker.join(tx, scopeId)) && (loads.get(scopeId) !== "working" || projectExists(tx.db, scopeId)),
  );
  return proposalIn(dispatch, scopeId);
}

const errorOf = async (db: Db, config: Config, scopeId: string, blocker: Blocker) =>
  (await blockerText(db, config, scopeId, blocker))(messagesIn(config.language));

/** What a planner that has come to rest has given. */
export async function proposalIn({ config, store }: Dispatch, scopeId: string): Promise<Proposal | { error: string }> {
  const [run] = await runsOf(store.db, scopeId, null);
  if (run?.blocker) return { error: await errorOf(store.db, config, scopeId, run.blocker) };
  if (run?.reportTo.kind !== "plan" || !run.outcome) throw new Error(`Scope ${scopeId} has no finished planner`);
  if (run.outcome.status !== "success") return { error: run.outcome.error };
  const { answer } = lastExchange((await readTranscript(store.db, run.sessionId)).map(({ entry }) => entry));
  const warnings: LocalizedText[] = answer && ignoredTools(answer) ? [(t) => t.model.ignoredTools(answer.model)] : [];
  const { text, options } = run.reportTo.about;
  const { plan } = await acceptPlan({ goal: text, ...JSON.parse(run.outcome.result) }, config, SUBMIT_PLAN);
  const name = plan.project ?? nameFrom(text);
  return {
    plan: { ...plan, project: name },
    name,
    origin: "made-up",
    options: plannedByMain(options),
    scopeId,
    warnings,
  };
}

const whyDropped = async (db: Db, scopeId: string) =>
  (await eventsAfter(db, 0, scopeId)).findLast((event) => event.type === "unplanned")?.text;

/** No project will come of it. `why` is for those who are not watching. */
export function dropPlanning(dispatch: Dispatch, scopeId: string, why?: string): Promise<void> {
  const { config, store, worker, lifecycle } = dispatch;
  return store.transact(async (tx) => {
    const { replyTo } = (await readScope(tx.db, scopeId)).settings;
    if (why && !(await whyDropped(tx.db, scopeId))) {
      await recordEvent(tx, scopeId, { type: "unplanned", text: why });
      if (replyTo) await post(tx, replyTo, { text: why }, scopeId);
    }
    const [run] = await runsOf(tx.db, scopeId, null);
    if (run?.blocker)
      await lifecycle.finish(tx, run, { status: "error", error: await errorOf(tx.db, config, scopeId, run.blocker) });
    if (run) await lifecycle.kill(tx, run.sessionKey);
    if (await worker.join(tx, scopeId)) await worker.release(tx, scopeId);
  });
}

/**
 * For a planner that has given no plan. One that only lacks a model stays blocked, if its plan could go on without the
 * command that asked for it. Any other is dropped. Returns `why`, with the way to go on if there is one.
 */
export async function failPlanning(
  dispatch: Dispatch,
  scopeId: string,
  why: string,
  { isUnderReview = false } = {},
): Promise<string> {
  const { config, store, worker } = dispatch;
  const [run] = await runsOf(store.db, scopeId, null);
  const blocker = run?.blocker;
  const isApproved = run?.reportTo.kind === "plan" && run.reportTo.about.isApproved;
  if (!isProviderBlocker(blocker) || !(isApproved || (isUnderReview && blocker.reason === "outage"))) {
    await dropPlanning(dispatch, scopeId, why);
    return why;
  }
  const text = `${why}\n${messagesIn(config.language).outage.remedies[blocker.reason]("muster resume")}`;
  await store.transact(async (tx) => {
    const { owner, settings } = await readScope(tx.db, scopeId);
    if (owner !== null && settings.replyTo) await post(tx, settings.replyTo, { text }, scopeId);
    if (await worker.join(tx, scopeId)) await worker.release(tx, scopeId);
  });
  return text;
}

/** Why a request has not become a project, if it has been dropped or is blocked. */
export async function whyUnplanned(db: Db, scopeId: string): Promise<string | undefined> {
  const dropped = await whyDropped(db, scopeId);
  if (dropped) return dropped;
  const [run] = await runsOf(db, scopeId, null);
  return isProviderBlocker(run?.blocker) ? run.blocker.error : undefined;
}

/** Takes over each request that was cut off or blocked before it was planned. One that nobody had said yes to is dropped. */
export async function adoptRequests(
  dispatch: Dispatch,
  change: ScopeSettings,
): Promise<{ scopeIds: string[]; refusals: UserError[] }> {
  const { store, worker, turns } = dispatch;
  const blocked = store.db.selectFrom("runs").select("scope_id").where("state", "=", "blocked");
  const unstarted = store.db
    .selectFrom("scopes")
    .leftJoin("projects", "projects.id", "scopes.id")
    .select("scopes.id")
    .where("projects.id", "is", null)
    // One under review waits for its person, in a gateway.
    .where("scopes.id", "not in", store.db.selectFrom("reviews").select("scope_id"))
    .where((scope) =>
      scope.or([scope("owner", "is not", null), scope("paused", "=", 1), scope("scopes.id", "in", blocked)]),
    );
  const adopted: string[] = [];
  const refusals: UserError[] = [];
  for (const { id } of await unstarted.execute()) {
    const { owner, settings } = await readScope(store.db, id);
    const [run] = await runsOf(store.db, id, null);
    // One that came from a conversation is taken up with that.
    if (run?.reportTo.kind !== "plan" || (settings.origin && !run.blocker) || (await worker.isAnothers(owner)))
      continue;
    const { isApproved, askedBy = null } = run.reportTo.about;
    if (!isApproved) {
      if (!(await worker.owners.isAlive(askedBy))) await dropPlanning(dispatch, id);
      continue;
    }
    try {
      await turns.check({ ...(await readSession(store.db, run.sessionKey)), scope: { ...settings, ...change } });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refusals.push(error);
      continue;
    }
    const isStillUnstarted = (db: Db) => db.executeQuery(unstarted.where("scopes.id", "=", id));
    await store.transact(async (tx) => {
      if ((await isStillUnstarted(tx.db)).rows.length === 0 || !(await worker.adoptOrJoin(tx, id))) return;
      await amendScope(tx, id, change);
      await unblockRuns(tx, id);
      adopted.push(id);
    });
  }
  return { scopeIds: adopted, refusals };
}
