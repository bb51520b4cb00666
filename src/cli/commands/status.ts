import { describeWorkers } from "../../cluster/workers.ts";
import { costText, statusText, timeText } from "../../i18n/figures.ts";
import { asUserError } from "../../i18n/messages.ts";
import { commandLine, nextStepsOf } from "../../projects/views/next-steps.ts";
import { summaryOf } from "../../projects/views/project-file.ts";
import { requestSummaryOf } from "../../projects/views/request.ts";
import { type Context, output, outputTable } from "../context.ts";
import { showProposal } from "../follow.ts";
import type { Cell } from "../table.ts";

async function showAll(context: Context): Promise<void> {
  const { engine, t } = context;
  const summaries = [];
  const rows: Cell[][] = [];
  for (const { id } of await engine.projectViews.list()) {
    const { file, isHeld, isPaused, activities } = await engine.projectViews.snapshot(id);
    const summary = summaryOf(file);
    const { project, goal, status, outcome, updated, usage, tasks } = file;
    summaries.push(summary);
    const shown = status !== "active" ? status : isHeld ? "running" : isPaused ? "paused" : "waiting";
    const wait = [...activities.values()].find(({ provider }) => provider)?.provider;
    const detail: Cell = wait ? [t.outage.waiting(wait), "yellow"] : [goal ?? "", "dim"];
    const done = `${summary.tasksDone}/${tasks.length}`;
    rows.push([
      project,
      statusText(shown, outcome, t),
      done,
      costText(usage, t),
      timeText(Date.parse(updated)),
      detail,
    ]);
  }
  for (const view of await engine.projectViews.requests()) {
    const { name, status, usage, updatedAt, error, request } = view;
    summaries.push(requestSummaryOf(view));
    const detail: Cell = error ? [error, "yellow"] : [request.text, "dim"];
    rows.push([name, t.projectStatus[status], "-", costText(usage, t), timeText(updatedAt), detail]);
  }
  await outputTable(context, summaries, rows, t.cli.noProjects);
}

async function showOne(context: Context, name: string): Promise<void> {
  const { engine, terminal, json, t } = context;
  const snapshot = await engine.projectViews.get((await engine.projectViews.find(name)).id);
  if (!("file" in snapshot)) {
    const { id, status, request, report } = snapshot;
    const showPlan = async () => (await showProposal(context, await engine.projects.proposalOf(id))).text;
    const plan =
      status === "awaiting-approval" && !json && (await showPlan().catch((error) => asUserError(error).text(t)));
    return output(context, requestSummaryOf(snapshot), [request.text, plan, report].filter(Boolean).join("\n\n"));
  }
  const { file, isPaused } = snapshot;
  if (json) return terminal.printJson(file);
  const { graphView } = await import("../graph-view.ts");
  terminal.printStyled(graphView(snapshot, engine.config, t, process.stdout));
  const notes = file.finalMessage ? [file.finalMessage] : [t.limits.dir(file.dir), ...nextStepsOf(file, t)];
  // In full, since the table may have cut them.
  const waits = [...snapshot.activities.values()].flatMap(({ provider }) => provider ?? []);
  notes.push(...new Set(waits.map((wait) => t.outage.waiting(wait))));
  if (isPaused) notes.push(t.cli.goOnWith(commandLine("muster", "resume", file.project)));
  const followUp = await engine.projectViews.followUpOf(snapshot.id);
  const request = followUp && (await engine.projectViews.get(followUp.id));
  if (request && "report" in request) notes.push(`${t.followUps.pending(request.request.text)}\n${request.report}`);
  terminal.print(`\n${notes.join("\n\n")}`);
}

export async function status(context: Context, name: string | undefined, { workers = false }): Promise<void> {
  if (!workers) await (name === undefined ? showAll(context) : showOne(context, name));
  const { engine, terminal, json, t } = context;
  const report = await describeWorkers(engine.store, t, workers);
  if (json && workers) terminal.printJson(report.workers);
  if (!json && report.lines.length > 0) terminal.print(report.lines.join("\n"));
}
