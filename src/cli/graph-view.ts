// A project as a table: each task's state, agent, time and cost, and what it is doing or waiting for.

import type { WriteStream } from "node:tty";
import type { Config } from "../config/config.ts";
import { activityText, costText, countText, durationText, statusText, usageText } from "../i18n/figures.ts";
import type { Messages } from "../i18n/messages.ts";
import type { DisplayStatus } from "../projects/plan/schema.ts";
import type { FileTask, Snapshot } from "../projects/views/project-file.ts";
import { agentText } from "./plan-view.ts";
import { type Cell, fitLine, table } from "./table.ts";
import { oneLine, paint, type Style } from "./terminal.ts";

/** When not all tasks fit, those of the lowest rank are shown. */
const STATUS_STYLES: Record<DisplayStatus, { mark: string; style: Style; rank: number }> = {
  failed: { mark: "✗", style: "red", rank: 0 },
  waiting: { mark: "?", style: "yellow", rank: 0 },
  "in-progress": { mark: "●", style: "cyan", rank: 1 },
  queued: { mark: "○", style: "dim", rank: 2 },
  pending: { mark: "·", style: "dim", rank: 3 },
  done: { mark: "✓", style: "green", rank: 4 },
  skipped: { mark: "-", style: "yellow", rank: 4 },
  cancelled: { mark: "-", style: "dim", rank: 4 },
};

function detailOf(task: FileTask, { activities, attempts }: Snapshot, t: Messages): string {
  const activity = activities.get(task.id);
  const retries = task.retries > 0 ? t.view.attempt(task.retries + 1) : "";
  if (activity) {
    const atWork = task.candidates ? attempts.filter((run) => run.taskId === task.id && !run.outcome).length : 1;
    return [retries, atWork > 1 && t.view.candidates(atWork), activityText(activity, t)].filter(Boolean).join(" · ");
  }
  const { reason, tasks = [], project = "", question } = task.waitingOn ?? {};
  if (question) return t.questions.asks(question);
  if (reason === "dependencies") return t.view.after(tasks.slice(0, 50));
  if (reason === "failure" || reason === "provider" || task.status === "skipped") return task.error;
  if (reason === "directory") return t.history.waitsForProject(project);
  return reason ? t.view.waitingOn[reason] : retries;
}

function rowOf(task: FileTask, snapshot: Snapshot, config: Config, t: Messages): Cell[] {
  const { mark, style } = STATUS_STYLES[task.status];
  const until = task.completedAt ?? (snapshot.activities.has(task.id) ? new Date().toISOString() : null);
  const time = task.startedAt && until ? durationText(Date.parse(until) - Date.parse(task.startedAt)) : "";
  const { inputTokens, outputTokens, costUsd } = task.usage;
  const tokens = inputTokens + outputTokens;
  const cost = tokens === 0 ? "" : costUsd === null ? t.view.tokens(countText(tokens)) : costText(task.usage, t);
  const runner = task.sessionKey && task.status !== "pending" ? task.sessionKey.split(":")[1] : task.agentId;
  const who = task.type === "command" && tokens === 0 ? t.view.command : agentText(config, runner, t);
  const detail = detailOf(task, snapshot, t);
  return [[mark, style], task.id, who, [t.status[task.status], style], time, cost, [detail, "dim"]];
}

export function graphView(snapshot: Snapshot, config: Config, t: Messages, stream: WriteStream, maxRows?: number) {
  const { project, level, status, outcome, tasks, usage } = snapshot.file;
  const ranked = tasks.toSorted((a, b) => STATUS_STYLES[a.status].rank - STATUS_STYLES[b.status].rank);
  const wanted = new Set(ranked.slice(0, maxRows));
  const rows = tasks.filter((task) => wanted.has(task)).map((task) => rowOf(task, snapshot, config, t));
  const done = tasks.filter((task) => task.status === "done").length;
  const facts = [level, statusText(status, outcome, t), t.report.tally(done, tasks.length), usageText(usage, t)];
  const heading = fitLine(`${paint(stream, "bold", oneLine(project))} · ${facts.filter(Boolean).join(" · ")}`, stream);
  const more = tasks.length > rows.length ? [t.report.more(tasks.length - rows.length)] : [];
  return [heading, ...table(rows, stream), ...more].join("\n");
}
