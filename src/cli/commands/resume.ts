// `muster resume`.

import { UserError } from "../../i18n/messages.ts";
import type { RunOptions } from "../../projects/launch.ts";
import { isUnfinished, type ProjectHeader, type ProjectRef } from "../../projects/lifecycle.ts";
import { capsIn, type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { GRANT_FLAGS } from "../../sessions/setup/grants.ts";
import { contained } from "../../store/faults.ts";
import { type Context, EXIT, type ExitCode, exitCodeOf, output, printResult, warn } from "../context.ts";
import { type FollowFlags, follow, followPlanning, followRequest, launch } from "../follow.ts";

async function resumeOne(context: Context, name: string, flags: FollowFlags): Promise<ExitCode> {
  const { engine, terminal, t } = context;
  const options = runOptionsOf(engine.config, flags);
  const dropped = await engine.projects.proposalInFolder(name, options);
  const started = dropped && (await launch(context, dropped));
  if (started) return follow(context, started, flags);

  const project = await engine.projectViews.findOpenWork(name);
  if (!isUnfinished(project)) {
    if (flags.ui && !project.request) return follow(context, project, flags);
    return printResult(context, await engine.projectViews.get(project.id));
  }
  if (!(await commitResume(context, project, options))) terminal.log(engine.texts.following(t, project.name));
  return project.request ? followRequest(context, project.id, flags) : follow(context, project, flags);
}

async function commitResume(context: Context, project: ProjectHeader, options: RunOptions): Promise<boolean> {
  const { warnings, change } = await context.engine.projects.prepareResume(project, options);
  warn(context, warnings);
  return context.engine.store.transactSynced(change);
}

/** Resumes every project and request. One that cannot go on does not keep the others from it. */
async function resumeProjects(context: Context, options: RunOptions) {
  const { engine, terminal } = context;
  const [resumed, projects, refusals]: [ProjectHeader[], ProjectRef[], UserError[]] = [[], [], []];
  const unfinished = (await engine.projectViews.list()).filter(isUnfinished);
  for (const project of [...unfinished, ...(await engine.projects.requestsToResume())])
    await commitResume(context, project, options).then(
      () => resumed.push(project),
      (error) => refusals.push(contained(error)),
    );
  let [hasFailed, needsPerson] = [false, false];
  for (const { id, name, request } of resumed) {
    const view = request && (await followPlanning(context, id, { yes: true }).catch(contained));
    if (view instanceof UserError) refusals.push(view);
    else if (!view || "file" in view) projects.push({ id: view?.id ?? id, name: view?.file.project ?? name });
    else if (view.request.isRefusal) refusals.push(new UserError(() => view.report));
    else {
      const waits = view.status === "waiting" || view.status === "awaiting-approval";
      terminal.log(view.report, waits ? "yellow" : "red");
      if (waits) needsPerson = true;
      else hasFailed = true;
    }
  }
  return { projects: [...new Map(projects.map((one) => [one.id, one])).values()], refusals, hasFailed, needsPerson };
}

async function resumeAll(context: Context, flags: RunFlags): Promise<ExitCode> {
  const { engine, progress, t } = context;
  const options = runOptionsOf(engine.config, flags);
  const [, forOne] = Object.entries({ dir: "--dir", ...GRANT_FLAGS }).find(([key]) => key in options) ?? [];
  if (forOne) throw new UserError((t) => t.cli.needsProject(forOne));
  const { projects, hasFailed, needsPerson, ...ofProjects } = await resumeProjects(context, options);
  const { sessions, ...ofSessions } = await engine.sessions.resumeAll(capsIn(flags));
  const refusals = [...ofProjects.refusals, ...ofSessions.refusals];
  if (projects.length + sessions.length === 0 && refusals[0]) throw refusals[0];
  const warnings = refusals.map(({ text }) => text);
  warn(context, warnings);

  const involved = new Set(sessions.map(({ scopeId }) => scopeId));
  const settled = Promise.allSettled(sessions.map((session) => engine.sessions.wait(session, { involved })));
  const talk = progress.followTalk(involved, settled);
  const [results, replies] = await Promise.all([progress.followProjects(projects), talk]);
  engine.stopping.throwIfAborted();
  // What an unexpected error has paused has said so in a notice.
  const views = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const files = views.flatMap((view) => ("file" in view ? view.file : []));
  const answers = await Promise.all(
    sessions.map(async ({ key, scopeId }) => {
      const { text = "", isError = false } = replies.findLast(({ sessionKey }) => sessionKey === key) ?? {};
      const error = (await engine.sessionViews.whyBlocked([scopeId], t)) ?? (isError ? text : undefined);
      return { status: error ? "error" : "ok", sessionKey: key, reply: error ? "" : text, error };
    }),
  );

  const reports = [
    ...files.map(({ finalMessage }) => finalMessage),
    ...answers.map(({ sessionKey, reply, error }) => `${sessionKey}\n${error ?? reply}`),
  ];
  if (reports.length > 0 || !needsPerson || context.json)
    output(context, [...files, ...answers], reports.join("\n\n") || t.cli.nothingToResume);
  const codes = [...files.map(exitCodeOf), ...(needsPerson ? [EXIT.needsPerson] : [])];
  const isIncomplete = hasFailed || refusals.length > 0 || files.length < results.length;
  if (isIncomplete || (await engine.sessionViews.needsResume(involved))) return EXIT.failed;
  if (answers.some(({ error }) => error) || codes.includes(EXIT.failed)) return EXIT.failed;
  return [EXIT.needsPerson, EXIT.partial].find((code) => codes.includes(code)) ?? EXIT.done;
}

export async function resume(context: Context, name: string | undefined, flags: FollowFlags): Promise<ExitCode> {
  context.sender.isNeeded = true;
  const wasReverting = await context.engine.projectHistory.finishReverts((error) => warn(context, [error.text]));
  if (wasReverting) context.terminal.log(context.t.history.finished);
  if (name !== undefined) return resumeOne(context, name, flags);
  if (flags.ui) throw new UserError((t) => t.cli.needsProject("--ui"));
  return resumeAll(context, flags);
}
