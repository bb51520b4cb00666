// The commands with which a person steps in: `answer`, `approve`, `reject`, `provide`, `retry`, `skip`, `rerun` and `cancel`.

import { UserError } from "../../i18n/messages.ts";
import { readTextWithLf } from "../../input/files.ts";
import type { ProjectRef } from "../../projects/lifecycle.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { readPlan } from "../../projects/plan/validate.ts";
import type { PersonEvent } from "../../projects/scheduler/scheduler.ts";
import { requestSummaryOf } from "../../projects/views/request.ts";
import type { Change } from "../../store/store.ts";
import { type Context, EXIT, type ExitCode, output, warn } from "../context.ts";
import { nonBlank } from "../flag-values.ts";
import { follow, followRequest, launch, submit } from "../follow.ts";

/** Commits the change, and follows the project unless another process is working on it. */
async function commitAndFollow(context: Context, project: ProjectRef, change: Change<boolean>): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  if (await engine.store.transactSynced(change)) return follow(context, project);
  if (context.json) terminal.printJson((await engine.projectViews.snapshot(project.id)).file);
  else terminal.print(t.cli.recorded(project.name));
  return EXIT.done;
}

export async function decide(context: Context, name: string, event: PersonEvent): Promise<ExitCode> {
  const { projects, projectViews } = context.engine;
  const project = await projectViews.findPlanned(name);
  return commitAndFollow(context, project, await projects.prepareDecision(project.id, event));
}

/** With no task, it is about the plan of a request, or of a project's follow-up. */
export async function decideOnPlan(
  context: Context,
  name: string,
  verb: "approve" | "reject",
  note = "",
): Promise<ExitCode> {
  const { config, projects, projectViews } = context.engine;
  const { id, request } = await projectViews.findOpenWork(name);
  if (!request) throw new UserError((t) => t.usage.see(t.usage.missing("TASK"), undefined, `muster ${verb} --help`));
  const proposal = await projects.proposalUnderReview(id);
  const answers = [...(proposal.answers ?? []), ...(note.trim() ? [{ text: config.secrets.mask(note) }] : [])];
  if (verb === "approve") return follow(context, await launch(context, { ...proposal, answers, isShown: true }));
  return followRequest(context, await submit(context, await projects.prepareRevision(proposal, note)), {});
}

/** The first of several `words` names the task, unless it is the planner that asks. */
export async function answer(context: Context, name: string, words: string[]): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const { id } = await engine.projectViews.find(name);
  const open = await engine.questions.open(id);
  const namesTask = open.some(
    ({ taskId }) => taskId !== undefined && (words.length > 1 || taskId === words[0]?.normalize("NFC")),
  );
  const [taskId, text] = namesTask ? [words[0], words.slice(1).join(" ")] : [undefined, words.join(" ")];
  const { question, change } = await engine.questions.prepareAnswer(id, { taskId, text });
  if (question.taskId !== undefined) return commitAndFollow(context, question.of, change);
  if (!(await engine.store.transactSynced(change))) terminal.log(engine.texts.following(t, question.of.name));
  return followRequest(context, question.of.id, {});
}

export function provide(context: Context, name: string, taskId: string, given: { result?: string; file?: string }) {
  if ((given.result === undefined) === (given.file === undefined)) throw new UserError((t) => t.cli.resultOrFile);
  const result = nonBlank(given.result ?? readTextWithLf(given.file ?? ""));
  return decide(context, name, { type: "provide", taskId, result });
}

type RerunFlags = RunFlags & { plan?: string; note?: string };

export async function rerun(context: Context, name: string, taskId: string | undefined, flags: RerunFlags) {
  const { engine, terminal, t } = context;
  const project = await engine.projectViews.findPlanned(name);
  const options = runOptionsOf(engine.config, flags);
  const edited = flags.plan ? await readPlan(flags.plan, engine.config) : undefined;
  const { note = "" } = flags;
  const { due, warnings, change } = await engine.projects.prepareRerun(project.id, { taskId, edited, note, options });
  warn(context, warnings);
  const shownIds = due.slice(0, 20).map(({ id }) => id);
  terminal.log(due.length > 0 ? t.rerun.due(shownIds, due.length) : t.rerun.nothing);
  return commitAndFollow(context, project, change);
}

export async function cancel(context: Context, name: string): Promise<void> {
  const { engine, t } = context;
  const project = await engine.projectViews.findOpenWork(name);
  const isOurs = await engine.store.transactSynced((tx) => engine.projects.cancel(tx, project.id));
  if (isOurs) return void (await follow(context, project));
  const view = await engine.projectViews.get(project.id);
  if ("file" in view) output(context, view.file, view.file.summary || t.cli.recorded(project.name));
  else output(context, requestSummaryOf(view), view.report);
}
