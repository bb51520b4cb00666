// From a checked plan to a project: its name, its directory, and a look at all that could keep it from running.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { findAccount, targetsIn } from "../config/accounts.ts";
import type { Config } from "../config/config.ts";
import type { Deps } from "../deps.ts";
import { largeFileWarnings } from "../history/large-files.ts";
import { requireWorkDir } from "../history/work-dir.ts";
import { type LocalizedText, localizeAll, messagesIn, UserError } from "../i18n/messages.ts";
import { attach, checkAttachments, removeStaged } from "../sessions/inputs/attachments.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import { recordNotice } from "../store/events.ts";
import type { Change, Db, Tx } from "../store/store.ts";
import { attemptSetups } from "./attempts/start.ts";
import { type Answer, NO_DIALOGUE } from "./dialogue.ts";
import { hasParallelCoders, isolationFor, withIsolation } from "./git/isolation.ts";
import type { ProjectRef } from "./lifecycle.ts";
import { hasNothingLeft, importTaskStates } from "./plan/import-state.ts";
import { refuseIfAny, withInputValues } from "./plan/input-values.ts";
import { withLastReview } from "./plan/last-review.ts";
import { withAddedTasks } from "./plan/levels.ts";
import type { Plan, PlannedTask } from "./plan/schema.ts";
import { candidatesOf } from "./plan/schema.ts";
import { projectNameErrors, taskIdErrors } from "./plan/validate-names.ts";
import { changePhase, projectNamed } from "./store.ts";
import { archiveSource, mirrorPaths } from "./views/mirror.ts";
import { defaultDir, prepareDir } from "./work-dir.ts";

/** What a person chooses on the command line, and a plan cannot. */
export type RunOptions = Omit<ScopeSettings, "isolation" | "chatModel" | "chatThinking" | "attachments"> & {
  /** The files to copy to `inputs/`. */
  attach?: string[] | undefined;
};

export interface Proposal {
  plan: Plan;
  /** What `forEach` had made, if it comes from a half-done file. */
  items?: PlannedTask[];
  /** The preferred name, which gets a number if it is taken. */
  name: string;
  /**
   * `made-up`: nobody chose the name, so it gives way to a folder that has it already.
   * `tasks-folder`: it comes from `file`, which someone put in `tasks/active/`.
   */
  origin: "file" | "made-up" | "tasks-folder";
  file?: string;
  options: RunOptions;
  /** The scope in which it was planned, if it was. */
  scopeId?: string;
  /** What the person has told the planner: answers, and changes to its plan. */
  answers?: Answer[] | undefined;
  /** Set for a follow-up, whose `plan` has only the tasks that it adds to the project. */
  followUp?: { projectId: string; request: string } | undefined;
  /** A person has to say yes to its draft, so it starts exactly as that is, or not at all. */
  isShown?: boolean | undefined;
  /** `plan` is a draft's, as a person has edited it. What they have taken out is not added again. */
  isEdited?: boolean | undefined;
  warnings?: LocalizedText[];
}

/** A change that has been checked, for the front to commit. */
export interface Prepared<Result = void> {
  warnings: LocalizedText[];
  change: Change<Result>;
}

/** A request has no name of its own until it has been planned. */
export type Submission = Prepared<{ id: string; name?: string }>;

export interface Draft extends ProjectRef {
  plan: Plan;
  settings: ScopeSettings & { dir: string };
  warnings: LocalizedText[];
  /** Stores it and queues its first tasks. Refuses a request that has been started or cancelled meanwhile. */
  start: Change<ProjectRef>;
}

/** What a draft rests on has changed, such as a name that was free. A new draft may well start. */
export class PlanOutdated extends UserError {
  constructor() {
    super((t) => t.questions.planOutdated, "untimely");
  }
}

async function freeName(
  db: Db,
  config: Config,
  { name, origin, file, options }: Pick<Proposal, "name" | "origin" | "file" | "options">,
): Promise<string> {
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? name : `${name}-${number}`;
    const files = Object.values(mirrorPaths(config.home, candidate)).filter((other) => other !== file);
    if (origin === "made-up" && !options.dir) files.push(defaultDir(config, candidate));
    if (!files.some((file) => fs.existsSync(file)) && !(await projectNamed(db, candidate))) return candidate;
  }
}

/** A folder that has the project's name already is someone else's, until they name it with `--dir`. */
function dirFor(config: Config, { plan, options, name: wanted }: Proposal, name: string): string {
  if (options.dir) return options.dir;
  const earlier = defaultDir(config, wanted);
  // A new folder would lack the files of the tasks that are done.
  if (plan.tasks.some(({ status }) => status === "done") && fs.existsSync(earlier))
    throw new UserError((t) => t.history.folderExists(earlier));
  const stem = defaultDir(config, name);
  for (let number = 1; ; number++) {
    const dir = number === 1 ? stem : `${stem}-${number}`;
    if (!fs.existsSync(dir)) return dir;
  }
}

