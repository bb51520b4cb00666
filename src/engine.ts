// Builds the engine from a config. Every front, and every process, uses this one.

import fs from "node:fs";
import type { Config } from "./config/config.ts";
import { cronTool } from "./cron/cron-tool.ts";
import { type LocalizedText, messagesIn, UserError } from "./i18n/messages.ts";
import { ensureWritable } from "./input/files.ts";
import { Models } from "./models/models.ts";
import { Outages } from "./models/outages.ts";
import { requestChanges } from "./projects/attempts/review.ts";
import { overseer } from "./projects/attempts/run-attempt.ts";
import { taskFail } from "./projects/attempts/start.ts";
import { Errands } from "./projects/chat/chat-link.ts";
import { projectCommands, teamDispatch } from "./projects/chat/dispatch-tool.ts";
import type { Dispatch } from "./projects/dispatch.ts";
import { Worktrees } from "./projects/git/worktrees.ts";
import { submitPlan } from "./projects/planner/submit-plan.ts";
import { Projects } from "./projects/scheduler/apply.ts";
import { LocalWorker } from "./runtime/local-queue.ts";
import { chatCommands } from "./sessions/commands/chat.ts";
import { runSlash, type SlashContext } from "./sessions/commands/slash.ts";
import { Lifecycle } from "./sessions/lifecycle.ts";
import { callerOf } from "./sessions/tools/define.ts";
import { readingTools } from "./sessions/tools/inspect.ts";
import { messageTool } from "./sessions/tools/message.ts";
import { sendTool } from "./sessions/tools/send.ts";
import { spawnTools } from "./sessions/tools/spawn.ts";
import { Turns } from "./sessions/turn.ts";
import { openStore } from "./store/open.ts";
import { runtimeTools } from "./tools/exec.ts";
import { fileTools } from "./tools/files.ts";
import { McpServers } from "./tools/mcp/servers.ts";
import { policyWarnings } from "./tools/policy.ts";
import { Shells } from "./tools/shell.ts";
import type { Tool } from "./tools/tool.ts";
import { webTools } from "./tools/web/tools.ts";

export interface Engine extends Dispatch {
  models: Models;
  shells: Shells;
  errands: Errands;
  /** Answers a slash command that was typed in this session's chat. */
  slash(sessionKey: string, text: string, commit?: SlashContext["commit"]): Promise<string>;
  /** What is odd about the config. */
  warnings(): LocalizedText[];
  /** For the turns that begin from now on. */
  addTool(tool: Tool): void;
  /** Turns that are going on keep the tools and the prompt that they began with. */
  reconfigure(next: Config): void;
  /** Pauses whatever is still running. */
  close(): Promise<void>;
}

/** With `slots`, this process is one of a cluster's workers. */
export async function openEngine(config: Config, { slots }: { slots?: number } = {}): Promise<Engine> {
  const { home } = config;
  const isNew = !fs.existsSync(config.storeUrl ? home.tasks : home.storeFile);
  ensureWritable(home.root, 0o700);
  if (isNew) for (const folder of [home.activeTasks, home.doneTasks, home.templates]) ensureWritable(folder, 0o700);
  const store = await openStore(config, slots);

  const tools: Tool[] = [];
  const models = new Models(config);
  const shells = new Shells(config);
  const servers = new McpServers(config, models.fetch);
  const turns = new Turns(config, tools, models, new Outages(store), shells, servers);
  const lifecycle = new Lifecycle(config);
  const worker = store.queues
    ? new (await import("./cluster/run-queue.ts")).ClusterWorker(config, store, turns, lifecycle, store.queues)
    : new LocalWorker(config, store, turns, lifecycle);
  const projects = new Projects(config, turns, lifecycle);
  const engine = { config, store, turns, lifecycle, worker, projects, worktrees: new Worktrees(config, store) };
  const errands = new Errands(engine);
  Object.assign(lifecycle.recipients, projects.recipients);
  turns.oversee = overseer(engine);
  worker.readAheadIn = (db, scopeId) => projects.readNews(db, scopeId);
  worker.onStandIn = (run, scopeId) => errands.takeOn(run, scopeId);
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, OTEL_SDK_DISABLED = "" } = config.env;
  const isTraced =
    (OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && !/^true$/i.test(OTEL_SDK_DISABLED);
  const tracing = isTraced ? (await import("./telemetry/tracing.ts")).startTracing(engine) : undefined;
  const added: Tool[] = [];
  const allTools = () => [
    ...[...fileTools, ...runtimeTools, ...webTools, taskFail],
    ...[...spawnTools(engine), sendTool(engine), ...readingTools(engine), messageTool(engine)],
    ...[teamDispatch(engine), submitPlan(engine), requestChanges(engine), cronTool(engine)],
    ...added,
  ];
  tools.push(...allTools());
  const commands = { ...chatCommands(engine), ...projectCommands(engine) };

  return {
    ...engine,
    models,
    shells,
    errands,
    warnings: () => [...config.warnings, ...policyWarnings(tools, config), ...(tracing?.warnings ?? [])],
    addTool(tool) {
      if (store.isShared) throw new UserError((t) => t.cluster.noCustomTools);
      if (tools.some(({ name }) => name.toLowerCase() === tool.name.toLowerCase()))
        throw new UserError((t) => t.library.toolTaken(tool.name));
      added.push(tool);
      tools.push(tool);
    },
    slash: async (sessionKey, text, commit = (change) => store.transact(change)) =>
      runSlash(commands, "/", text.trim().slice(1), {
        caller: await callerOf(engine, sessionKey),
        t: messagesIn(config.language),
        commit,
      }),
    // In place, since every part holds this one object.
    reconfigure(next) {
      const { storeUrl, home } = config;
      for (const key of Object.keys(config)) Reflect.deleteProperty(config, key);
      // The store is open, and stays what it is.
      Object.assign(config, next, storeUrl !== next.storeUrl && { storeUrl, home });
      tools.splice(0, tools.length, ...allTools());
      servers.closeOutdated();
    },
    async close() {
      await worker.halt();
      await errands.close();
      await Promise.all([shells.close(), servers.close(), tracing?.close()]);
      await store.close();
    },
  };
}
