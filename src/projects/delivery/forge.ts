// Opens or updates a pull request with the forge's own program, `gh` or `glab`.
import { once } from "node:events";
import { text } from "node:stream/consumers";
import which from "which";
import * as z from "zod";
import type { Environment } from "../../config/home.ts";
import { UserError } from "../../i18n/messages.ts";
import { launchTree } from "../../tools/shell/command.ts";
import { inTime } from "./remote.ts";
import type { Destination } from "./state.ts";

/** A repository on the web. `url` has no credentials. */
export interface Site {
  host: string;
  url: string;
}

export interface PullRequestText extends Pick<Destination, "base" | "branch"> {
  title: string;
  /** The whole text, given what an open pull request has now. */
  bodyFor(present: string): string;
}

interface Forge {
  program: string;
  /** The hosts that are known to be its own. For any other, the program is asked whether it is signed in there. */
  hostsIn(env: Environment): (string | undefined)[];
  /** These three give a command's arguments, but for the repository. */
  list(branch: string): string[];
  create(request: PullRequestText, site: Site): string[];
  update(number: number, body: string): string[];
  /** Reads what `list` prints. A fork's branch of the same name is someone else's. */
  listed: z.ZodType<{ number: number; url: string; body: string; isFromFork: boolean }[]>;
  /** The page where a person opens one, under the repository's address. */
  page(base: string, branch: string): string;
}

const inPath = (branch: string) => branch.split("/").map(encodeURIComponent).join("/");

const GITHUB: Forge = {
  program: "gh",
  hostsIn: (env) => ["github.com", env.GH_HOST],
  list: (branch) => ["pr", "list", `--head=${branch}`, "--state=open", "--json=number,url,body,isCrossRepository"],
  create: ({ base, branch, title, bodyFor }) => [
    ...["pr", "create", `--base=${base}`, `--head=${branch}`],
    ...[`--title=${title}`, `--body=${bodyFor("")}`],
  ],
  update: (number, body) => ["pr", "edit", String(number), `--body=${body}`],
  listed: z.array(
    z
      .object({ number: z.number(), url: z.string(), body: z.string(), isCrossRepository: z.boolean() })
      .transform((one) => ({ ...one, isFromFork: one.isCrossRepository })),
  ),
  page: (base, branch) => `compare/${inPath(base)}...${inPath(branch)}?expand=1`,
};

const GITLAB: Forge = {
  program: "glab",
  hostsIn: (env) => ["gitlab.com", env.GITLAB_HOST?.replace(/^https?:\/\/|\/$/g, "")],
  list: (branch) => ["mr", "list", `--source-branch=${branch}`, "--output=json"],
  // Without `--head`, glab would choose the branch's repository among the remotes.
  create: ({ base, branch, title, bodyFor }, { url }) => [
    ...["mr", "create", `--head=${url}`, `--target-branch=${base}`, `--source-branch=${branch}`],
    ...[`--title=${title}`, `--description=${bodyFor("")}`, "--yes"],
  ],
  update: (number, body) => ["mr", "update", String(number), `--description=${body}`],
  listed: z.array(
    z
      .object({
        ...{ iid: z.number(), web_url: z.string(), description: z.string().nullish() },
        ...{ source_project_id: z.number(), target_project_id: z.number() },
      })
      .transform((one) => ({
        ...{ number: one.iid, url: one.web_url, body: one.description ?? "" },
        isFromFork: one.source_project_id !== one.target_project_id,
      })),
  ),
  page: (base, branch) =>
    `-/merge_requests/new?${new URLSearchParams({ "merge_request[source_branch]": branch, "merge_request[target_branch]": base })}`,
};

/** `undefined` for a remote that is a folder. */
export function siteOf(remoteUrl: string): Site | undefined {
  const url = URL.parse(remoteUrl.replace(/^((?:[^/@]+@)?[^/:]{2,}):(?!\/\/)\/?/, "ssh://$1/"));
  if (!url?.hostname || url.protocol === "file:") return undefined;
  const isWeb = url.protocol.startsWith("http");
  const host = isWeb ? url.host : url.hostname.replace(/^(alt)?ssh\.(?=git(hub|lab)\.com$)/, "");
  return { host, url: `${isWeb ? url.protocol : "https:"}//${host}${url.pathname.replace(/(\.git)?\/*$/, "")}` };
}

/** Where a person can open the pull request. Gitea and others have GitHub's page too. */
export const pageFor = ({ host, url }: Site, { base, branch }: Destination): string =>
  `${url}/${(host.includes("gitlab") ? GITLAB : GITHUB).page(base, branch)}`;

export class Forges {
  constructor(
    private readonly site: Site,
    private readonly launch: { env: Environment; cwd: string; signal: AbortSignal },
  ) {}

  /** Returns `undefined` if no program serves the site. */
  async propose(request: PullRequestText): Promise<{ url: string; isNew: boolean } | undefined> {
    const forge = await this.find();
    if (!forge) return undefined;
    const run = (args: string[]) => this.run(forge, [...args, `--repo=${this.site.url}`]);
    const unexpected = (output: string) => new UserError((t) => t.delivery.programFailed(forge.program, output));
    const printed = await run(forge.list(request.branch));
    const listed = await Promise.resolve()
      .then(() => forge.listed.parse(JSON.parse(printed)))
      .catch(() => Promise.reject(unexpected(printed.slice(0, 200))));
    const open = listed.find(({ isFromFork }) => !isFromFork);
    if (open) {
      const body = request.bodyFor(open.body);
      if (body !== open.body) await run(forge.update(open.number, body));
      return { url: open.url, isNew: false };
    }
    const created = await run(forge.create(request, this.site));
    const url = created.match(/https?:\/\/\S+\/\d+(?=\s|$)/g)?.at(-1);
    if (!url) throw unexpected(created.slice(0, 200));
    return { url, isNew: true };
  }

  private async find(): Promise<Forge | undefined> {
    const { host } = this.site;
    const known = [GITHUB, GITLAB].find(({ hostsIn }) => hostsIn(this.launch.env).includes(host));
    for (const forge of known ? [known] : [GITHUB, GITLAB]) {
      if (!which.sync(forge.program, { path: this.launch.env.PATH ?? "", nothrow: true })) continue;
      if (
        known ||
        (await this.run(forge, ["auth", "status", `--hostname=${host}`]).then(
          () => true,
          () => false,
        ))
      )
        return forge;
    }
    return undefined;
  }

  private run({ program }: Forge, args: string[]): Promise<string> {
    const { cwd } = this.launch;
    const env = { ...this.launch.env, GH_PROMPT_DISABLED: "1", NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "" };
    return inTime(program, this.launch.signal, async (signal) => {
      const { child, done, end } = launchTree({ program, args, cwd, env }, "apart");
      child.stdin?.end();
      const outputs = [child.stdout, child.stderr].map((stream) => (stream ? text(stream).catch(() => "") : ""));
      await once(child, "spawn");
      if (signal.aborted) end();
      else signal.addEventListener("abort", end);
      const [code, output = "", errors = ""] = await Promise.all([done, ...outputs]);
      signal.throwIfAborted();
      if (code === 0) return output;
      throw new UserError((t) =>
        t.delivery.programFailed(program, (errors || output).replace(/\s+/g, " ").trim().slice(-500)),
      );
    });
  }
}
