// Builds the engine from a config. Every front, and every process, uses this one.

import fs from "node:fs";
import type { Backend } from "./backend.ts";
import { openBackend } from "./backend.ts";
import { copyStore } from "./cluster/copy.ts";
import type { WorkerOptions } from "./cluster/serve.ts";
import type { Config, LiveConfig } from "./config/config.ts";
import { cronTool } from "./cron/cron-tool.ts";
import type { Parts } from "./deps.ts";
import { History } from "./history/history.ts";
import { saveVersion, versionsOf } from "./history/versions.ts";
import type { Language, Log } from "./i18n/messages.ts";
import { messagesIn, UserError } from "./i18n/messages.ts";
import { ensureWritable } from "./input/files.ts";
import { Models } from "./models/models.ts";
import { Outages } from "./models/outages.ts";
import type { Subject } from "./outbox/outbox.ts";
import { projectWork } from "./projects/advance.ts";
import { taskFail, taskPartial } from "./projects/attempts/hand-in.ts";
import { approveWork, requestChanges } from "./projects/attempts/review.ts";
import { projectCommands } from "./projects/chat/commands.ts";
import { deliveryCommands } from "./projects/chat/delivery-commands.ts";
import { dialogueCommands, replyToProject } from "./projects/chat/dialogue-commands.ts";
import { teamDispatch } from "./projects/chat/dispatch-tool.ts";
import { historyCommands } from "./projects/chat/history-commands.ts";
import { templateCommand } from "./projects/chat/template-commands.ts";
import { Delivery } from "./projects/delivery/service.ts";
import { Finalizer } from "./projects/finalize.ts";
import { FollowUps } from "./projects/follow-up/service.ts";
import { Worktrees } from "./projects/git/worktrees.ts";
import { ProjectHistory } from "./projects/history.ts";
import { Launcher } from "./projects/launch.ts";
import type { ProjectRef } from "./projects/lifecycle.ts";
import { Requests } from "./projects/planner/requests.ts";
import { searchFiles } from "./projects/planner/search-files.ts";
import { submitPlan } from "./projects/planner/submit-plan.ts";
import { Preflight } from "./projects/preflight.ts";
import { askUser } from "./projects/questions/ask-user.ts";
import { Questions } from "./projects/questions/service.ts";
import { ProjectScheduler } from "./projects/scheduler/apply.ts";
import { ProjectService } from "./projects/service.ts";
import { ProjectStore } from "./projects/store.ts";
import { TemplateService } from "./projects/templates/service.ts";
import { alertsOf, lastModelFailure, type ModelFailure } from "./projects/views/alerts.ts";
import { ProjectViews } from "./projects/views/service.ts";
import { runKindTable } from "./run-kinds.ts";
import { AutoResume } from "./runtime/auto-resume.ts";
import { conversationWork } from "./runtime/conversations.ts";
import { Executor } from "./runtime/executor.ts";
import { type SideCall, sideCall } from "./runtime/side-call.ts";
import type { ScopeWork } from "./runtime/supervisor.ts";
import { Supervisor } from "./runtime/supervisor.ts";
import { Watcher } from "./runtime/watcher.ts";
import { SessionLifecycle } from "./sessions/apply.ts";
import { chatCommands } from "./sessions/commands/chat.ts";
import type { SlashContext } from "./sessions/commands/slash.ts";
import { runSlash } from "./sessions/commands/slash.ts";
import { SessionService } from "./sessions/service.ts";
import { AgentChecks } from "./sessions/setup/agent-checks.ts";
import { callerOf } from "./sessions/tools/define.ts";
import { inspectionTools } from "./sessions/tools/inspect.ts";
import { messageTool } from "./sessions/tools/message.ts";
import { sendTool } from "./sessions/tools/send.ts";
import { spawnTools } from "./sessions/tools/spawn.ts";
import { TurnRunner } from "./sessions/turn/runner.ts";
import { SessionViews } from "./sessions/views/service.ts";
import type { Store } from "./store/store.ts";
import { preview } from "./tools/browser/preview.ts";
import { read } from "./tools/files/read.ts";
import { edit, write } from "./tools/files/write.ts";
import { McpServers } from "./tools/mcp/servers.ts";
import { policyWarnings } from "./tools/policy.ts";
import { render } from "./tools/render/tool.ts";
import { runtimeTools } from "./tools/shell/exec.ts";
import { type ShellOptions, Shells } from "./tools/shell/shells.ts";
import type { Tool } from "./tools/tool.ts";
import { webTools } from "./tools/web/tools.ts";

