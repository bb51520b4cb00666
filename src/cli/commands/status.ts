import { costText, timeText, workerText } from "../../i18n/figures.ts";
import { findProject } from "../../projects/service.ts";
import { listProjects } from "../../projects/store.ts";
import { snapshotOf, summaryOf } from "../../projects/views/project-file.ts";
import { commandLine, requestsOf } from "../../projects/views/report.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import { graphView } from "../graph-view.ts";
import { type Cell, table } from "../table.ts";

async function showAll({ engine, terminal, json, t }: Context): Promise<void> {
  const summaries = [];
  const rows: Cell[][] = [];
  for (const { id } of await listProjects(engine.store.db)) {
    const { file, isDriven, activities } = await snapshotOf(engine, id);
    const summary = summaryOf(file);
    const { project, goal, status, updated, usage, tasks } = file;
    summaries.push(summary);
    const isPaused = tasks.some(({ waitingOn }) => waitingOn?.reason === "resume");
    const standing = status !== "active" ? status : isDriven ? "running" : isPaused ? "paused" : "waiting";
    const wait = [...activities.values()].find(({ provider }) => provider)?.provider;
    rows.push([
      project,
      t.projectStatus[standing],
      `${summary.tasksDone}/${tasks.length}`,
      costText(usage, t),
      timeText(Date.parse(updated)),
      wait ? [t.outage.waiting(wait), "yellow"] : [goal ?? "", "dim"],
    ]);
  }
  if (json) terminal.printJson(summaries);
  else terminal.printPainted(table(rows, process.stdout).join("\n") || t.cli.noProjects);
}

async function showOne({ engine, terminal, json, t }: Context, name: string): Promise<void> {
  const snapshot = await snapshotOf(engine, (await findProject(engine, name)).id);
  const { file } = snapshot;
  if (json) return terminal.printJson(file);
  terminal.printPainted(graphView(snapshot, engine.config, t, process.stdout));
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

async function showWorkers({ engine: { store }, terminal, json, t }: Context): Promise<void> {
  const workers = (await store.queues?.workers()) ?? [];
  if (json) return terminal.printJson(workers);
  const lines = workers.map((worker) => `  ${workerText(worker, t)}`);
  if (lines.length > 0) terminal.print([t.cluster.workers, ...lines].join("\n"));
  if (!workers.some(({ status }) => status === "up"))
    terminal.print(store.isShared ? t.cluster.noWorkers : t.cluster.needsUrl);
}

export async function status(context: Context, name: string | undefined, { workers = false }): Promise<ExitCode> {
  if (!workers) await (name === undefined ? showAll(context) : showOne(context, name));
  if (workers || (context.engine.store.isShared && !context.json)) await showWorkers(context);
  return EXIT.done;
}
