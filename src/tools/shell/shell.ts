// Where a run's commands start: in which shell, with which environment, and in which sandbox.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import which from "which";
import { AwakeTimeout } from "../../awake-time.ts";
import type { LiveConfig } from "../../config/config.ts";
import type { Environment } from "../../config/home.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import type { Access } from "../access.ts";
import type { Action, ChangeGuard } from "../change-guard.ts";
import { noticeOn, type Refusal } from "../refusal.ts";
import { cacheEnvOf } from "../sandbox/caches.ts";
import type { BrowserConfinement, Sandbox, Wrapped } from "../sandbox/sandbox.ts";
import { type Command, startCommand } from "./command.ts";
import type { Commander } from "./confinement.ts";
import type { NetworkRun, NetworkUser } from "./host-questions.ts";
import { isReadOnlyCommand } from "./read-only-command.ts";
import { shellQuoted } from "./shell-quote.ts";
import { UNATTENDED } from "./unattended.ts";

function findShell(): { name: string; program: string; flags: string[] } {
  if (process.platform !== "win32") return { name: "bash", program: "bash", flags: ["--norc", "-c"] };
  const git = which.sync("git", { nothrow: true });
  const gitBash = git && path.join(git, "..", "..", "bin", "bash.exe");
  if (gitBash && fs.existsSync(gitBash)) return { name: "Git Bash", program: gitBash, flags: ["-c"] };
  return { name: "PowerShell", program: "powershell.exe", flags: ["-NoProfile", "-NonInteractive", "-Command"] };
}

export const SHELL = findShell();

export interface ShellUser extends Commander {
  env?: Environment | undefined;
  /** Runs that share this, and their allowed hosts, share a sandbox: its temp folder and what a person has allowed. */
  scopeId: string;
  allowNet: string[];
}

/** The run that a shell belongs to. */
export interface ShellOwner {
  access: Access;
  guard: ChangeGuard;
  notice(text: LocalizedText): Promise<void>;
  network: NetworkRun;
  beforeCommand(): void;
  onRefusal(refusal: Refusal): Promise<void>;
}

export interface Job extends Command {
  command: string;
  isSandboxed: boolean;
  exitCode?: number;
  refusals: Refusal[];
  hasTimedOut: boolean;
}

/** What a shell gets from the `Shells` that opens it. */
interface Shared {
  config: LiveConfig;
  networkUsers: Map<NetworkUser, Sandbox | undefined>;
  /** `undefined` if the run's commands need no sandbox. Refuses if they need one that cannot be had. */
  sandbox(): Promise<Sandbox | undefined>;
}

const NO_ACTION: Action = { readOnly: [], end: async () => {} };

/** The commands of one run. */
export class Shell {
  readonly background: Job[] = [];
  private readonly running = new Set<Job>();
  private readonly readOnlyAccess: Access;
  private readonly networkId = randomUUID();
  /** The sandbox that has the run's network, once a command or a browser has used it. */
  private joined: Sandbox | undefined;
  /** Other programs start what `confined` and `confineBrowser` give, so both count as in use until `close`. */
  private readonly externalCommands: Wrapped[] = [];
  private readonly externalNetworkUsers: NetworkUser[] = [];
  private readonly reported = new Set<string>();

  constructor(
    private readonly user: ShellUser,
    private readonly owner: ShellOwner,
    private readonly shared: Shared,
  ) {
    const { access } = owner;
    this.readOnlyAccess = { ...access, readOnly: [...access.readOnly, access.dir] };
  }

  async warmUp(command: string): Promise<unknown> {
    return ((await this.shared.sandbox()) && this.onlyReads(command)) || this.owner.guard.prepare("action");
  }

