// All that a front can do to a project. A `prepare…` method checks and changes nothing, so that the front can commit the
// change with rows of its own. No method drives anything: the supervisor does, in the process that holds the lease.

import path from "node:path";
import { inLanguage } from "../config/language.ts";
import type { Deps } from "../deps.ts";
import type { Messages } from "../i18n/messages.ts";
import { UserError } from "../i18n/messages.ts";
import { documentsIn } from "../input/files.ts";
import { unblockRuns } from "../runtime/blocking.ts";
import { recordDowntime } from "../runtime/pauses.ts";
import { amendScope, readScope } from "../sessions/store/scopes.ts";
import type { Change, Tx } from "../store/store.ts";
import { requireHigherCap } from "./cap.ts";
import { startProxyRun } from "./chat/chat-link.ts";
import { acceptedTask } from "./find-task.ts";
import { isolationForNextRound } from "./git/next-round.ts";
import { addAttachments } from "./late-attachments.ts";
import type { Prepared, Proposal, RunOptions, Submission } from "./launch.ts";
import type { Approval, ProjectHeader, ProjectRef } from "./lifecycle.ts";
import { isUnfinished } from "./lifecycle.ts";
import { nameFrom, nameKey } from "./names.ts";
import type { Order } from "./orders.ts";
import { planCaveats } from "./plan/caveats.ts";
import { refuseInputs } from "./plan/input-values.ts";
import type { PlannedTask } from "./plan/schema.ts";
import type { AcceptedPlan } from "./plan/validate.ts";
import { readPlan } from "./plan/validate.ts";
import { isAbandoned, plannerOptionsIn } from "./planner/requests.ts";
import { plannerRunOf } from "./planner/start.ts";
import { tasksLeft } from "./preflight.ts";
import type { Rerun } from "./rerun.ts";
import { checkRerun, withEdits } from "./rerun.ts";
import type { PersonEvent, SchedulerEvent } from "./scheduler/scheduler.ts";
import { listRequests, projectNamed, projectWithId, saveRequest } from "./store.ts";
import { acceptOrder } from "./templates/order.ts";
import type { Snapshot } from "./views/project-file.ts";
import type { RequestView } from "./views/request.ts";
import { checkWorkDir, prepareDir } from "./work-dir.ts";

interface RequestOptions {
  approval?: Approval["by"];
  /** The plan will only be shown, so it needs no directory. */
  isForPlanOnly?: boolean;
}

type ServiceDeps = Deps<"config" | "store" | "agents" | "lease" | "supervisor" | "projectStore" | "projectViews"> &
  Deps<"scheduler" | "preflight" | "launcher" | "requests" | "followUps" | "worktrees">;

export class ProjectService {
  constructor(private readonly deps: ServiceDeps) {}

  async prepareOrder(order: Order, options: RunOptions): Promise<Submission> {
    const { request = "", template, plan } = order;
    if (plan ? request || template : !request && !template) throw new UserError((t) => t.gateway.requestOrPlan);
    if (!plan && !template) {
      refuseInputs(order.set);
      return this.prepareRequest(request, options);
    }
    const config = this.deps.config();
    const accepted = await acceptOrder(inLanguage(config, options.language), order);
    return this.preparePlan(accepted, options, plan && accepted.plan.project ? "file" : "made-up");
  }

  /** With `approval: "terminal"`, the request lasts only as long as this process. */
  async prepareRequest(text: string, options: RunOptions, how: RequestOptions = {}): Promise<Submission> {
    // Before the planner is paid for.
    if (!how.isForPlanOnly) prepareDir(this.deps.config(), options.dir);
    return this.deps.requests.prepare({ text, options, approval: this.approvalOf(how) });
  }

