// `pr`: pushes the team's changes, and opens or updates their pull request. Each step first looks at what the remote
// has, so to run it again finishes whatever a crash or a failure has cut off.
import type { Deps } from "../../deps.ts";
import { type ChangedFile, changedFiles } from "../../history/patch.ts";
import { asUserError, messagesIn, UserError } from "../../i18n/messages.ts";
import { realPath } from "../../tools/access.ts";
import { wasMerged } from "../git/merged.ts";
import { revertTrailerOf, trailerOf } from "../git/trailers.ts";
import { changesBetween, writeCommit } from "../git/trees.ts";
import { assemble, MARK_TRAILER } from "./assemble.ts";
import { Forges, pageFor, siteOf } from "./forge.ts";
import { pendingInPlace, pendingOnBranch } from "./pending.ts";
import { bodyOf, titleOf } from "./pull-request-text.ts";
import { credentialsEnvOf, Remote, remotesOf, upstreamOf } from "./remote.ts";
import { amendDelivery, type DeliveryState, type Destination } from "./state.ts";
import type { Work } from "./work.ts";

export interface PullRequestOptions {
  remote?: string | undefined;
  base?: string | undefined;
}

export interface PullRequest extends Destination {
  /** `pushed`: the branch is on the remote, and a person has to open the pull request. */
  status: "opened" | "updated" | "pushed";
  commit: string;
  url: string | null;
  /** With `pushed`: the page on which to open it, if the remote is on the web. */
  openAt: string | null;
  /** With `pushed`: why `gh` or `glab` failed, if one was tried. */
  problem: string | null;
  /** All that the branch changes. Paths start at the repository's root. */
  files: ChangedFile[];
  /** Attachments, ignored files and those of other repositories, among the work that was added just now. */
  leftOut: string[];
  /** The user's commits that the work was done on top of, and that the branch does not hold. */
  commitsLeftOut: number;
}

export type PullRequestDeps = Deps<"store" | "history" | "projectStore" | "projectViews">;

export class PullRequester {
  constructor(
    private readonly deps: PullRequestDeps,
    private readonly work: Work,
  ) {}

  async run(options: PullRequestOptions): Promise<PullRequest> {
    const { repository, settings } = this.work;
    const { remote, destination, baseTip, head } = await this.locate(options);
    const { start, mark, isMerged } = await this.startingPoint(destination, baseTip, head);
    const pending = await this.pendingAfter(mark);
    const name = `${remote.name}/${head && !isMerged ? destination.branch : destination.base}`;
    const { tip, leftOut } = await assemble(this.work, start, pending, (t) => t.delivery.prClash(name));
    const from = await this.forkOf(tip, baseTip, destination);
    if (tip === from || (isMerged && tip === start))
      throw new UserError((t) => t.delivery.nothingNew(`${remote.name}/${destination.base}`), "untimely");

    // Before the push, so that after a crash the branch is known as this project's.
    await this.remember({ destination });
    if (tip !== head) await remote.push(tip, destination.branch);
    await this.remember({ pushed: { commit: tip, mark: pending.at(-1)?.mark ?? mark } });
    if (!settings.isolation) await repository.advance(destination.branch, tip);

    const commitsLeftOut = await this.countUsersCommits(tip, baseTip);
    const files = changedFiles(await changesBetween(repository.git, from, tip));
    const proposed = await this.propose(remote, destination, commitsLeftOut);
    return { ...destination, ...proposed, commit: tip, files, leftOut, commitsLeftOut };
  }

  /** Chooses the remote and the two branches, and fetches those. A later call keeps to the first one's choices. */
  private async locate(options: PullRequestOptions) {
    const { repository, settings, config, signal, file } = this.work;
    const [earlier, remotes] = [settings.delivery?.destination, await remotesOf(repository)];
    const upstream = await upstreamOf(repository);
    const usual = upstream.remote ?? (remotes.length === 1 ? remotes[0] : undefined) ?? "origin";
    const name = options.remote ?? earlier?.remote ?? settings.isolation?.remote?.name ?? usual;
    if (!remotes.includes(name)) throw new UserError((t) => t.delivery.unknownRemote(name, remotes.join(", ")));
    const remote = new Remote(name, repository, config, signal);
    const { heads, main } = await remote.list();
    const known = earlier?.remote === name ? earlier : undefined;
    const checkedOut = await repository.git.run("branch", "--show-current");
    const likely = [known?.base, upstream.base, checkedOut, main].filter((one) => !one?.startsWith("muster/"));
    const base = options.base ?? likely.find((one) => one && heads.has(one)) ?? checkedOut;
    const baseTip = heads.get(base);
    if (!baseTip) throw new UserError((t) => t.delivery.noBase(name, base), "untimely");

    let branch = known?.branch ?? settings.isolation?.branch;
    await remote.fetch(branch && heads.has(branch) ? [base, branch] : [base]);
    // A colleague's project may have the same name.
    const rival = branch && !known && heads.get(branch);
    if (!branch || (rival && !(await this.lastOwnCommitIn(rival))))
      branch = await repository.freeBranchFor(file.project, [...heads.keys()]);
    return { remote, destination: { remote: name, base, branch }, baseTip, head: heads.get(branch) };
  }

