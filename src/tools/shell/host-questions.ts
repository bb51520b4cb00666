// Asks a person whether a sandboxed command may reach a host that no list allows.

/** A command, or a browser, for as long as it can use a sandbox's network. */
export interface NetworkUser {
  command: string;
  run: NetworkRun;
  /** Stops the command's own time limit. */
  pausedWhile?: NetworkRun["pausedWhile"] | undefined;
}

export interface NetworkRun {
  /** What a person knows it by: its task, or its session's label. */
  name: string;
  /** Stops the run's clock. */
  pausedWhile(wait: Promise<unknown>): Promise<unknown>;
  recall(host: string): Promise<boolean | undefined>;
  remember(host: string, isAllowed: boolean): Promise<void>;
}

/** Any one of `askers` may be what wants the host. Returns `undefined` if nobody has answered. */
export type AskForHost = (host: string, askers: { name: string; command: string }[]) => Promise<boolean | undefined>;

export class HostQuestions {
  /** By scope and host, since a scope has a sandbox for each list of hosts. */
  private readonly open = new Map<string, Promise<boolean | undefined>>();

  constructor(private readonly ask: AskForHost | undefined) {}

  /** The sandbox does not tell which of its `users` wants the host. Those whose command names the host are shown, or else all. */
  async mayReach(scopeId: string, host: string, users: NetworkUser[]): Promise<boolean> {
    const { run } = users[0] ?? {};
    const known = await run?.recall(host);
    if (!run || !this.ask || known !== undefined) return known ?? false;
    const naming = users.filter(({ command }) => command.includes(host));
    const askers = (naming.length > 0 ? naming : users).map(({ run, command }) => ({ name: run.name, command }));
    const key = `${scopeId} ${host}`;
    const remembered = async (isAllowed: boolean | undefined) => {
      if (isAllowed !== undefined) await run.remember(host, isAllowed);
      return isAllowed;
    };
    const answer =
      this.open.get(key) ??
      this.ask(host, askers)
        .then(remembered)
        .finally(() => this.open.delete(key));
    this.open.set(key, answer);
    await Promise.all(users.flatMap((user) => [user.pausedWhile?.(answer), user.run.pausedWhile(answer)]));
    return (await answer) ?? false;
  }
}