  /** Plans more work on a project that has come to rest. Until its plan starts, it is a request like any other. */
  async prepareFollowUp({ id, name }: ProjectRef, text: string, given: RunOptions, how: RequestOptions = {}) {
    const { store, supervisor, requests, followUps } = this.deps;
    if (text.trim() === "") throw new UserError((t) => t.cli.blankValue);
    // A project shows as completed a moment before its report is written.
    const header = await projectWithId(store.db, id);
    if (header?.status === "completed" && header.phase !== "idle") await supervisor.waitFor(id);
    const options = await followUps.optionsFor(id, given);
    return requests.prepare({ text, options, approval: this.approvalOf(how), followsUp: { id, name } });
  }

  /** Has the planner change a plan that a person was shown. One that no planner made becomes a request. */
  async prepareRevision({ scopeId: id, plan, options }: Proposal, typed: string): Promise<Submission> {
    const { config, requests } = this.deps;
    const text = config().secrets.mask(typed.trim());
    if (text === "") throw new UserError((t) => t.cli.blankValue);
    if (!id) {
      const request = { text: plan.goal ?? text, options, answers: [{ text }], shownPlan: plan };
      return requests.prepare({ ...request, approval: { by: "review" } });
    }
    return requests.prepareRevision(id, text, plan);
  }

  async preparePlan(accepted: AcceptedPlan, options: RunOptions, origin: "file" | "made-up"): Promise<Submission> {
    const { plan } = accepted;
    const name = plan.project ?? nameFrom(plan.goal ?? plan.tasks[0]?.description ?? "");
    const prepared = await this.prepareStart({ ...accepted, name, origin, options });
    prepareDir(this.deps.config(), options.dir);
    return prepared;
  }

  /** `draft` and `caveats` are for the person who is to say yes. */
  async prepareStart(proposal: Proposal) {
    const { config, agents, launcher } = this.deps;
    const draft = await launcher.draft(proposal);
    const caveats = (t: Messages) => planCaveats(config(), agents, draft, t);
    return { draft, caveats, warnings: draft.warnings, change: draft.start };
  }

  /** The plan of a request that awaits approval. */
  async proposalOf(id: string): Promise<Proposal> {
    const header = await projectWithId(this.deps.store.db, id);
    if (header?.phase !== "awaiting-approval" || !header.request)
      throw new UserError((t) => t.gateway.notUnderReview, "untimely");
    return this.deps.requests.proposalOf({ ...header, request: header.request });
  }

  /** Like `proposalOf`, but refuses a request that only the terminal which made it may approve. */
  async proposalUnderReview(id: string): Promise<Proposal> {
    if ((await projectWithId(this.deps.store.db, id))?.request?.approval.by !== "review")
      throw new UserError((t) => t.gateway.notUnderReview, "untimely");
    return this.proposalOf(id);
  }

  /** The plan that someone has put into `tasks/active/` under this name, if the store has no such project at work. */
  async proposalInFolder(name: string, options: RunOptions): Promise<Proposal | undefined> {
    const [config, { store }] = [this.deps.config(), this.deps];
    const known = await projectNamed(store.db, name);
    const [, file] = [...documentsIn(config.home.activeTasks)].find(([stem]) => nameKey(stem) === nameKey(name)) ?? [];
    if (!file || (known && isUnfinished(known))) return undefined;
    const { plan, items, warnings } = await readPlan(file, config);
    const wanted = plan.project ?? path.parse(file).name;
    const holder = await projectNamed(store.db, wanted);
    if (holder) throw new UserError((t) => t.project.nameTaken(holder.name, file));
    return { plan, items, name: wanted, origin: "tasks-folder", file, options, warnings };
  }

  freeName(proposal: Proposal): Promise<string> {
    return this.deps.launcher.freeName(proposal);
  }

  async prepareResume(project: ProjectHeader, options: RunOptions): Promise<Prepared<boolean>> {
    const { request, phase } = project;
    if (request && phase === "failed" && isUnfinished(project))
      return this.deps.requests.prepareRetry({ ...project, request }, options);
    await requireHigherCap(this.deps.store.db, this.deps.config(), project.id, options);
    const warnings = await this.deps.preflight.resume(project, options);
    const mendBranch = await this.prepareBranch(project.id, options.dir);
    const change = async (tx: Tx) => {
      await mendBranch(tx);
      return this.resume(tx, project.id, options);
    };
    return { warnings, change };
  }

