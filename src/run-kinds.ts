// What each kind of run does at its start, in its turns and at its end. This is how `sessions/` reaches projects
// without importing them.
import type { AttemptDeps } from "./projects/attempts/run-attempt.ts";
import { announce } from "./sessions/announce.ts";
import type { RunKindTable } from "./sessions/run-kind.ts";
import { outcomeText, recordReply } from "./sessions/views/replies.ts";

/** `deps` is asked only when a run needs it, since the parts that it returns need this table themselves. */
export const runKindTable = (deps: () => AttemptDeps): RunKindTable => ({
  chat: {
    isInteractive: true,
    onEnd: (tx, { session, outcome }) =>
      recordReply(tx, session, outcomeText(outcome), { isError: outcome.status !== "success" }),
  },
  subagent: { isInteractive: true, onEnd: (tx, end) => announce(deps(), tx, end) },
  // Its answer has gone to the sender as it ended.
  send: { isInteractive: true },
  // The supervisor reads its outcome, since to start a project takes more than a transaction.
  plan: { isInteractive: false },
  task: {
    isInteractive: false,
    onStart: (tx, run, attempt) => deps().scheduler.apply(tx, run.scopeId, { ...attempt, type: "started" }),
    async runTurn(turn) {
      const { attempt } = turn.session.settings;
      // Loaded only for a task with checks, since they need a parser for bash.
      return attempt
        ? (await import("./projects/attempts/run-attempt.ts")).runAttempt(deps(), turn, attempt)
        : turn.runAgent();
    },
    onEnd: (tx, end, attempt) => deps().scheduler.onAttemptEnd(tx, end, attempt),
  },
  "final-check": {
    isInteractive: false,
    runTurn: async (turn) => (await import("./projects/final-check/run.ts")).runFinalCheck(deps(), turn),
    onEnd: (tx, end, { generation }) => deps().scheduler.onFinalCheckEnd(tx, end, generation),
  },
  replan: { isInteractive: false, onEnd: (tx, end, attempt) => deps().scheduler.onReplanEnd(tx, end, attempt) },
});
