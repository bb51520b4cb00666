// A task is done when its checks say so. This wraps each turn of an attempt: it prepares the directory, lets the agent or
// the command work, checks the result, and hands back what falls short. Like the loop, it goes on from the transcript.

import { isDeepStrictEqual } from "node:util";
import { asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { readInbox } from "../../sessions/store/inbox.ts";
import { awaitedRuns, type Run } from "../../sessions/store/runs.ts";
import type { OpenTurn, TurnResult } from "../../sessions/turn/runner.ts";
import { recordNotice } from "../../store/events.ts";
import { contained } from "../../store/faults.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { AttemptChecks } from "../checks/attempt-checks.ts";
import { errorOf, PlanCommands } from "../checks/commands.ts";
import { matchSchema } from "../checks/output-schema.ts";
import { permittedActors } from "../checks/permission.ts";
import type { Findings, Problem, Proof } from "../checks/proof.ts";
import { FilesInPlace } from "../checks/task-files.ts";
import type { Worktree } from "../git/worktree.ts";
import { FilesInWorktree } from "../git/worktree-files.ts";
import { itemValuesIn } from "../scheduler/for-each.ts";
import { followsAWin, rivalsOf, stopRivals } from "./candidates.ts";
import { HandBacks } from "./hand-back.ts";
import { reviewDiffOf } from "./review-diff.ts";
import type { AttemptSpec } from "./spec.ts";
import { attemptsOf } from "./start.ts";

const MAX_HAND_BACKS = 3;
const CALL_ID = "run";

/** In this order, since a child that ends between the two reads leaves its announce. */
const hasChildrenToReport = async (db: Db, sessionKey: string) =>
  (await awaitedRuns(db, sessionKey)).length > 0 ||
  (await readInbox(db, sessionKey)).some(({ kind }) => kind === "announce");

export type AttemptDeps = Deps<"config" | "store" | "agents" | "worktrees" | "history"> &
  Deps<"projectStore" | "projectHistory" | "scheduler" | "lifecycle">;

export async function runAttempt(deps: AttemptDeps, turn: OpenTurn, spec: AttemptSpec): Promise<TurnResult> {
  const { run, session, scope, dir } = turn;
  // Before the agent is paid for work that could not be checked.
  if (spec.verify.length > 0) permittedActors(deps.config(), { ...session, scope });
  const task = { projectId: run.scopeId, taskId: run.taskId ?? "", dir, prefix: scope.isolation?.prefix ?? "" };
  const attempts = await attemptsOf(deps.store.db, task.projectId, task.taskId);
  const commands = new PlanCommands(deps.config(), turn);
  const worktree = spec.worktree && (await deps.worktrees.of(turn, spec.worktree));
  const files = worktree ? new FilesInWorktree(deps, task, worktree) : new FilesInPlace(deps, task);
  const checks = new AttemptChecks(deps, turn, { spec, commands, files, attempts });
  try {
    return await new CheckedAttempt(deps, turn, { spec, commands, checks, worktree, attempts }).run();
  } catch (error) {
    const hung = turn.deadline.hasRunOut && commands.interrupted;
    if (hung) return { status: "timeout", error: errorOf([hung]) };
    throw error;
  } finally {
    await commands.close();
    await worktree?.close();
    // However the turn ends. `contained` rethrows a fault of the store.
    if (!worktree) await checks.restoreProtected().catch(contained);
  }
}

interface Parts {
  spec: AttemptSpec;
  commands: PlanCommands;
  checks: AttemptChecks;
  worktree: Worktree | undefined;
  attempts: Run[];
}

class CheckedAttempt {
  private readonly handBacks: HandBacks;
  private failedFirst: boolean | undefined;

  constructor(
    private readonly deps: AttemptDeps,
    private readonly turn: OpenTurn,
    private readonly parts: Parts,
  ) {
    this.handBacks = new HandBacks(turn, deps.config().home.fullTextsOf(turn.session.id), parts.spec.candidate);
  }

  async run(): Promise<TurnResult> {
    const { spec, checks } = this.parts;
    await this.openWorktree();
    await checks.restoreProtected();
    await this.verifyFirst();
    if (spec.review) await this.showDiff();
    return spec.run ? this.runCommand(spec.run) : this.runAndCheck();
  }

  private async openWorktree(): Promise<void> {
    const { spec, commands, worktree, attempts } = this.parts;
    const conflicts = await worktree?.open({
      startsClean:
        spec.run !== undefined ||
        spec.review === "last" ||
        (spec.candidate !== undefined && followsAWin(attempts, this.turn.run)),
      // What these two leave behind is no work of the task's.
      setUp: async () => {
        const setup = spec.worktree?.setup ?? [];
        if (setup.length > 0) await worktree.install(() => commands.setUp(setup));
        await this.verifyFirst();
      },
    });
    if (conflicts?.length) await this.turn.journal.append({ role: "user", text: this.handBacks.describe(conflicts) });
  }

  /** `failsFirst`. It runs once for a task, since a later attempt or round finds some of the work done. */
  private async verifyFirst(): Promise<void> {
    const { spec, commands } = this.parts;
    const { store, projectStore, scheduler } = this.deps;
    const { journal, run, t } = this.turn;
    if (!spec.failsFirst || run.kind.type !== "task") return;
    const attempt = { taskId: run.kind.taskId, generation: run.kind.generation };
    const known = await store.read(
      async (db) => (await projectStore.load(db, run.scopeId)).graph.nodes.get(attempt.taskId)?.state.firstRun,
    );
    this.failedFirst = known?.hasFailed;
    if (isDeepStrictEqual(known?.commands, spec.verify)) return;
    // The fault that is to be mended may be that it hangs.
    const { problems } = await commands.runAll("verify", spec.verify, run.timeoutMs ? run.timeoutMs / 2 : undefined);
    const hasFailed = problems.length > 0;
    this.failedFirst = hasFailed;
    const text = hasFailed
      ? `${asNote(prompt("task/failed-first"))}\n${this.handBacks.describe(problems)}`
      : asNote(prompt("task/passed-first"));
    await journal.commit(async (tx) => {
      await scheduler.apply(tx, run.scopeId, {
        type: "verified-first",
        ...attempt,
        firstRun: { commands: spec.verify, hasFailed },
      });
      return [{ role: "user", text }];
    });
    if (!hasFailed) await this.turn.notice(t.proof.passedFirst);
  }

  private async showDiff(): Promise<void> {
    const { journal } = this.turn;
    if (this.handBacks.wasTold("diff") || journal.entries.some(({ role }) => role === "assistant")) return;
    const text = await reviewDiffOf(this.deps, this.turn);
    if (text) await journal.append({ role: "user", text, subject: "diff" });
  }

  private async runAndCheck(): Promise<TurnResult> {
    const { journal, session, t } = this.turn;
    const { handBacks } = this;
    for (;;) {
      const end = await this.turn.runAgent();
      if (end.status !== "success") return end;
      // Checks may take long, and a crash in them must not lose the answer.
      await journal.flush();
      await handBacks.closeOpenCalls();
      if (await hasChildrenToReport(this.deps.store.db, session.key)) return { status: "yielded", until: "all" };
      if (this.parts.spec.review && !end.proof?.isApproval) {
        if (handBacks.wasAskedForVerdict) return { status: "error", error: t.proof.noVerdict(end.result) };
        await handBacks.askForVerdict();
        continue;
      }
      // A list is asked for once. If it is still missing, that is a matter for the `onFailure` of the task that needs it.
      const unlisted = handBacks.count === 0 ? this.missingLists(end.result) : [];
      const checked = unlisted.length > 0 ? undefined : await this.check(end.result);
      if (checked?.problems.length === 0)
        return { status: "success", result: checked.result, proof: { ...checked.proof, ...end.proof } };
      const problems = checked?.problems ?? unlisted;
      if (problems.some(({ asksForReason }) => asksForReason))
        await handBacks.askForReason(checked?.proof.weakened ?? []);
      else if (handBacks.count >= MAX_HAND_BACKS) return { status: "error", error: errorOf(problems) };
      else await handBacks.failed(problems, (tx) => this.recordFailedCheck(tx));
    }
  }

  private missingLists(result: string): Problem[] {
    const found = this.parts.spec.lists.map((source) => itemValuesIn(result, source, this.turn.t));
    return found.flatMap((values) => (Array.isArray(values) ? [] : [{ text: values.error }]));
  }

  /** Like a tool with side effects, it is not run again blindly after a crash. */
  private async runCommand(command: string): Promise<Outcome> {
    const { journal, t } = this.turn;
    const { spec, commands } = this.parts;
    const stored = () => journal.entries.findLast((entry) => entry.role === "tool");
    if (!stored()) {
      if (journal.entries.some(({ role }) => role === "started") && !spec.repeatable)
        return { status: "unknown", error: t.checks.cutOff(command) };
      await commands.warmUp(command);
      await journal.append({ role: "started", callId: CALL_ID });
      const ran = await commands.run("run", command);
      const text = "printed" in ran ? ran.printed : errorOf([ran]);
      await journal.append({ role: "tool", callId: CALL_ID, text, isError: "text" in ran });
    }
    const { text = "", isError } = stored() ?? {};
    if (isError) return { status: "error", error: text };
    const { result, problems, proof } = await this.check(text);
    return problems.length > 0 ? { status: "error", error: errorOf(problems) } : { status: "success", result, proof };
  }

  /** In a worktree, the files are checked as they will be on the branch, and get there only if they pass. */
  private async check(answer: string): Promise<Findings & { result: string }> {
    const { t } = this.turn;
    const { spec, checks, worktree } = this.parts;
    // Its worktree is thrown away.
    if (spec.review === "last") return { result: answer, problems: [], proof: {} };
    const shaped = spec.outputSchema === undefined ? { result: answer } : await matchSchema(answer, spec.outputSchema);
    const result = "result" in shaped ? shaped.result : answer;
    const restored = await checks.restoreProtected();
    const runChecks = async (): Promise<Findings> => {
      const { problems, proof } = await checks.run(result);
      if ("errors" in shaped) problems.unshift({ text: t.checks.misshapen(shaped.errors) });
      if (problems.length > 0 && restored.length > 0) problems.push({ text: t.proof.restored(restored) });
      if (problems.length === 0 && this.owesReason(proof)) problems.push({ text: "", asksForReason: true });
      if (problems.length === 0 && spec.candidate) await this.win(spec.candidate);
      return { problems, proof: { ...proof, failedFirst: this.failedFirst } };
    };
    return { result, ...(await (worktree ? worktree.land(runChecks, spec.run ? "" : result) : runChecks())) };
  }

  /** With the hand-back, since the attempt may yet end in a time-out that says nothing of it. */
  private async recordFailedCheck(tx: Tx): Promise<void> {
    const { kind, scopeId } = this.turn.run;
    if (kind.type === "task") await this.deps.scheduler.apply(tx, scopeId, { ...kind, type: "check-failed" });
  }

  /** Rejects if another candidate has been first. */
  private win(candidate: number): Promise<void> {
    const { journal, run, t } = this.turn;
    return journal.commit(async (tx) => {
      if ((await rivalsOf(tx.db, run)).length > 0)
        recordNotice(tx, run.scopeId, t.checks.wonFirst(candidate), run.taskId);
      await stopRivals(tx, this.deps.lifecycle, run);
      return [];
    });
  }

  private owesReason({ weakened = [] }: Proof): boolean {
    const { spec, checks } = this.parts;
    return !spec.run && !checks.wereExplained(weakened) && !this.handBacks.wasTold("weakened");
  }
}