export interface EngineOptions extends Pick<ShellOptions, "askForHost" | "askToRunUnconfined"> {
  /** Makes this process one of a cluster's workers. */
  slots?: number;
  /** Makes this process leave all work to others. On one machine, `detach` has to start a process for the scope. */
  detach?(scopeId: string): Promise<void>;
  /** Called if this process begins to wait for work that a cluster has no worker for. */
  onNoWorkers?(): void;
  /** Lets the store write on a disk that counts as full, since pruning makes room. */
  isPruning?: boolean;
}

export type Engine = Awaited<ReturnType<typeof openEngine>>;

async function loadTracing({ env }: Config) {
  const hasEndpoint = env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  return hasEndpoint && !/^true$/i.test(env.OTEL_SDK_DISABLED ?? "") ? import("./telemetry/tracing.ts") : undefined;
}

/** Builds the parts from the bottom up. Where a lower one calls a higher one, it is given a function. */
async function assemble(config: LiveConfig, tools: () => readonly Tool[], backend: Backend, options: EngineOptions) {
  const { store } = backend;
  const shutdown = new AbortController();
  const models = new Models(config);
  const runsElsewhere = store.isShared && options.slots === undefined;
  const base = {
    ...{ config, store, tools, models, stopping: shutdown.signal, outages: new Outages(store) },
    ...{ shells: new Shells(config, { ...options, runsElsewhere }), servers: new McpServers(config, models.fetch) },
    ...{ projectStore: new ProjectStore(), worktrees: new Worktrees({ config, store }) },
    history: new History({ config, store }),
    runKinds: runKindTable(() => parts),
  };
  const projectViews = new ProjectViews(base);
  // A cluster's worker is not told when a scope comes to rest, so there a trace ends with the last turn.
  const tracing = (await loadTracing(config()))?.startTracing(config().env, projectViews, {
    endsWithLastTurn: store.isShared,
  });

  const agents = new AgentChecks(base);
  const sessions = {
    ...base,
    agents,
    lifecycle: new SessionLifecycle({ ...base, agents }),
    turns: new TurnRunner({ ...base, agents }, tracing?.observe),
  };
  const executor = new Executor(sessions, (error, scopeId) => void supervisor.onFault(error, scopeId));
  const lease = backend.createLease(sessions, tracing?.endScope);
  const { queue, serve } = backend.createQueue({ ...sessions, lease, executor });
  const workIn = async (id: string): Promise<ScopeWork | undefined> =>
    (await projectWork(parts, id)) ?? conversationWork(parts, id);
  const workers = { ...sessions, executor, lease, queue, workIn };
  const supervisor: Supervisor = new Supervisor(workers, shutdown, backend.timing);
  const runtime = {
    ...workers,
    supervisor,
    projectViews,
    projectHistory: new ProjectHistory({ ...base, projectViews }),
  };

  const scheduling = { ...runtime, scheduler: new ProjectScheduler(runtime), preflight: new Preflight(runtime) };
  const planning = { ...scheduling, followUps: new FollowUps(scheduling) };
  const launcher = new Launcher(planning);
  const all = {
    ...planning,
    launcher,
    requests: new Requests({ ...planning, launcher }),
    delivery: new Delivery(runtime),
    finalizer: new Finalizer(runtime),
  };
  const projects = new ProjectService(all);
  const parts: Parts = { ...all, projects, questions: new Questions({ ...all, projects }) };
  return { parts, tracing, serve };
}

