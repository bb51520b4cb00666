// Where a run's commands start: in which shell, with which environment, and in which sandbox.

import fs from "node:fs";
import path from "node:path";
import which from "which";
import type { LiveConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import type { Agent } from "../config/team.ts";
import { type LocalizedText, UserError } from "../i18n/messages.ts";
import type { Access } from "./access.ts";
import type { ChangeGuard } from "./change-guard.ts";
import { type Command, startCommand } from "./command.ts";
import { listsHost } from "./hosts.ts";
import { openSandbox, type Sandbox } from "./sandbox.ts";

function findShell(): { name: string; program: string; flags: string[] } {
  if (process.platform !== "win32") return { name: "bash", program: "bash", flags: ["--norc", "-c"] };
  const git = which.sync("git", { nothrow: true });
  const gitBash = git && path.join(git, "..", "..", "bin", "bash.exe");
  if (gitBash && fs.existsSync(gitBash)) return { name: "Git Bash", program: gitBash, flags: ["-c"] };
  return { name: "PowerShell", program: "powershell.exe", flags: ["-NoProfile", "-NonInteractive", "-Command"] };
}

export const SHELL = findShell();

export interface Actor {
  agent: Agent;
  /** A sub-agent, or a session that a channel or a schedule has started. */
  isNonMain: boolean;
}

export interface ShellUser extends Actor {
  /** Others who have asked for the commands. These get the strictest sandbox of them all. */
  alsoBoundBy?: Actor[];
  env?: Environment | undefined;
  /** Runs that share this, and their allowed hosts, share a sandbox: its temp folder and what a person has allowed. */
  scopeId: string;
  allowNet: string[];
  /** The work came from a sandboxed session, so no agent's mode frees it. */
  mustSandbox: boolean;
}

export interface Job extends Command {
  command: string;
  isSandboxed: boolean;
  exitCode?: number;
  refusedHosts: string[];
}

/** The commands of one run. */
export interface Shell {
  warmUp(): Promise<unknown>;
  start(command: string): Promise<Job>;
  background: Job[];
  notice(text: LocalizedText): Promise<void>;
  /** Ends every command that still runs. */
  close(): Promise<void>;
}

const isConfined = ({ agent: { sandbox }, isNonMain }: Actor) =>
  sandbox.mode !== "off" && (sandbox.mode !== "non-main" || isNonMain);

export class Shells {
  private readonly sandboxes = new Map<string, { scopeId: string; opening: ReturnType<typeof openSandbox> }>();
  private hasWarned = false;

  /** `askForHost` decides about a host that no list allows. */
  constructor(
    private readonly config: LiveConfig,
    private readonly askForHost = async (_host: string) => false,
  ) {}

  /** The sandbox for this user's commands, or why there is none. Refuses if the config insists on one that cannot be had. */
  async sandboxFor(user: ShellUser): Promise<Sandbox | { cause?: string }> {
    const { scopeId, allowNet, mustSandbox, alsoBoundBy = [] } = user;
    const confining = [user, ...alsoBoundBy].filter(isConfined).map(({ agent }) => agent.sandbox);
    if (confining.length === 0 && !mustSandbox) return {};
    const mode = mustSandbox ? "all" : confining.find((sandbox) => sandbox.mode)?.mode;
    const binding = confining.length > 0 ? confining : [user.agent.sandbox];
    const lists = binding.map((own) => [...own.allowNet, ...allowNet]);
    const key = JSON.stringify([scopeId, ...new Set(lists.map(String))]);
    const mayReach = async (host: string) => lists.every((list) => listsHost(list, host)) || this.askForHost(host);
    const opening = this.sandboxes.get(key)?.opening ?? openSandbox(this.config().commandEnv, mayReach);
    this.sandboxes.set(key, { scopeId, opening });
    const sandbox = await opening;
    if ("cause" in sandbox && mode) throw new UserError((t) => t.sandbox.required(mode, sandbox.cause));
    return sandbox;
  }

  open(user: ShellUser, access: Access, guard: ChangeGuard, notice: Shell["notice"]): Shell {
    const running = new Set<Job>();
    const start = async (command: string): Promise<Job> => {
      const sandbox = await this.sandboxFor(user);
      if ("cause" in sandbox && !this.hasWarned) {
        this.hasWarned = true;
        await notice((t) => t.sandbox.missing(sandbox.cause ?? ""));
      }
      const action = await guard.beginAction({ isSandboxed: "wrap" in sandbox });
      const launch = async () => {
        const readOnly = [...access.readOnly, ...action.readOnly];
        const wrapped = "wrap" in sandbox ? await sandbox.wrap(command, { ...access, readOnly }) : undefined;
        const started = await startCommand({
          program: SHELL.program,
          args: [...SHELL.flags, wrapped?.command ?? command],
          cwd: access.dir,
          env: { ...this.config().commandEnv, ...user.env, ...wrapped?.env, MUSTER_END_STAMP: action.endStamp },
        });
        return { wrapped, started };
      };
      const { wrapped, started } = await launch().catch((error) => action.end().then(() => Promise.reject(error)));
      const job: Job = {
        ...started,
        command,
        isSandboxed: wrapped !== undefined,
        refusedHosts: [],
        done: started.done.then(async (exitCode) => {
          Object.assign(job, { exitCode, refusedHosts: (await wrapped?.finish()) ?? [] });
          await action.end().finally(() => running.delete(job));
          return exitCode;
        }),
      };
      running.add(job);
      return job;
    };
    const warmUp = () => this.sandboxFor(user).then(() => guard.prepare("action"));
    const close = async () => {
      await Promise.all([...running].map((job) => job.end().then(() => job.done)));
    };
    return { warmUp, start, background: [], notice, close };
  }

  /** Closes every sandbox but those of the scopes that are still in use. */
  async close(isInUse = (_scopeId: string) => false): Promise<void> {
    const unused = [...this.sandboxes].filter(([, { scopeId }]) => !isInUse(scopeId));
    for (const [key] of unused) this.sandboxes.delete(key);
    const opened = await Promise.all(unused.map(([, { opening }]) => opening));
    await Promise.all(opened.map((sandbox) => "close" in sandbox && sandbox.close()));
  }
}
