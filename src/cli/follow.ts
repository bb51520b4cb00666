// From a request that has been made to its report: the planner's questions, the plan's approval, and the work.
import { UserError } from "../i18n/messages.ts";
import { shownQuestion } from "../projects/dialogue.ts";
import { PlanOutdated, type Proposal, type Submission } from "../projects/launch.ts";
import type { ProjectRef } from "../projects/lifecycle.ts";
import type { RunFlags } from "../projects/options.ts";
import type { Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import {
  type Context,
  EXIT,
  type ExitCode,
  output,
  printFailure,
  printRequestFailure,
  printResult,
  warn,
} from "./context.ts";
import { answerInPlace, attend } from "./in-place.ts";
import { planView } from "./plan-view.ts";
import { yesOrNo } from "./terminal.ts";

export type FollowFlags = RunFlags & { ui?: boolean; yes?: boolean };

/** Whether questions are put on this terminal. */
export const isAttended = ({ terminal }: Context, { yes, ask }: FollowFlags): boolean =>
  terminal.canAsk && (!yes || ask === true);

export const cancelRequest = ({ engine }: Context, id: string | undefined) =>
  id && engine.store.transactSynced((tx) => engine.projects.cancelRequest(tx, id));

/** Returns the request's id. */
export async function submit(context: Context, { warnings, change }: Submission): Promise<string> {
  warn(context, warnings);
  return (await context.engine.store.transactSynced(change)).id;
}

/** Starts a project with no question asked. */
export async function launch(context: Context, proposal: Proposal): Promise<ProjectRef> {
  const { warnings, change } = await context.engine.projects.prepareStart(proposal);
  warn(context, warnings);
  return context.engine.store.transactSynced(change);
}

/** Follows a request, and puts the planner's questions on the terminal. Returns once it has started, has failed, or waits for a person. */
export async function followPlanning(
  context: Context,
  id: string,
  flags: FollowFlags,
): Promise<Snapshot | RequestView> {
  const { engine, progress } = context;
  for (let asked: string | undefined; ; ) {
    const view = await progress.followPlanning(id);
    if ("file" in view)
      warn(
        context,
        view.warnings.map((text) => () => text),
      );
    const [question] = "file" in view || !isAttended(context, flags) ? [] : await engine.questions.open(id);
    if (!question || question.id === asked) return view;
    asked = question.id;
    await answerInPlace(context, question);
  }
}

/** Shows a project until it has come to rest, and prints how that ended. */
export async function follow(context: Context, project: ProjectRef, flags: FollowFlags = {}): Promise<ExitCode> {
  if (flags.ui) return (await import("./commands/dashboard.ts")).withDashboard(context, project);
  return printResult(
    context,
    await (isAttended(context, flags) ? attend(context, project) : context.progress.followProject(project)),
  );
}

/** Follows a project whose plan nobody was shown. The live view lacks the directory, so that is printed first. */
export async function followUnseen(context: Context, project: ProjectRef, flags: FollowFlags): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  if (terminal.canRedraw) terminal.log(t.limits.dir((await engine.projectViews.settings(project.id)).dir ?? ""), "dim");
  return follow(context, project, flags);
}

export async function followRequest(context: Context, id: string, flags: FollowFlags): Promise<ExitCode> {
  const view = await followPlanning(context, id, flags);
  if ("file" in view) return followUnseen(context, { id: view.id, name: view.file.project }, flags);
  if (view.status !== "awaiting-approval" || !isAttended(context, flags)) return printRequest(context, view);
  const proposal = await context.engine.projects.proposalOf(id);
  // If its plan cannot start, a request that only this terminal knows of is cancelled. One under review stays, to be changed.
  const giveUp = async (error: unknown) => {
    if (error instanceof UserError && view.request.approval.by === "terminal") await cancelRequest(context, id);
    throw error;
  };
  return askToStart(context, proposal, flags).catch(giveUp);
}

/** The plan as it would run, and where. */
export async function showProposal(context: Context, proposal: Proposal) {
  const { engine, t } = context;
  const { draft, caveats, warnings, change } = await engine.projects.prepareStart({ ...proposal, isShown: true });
  warn(context, warnings);
  const text = `${planView(draft.name, draft.plan, engine.config, t)}\n\n${(await caveats(t)).join("\n")}`;
  return { draft, text, change };
}

/** Shows the plan. The person starts it, drops it, or says what to change and sees the new one. */
export async function askToStart(context: Context, proposal: Proposal, flags: FollowFlags): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const { draft, text, change } = await showProposal(context, proposal);
  const typed = await terminal.askInTurn(t.questions.startOrChange, { preamble: `\n${text}\n` });
  const verdict = typed === undefined ? false : typed === "" || yesOrNo(typed);
  if (verdict === undefined) {
    const revision = await engine.projects.prepareRevision({ ...proposal, plan: draft.plan }, typed ?? "");
    return followRequest(context, await submit(context, revision), flags);
  }
  if (!verdict) {
    await cancelRequest(context, proposal.scopeId);
    return printFailure(context, t.cli.declined);
  }
  const started = await engine.store.transactSynced(change).catch((error) => {
    if (!(error instanceof PlanOutdated)) throw error;
    terminal.log(error.text(t), "yellow");
  });
  return started ? follow(context, started, flags) : askToStart(context, proposal, flags);
}

/** For a request that has come to rest with no project. It has failed, or it waits for a person. */
export async function printRequest(context: Context, view: RequestView): Promise<ExitCode> {
  const { id, name: request, status, report } = view;
  const { question } = view.request;
  if (status === "waiting" && question) output(context, { status, request, ...shownQuestion(question) }, report);
  else if (status === "awaiting-approval") {
    const { draft, text } = await showProposal(context, await context.engine.projects.proposalOf(id));
    output(context, { status, request, plan: draft.plan }, `${text}\n\n${report}`);
  } else return printRequestFailure(context, view);
  return EXIT.needsPerson;
}