export async function openEngine(initial: Config, options: EngineOptions = {}) {
  let current = initial;
  const config = () => current;
  const { home, storeUrl } = initial;
  const isNew = !fs.existsSync(storeUrl ? home.tasks : home.storeFile);
  ensureWritable(home.root, 0o700);
  if (isNew) for (const folder of [home.activeTasks, home.doneTasks, home.templates]) ensureWritable(folder, 0o700);
  const backend = await openBackend(config, options);

  let tools: readonly Tool[] = [];
  const { parts, tracing, serve } = await assemble(config, () => tools, backend, options);
  const { store, supervisor, lease, executor, shells, servers } = parts;
  const addedTools: Tool[] = [];
  const allTools = () => [
    ...[read, write, edit, searchFiles, render, ...runtimeTools, preview, ...webTools, taskFail, taskPartial],
    ...[...spawnTools(parts), sendTool(parts), ...inspectionTools(parts), messageTool(parts)],
    ...[
      teamDispatch(parts),
      submitPlan(parts),
      askUser(parts),
      approveWork(parts),
      requestChanges(parts),
      cronTool(parts),
    ],
    ...addedTools,
  ];
  tools = allTools();
  const templates = new TemplateService(parts);
  const template = templateCommand(templates);
  const commands = {
    ...chatCommands(parts),
    ...projectCommands(parts),
    ...dialogueCommands(parts),
    ...historyCommands(parts),
    template,
    ...deliveryCommands(parts),
  };

  return {
    /** A reload replaces it, so it has to be read anew for each piece of work. */
    get config(): Config {
      return current;
    },
    store,
    fetch: parts.models.fetch,
    texts: backend.texts,
    projects: parts.projects,
    questions: parts.questions,
    templates,
    projectViews: parts.projectViews,
    projectHistory: parts.projectHistory,
    alerts: (watched?: ProjectRef) => alertsOf(parts, watched),
    lastModelFailure: () => lastModelFailure(parts),
    sideCall: (payer: ModelFailure, call: SideCall) => sideCall(parts, payer, call),
    delivery: parts.delivery,
    versionsOf: (file: string) => versionsOf(parts, file),
    saveVersion: (file: string, number: number) => saveVersion(parts, file, number),
    sessions: new SessionService(parts),
    sessionViews: new SessionViews(parts),
    /** Answers a slash command that was typed in this session's chat. */
    async slash(
      sessionKey: string,
      text: string,
      commit: SlashContext["commit"] = (change) => store.transactSynced(change),
      language?: Language,
    ) {
      const stored = await callerOf(store, sessionKey);
      const caller = language ? { ...stored, scope: { ...stored.scope, language } } : stored;
      const t = messagesIn(language ?? current.language);
      return runSlash(commands, "/", text.trim().slice(1), { caller, t, commit });
    },

    /** Takes a person's reply, in this session's chat, to a project's report or question. */
    async replyToProject(sessionKey: string, subject: Subject, text: string, commit: SlashContext["commit"]) {
      const context = { caller: await callerOf(store, sessionKey), t: messagesIn(current.language), commit };
      return replyToProject(parts, subject, text, context);
    },

    /** For a front that commits work and does not wait for it. A wait starts the supervisor by itself. */
    startWorking: () => supervisor.start(),
    createWatcher: (log: Log, onlyScopeId?: string) => new Watcher(parts, log, onlyScopeId),
    createAutoResume: (log: Log) => new AutoResume(parts, log),
    serveJobs: async (worker: WorkerOptions) => serve?.(parts, worker),
    copyFrom: (source: Store) => copyStore(source, parts),
    isWorking: () => lease.held.size > 0,
    hasWorked: () => lease.wasUsed,
    /** A sandbox takes a while to start, so a scope keeps its own between turns. */
    closeIdleSandboxes: () =>
      shells.close((scopeId) => lease.held.has(scopeId) || executor.turnsIn(scopeId).length > 0),
    stopping: parts.stopping,
    stop: (reason?: unknown) => supervisor.stop(reason),

    /** What is odd about the config. */
    warnings: () => [...current.warnings, ...policyWarnings(tools, current), ...(tracing?.warnings ?? [])],
    /** For the turns that begin from now on. */
    addTool(tool: Tool): void {
      if (store.isShared) throw new UserError((t) => t.cluster.noCustomTools);
      if (tools.some(({ name }) => name.toLowerCase() === tool.name.toLowerCase()))
        throw new UserError((t) => t.library.toolTaken(tool.name));
      addedTools.push(tool);
      tools = allTools();
    },
    /** Turns that are going on keep the tools and the prompt that they began with. The store stays the one that is open. */
    reconfigure(next: Config): void {
      current = next.storeUrl === storeUrl ? next : { ...next, storeUrl, home, gitRemote: current.gitRemote };
      tools = allTools();
      servers.closeOutdated();
    },
    /** Pauses whatever is still running. */
    async close(): Promise<void> {
      await supervisor.stop();
      await Promise.all([shells.close(), servers.close(), tracing?.close()]);
      await store.close();
    },
  };
}