  /** The commit to add to, how much of the work it holds, and whether the base has all of that. */
  private async startingPoint(destination: Destination, baseTip: string, head: string | undefined) {
    const { repository, commits, settings } = this.work;
    const { pushed } = settings.delivery ?? {};
    if (!head && pushed && (await wasMerged(repository, pushed.commit, baseTip)))
      return { start: baseTip, mark: pushed.mark };
    const own = await this.lastOwnCommitIn(head ?? baseTip);
    // A commit that was pushed as it is, is its own mark. One that someone has rebased since has lost that.
    const mark = own && (own.mark ?? (commits.includes(own.commit) ? own.commit : pushed?.mark));
    if (head && (await wasMerged(repository, head, baseTip)))
      return { start: await this.rejoined(head, baseTip, destination), mark, isMerged: true };
    if (head || mark) return { start: head ?? baseTip, mark };
    return { start: await this.forkOf(commits[0] ?? "HEAD", baseTip, destination), mark };
  }

  private pendingAfter(mark: string | undefined) {
    const { work } = this;
    if (work.settings.isolation) return pendingOnBranch(work, mark);
    return pendingInPlace(work, this.deps.history.directoryOf({ dir: realPath(work.file.dir) }), mark);
  }

  private async lastOwnCommitIn(tip: string): Promise<{ commit: string; mark: string | undefined } | undefined> {
    const { repository, id, maxAge } = this.work;
    const own = ["--fixed-strings", `--grep=${trailerOf(id)}`, `--grep=${revertTrailerOf(id)}`, maxAge];
    const [header = "", ...lines] = (
      await repository.git.run("rev-list", "-1", "--topo-order", "--format=%B", ...own, tip, "--")
    ).split("\n");
    const mark = lines.findLast((line) => line.startsWith(`${MARK_TRAILER}: `))?.slice(MARK_TRAILER.length + 2);
    return header ? { commit: header.replace("commit ", ""), mark } : undefined;
  }

  /** Nothing is forced, so a branch that was squashed into the base and kept goes on from a merge of the two. */
  private async rejoined(head: string, baseTip: string, { base, branch }: Destination): Promise<string> {
    const { repository } = this.work;
    if (await repository.isIn(head, baseTip)) return baseTip;
    const merge = { message: `Merge ${base} into ${branch}\n`, changes: [] };
    return writeCommit(repository.git, baseTip, merge, await repository.identity(), head);
  }

  private async forkOf(commit: string, baseTip: string, { remote, base }: Destination): Promise<string> {
    const fork = await this.work.repository.forkOf(commit, baseTip);
    if (!fork) throw new UserError((t) => t.delivery.unrelated(`${remote}/${base}`), "untimely");
    return fork;
  }

  private async countUsersCommits(tip: string, baseTip: string): Promise<number> {
    const { repository, commits } = this.work;
    const local = await repository.git.run(
      "rev-list",
      "--no-merges",
      commits.at(-1) ?? "HEAD",
      `^${tip}`,
      `^${baseTip}`,
    );
    return local.split("\n").filter((commit) => commit && !commits.includes(commit)).length;
  }

  private async propose(remote: Remote, destination: Destination, commitsLeftOut: number) {
    const { id, config, repository, signal, secrets, file } = this.work;
    const site = (await remote.urls()).map(siteOf).find(Boolean);
    const pushed = { status: "pushed", url: null, openAt: site ? pageFor(site, destination) : null } as const;
    if (!site) return { ...pushed, problem: null };
    const t = messagesIn(file.language ?? config.language);
    const { store, projectStore, projectViews } = this.deps;
    const [project, { round }] = [await projectStore.loadCopy(store, id), await projectViews.snapshot(id)];
    const bodyFor = (present: string) => bodyOf(this.work, { project, round, commitsLeftOut, present }, t);
    try {
      const forges = new Forges(site, { env: credentialsEnvOf(config), cwd: repository.root, signal });
      const made = await forges.propose({ ...destination, title: titleOf(this.work), bodyFor });
      if (!made) return { ...pushed, problem: null };
      await this.remember({ url: made.url });
      return { status: made.isNew ? "opened" : "updated", url: made.url, openAt: null, problem: null } as const;
    } catch (error) {
      return { ...pushed, problem: secrets.mask(asUserError(error).text(messagesIn(config.language))) };
    }
  }

  private remember(change: DeliveryState): Promise<void> {
    const { id } = this.work;
    return this.deps.store.transact((tx) => amendDelivery(tx, id, change), { lock: id, synced: true });
  }
}