  /** `script` is what the shell gets, if that is a rewritten form of the command. It is ended after `limitMs`. */
  async start(command: string, options: { script?: string; limitMs?: number | undefined } = {}): Promise<Job> {
    const { script = command, limitMs } = options;
    const { access, guard, network, beforeCommand } = this.owner;
    const { networkUsers } = this.shared;
    const sandbox = await this.shared.sandbox();
    this.joined = sandbox;
    access.temp = sandbox?.temp;
    beforeCommand();
    const isReadOnly = sandbox && this.onlyReads(command);
    const action = isReadOnly ? NO_ACTION : await guard.beginAction({ isSandboxed: sandbox !== undefined });
    const allowed = isReadOnly ? this.readOnlyAccess : { ...access, irreplaceable: action.readOnly };
    const { wrapped, started } = await this.launch(script, sandbox, allowed, action).catch((error) =>
      action.end().then(() => Promise.reject(error)),
    );
    const timeOut = () => Object.assign(job, { hasTimedOut: true }).end();
    const limit = limitMs === undefined ? undefined : new AwakeTimeout(timeOut, limitMs);
    const networkUser = { command, run: network, pausedWhile: limit?.pausedWhile.bind(limit) };
    networkUsers.set(networkUser, sandbox);
    const job: Job = {
      ...started,
      command,
      isSandboxed: wrapped !== undefined,
      refusals: [],
      hasTimedOut: false,
      done: started.done.then(async (exitCode) => {
        limit?.clear();
        networkUsers.delete(networkUser);
        Object.assign(job, { exitCode, refusals: (await wrapped?.finish(started.output())) ?? [] });
        await action.end().finally(() => this.running.delete(job));
        return exitCode;
      }),
    };
    this.running.add(job);
    return job;
  }

  /**
   * A line for bash that runs the command in the run's sandbox, where it can write no file of the run's. It is for another
   * program to start, until the shell is closed. `undefined` if the run's commands need no sandbox.
   */
  async confined(command: string, alsoReadable: string[]): Promise<string | undefined> {
    const sandbox = await this.shared.sandbox();
    const wrapped = await sandbox?.wrap(command, this.readOnlyWith(alsoReadable));
    if (!wrapped) return undefined;
    this.externalCommands.push(wrapped);
    this.addNetworkUser(command, sandbox);
    const variables = Object.entries(wrapped.env).map(([name, value = ""]) => `${name}=${shellQuoted(value)}`);
    return `export ${variables.join(" ")}; ${wrapped.command}`;
  }

  /** Puts a browser on the network of the run's commands, where it can write no file of the run's. `undefined` as above. */
  async confineBrowser(alsoReadable: string[]): Promise<BrowserConfinement | undefined> {
    this.joined = await this.shared.sandbox();
    const isAdded = this.externalNetworkUsers.some(({ command }) => command === "preview");
    if (!isAdded) this.addNetworkUser("preview", this.joined);
    return this.joined?.wrapBrowser(this.readOnlyWith(alsoReadable), this.networkId);
  }

  /** Tells the user, once for each. */
  async report(refusals: Refusal[]): Promise<void> {
    for (const refusal of refusals) {
      const [key, text] = [JSON.stringify(refusal), noticeOn(refusal)];
      if (!text || this.reported.has(key)) continue;
      this.reported.add(key);
      await this.owner.notice(text);
      await this.owner.onRefusal(refusal);
    }
  }

  /** Ends every command that still runs. */
  async close(): Promise<void> {
    await Promise.all([...this.running].map((job) => job.end().then(() => job.done)));
    await Promise.all(this.externalCommands.splice(0).map((wrapped) => wrapped.finish("")));
    for (const networkUser of this.externalNetworkUsers.splice(0)) this.shared.networkUsers.delete(networkUser);
    await this.joined?.closeNetwork(this.networkId);
  }

  private async launch(script: string, sandbox: Sandbox | undefined, access: Access, { endStamp }: Action) {
    const { env } = this.user;
    const wrapped = await sandbox?.wrap(script, access, this.networkId);
    const started = await startCommand({
      program: SHELL.program,
      args: [...SHELL.flags, wrapped?.command ?? script],
      cwd: access.dir,
      env: {
        ...this.shared.config().commandEnv,
        ...UNATTENDED,
        ...env,
        ...wrapped?.env,
        // A worktree has caches of its own, in place of those that the sandbox's runs share.
        ...(wrapped && env?.MUSTER_PACKAGE_CACHE ? cacheEnvOf(env.MUSTER_PACKAGE_CACHE) : {}),
        MUSTER_END_STAMP: endStamp,
      },
    });
    return { wrapped, started };
  }

  private onlyReads(command: string): boolean {
    const { access } = this.owner;
    return access.readOnly.includes(access.dir) || isReadOnlyCommand(command);
  }

  private readOnlyWith(alsoReadable: string[]): Access {
    return { ...this.readOnlyAccess, alsoReadable: [...this.owner.access.alsoReadable, ...alsoReadable] };
  }

  private addNetworkUser(command: string, sandbox: Sandbox | undefined): void {
    const networkUser = { command, run: this.owner.network };
    this.externalNetworkUsers.push(networkUser);
    this.shared.networkUsers.set(networkUser, sandbox);
  }
}