  /** If the user has deleted the branch of a project at rest, its next tasks must still find the earlier ones' work. */
  private async prepareBranch(id: string, newDir?: string): Promise<Change<void>> {
    const { store, scheduler } = this.deps;
    const isAtRest = (await projectWithId(store.db, id))?.phase === "idle";
    const isolation = isAtRest && (await isolationForNextRound(this.deps, id, { newDir, onlyIfDeleted: true }));
    return async (tx) => {
      if (isolation) await scheduler.reconfigure(tx, id, (settings) => ({ ...settings, isolation }));
    };
  }

  /** Stores the options, which the project remembers. Returns false if it has ended, or another process is working on it. */
  async resume(tx: Tx, id: string, options: RunOptions): Promise<boolean> {
    const { lease, scheduler } = this.deps;
    const header = await projectWithId(tx.db, id);
    if (!header || !isUnfinished(header)) return false;
    const { request } = header;
    await recordDowntime(tx, this.deps.store.owners, id);
    const wasBlocked = await unblockRuns(tx, id);
    if (request) {
      await saveRequest(tx, id, { ...request, options: { ...request.options, ...options } });
      await amendScope(tx, id, plannerOptionsIn(options));
      return lease.acquire(tx, id);
    }
    if (wasBlocked || Object.keys(options).length > 0)
      await scheduler.reconfigure(tx, id, (settings) => ({ ...settings, ...options }));
    const isOurs = await lease.acquire(tx, id);
    await scheduler.apply(tx, id, { type: "advance" });
    return isOurs;
  }

  /** The requests that `muster resume` goes on with. Those whose terminal has gone are cancelled. */
  async requestsToResume(): Promise<ProjectHeader[]> {
    const { store, lease, requests } = this.deps;
    const found = [];
    for (const header of (await listRequests(store.db)).filter(isUnfinished)) {
      const { id, request } = header;
      if (request && (await isAbandoned(store, request))) await store.transact((tx) => requests.cancel(tx, id));
      // A request from a conversation resumes with that conversation, unless it has already reported there as blocked.
      const isOwn = !request?.options.origin || (await plannerRunOf(store.db, id)).blocker;
      // A request under review is left to the dashboard, unless a question or an answer may have moved it there from a terminal.
      const { approval, answers, question } = request ?? {};
      const isDue = approval?.by === "nobody" || (approval?.by === "review" && (answers ?? question));
      if (isDue && isOwn && (await lease.isAvailable(await readScope(store.db, id)))) found.push(header);
    }
    return found;
  }

  /**
   * The change returns whether this process has the lease, and so has to wait for the work. With `seen`, the task's
   * revision as a person saw it, the decision cannot land on work that was done since.
   */
  async prepareDecision(id: string, event: PersonEvent, seen?: string): Promise<Change<boolean>> {
    const { config, store, projectStore, preflight } = this.deps;
    const { graph, settings, fields } = await projectStore.loadCopy(store, id);
    const { task } = acceptedTask(graph, event, seen);
    await checkWorkDir(config(), settings);
    if (!(await store.owners.isAlive((await readScope(store.db, id)).owner))) {
      const left = tasksLeft(graph).filter((other) => other !== task || event.type === "retry");
      await preflight.team(
        { id, settings },
        {
          ...fields,
          tasks: event.type === "reject" ? graph.listed.map((node) => node.task) : left,
        },
      );
    }
    const mendBranch = await this.prepareBranch(id);
    return async (tx) => {
      acceptedTask((await projectStore.load(tx.db, id)).graph, event, seen);
      await mendBranch(tx);
      return this.apply(tx, id, { ...event, taskId: task.id });
    };
  }

