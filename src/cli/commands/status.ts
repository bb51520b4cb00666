import { describeWorkers } from "../../cluster/workers.ts";
import { costText, timeText } from "../../i18n/figures.ts";
import { summaryOf } from "../../projects/views/project-file.ts";
import { commandLine, requestsOf } from "../../projects/views/report.ts";
import { requestSummaryOf } from "../../projects/views/request.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import { graphView } from "../graph-view.ts";
import { type Cell, table } from "../table.ts";

async function showAll({ engine, terminal, json, t }: Context): Promise<void> {
  const summaries = [];
  const rows: Cell[][] = [];
  for (const { id } of await engine.projectViews.list()) {
    const { file, isHeld, activities } = await engine.projectViews.snapshot(id);
    const summary = summaryOf(file);
    const { project, goal, status, updated, usage, tasks } = file;
    summaries.push(summary);
    const isPaused = tasks.some(({ waitingOn }) => waitingOn?.reason === "resume");
    const shown = status !== "active" ? status : isHeld ? "running" : isPaused ? "paused" : "waiting";
    const wait = [...activities.values()].find(({ provider }) => provider)?.provider;
    rows.push([
      project,
      t.projectStatus[shown],
      `${summary.tasksDone}/${tasks.length}`,
      costText(usage, t),
      timeText(Date.parse(updated)),
      wait ? [t.outage.waiting(wait), "yellow"] : [goal ?? "", "dim"],
    ]);
  }
  for (const view of await engine.projectViews.requests()) {
    const { name, status, usage, updatedAt, error, request } = view;
    summaries.push(requestSummaryOf(view));
    rows.push([
      name,
      t.projectStatus[status],
      "-",
      costText(usage, t),
      timeText(updatedAt),
      error ? [error, "yellow"] : [request.text, "dim"],
    ]);
  }
  if (json) terminal.printJson(summaries);
  else terminal.printStyled(table(rows, process.stdout).join("\n") || t.cli.noProjects);
}

async function showOne({ engine, terminal, json, t }: Context, name: string): Promise<void> {
  const snapshot = await engine.projectViews.get((await engine.projectViews.find(name)).id);
  if (!("file" in snapshot))
    return json
      ? terminal.printJson(requestSummaryOf(snapshot))
      : terminal.print(`${snapshot.request.text}\n\n${snapshot.report}`);
  const { file } = snapshot;
  if (json) return terminal.printJson(file);
  terminal.printStyled(graphView(snapshot, engine.config, t, process.stdout));
  const isPaused = file.tasks.some(({ waitingOn }) => waitingOn?.reason === "resume");
  const rest = file.finalMessage ? [file.finalMessage] : [t.limits.dir(file.dir), ...requestsOf(file, t)];
  // In full, since the table may have cut them.
  const waits = [...snapshot.activities.values()].flatMap(({ provider }) =>
    provider ? t.outage.waiting(provider) : [],
  );
  rest.push(...new Set(waits));
  if (isPaused) rest.push(t.cli.goOnWith(commandLine("muster", "resume", file.project)));
  terminal.print(`\n${rest.join("\n\n")}`);
}

export async function status(context: Context, name: string | undefined, { workers = false }): Promise<ExitCode> {
  if (!workers) await (name === undefined ? showAll(context) : showOne(context, name));
  const { engine, terminal, json, t } = context;
  const report = await describeWorkers(engine.store, t, workers);
  if (json && workers) terminal.printJson(report.workers);
  if (!json && report.lines.length > 0) terminal.print(report.lines.join("\n"));
  return EXIT.done;
}
