// The sandboxes of this process, and the hosts that each may reach. It opens a `Shell` for each run.
import type { LiveConfig } from "../../config/config.ts";
import { UserError } from "../../i18n/messages.ts";
import { listsHost } from "../hosts.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { type Confinement, type ConfinementOptions, Confinements, confiningSandboxes } from "./confinement.ts";
import { type AskForHost, HostQuestions, type NetworkUser } from "./host-questions.ts";
import { Shell, type ShellOwner, type ShellUser } from "./shell.ts";

export interface ShellOptions extends ConfinementOptions {
  /** Without it, the answer is no. */
  askForHost?: AskForHost;
}

type Opening = Promise<Sandbox | { cause: string }>;

export class Shells {
  private readonly sandboxes = new Map<string, { scopeId: string; opening: Opening }>();
  private readonly confinements: Confinements;
  private readonly hostQuestions: HostQuestions;
  /** The commands and browsers that can use a network now, each with its sandbox. */
  private readonly networkUsers = new Map<NetworkUser, Sandbox | undefined>();

  constructor(
    private readonly config: LiveConfig,
    options: ShellOptions,
  ) {
    this.confinements = new Confinements(config, options);
    this.hostQuestions = new HostQuestions(options.askForHost);
  }

  confinementOf(user: ShellUser): Promise<Confinement> {
    return this.confinements.of(user);
  }

  /** `undefined` if this user's commands may run without a sandbox. Refuses if they need one that cannot be had. */
  private async sandboxFor(user: ShellUser): Promise<Sandbox | undefined> {
    const confinement = await this.confinementOf(user);
    if (confinement.type === "withheld") throw new UserError((t) => t.sandbox.withheld(confinement.cause));
    if (confinement.type !== "sandbox") return undefined;
    const { scopeId, allowNet } = user;
    const confining = confiningSandboxes(user);
    const lists = (confining.length > 0 ? confining : [user.agent.sandbox]).map((own) => [
      ...own.allowNet,
      ...allowNet,
    ]);
    const key = JSON.stringify([scopeId, ...new Set(lists.map(String))]);
    const mayReach = async (host: string): Promise<boolean> => {
      if (lists.every((list) => listsHost(list, host))) return true;
      const sandbox = await opening;
      const users = [...this.networkUsers].flatMap(([one, its]) => (its === sandbox ? one : []));
      return this.hostQuestions.mayReach(scopeId, host, users).catch(() => false);
    };
    const opening: Opening =
      this.sandboxes.get(key)?.opening ??
      import("../sandbox/sandbox.ts").then(({ openSandbox }) => openSandbox(this.config().commandEnv, mayReach));
    this.sandboxes.set(key, { scopeId, opening });
    const sandbox = await opening;
    if ("wrap" in sandbox) return sandbox;
    // The cause may pass, so the next attempt starts anew.
    if (this.sandboxes.get(key)?.opening === opening) this.sandboxes.delete(key);
    throw new UserError((t) => t.sandbox.withheld(sandbox.cause));
  }

  open(user: ShellUser, owner: ShellOwner): Shell {
    const { config, networkUsers } = this;
    return new Shell(user, owner, { config, networkUsers, sandbox: () => this.sandboxFor(user) });
  }

  /** Closes every sandbox but those of the scopes that are still in use. */
  async close(isInUse = (_scopeId: string) => false): Promise<void> {
    const unused = [...this.sandboxes].filter(([, { scopeId }]) => !isInUse(scopeId));
    for (const [key] of unused) this.sandboxes.delete(key);
    const opened = await Promise.all(unused.map(([, { opening }]) => opening));
    await Promise.all(opened.map((sandbox) => "close" in sandbox && sandbox.close()));
  }
}
