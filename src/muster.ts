// Builds the engine from a config. Every front, and every process, uses this one.
import fs from "node:fs";
import type { Config } from "./config/config.ts";
import { taskFail } from "./dispatch/attempts.ts";
import type { Dispatch } from "./dispatch/dispatch.ts";
import { Projects } from "./dispatch/projects.ts";
import { submitPlan } from "./dispatch/submit-plan.ts";
import type { Text } from "./i18n/messages.ts";
import { ensureWritable } from "./input/files.ts";
import { Models } from "./models/models.ts";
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

  const tools = [...fileTools, ...runtimeTools, ...webTools, taskFail, submitPlan(config)];
  const shells = new Shells(config);
  const turns = new Turns(config, tools, new Models(config), shells);
  const worker = new Worker(config, store, new Owners(home.locks), turns);
  const projects = new Projects(config, turns);
  worker.recipients.task = projects.recipient;

  async function close(): Promise<void> {
    await worker.halt();
    await shells.close();
    await store.close();
  }
  return {
    config,
    store,
    turns,
    worker,
    projects,
    shells,
    warnings: [...config.warnings, ...policyWarnings(tools, config)],
    close,
  };
}
