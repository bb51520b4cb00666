// From a project whose runs have come to rest to its report. Every step can be repeated, and only the last transaction
// sends anything, so a crash anywhere costs nothing.
import { LRUCache } from "lru-cache";
import { prompt } from "../assets.ts";
import type { Deps } from "../deps.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { causeOf, messagesIn } from "../i18n/messages.ts";
import { Workload } from "../runtime/workload.ts";
import { findSession } from "../sessions/store/sessions.ts";
import { recordNotice } from "../store/events.ts";
import type { Db, Tx } from "../store/store.ts";
import { endProxyRuns, outcomeOf } from "./chat/chat-link.ts";
import { deliverablesOf, findFiles } from "./deliverables.ts";
import { Repository } from "./git/repository.ts";
import type { ProjectHeader } from "./lifecycle.ts";
import { postReport } from "./notifications.ts";
import { changePhase, readProgress, saveDeliverables } from "./store.ts";
import { writeMirror } from "./views/mirror.ts";
import type { Snapshot } from "./views/project-file.ts";

type FinalizerDeps = Deps<"config" | "store" | "lifecycle" | "lease" | "projectStore" | "projectViews" | "worktrees">;

export class Finalizer {
  /** By project: the version that its file in `tasks/` has, and whether a failure to write that has been reported. */
  private readonly mirrors = new LRUCache<string, { version: number; hasFailed: boolean }>({ max: 1000 });

  constructor(private readonly deps: FinalizerDeps) {}

  /** Also for a project that has been reported already. In a cluster that gives each holder's machine the file and the branch. */
  async finalize(id: string): Promise<void> {
    const { store } = this.deps;
    const drain = async (tx: Tx) =>
      !(await Workload.read(tx.db)).isBusy(id) && changePhase(tx, id, "drain").then(() => true);
    if (!(await store.transact(drain, { lock: id }))) return;
    await this.removeWorktrees(id);
    await this.collectDeliverables(id);
    const snapshot = await this.writeMirror(id);
    await store.transact((tx) => this.report(tx, id, snapshot), { lock: id });
  }

  async refreshMirror({ id, version }: ProjectHeader): Promise<void> {
    if (this.mirrors.get(id)?.version !== version) await this.writeMirror(id);
  }

  private async report(tx: Tx, id: string, { file, version }: Snapshot): Promise<void> {
    const { config, lease, projectStore } = this.deps;
    const project = await projectStore.load(tx.db, id);
    // A person may have decided something meanwhile, trusting this process to act on it.
    if (project.version !== version || project.phase === "running" || !(await lease.release(tx, id))) return;
    if (await changePhase(tx, id, file.status === "cancelled" ? "cancel" : "report"))
      await postReport(tx, config(), project, file);
    const { replyTo, origin } = project.settings;
    if (!origin) return;
    const wasSent = replyTo && !(await findSession(tx.db, origin))?.settings.isScheduled;
    const outcome = outcomeOf(file, wasSent ? prompt("dispatch/report-was-sent") : undefined);
    await endProxyRuns(this.deps, tx, id, outcome, file.usage);
  }

  private async collectDeliverables(id: string): Promise<void> {
    const { store, projectStore, worktrees } = this.deps;
    const { commandEnv, home } = this.deps.config();
    const read = async (db: Db) => ({ ...(await projectStore.load(db, id)), ...(await readProgress(db, id)) });
    const { settings, fields, version, workingSince: since, deliverables: earlier = [] } = await store.read(read);
    const { dir = "", isolation } = settings;
    // The report has to be written even if the repository is gone.
    const repository = isolation && (await Repository.around(commandEnv, dir).catch(() => undefined));
    if (isolation?.remote) await worktrees.exclusively(async () => repository?.fetch(isolation)).catch(() => {});
    if (since === null) return;
    const files = isolation
      ? await repository?.filesOf(id, isolation).catch(() => [])
      : await findFiles({ dir, since, earlier, home: home.root });
    await store.transact((tx) => saveDeliverables(tx, id, version, deliverablesOf(files ?? [], fields.deliverables)), {
      lock: id,
    });
  }

  private removeWorktrees(id: string): Promise<void> {
    const { config, store, projectStore, worktrees } = this.deps;
    return worktrees
      .removeFinished(id, () => projectStore.loadCopy(store, id))
      .catch((error) => this.notice(id, (t) => t.worktree.notRemoved(config().home.worktreesOf(id), causeOf(error))));
  }

  /** A file that cannot be written is worth one notice, and not the work. */
  private async writeMirror(id: string): Promise<Snapshot> {
    const snapshot = await this.deps.projectViews.snapshot(id);
    const mirror = { version: snapshot.version, hasFailed: this.mirrors.get(id)?.hasFailed ?? false };
    this.mirrors.set(id, mirror);
    await writeMirror(this.deps.config().home, snapshot.file).catch(async (error) => {
      if (!mirror.hasFailed) await this.notice(id, (t) => t.project.mirrorFailed(causeOf(error)));
      mirror.hasFailed = true;
    });
    return snapshot;
  }

  private notice(id: string, text: LocalizedText): Promise<void> {
    const { config, store } = this.deps;
    return store.transact((tx) => recordNotice(tx, id, text(messagesIn(config().language))));
  }
}