const unfinishedTasks = (plan: Plan) => plan.tasks.filter(({ status }) => status !== "done" && status !== "skipped");

/** The plan with what code adds to it: a checkpoint between phases, the last review, and worktrees for parallel coders. */
export async function completedPlan(config: Config, proposal: Proposal): Promise<Plan> {
  const { name, origin, options, isEdited } = proposal;
  const plan = options.language ? { ...proposal.plan, language: options.language } : proposal.plan;
  refuseIfAny([...projectNameErrors(name), ...taskIdErrors(plan.tasks)]);
  const t = messagesIn(plan.language ?? config.language);
  if (isEdited) return { ...plan, tasks: withLastReview(plan, t) };
  const completed = withAddedTasks(plan, t);
  const wantsWorktrees =
    completed.tasks.some((task) => candidatesOf(task) > 1) || (origin === "made-up" && hasParallelCoders(completed));
  return wantsWorktrees ? withIsolation(config, completed, options.dir) : completed;
}

export class Launcher {
  constructor(private readonly deps: Deps<"config" | "store" | "lease" | "scheduler" | "preflight" | "followUps">) {}

  freeName(proposal: Proposal): Promise<string> {
    return freeName(this.deps.store.db, this.deps.config(), proposal);
  }

  /** Settles all that a person may want to see before saying yes. It changes nothing. */
  async draft(proposal: Proposal): Promise<Draft> {
    if (proposal.followUp) return this.deps.followUps.draft(proposal, proposal.followUp);
    const config = this.deps.config();
    // A finished file in `tasks/active/` is only being taken in.
    if (proposal.origin !== "tasks-folder" && hasNothingLeft(proposal)) throw new UserError((t) => t.proof.nothingLeft);
    // A plan that came with no values, as from `tasks/active/`, gets its defaults.
    const filled = proposal.plan.inputs ? withInputValues(config, proposal.plan) : proposal.plan;
    const plan = await completedPlan(config, { ...proposal, plan: filled });
    const id = proposal.scopeId ?? randomUUID();
    const name = await this.freeName(proposal);
    const dir = dirFor(config, proposal, name);
    requireWorkDir(config, dir);
    const { isolation, warnings } = await isolationFor(config, plan, { name, dir, attach: proposal.options.attach });
    const { attach: given, ...options } = proposal.options;
    checkAttachments(given);
    const settings = { ...options, dir, language: plan.language, isolation };
    for (const { channel } of targetsIn(plan.notify))
      if (!findAccount(config.accounts, channel)) warnings.push((t) => t.channel.targetIsOff(channel));
    warnings.unshift(...(proposal.warnings ?? []));
    warnings.push(...(await this.deps.preflight.team({ id, settings }, { ...plan, tasks: unfinishedTasks(plan) })));
    if (!isolation) warnings.push(...(await largeFileWarnings(config, dir, proposal.options.allowLarge)));
    const draft: Draft = { plan, id, name, settings, warnings, start: (tx) => this.start(tx, proposal, draft) };
    return draft;
  }

  private async start(tx: Tx, proposal: Proposal, draft: Draft): Promise<ProjectRef> {
    const [config, { lease, scheduler }] = [this.deps.config(), this.deps];
    const { id, plan } = draft;
    if (proposal.scopeId && !(await changePhase(tx, id, "start")))
      throw new UserError((t) => t.gateway.notUnderReview, "untimely");
    // Another process may have taken the name since the draft. If it took up the same file, this one follows it.
    const rival = proposal.origin === "tasks-folder" && (await projectNamed(tx.db, draft.name));
    if (rival) return rival;
    const name = await freeName(tx.db, config, proposal);
    const dir = dirFor(config, proposal, name);
    if (proposal.isShown && (name !== draft.name || dir !== draft.settings.dir)) throw new PlanOutdated();
    prepareDir(config, dir);
    const attachments = proposal.options.attach && attach(dir, proposal.options.attach);
    if (attachments) tx.onCommit(() => removeStaged(config, id));
    const { tasks, ...fields } = plan;
    const rows = importTaskStates(tasks, proposal.items ?? []);
    const warnings = localizeAll(draft.warnings, messagesIn(plan.language ?? config.language));
    const dialogue = { ...NO_DIALOGUE, answers: proposal.answers ?? [] };
    await scheduler.create(
      tx,
      { id, name, fields, dialogue, settings: { ...draft.settings, dir, attachments } },
      rows,
      warnings,
    );
    const played = new Set(
      attemptSetups(config, draft, unfinishedTasks(plan)).flatMap(({ settings }) => settings.roleId ?? []),
    );
    if (played.size > 0)
      recordNotice(tx, id, messagesIn(plan.language ?? config.language).project.rolesPlayed([...played]));
    const { file } = proposal;
    if (file) tx.onCommit(() => archiveSource(config.home, file, { ...plan, project: name }));
    await lease.acquire(tx, id);
    return { id, name };
  }
}
