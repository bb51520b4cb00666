// `doctor`: checks everything that work depends on. It changes nothing, and each failure names its fix.

import fs from "node:fs";
import path from "node:path";
import { skillsOf } from "../agent/skills.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import type { Agent } from "../config/team.ts";
import { WORKSPACE_FILES, workspaceDir, workspaceFile } from "../config/workspace.ts";
import { summaryJobOf } from "../cron/summary.ts";
import { tokenOf } from "../gateway/guard.ts";
import { cutShort, UserError } from "../i18n/messages.ts";
import { systemCause } from "../input/files.ts";
import { noModel } from "../models/choice.ts";
import type { ProbeContext } from "../models/probe.ts";
import { projectsRoot } from "../projects/work-dir.ts";
import { Git } from "../tools/git.ts";
import { probeSandbox } from "../tools/sandbox/probe.ts";
import { openSandbox } from "../tools/sandbox/sandbox.ts";
import { checkChannel } from "./channels.ts";
import { type Check, checking, failed, ok, warning } from "./check.ts";
import { checkRuntimes, checkServers } from "./peer-checks.ts";
import { modelsInUse, nameOf, probeAll } from "./probes.ts";
import { checkSearch } from "./search-check.ts";
import { checkStore } from "./store-checks.ts";

function checkConfig(config: Config): Check[] {
  const { home, files, warnings } = config;
  summaryJobOf(config);
  if (config.gatewayToken) tokenOf(config);
  return [
    ok("config", (t) => (files.length > 0 ? home.configFile : t.doctor.noConfig)),
    ...cutShort(warnings).map((text) => warning("config", text)),
  ];
}

function checkFolders(config: Config): Check[] {
  const { home } = config;
  const folders = [home.root, home.activeTasks, home.doneTasks, home.templates, projectsRoot(config)];
  const missing = folders.filter((folder) => !fs.existsSync(folder));
  const faults = folders.flatMap((folder) => {
    try {
      let nearest = folder;
      while (!fs.statSync(nearest, { throwIfNoEntry: false })) nearest = path.dirname(nearest);
      fs.opendirSync(nearest).closeSync();
      fs.accessSync(nearest, fs.constants.W_OK);
      return [];
    } catch (error) {
      return [failed("folders", (t) => t.input.unwritable(folder, systemCause(error, t)))];
    }
  });
  if (faults.length > 0) return faults;
  return [missing.length > 0 ? warning("folders", (t) => t.doctor.missing(missing)) : ok("folders")];
}

async function checkWorkspaces(config: Config): Promise<Check[]> {
  const run = async (agent: Agent) => {
    for (const name of WORKSPACE_FILES) workspaceFile(config, agent, name);
    const broken = (await skillsOf(config, agent)).warnings.map((text) => warning("workspaces", text));
    const isMisplaced = agent.workspace !== config.home.workspaceOf(agent.id) && !fs.existsSync(agent.workspace);
    if (!isMisplaced) return broken;
    return [...broken, warning("workspaces", (t) => t.doctor.missing([workspaceDir(config, agent)]))];
  };
  const agents = [...config.members.values()];
  const faults = (await Promise.all(agents.map((agent) => checking("workspaces", () => run(agent))))).flat();
  return faults.length > 0 ? faults : [ok("workspaces", (t) => t.doctor.agents(agents.length))];
}

function checkKeys({ home }: Config): Check[] {
  const isOpen = (file: string) => ((fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o044) !== 0;
  const exposed =
    process.platform !== "win32" && isOpen(home.root) ? [home.envFile, home.tokenFile].filter(isOpen) : [];
  return exposed.map((file) => failed("keys", (t) => t.doctor.exposed(file)));
}

async function checkModels(config: Config, context: ProbeContext): Promise<Check[]> {
  const uses = await modelsInUse(config);
  if (uses.length === 0 && [...config.members.values()].some(({ runtime }) => !runtime)) throw noModel(config);
  const probes = await probeAll(config, uses, context);
  const keys = checkKeys(config);
  const hasAllKeys = keys.length === 0 && uses.every(({ endpoint }) => !(endpoint instanceof UserError));
  return [
    ...(hasAllKeys ? [ok("keys")] : keys),
    ...probes.map((probe) => {
      const { cause, agents, endpoint } = probe;
      const [name, ids] = [nameOf(probe), agents.map(({ id }) => id)];
      if (!cause && !probe.callsTools) return warning("model", (t) => t.outage.callsNoTools(name));
      if (!cause) return ok("model", (t) => `${name} ${t.doctor.answers}`);
      return failed("model", (t) => t.doctor[endpoint instanceof UserError ? "unusable" : "silent"](name, cause, ids));
    }),
  ];
}

async function checkSandbox({ members, commandEnv }: Config): Promise<Check[]> {
  const modes = [...members.values()].map(({ sandbox }) => sandbox.mode).filter((mode) => mode !== "off");
  if (modes.length === 0) return [ok("sandbox", (t) => t.limits.sandboxOff)];
  const cause = await probeSandbox(commandEnv);
  const sandbox = cause === undefined ? await openSandbox(commandEnv, async () => false) : { cause };
  if ("close" in sandbox) return sandbox.close().then(() => [ok("sandbox")]);
  const mode = modes.find(Boolean);
  if (mode) throw new UserError((t) => t.sandbox.required(mode, sandbox.cause));
  return [warning("sandbox", (t) => t.sandbox.withheld(sandbox.cause))];
}

async function checkGit({ commandEnv }: Config): Promise<Check[]> {
  const version = await new Git(commandEnv, process.cwd()).run("--version").catch(() => undefined);
  return [version ? ok("git", () => version) : failed("git", (t) => t.history.needsGit)];
}

export async function runDoctor(env: Environment, context: ProbeContext): Promise<Check[]> {
  const { signal } = context;
  return checking("config", async () => {
    const config = await loadConfig(env);
    const checks = await Promise.all([
      checking("config", () => checkConfig(config)),
      checking("folders", () => checkFolders(config)),
      checkWorkspaces(config),
      checking("model", () => checkModels(config, context)),
      checking("search", () => checkSearch(config)),
      checkRuntimes(config, signal),
      checkServers(config, signal),
      checking("sandbox", () => checkSandbox(config)),
      checkGit(config),
      ...config.accounts.map((account) => checkChannel(config, account, signal)),
      checking("store", () => checkStore(config)),
    ]);
    return checks
      .flat()
      .map(({ text, ...check }) => ({ ...check, text: text && ((t) => config.secrets.mask(text(t))) }));
  });
}
