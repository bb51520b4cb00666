// A run's side of a question about the network. A project keeps the answer. A conversation, which never ends, does not.
import type { Store } from "../../store/store.ts";
import type { NetworkRun } from "../../tools/shell/host-questions.ts";
import { belongsToProject } from "../store/runs.ts";
import { amendScope, readScope } from "../store/scopes.ts";
import type { TurnInput } from "./runner.ts";

export const networkRunOf = (store: Store, { run, session, deadline }: TurnInput): NetworkRun => ({
  name: run.taskId ?? session.settings.label,
  pausedWhile: (wait) => deadline.stoppedWhile(() => wait),
  async recall(host) {
    const { hostAnswers } = (await readScope(store.db, run.scopeId)).settings;
    return hostAnswers?.find((answer) => answer.host === host)?.isAllowed;
  },
  async remember(host, isAllowed) {
    if (!belongsToProject(run)) return;
    await store.transactSynced(async (tx) => {
      const { hostAnswers = [] } = (await readScope(tx.db, run.scopeId)).settings;
      await amendScope(tx, run.scopeId, { hostAnswers: [...hostAnswers, { host, isAllowed }] });
    });
  },
});
