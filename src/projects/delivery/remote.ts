// Talks to a repository's remote with the user's credentials. Nothing can prompt for them, and each call has a time limit.
import type { Config } from "../../config/config.ts";
import type { Environment } from "../../config/home.ts";
import { UserError } from "../../i18n/messages.ts";
import { Git } from "../../tools/git.ts";
import { UNATTENDED } from "../../tools/shell/unattended.ts";
import { HEADS, type Repository } from "../git/repository.ts";

const ASKING_SECONDS = 60;
const TRANSFER_SECONDS = 900;
/** The variables of git's that say how to reach a server, and not which repository this is. */
const TRANSPORT = /^GIT_(SSH|SSL_|PROXY_|HTTP_|ALLOW_PROTOCOL$|CONFIG_(COUNT|KEY_|VALUE_))/;

/** For `git push`, `gh` and `glab`. Unlike an agent's commands, they get the user's tokens and SSH agent. */
export const credentialsEnvOf = ({ env }: Config): Environment => ({ ...env, ...UNATTENDED });

/** Runs `work` with a signal that also ends it after a while, since a credential helper may wait for ever. */
export async function inTime<Result>(
  program: string,
  stopping: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
  seconds = ASKING_SECONDS,
): Promise<Result> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new UserError((t) => t.delivery.hung(program, seconds))), seconds * 1000);
  return work(AbortSignal.any([stopping, limit.signal])).finally(() => clearTimeout(timer));
}

/** The remote and the branch that the checkout's branch follows, where it does. */
export async function upstreamOf({ git }: Repository): Promise<{ remote?: string; base?: string }> {
  const head = await git.tryRun("symbolic-ref", "--quiet", "HEAD");
  const format = "--format=%(upstream:remotename)%00%(upstream:remoteref)";
  const [remote, ref] = head.isOk ? await git.list("for-each-ref", format, head.output) : [];
  return remote && remote !== "." && ref ? { remote, base: ref.slice(HEADS.length) } : {};
}

export const remotesOf = async ({ git }: Repository): Promise<string[]> =>
  (await git.run("remote")).split("\n").filter(Boolean);

export class Remote {
  private readonly git: Git;

  constructor(
    readonly name: string,
    private readonly repository: Repository,
    config: Config,
    private readonly stopping: AbortSignal,
  ) {
    const env = credentialsEnvOf(config);
    const transport = Object.entries(env).filter(([name]) => TRANSPORT.test(name));
    this.git = new Git(env, repository.root, [], { ...Object.fromEntries(transport), GIT_ASKPASS: "" });
  }

  /** As it is configured, and as `insteadOf` rewrites it. */
  async urls(): Promise<string[]> {
    const { git, name } = this;
    return [await git.run("config", "--get", `remote.${name}.url`), await git.run("remote", "get-url", "--", name)];
  }

  /** The commit of each of its branches, and the name of its default branch. */
  async list(): Promise<{ heads: Map<string, string>; main: string | undefined }> {
    const listed = await this.run(ASKING_SECONDS, "ls-remote", "--symref", "--", this.name, "HEAD", `${HEADS}*`);
    const heads = [...listed.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
    return {
      heads: new Map(heads.map(([, commit = "", name = ""]) => [name, commit])),
      main: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1],
    };
  }

  /** Gets the branches' commits, and moves none of the user's refs. */
  async fetch(branches: string[]): Promise<void> {
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
    await this.run(TRANSFER_SECONDS, "fetch", ...flags, "--", this.name, ...branches.map((name) => HEADS + name));
  }

  /** Never forces, so the remote refuses it if the branch has moved meanwhile. */
  async push(commit: string, branch: string): Promise<void> {
    const pattern = ["-F", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes"];
    // Git LFS uploads from a hook, and hooks are off.
    if ((await this.repository.git.tryRun("grep", "--quiet", ...pattern)).isOk)
      await this.run(TRANSFER_SECONDS, "lfs", "push", this.name, commit);
    const flags = ["--quiet", "--no-follow-tags", "--no-recurse-submodules"];
    await this.run(TRANSFER_SECONDS, "push", ...flags, "--", this.name, `${commit}:${HEADS}${branch}`);
  }

  private run(seconds: number, ...args: string[]): Promise<string> {
    return inTime(`git ${args[0]}`, this.stopping, (signal) => this.git.outputOf(signal, ...args), seconds);
  }
}
