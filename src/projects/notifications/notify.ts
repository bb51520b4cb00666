// Who on a channel is told what about a project: always the chat that it came from, and the `notify` targets as the policy says.
import { findAccount, targetsIn } from "../../config/accounts.ts";
import { isBotChannel, type Notify } from "../../config/bot-channels.ts";
import type { Config } from "../../config/config.ts";
import { messagesIn } from "../../i18n/messages.ts";
import { addressKey, type ChannelAddress, uploadMbAt } from "../../outbox/addresses.ts";
import { type Message, post } from "../../outbox/outbox.ts";
import { type Event, flushEvents, lastEventId } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { answerableIn, questionText, slashAnswer } from "../questions/text.ts";
import type { Project } from "../store.ts";
import { openCheckpointOf } from "../views/checkpoints.ts";
import type { Snapshot } from "../views/project-file.ts";
import { reportOf } from "../views/report.ts";
import { eventText } from "./event-text.ts";
import { NO_FILES, postFiles, type ReportFiles, spoolReportFiles } from "./report-files.ts";
import type { TaskEventName } from "./task-events.ts";

type Policy = Config["notifyPolicy"];
type Topic = "needs-you" | "failure" | "task-end" | "step" | "progress" | "blocked" | "end";

const TOPICS_BY_POLICY: Record<Policy | "origin", Topic[]> = {
  none: [],
  "failures-only": ["needs-you", "failure", "blocked"],
  "project-complete": ["needs-you", "blocked", "end"],
  "all-tasks": ["needs-you", "failure", "task-end", "blocked", "end"],
  all: ["needs-you", "failure", "task-end", "step", "progress", "blocked", "end"],
  origin: ["needs-you", "progress"],
};

const TOPICS: Partial<Record<TaskEventName, Topic>> = {
  "awaits-approval": "needs-you",
  "awaits-result": "needs-you",
  asks: "needs-you",
  failed: "failure",
  skipped: "failure",
  done: "task-end",
};

/** The webhook, the main agent's targets and these, as far as their channels are on. */
export function notifyTargets({ accounts, team }: Config, ...more: (Notify | undefined)[]): ChannelAddress[] {
  const named = [team.main?.notify, team.agents.main?.notify, ...more].flatMap((notify) => targetsIn(notify));
  return [{ channel: "webhook", to: "" } as const, ...named].flatMap((address) => {
    const account = findAccount(accounts, address.channel);
    return account ? [{ ...address, accountId: account.id }] : [];
  });
}

const distinct = (addresses: (ChannelAddress | undefined)[]): ChannelAddress[] => [
  ...new Map(addresses.flatMap((address) => (address ? [[addressKey(address), address]] : []))).values(),
];

export async function postToEach(
  tx: Tx,
  addresses: (ChannelAddress | undefined)[],
  message: Message,
  scopeId?: string,
) {
  for (const address of distinct(addresses)) await post(tx, address, message, scopeId);
}

function topicOf(event: Event): Topic | undefined {
  if (event.type === "task") return TOPICS[event.news] ?? "step";
  if (event.type !== "progress") return undefined;
  // Ten reports at most, however many tasks there are.
  const tenthOf = (finished: number) => Math.floor((finished * 10) / event.total);
  return tenthOf(event.finished) > tenthOf(event.finished - 1) ? "progress" : undefined;
}

/** Posts an event to the channels that want it. Call it right after `recordEvent`, since a checkpoint's message takes the last event's id. */
export async function notifyOfEvent(tx: Tx, config: Config, project: Project, event: Event): Promise<void> {
  const { id, name, fields, settings, graph } = project;
  const topic = topicOf(event);
  if (!topic || (config.accounts.length === 0 && !settings.replyTo)) return;
  const task = event.type === "task" ? event : undefined;
  const own = task?.agentId ? config.team.agents[task.agentId]?.notify : undefined;
  const addresses = [
    ...(TOPICS_BY_POLICY.origin.includes(topic) ? [settings.replyTo] : []),
    ...(TOPICS_BY_POLICY[config.notifyPolicy].includes(topic) ? notifyTargets(config, fields.notify, own) : []),
  ];
  const asks = task?.news === "awaits-approval" ? await flushEvents(tx).then(() => lastEventId(tx.db)) : undefined;
  const results = task && asks ? openCheckpointOf(graph.node(task.taskId)).results : [];
  const t = messagesIn(fields.language ?? config.language);
  const question = task?.news === "asks" && graph.node(task.taskId).state.question;
  const about = { event: task?.news ?? event.type, project: name, ...(task && { taskId: task.taskId }) };
  for (const address of distinct(addresses)) {
    const { toAnswer } = isBotChannel(address.channel) ? t.channel : t.questions;
    const news = question
      ? `${questionText(question, task.taskId, t)}\n${toAnswer(slashAnswer(name, task.taskId))}`
      : eventText(event, t);
    const text = [`[${name}] ${news}`, ...results].join("\n\n");
    await post(tx, address, { text, isMarkdown: true, asks, about, ...(question && answerableIn(id, question)) }, id);
  }
}

/** Who gets the report, and who also gets its files. Those who were already told that the project waits for a person are left out. */
function reportAudience(
  config: Config,
  { fields, settings }: Project,
  { file: { status, tasks }, blockage }: Snapshot,
) {
  const { notifyPolicy } = config;
  const byPolicy =
    status !== "active" && TOPICS_BY_POLICY[notifyPolicy].includes(status === "blocked" ? "blocked" : "end");
  const notifiesTargets =
    status === "completed" && notifyPolicy !== "none" ? (fields.notifyOnComplete ?? byPolicy) : byPolicy;
  const waiting = tasks.filter((task) => task.status === "waiting");
  const onlyAsks = status === "active" && waiting.length > 0 && waiting.every(({ waitingOn }) => waitingOn?.question);
  const chat = onlyAsks ? undefined : settings.replyTo;
  const all = distinct([chat, ...(notifiesTargets ? notifyTargets(config, fields.notify) : [])]);
  // Unfinished work goes only to the person who has to judge it.
  const judges = status === "cancelled" || blockage ? [] : distinct([chat]);
  return { all, withFiles: status === "completed" ? all : judges };
}

/** Spools the report's files. Call it before the transaction that posts the report. */
export async function prepareReportFiles(config: Config, project: Project, snapshot: Snapshot): Promise<ReportFiles> {
  const limits = reportAudience(config, project, snapshot).withFiles.map((address) => uploadMbAt(config, address));
  const maxMb = Math.max(0, ...limits);
  return maxMb > 0 ? spoolReportFiles(config, project, snapshot.facts?.files ?? [], maxMb) : NO_FILES;
}

/** Queues the report of a project that has come to rest, and its files, in the outbox. */
export async function postReport(tx: Tx, config: Config, project: Project, snapshot: Snapshot, files: ReportFiles) {
  const { file, reported, facts } = snapshot;
  const { all, withFiles } = reportAudience(config, project, snapshot);
  const about = {
    event: "report",
    project: file.project,
    status: file.status,
    ...(file.outcome && { outcome: file.outcome }),
  };
  const t = messagesIn(project.fields.language ?? config.language);
  for (const address of all) {
    const { finalMessage: text } = facts && isBotChannel(address.channel) ? reportOf(reported, facts, t, "chat") : file;
    await post(tx, address, { text, isMarkdown: true, subject: { projectId: project.id }, about }, project.id);
  }
  for (const address of withFiles) await postFiles(tx, config, project, address, files);
}
