// Builds the engine from a config. Every front, and every process, uses this one.

import fs from "node:fs";
import type { Config } from "./config/config.ts";
import { taskFail } from "./dispatch/attempts.ts";
import type { Dispatch } from "./dispatch/dispatch.ts";
import { Errands } from "./dispatch/errands.ts";
import { projectCommands, teamDispatch } from "./dispatch/from-chat.ts";
import { overseer } from "./dispatch/oversight.ts";
import { Projects } from "./dispatch/projects.ts";
import { requestChanges } from "./dispatch/review.ts";
import { submitPlan } from "./dispatch/submit-plan.ts";
import { Worktrees } from "./dispatch/worktrees.ts";
import { messagesIn, type Text } from "./i18n/messages.ts";
import { ensureWritable } from "./input/files.ts";
import { Models } from "./models/models.ts";
import { chatCommands } from "./sessions/chat-commands.ts";
import { Lifecycle } from "./sessions/lifecycle.ts";
import { readingTools } from "./sessions/reading-tools.ts";
import { sendTool } from "./sessions/send-tool.ts";
import { callerOf } from "./sessions/session-tool.ts";
import { runSlash } from "./sessions/slash.ts";
import { spawnTools } from "./sessions/spawn.ts";
import { Turns } from "./sessions/turns.ts";
import { Worker } from "./sessions/worker.ts";
import { Owners } from "./store/owners.ts";
import { Store } from "./store/store.ts";
import { runtimeTools } from "./tools/exec.ts";
import { fileTools } from "./tools/files.ts";
import { policyWarnings } from "./tools/policy.ts";
import { Shells } from "./tools/shell.ts";
import { webTools } from "./tools/web.ts";

export interface Muster extends Dispatch {
  shells: Shells;
  errands: Errands;
  /** Answers a slash command that was typed in this session's chat. */
  slash(sessionKey: string, text: string): Promise<string>;
  /** What is odd about the config. */
  warnings: Text[];
  /** Pauses whatever is still running. */
  close(): Promise<void>;
}

export async function openMuster(config: Config): Promise<Muster> {
  const { home } = config;
  const isNew = !fs.existsSync(home.storeFile);
  ensureWritable(home.root, 0o700);
  if (isNew) for (const folder of [home.activeTasks, home.doneTasks, home.templates]) ensureWritable(folder, 0o700);
  const store = await Store.open(home.storeFile);

  const tools = [...fileTools, ...runtimeTools, ...webTools, taskFail];
  const shells = new Shells(config);
  const turns = new Turns(config, tools, new Models(config), shells);
  const lifecycle = new Lifecycle(config);
  const worker = new Worker(config, store, new Owners(home.locks), turns, lifecycle);
  const projects = new Projects(config, turns, lifecycle);
  const engine = { config, store, turns, lifecycle, worker, projects, worktrees: new Worktrees(config) };
  const errands = new Errands(engine);
  Object.assign(lifecycle.recipients, projects.recipients);
  turns.oversee = overseer(engine);
  worker.onStandIn = (run, scopeId) => errands.takeOn(run, scopeId);
  tools.push(...spawnTools(engine), sendTool(engine), ...readingTools(engine));
  tools.push(teamDispatch(engine), submitPlan(engine), requestChanges(engine));
  const commands = { ...chatCommands(engine), ...projectCommands(engine) };

  return {
    ...engine,
    shells,
    errands,
    warnings: [...config.warnings, ...policyWarnings(tools, config)],
    slash: async (sessionKey, text) =>
      runSlash(commands, "/", text.trim().slice(1), {
        caller: await callerOf(engine, sessionKey),
        t: messagesIn(config.language),
      }),
    async close() {
      await worker.halt();
      await errands.close();
      await shells.close();
      await store.close();
    },
  };
}
