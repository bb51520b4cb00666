// `muster resume`, and the commands with which a person steps in.

import { UserError } from "../../i18n/messages.ts";
import { capsIn, type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { readPlan } from "../../projects/plan/validate.ts";
import { adoptRequests, failPlanning, finishPlanning } from "../../projects/planner/requests.ts";
import { checkRerun, rerun } from "../../projects/rerun.ts";
import type { PersonEvent } from "../../projects/scheduler/scheduler.ts";
import {
  cancelProject,
  checkResume,
  droppedPlan,
  findProject,
  isUnfinished,
  resumeProject,
  stepIn,
} from "../../projects/service.ts";
import { listProjects, type ProjectRef } from "../../projects/store.ts";
import { snapshotOf } from "../../projects/views/project-file.ts";
import { adoptConversations, settled } from "../../sessions/service.ts";
import { type Context, conclude, EXIT, type ExitCode, exitCodeOf, seeThrough, warn } from "../context.ts";
import { whyBlocked } from "./agent.ts";
import { follow, launch } from "./run.ts";

async function resumeOne(context: Context, name: string, flags: RunFlags & { ui?: boolean }): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const options = runOptionsOf(engine.config, flags);
  const dropped = await droppedPlan(engine, name, options);
  const started = dropped && (await launch(context, dropped, false));
  if (started) return follow(context, started, flags);

  const project = await findProject(engine, name);
  if (!isUnfinished(project))
    return flags.ui ? follow(context, project, flags) : conclude(context, (await snapshotOf(engine, project.id)).file);
  warn(context, await checkResume(engine, project.id, options));
  if (!(await engine.store.transact((tx) => resumeProject(engine, tx, project.id, options))))
    terminal.tell((engine.store.isShared ? t.cluster : t.cli).following(project.name));
  return follow(context, project, flags);
}

/** One project that cannot go on does not keep the others from it. */
async function resumeAll(context: Context, flags: RunFlags): Promise<ExitCode> {
  const { engine, terminal, progress, t } = context;
  const options = runOptionsOf(engine.config, flags);
  if (options.dir || options.allowNet)
    throw new UserError((t) => t.cli.needsProject(options.dir ? "--dir" : "--allow-net"));
  const projects: ProjectRef[] = [];
  const refusals: UserError[] = [];
  const keepRefusal = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    refusals.push(error);
  };

  for (const project of (await listProjects(engine.store.db)).filter(isUnfinished)) {
    await checkResume(engine, project.id, options).then(async (warnings) => {
      warn(context, warnings);
      await engine.store.transact((tx) => resumeProject(engine, tx, project.id, options));
      projects.push(project);
    }, keepRefusal);
  }
  let hasFailed = false;
  const model = options.model && { model: options.model };
  const requests = await adoptRequests(engine, { ...capsIn(flags), ...model });
  refusals.push(...requests.refusals);
  for (const scopeId of requests.scopeIds) {
    const proposal = await progress.whilePlanning(scopeId, finishPlanning(engine, scopeId));
    if ("error" in proposal) {
      terminal.tell(await failPlanning(engine, scopeId, t.cli.noPlan(proposal.error)), "red");
      hasFailed = true;
      continue;
    }
    const started = await launch(context, { ...proposal, options: { ...proposal.options, ...options } }, false).catch(
      keepRefusal,
    );
    if (started) projects.push(started);
  }
  const conversations = await adoptConversations(engine, capsIn(flags));
  refusals.push(...conversations.refusals.map((text) => new UserError(text)));
  const scopeIds = conversations.sessions.map(({ scopeId }) => scopeId);
  if (projects.length + scopeIds.length === 0 && refusals[0]) throw refusals[0];
  warn(
    context,
    refusals.map(({ text }) => text),
  );

  const talk = progress.whileTalking(
    scopeIds,
    Promise.all(scopeIds.map((id) => engine.worker.until(settled(engine, id)))),
  );
  const [files, replies] = await Promise.all([progress.drive(projects), talk]);
  const answers = await Promise.all(
    conversations.sessions.map(async ({ key, scopeId }) => {
      const { text = "", isError = false } = replies.findLast(({ sessionKey }) => sessionKey === key) ?? {};
      const error = (await whyBlocked(context, [scopeId])) ?? (isError ? text : undefined);
      return { status: error ? "error" : "ok", sessionKey: key, reply: error ? "" : text, error };
    }),
  );
  hasFailed ||= answers.some(({ error }) => error);
  const reports = [
    ...files.map(({ finalMessage }) => finalMessage),
    ...answers.map(({ sessionKey, reply, error }) => `${sessionKey}\n${error ?? reply}`),
  ];
  if (context.json) terminal.printJson([...files, ...answers]);
  else terminal.print(reports.join("\n\n") || t.cli.nothingToResume);
  const codes = files.map(exitCodeOf);
  if (hasFailed || refusals.length > 0 || codes.includes(EXIT.failed)) return EXIT.failed;
  return codes.includes(EXIT.needsPerson) ? EXIT.needsPerson : EXIT.done;
}

export function resume(
  context: Context,
  name: string | undefined,
  flags: RunFlags & { ui?: boolean },
): Promise<ExitCode> {
  context.sender.isNeeded = true;
  if (name !== undefined) return resumeOne(context, name, flags);
  if (flags.ui) throw new UserError((t) => t.cli.needsProject("--ui"));
  return resumeAll(context, flags);
}

/** After a change has been recorded: drives the project on, unless another process does. */
async function goOn(context: Context, project: ProjectRef, isOurs: boolean): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  if (isOurs) return seeThrough(context, project);
  if (context.json) terminal.printJson((await snapshotOf(engine, project.id)).file);
  else terminal.print(t.cli.recorded(project.name));
  return EXIT.done;
}

export async function decide(context: Context, name: string, event: PersonEvent): Promise<ExitCode> {
  const project = await findProject(context.engine, name);
  return goOn(context, project, await context.engine.store.transact(await stepIn(context.engine, project.id, event)));
}

export async function redo(
  context: Context,
  name: string,
  taskId: string | undefined,
  flags: RunFlags & { plan?: string; note?: string },
): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const project = await findProject(engine, name);
  const options = runOptionsOf(engine.config, flags);
  const edited = flags.plan ? await readPlan(flags.plan, engine.config) : undefined;
  const checked = await checkRerun(engine, project.id, { taskId, edited, note: flags.note ?? "", options });
  warn(context, checked.warnings);
  const due = checked.due.map(({ id }) => id);
  terminal.tell(due.length > 0 ? t.rerun.due(due.slice(0, 20), due.length) : t.rerun.nothing);
  return goOn(context, project, await engine.store.transact((tx) => rerun(engine, tx, project.id, checked)));
}

export async function cancel(context: Context, name: string): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const project = await findProject(engine, name);
  const isOurs = await engine.store.transact((tx) => cancelProject(engine, tx, project));
  if (isOurs || (engine.store.isShared && isUnfinished(project))) await seeThrough(context, project);
  else {
    const { file } = await snapshotOf(engine, project.id);
    if (context.json) terminal.printJson(file);
    else terminal.print(file.summary || t.cli.recorded(project.name));
  }
  return EXIT.done;
}