  /** Gives more files to a project or a request. */
  attach(tx: Tx, id: string, files: string[] | undefined): Promise<void> {
    return addAttachments(this.deps, tx, id, files);
  }

  async prepareRerun(id: string, rerun: Rerun): Promise<Prepared<boolean> & { due: PlannedTask[] }> {
    const { projectStore, scheduler } = this.deps;
    const { event, plan, due, warnings } = await checkRerun(this.deps, id, rerun);
    const mendBranch = await this.prepareBranch(id, rerun.options.dir);
    const change = async (tx: Tx) => {
      await mendBranch(tx);
      const project = await projectStore.loadToChange(tx, id);
      if (plan) project.fields = withEdits(project.fields, plan);
      await scheduler.reconfigure(tx, id, (settings) => ({
        ...settings,
        ...rerun.options,
        ...(plan && { isPlanned: false }),
        language: project.fields.language,
      }));
      return this.apply(tx, id, event);
    };
    return { due, warnings, change };
  }

  /** Cancels a project or a request, in whatever phase it is. Returns whether this process has to write its report. */
  async cancel(tx: Tx, id: string): Promise<boolean> {
    const { lease, requests } = this.deps;
    const header = await projectWithId(tx.db, id);
    if (header?.request) await requests.cancel(tx, id);
    if (!header || header.request || !isUnfinished(header)) return false;
    await this.apply(tx, id, { type: "cancel" });
    return lease.held.has(id);
  }

  /** Returns false, and leaves it alone, if it has started or been cancelled. */
  cancelRequest(tx: Tx, id: string): Promise<boolean> {
    return this.deps.requests.cancel(tx, id);
  }

  /** Takes the lease of a project whose owner has died. */
  async recover(id: string): Promise<void> {
    const { store, lease, preflight, projectViews } = this.deps;
    await preflight.resume(await projectViews.find(id));
    await store.transact((tx) => lease.acquire(tx, id));
  }

  /** Settles when it has ended or needs a person. */
  async wait(id: string, orUntil?: () => Promise<boolean>): Promise<Snapshot | RequestView> {
    const { supervisor, projectViews } = this.deps;
    let isCutShort = false;
    const until = async (isAtRest: boolean) => {
      isCutShort = !isAtRest && orUntil !== undefined && (await orUntil());
      return isAtRest || isCutShort;
    };
    await supervisor.waitFor(id, { until });
    const view = await projectViews.get(id);
    // A follow-up goes on as its project, and another front may have set a project going again in between.
    const goesOn = view.id !== id || ("file" in view && view.isHeld && !isCutShort);
    return goesOn ? this.wait(view.id, orUntil) : view;
  }

  /** Settles when a request has started, needs an answer or approval, or cannot go on. */
  async waitForPlan(id: string): Promise<Snapshot | RequestView> {
    const { store, supervisor, projectViews } = this.deps;
    const isSettled = async () => !["planning", "asking"].includes((await projectWithId(store.db, id))?.phase ?? "");
    await supervisor.waitFor(id, { until: async (isAtRest) => isAtRest || isSettled() });
    return projectViews.get(id);
  }

  /** Returns whether this process has the lease. */
  async apply(tx: Tx, id: string, event: SchedulerEvent): Promise<boolean> {
    const { config, lease, projectStore, scheduler } = this.deps;
    await startProxyRun(config(), tx, id, (await projectStore.load(tx.db, id)).name);
    const isOurs = await lease.acquire(tx, id);
    if (event.type !== "cancel") await unblockRuns(tx, id);
    await scheduler.apply(tx, id, event);
    tx.wake();
    return isOurs;
  }

  private approvalOf({ approval: by = "nobody", isForPlanOnly }: RequestOptions): Approval {
    return by === "terminal" ? { by, askedBy: this.deps.store.owners.self, isForPlanOnly } : { by };
  }
}
