// Sees a project through to the point where it has ended or needs a person.
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, messagesIn } from "../i18n/messages.ts";
import { recordEvent } from "../store/events.ts";
import { deliverablesOf, findFiles } from "./deliverables.ts";
import type { Dispatch } from "./dispatch.ts";
import { Repository } from "./git/repository.ts";
import { postReport } from "./notifications.ts";
import { markReported, readProgress, saveDeliverables } from "./store.ts";
import { writeMirror } from "./views/mirror.ts";
import { type Snapshot, snapshotOf } from "./views/project-file.ts";

const MIRROR_MS = 200;
/** Each process that follows reads the whole project for it, from a database that all share. */
const SHARED_MIRROR_MS = 5000;
/** However large the project, watching it takes no more than this share of the time. */
const WATCHING_SHARE = 0.05;

/** Calls `look` over and over while `work` goes on, and never once it has settled. */
export async function whileWatching<Result>(
  work: Promise<Result>,
  everyMs: number,
  look: () => Promise<void>,
): Promise<Result> {
  const stop = new AbortController();
  const watching = (async () => {
    for (let tookMs = 0; ; ) {
      await sleep(Math.max(everyMs, tookMs / WATCHING_SHARE), undefined, { signal: stop.signal }).catch(() => {});
      if (stop.signal.aborted) return;
      const began = performance.eventLoopUtilization();
      await look();
      tookMs = performance.eventLoopUtilization(began).active;
    }
  })();
  const [result] = await Promise.all([
    work.finally(() => {
      stop.abort();
      return watching;
    }),
    watching,
  ]);
  return result;
}

async function collectDeliverables({ config, store, projects, worktrees }: Dispatch, id: string): Promise<void> {
  const { project, progress } = await store.read(async (db) => ({
    project: await projects.load(db, id),
    progress: await readProgress(db, id),
  }));
  const { version, workingSince: since, deliverables: earlier = [] } = progress;
  const { dir, isolation } = project.settings;
  if (isolation?.remote && dir) {
    // In every process that follows, so that the commands in the report work on its machine.
    await Repository.around(config.commandEnv, dir)
      .then((repository) => worktrees.alone(() => repository.fetch(isolation)))
      .catch(() => {});
  }
  if (since === null || dir === undefined) return;
  const files = isolation
    ? await Repository.around(config.commandEnv, dir)
        .then((repository) => repository.filesOf(id, isolation))
        // The report has to be written even if the repository is gone.
        .catch(() => [])
    : await findFiles({ dir, since, earlier, home: config.home.root });
  await store.transact((tx) => saveDeliverables(tx, id, version, deliverablesOf(files, project.fields.deliverables)));
}

function tidyWorktrees({ config, store, projects, worktrees }: Dispatch, id: string): Promise<void> {
  return worktrees
    .tidy(id, () => store.read((db) => projects.load(db, id)))
    .catch((error) => {
      const text = messagesIn(config.language).worktree.notRemoved(config.home.worktreesOf(id), causeOf(error));
      return store.transact((tx) => recordEvent(tx, id, { type: "notice", taskId: null, text }));
    });
}

/** Keeps the project's file in step with the store. That the file cannot be written is worth one notice, not the work. */
function mirrorOf(dispatch: Dispatch, id: string) {
  const { config, store } = dispatch;
  let [writtenVersion, hasComplained] = [-1, false];
  async function write() {
    const snapshot = await snapshotOf(dispatch, id);
    writtenVersion = snapshot.version;
    await writeMirror(config.home, snapshot.file).catch(async (error) => {
      const text = messagesIn(config.language).project.mirrorFailed(causeOf(error));
      if (!hasComplained) await store.transact((tx) => recordEvent(tx, id, { type: "notice", taskId: null, text }));
      hasComplained = true;
    });
    return snapshot;
  }
  async function refresh() {
    if (dispatch.worker.owns(id) && (await readProgress(store.db, id)).version !== writtenVersion) await write();
  }
  return { write, refresh };
}

/** If another process is driving the project, this follows it, and takes over if that process goes. */
export async function drive(dispatch: Dispatch, id: string): Promise<Snapshot> {
  const { store, worker } = dispatch;
  const mirror = mirrorOf(dispatch, id);
  await mirror.refresh();
  for (;;) {
    await whileWatching(worker.idle(id), store.isShared ? SHARED_MIRROR_MS : MIRROR_MS, mirror.refresh).catch(
      async (error) => {
        await mirror.refresh();
        throw error;
      },
    );
    await tidyWorktrees(dispatch, id);
    await collectDeliverables(dispatch, id);
    const snapshot = await mirror.write();
    // A person may have stepped in meanwhile, trusting this process to act on it.
    const isOver = await store.transact(async (tx) => {
      const progress = await readProgress(tx.db, id);
      const isAtRest = progress.version === snapshot.version && progress.workingSince === null;
      if (!isAtRest || !(await worker.release(tx, id))) return false;
      if (await markReported(tx, id, snapshot.version))
        await postReport(tx, dispatch.config, await dispatch.projects.load(tx.db, id), snapshot.file);
      return true;
    });
    if (isOver) return snapshot;
  }
}
