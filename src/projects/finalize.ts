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
import { contained } from "../store/faults.ts";
import type { Tx } from "../store/store.ts";
import { matcherOf } from "../tools/globs.ts";
import { endProxyRuns, outcomeOf } from "./chat/chat-link.ts";
import { FilesInPlace } from "./checks/task-files.ts";
import type { ProjectHeader } from "./lifecycle.ts";
import { postReport, prepareReportFiles } from "./notifications/notify.ts";
import { NO_FILES, type ReportFiles } from "./notifications/report-files.ts";
import { changePhase, readProgress, saveDeliverables } from "./store.ts";
import { writeMirror } from "./views/mirror.ts";
import type { Snapshot } from "./views/project-file.ts";

type FinalizerDeps = Deps<
  | "config"
  | "store"
  | "lifecycle"
  | "lease"
  | "projectStore"
  | "projectViews"
  | "worktrees"
  | "projectHistory"
  | "history"
>;

export class Finalizer {
  /** By project: the version that its file in `tasks/` has, and whether a failure to write that has been reported. */
  private readonly mirrors = new LRUCache<string, { version: number; hasFailed: boolean }>({ max: 1000 });

  constructor(private readonly deps: FinalizerDeps) {}

  /** Also runs for a project that is already reported, so that in a cluster each lease holder gets the mirror and the branch. */
  async finalize(id: string): Promise<void> {
    const { store } = this.deps;
    const drain = async (tx: Tx) =>
      !(await Workload.read(tx.db)).isBusy(id) && changePhase(tx, id, "drain").then(() => true);
    if (!(await store.transact(drain, { lock: id }))) return;
    await this.removeWorktrees(id);
    await this.restoreProtected(id);
    await this.collectDeliverables(id);
    const snapshot = await this.writeMirror(id);
    const files = await this.filesToSend(id, snapshot);
    await store.transact((tx) => this.report(tx, id, snapshot, files), { lock: id, synced: true });
  }

  /** Updates a running project's deliverables and mirror. If its files cannot be listed now, the report will say why. */
  async refresh({ id, version }: ProjectHeader): Promise<void> {
    const isOutdated = this.mirrors.get(id)?.version !== version;
    const hasNewFiles = await this.deps.projectHistory.refreshDeliverables(id, isOutdated).catch((error) => {
      // `contained` rethrows a fault of the store.
      contained(error);
      return false;
    });
    if (hasNewFiles || isOutdated) await this.writeMirror(id);
  }

  private async filesToSend(id: string, snapshot: Snapshot): Promise<ReportFiles> {
    const { config, store, projectStore } = this.deps;
    if (config().accounts.length === 0) return NO_FILES;
    const project = await projectStore.loadCopy(store, id);
    return project.phase === "finalizing" ? prepareReportFiles(config(), project, snapshot) : NO_FILES;
  }

  private async report(tx: Tx, id: string, snapshot: Snapshot, files: ReportFiles): Promise<void> {
    const { file, version } = snapshot;
    const { config, lease, projectStore } = this.deps;
    const project = await projectStore.load(tx.db, id);
    // A person may have decided something meanwhile, trusting this process to act on it.
    if (project.version !== version || project.phase === "running" || !(await lease.release(tx, id))) return;
    if (await changePhase(tx, id, file.status === "cancelled" ? "cancel" : "report"))
      await postReport(tx, config(), project, snapshot, files);
    const { replyTo, origin } = project.settings;
    if (!origin) return;
    const wasSent = replyTo && !(await findSession(tx.db, origin))?.settings.isScheduled;
    const asks = file.tasks.some(({ waitingOn }) => waitingOn?.reason === "answer");
    const subject = asks ? (wasSent ? "question-was-sent" : "question") : wasSent && "report-was-sent";
    const outcome = outcomeOf(file, subject ? prompt(`dispatch/${subject}`, { project: file.project }) : undefined);
    await endProxyRuns(this.deps, tx, id, outcome, file.usage);
  }

  private async collectDeliverables(id: string): Promise<void> {
    const { store, projectStore, projectHistory } = this.deps;
    const { version, workingSince, deliverables: earlier = [] } = await readProgress(store.db, id);
    const collect = async () => {
      // A question interrupts a piece of work, which one undo has to take back whole.
      const isAsking = await store.read(async (db) => (await projectStore.load(db, id)).graph.count("asking") > 0);
      const source = isAsking ? undefined : await projectHistory.closeRound(id);
      if (workingSince === null) return earlier;
      await projectHistory.listRoundFiles(id, source);
      return projectHistory.deliverables(id, source);
    };
    // The report has to be written even if the repository is gone.
    const deliverables = await collect().catch(async (error) => {
      const { text } = contained(error);
      if (workingSince !== null) await this.notice(id, (t) => t.history.notListed(text(t)));
      return earlier;
    });
    if (workingSince !== null)
      await store.transact((tx) => saveDeliverables(tx, id, deliverables, version), { lock: id });
  }

  /** Restores the protected files of attempts that ended outside a turn, such as one that was cancelled after a crash. */
  private async restoreProtected(id: string): Promise<void> {
    const { store, projectStore } = this.deps;
    const { settings, unfinished } = await store.read(async (db) => {
      const { settings, graph } = await projectStore.load(db, id);
      const nodes = graph.listed.filter(
        ({ task, state }) => task.protect?.length && state.startedAt && state.doneBy !== "attempt",
      );
      return { settings, unfinished: nodes.map(({ task }) => task) };
    });
    for (const { id: taskId, protect = [] } of settings.isolation ? [] : unfinished) {
      const files = new FilesInPlace(this.deps, { projectId: id, taskId, dir: settings.dir ?? "" });
      await files.restore(matcherOf(protect)).catch((error) => this.notice(id, contained(error).text));
    }
  }

  private removeWorktrees(id: string): Promise<void> {
    const { config, store, projectStore, worktrees } = this.deps;
    return worktrees
      .removeFinished(id, () => projectStore.loadCopy(store, id))
      .catch((error) => this.notice(id, (t) => t.worktree.notRemoved(config().home.worktreesOf(id), causeOf(error))));
  }

  /** A mirror that cannot be written causes one notice, and never fails the project. */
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
