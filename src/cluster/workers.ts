// What `status` and `doctor` say about workers. It loads none of a cluster's packages.

import { workerText } from "../i18n/figures.ts";
import type { LocalizedText, Messages } from "../i18n/messages.ts";
import type { Store } from "../store/store.ts";

const workersOf = ({ owners }: Store) => owners.workers?.() ?? [];

/** On one machine there is nothing to say, unless a person has asked. */
export async function describeWorkers(store: Store, t: Messages, isAsked: boolean) {
  const workers = await workersOf(store);
  const lines = workers.length > 0 ? [t.cluster.workers, ...workers.map((worker) => `  ${workerText(worker, t)}`)] : [];
  if (!store.isShared) return { workers, lines: isAsked ? [t.cluster.needsUrl] : [] };
  return { workers, lines: workers.some(({ status }) => status === "up") ? lines : [...lines, t.cluster.noWorkers] };
}

export async function workerFindings(
  store: Store,
): Promise<{ status: "up" | "silent" | "none"; text: LocalizedText }[]> {
  const found = (await workersOf(store)).map((worker) => ({
    status: worker.status,
    text: (t: Messages) => workerText(worker, t),
  }));
  const isServed = !store.isShared || found.some(({ status }) => status === "up");
  return isServed ? found : [...found, { status: "none", text: (t) => t.cluster.noWorkers }];
}
