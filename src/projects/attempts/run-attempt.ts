// A task is done when its checks say so. This wraps each turn of an attempt: it prepares the place, lets the agent or
// the command work, checks the result, and hands back what falls short. Like the loop, it goes on from the transcript.
import fs from "node:fs";
import path from "node:path";
import { asData, asNote } from "../../agent/marking.ts";
import type { Entry } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import { UserError } from "../../i18n/messages.ts";
import { hasChildrenToHear } from "../../sessions/lifecycle.ts";
import type { OpenTurn, TurnResult } from "../../sessions/turn.ts";
import { recordEvent } from "../../store/events.ts";
import { cutWithPointer, headAndTail } from "../../tools/long-text.ts";
import type { Outcome } from "../../tools/tool.ts";
import { PlanCommands, type Problem } from "../checks/commands.ts";
import { conformed } from "../checks/output-schema.ts";
import { permittedActors } from "../checks/permission.ts";
import type { Dispatch } from "../dispatch.ts";
import type { Worktree } from "../git/worktree.ts";
import { valuesIn } from "../scheduler/for-each.ts";
import type { AttemptSpec } from "./spec.ts";

const MAX_HAND_BACKS = 3;
const OUTPUT_CHARS_FOR_AGENT = 8000;
const OUTPUT_CHARS_IN_ERROR = 2000;
const CALL_ID = "run";

const errorOf = (problems: Problem[]) =>
  problems.map(({ text, output = "" }) => `${text}\n${headAndTail(output, OUTPUT_CHARS_IN_ERROR)}`.trim()).join("\n");

export const overseer =
  (dispatch: Dispatch) =>
  (turn: OpenTurn): Promise<TurnResult> => {
    const { duty } = turn.session.settings;
    return duty ? new Oversight(dispatch, turn, duty).take() : turn.converse();
  };

class Oversight {
  private readonly commands: PlanCommands;
  private worktree: Worktree | undefined;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly turn: OpenTurn,
    private readonly duty: AttemptSpec,
  ) {
    this.commands = new PlanCommands(dispatch.config, turn);
  }

  async take(): Promise<TurnResult> {
    const { session, scope, clock } = this.turn;
    const { run, verify } = this.duty;
    try {
      // Before the agent is paid for work that could not be checked.
      if (verify.length > 0) permittedActors(this.dispatch.config, { ...session, scope });
      await this.openWorktree();
      return run ? await this.runCommand(run) : await this.converse();
    } catch (error) {
      const hung = clock.hasRunOut && this.commands.interrupted;
      if (hung) return { status: "timeout", error: errorOf([hung]) };
      throw error;
    } finally {
      await this.commands.close();
    }
  }

  private async openWorktree(): Promise<void> {
    const { turn, duty } = this;
    if (!duty.worktree) return;
    const { setup } = duty.worktree;
    this.worktree = await this.dispatch.worktrees.of(turn, duty.worktree);
    const conflicts = await this.worktree.open({
      startsClean: duty.run !== undefined,
      setUp: async () => {
        const problems = await this.commands.runAll("setup", setup);
        if (problems.length > 0) throw new UserError(() => `setup: ${errorOf(problems)}`);
      },
    });
    if (conflicts.length > 0) await turn.journal.append({ role: "user", text: this.worded(conflicts) });
  }

  private async converse(): Promise<TurnResult> {
    const { journal, session } = this.turn;
    for (;;) {
      const end = await this.turn.converse();
      if (end.status !== "success") return end;
      if (await hasChildrenToHear(this.dispatch.store.db, session.key)) return { status: "yielded", until: "all" };
      const handBacks = journal.entries.filter((entry) => entry.role === "user" && entry.isCheck).length;
      // A list is asked for once. If it is still missing, that is a matter for the `onFailure` of the task that needs it.
      const unlisted = handBacks === 0 ? this.missingLists(end.result) : [];
      const { result, problems } = unlisted.length > 0 ? { ...end, problems: unlisted } : await this.check(end.result);
      if (problems.length === 0) return { status: "success", result };
      if (handBacks >= MAX_HAND_BACKS) return { status: "error", error: errorOf(problems) };
      await this.handBack(problems);
    }
  }

  private missingLists(result: string): Problem[] {
    const found = this.duty.lists.map((source) => valuesIn(result, source, this.turn.t));
    return found.flatMap((values) => (Array.isArray(values) ? [] : [{ text: values.error }]));
  }

  /** Like a tool with side effects, it is not run again blindly after a crash. */
  private async runCommand(command: string): Promise<Outcome> {
    const { journal, t } = this.turn;
    const stored = () => journal.entries.findLast((entry) => entry.role === "tool");
    if (!stored()) {
      if (journal.entries.some(({ role }) => role === "started") && !this.duty.repeatable)
        return { status: "unknown", error: t.checks.cutOff(command) };
      await this.commands.warmUp();
      await journal.append({ role: "started", callId: CALL_ID });
      const ran = await this.commands.run("run", command);
      const text = "printed" in ran ? ran.printed : errorOf([ran]);
      await journal.append({ role: "tool", callId: CALL_ID, text, isError: "text" in ran });
    }
    const { text = "", isError } = stored() ?? {};
    if (isError) return { status: "error", error: text };
    const { result, problems } = await this.check(text);
    return problems.length > 0 ? { status: "error", error: errorOf(problems) } : { status: "success", result };
  }

  /** In a worktree, the files are checked as they will be on the branch, and get there only if they pass. */
  private async check(answer: string): Promise<{ result: string; problems: Problem[] }> {
    const { t, dir } = this.turn;
    const { outputs, verify, outputSchema } = this.duty;
    const shaped = outputSchema === undefined ? { result: answer } : await conformed(answer, outputSchema);
    const findProblems = async (): Promise<Problem[]> => {
      // First, since a command may be what builds an output.
      const failed = await this.commands.runAll("verify", verify);
      const missing = outputs.filter((file) => !fs.existsSync(path.join(dir, file)));
      return [
        ...("errors" in shaped ? [{ text: t.checks.misshapen(shaped.errors) }] : []),
        ...(missing.length > 0 ? [{ text: t.checks.missing(missing) }] : []),
        ...failed,
      ];
    };
    const problems = await (this.worktree ? this.worktree.land(findProblems) : findProblems());
    return { result: "result" in shaped ? shaped.result : answer, problems };
  }

  private worded(problems: Problem[]): string {
    const fullTexts = this.dispatch.config.home.fullTextsOf(this.turn.session.id);
    const found = problems.map(({ text, output }) =>
      asData(cutWithPointer([text, output].filter(Boolean).join("\n"), OUTPUT_CHARS_FOR_AGENT, fullTexts)),
    );
    return [...found, ...new Set(problems.flatMap(({ advice }) => (advice ? asNote(advice) : [])))].join("\n");
  }

  private handBack(problems: Problem[]): Promise<void> {
    const { journal, run, t } = this.turn;
    const entry: Entry = {
      role: "user",
      text: `${asNote(prompt("task/checks-failed"))}\n${this.worded(problems)}`,
      isCheck: true,
    };
    return journal.commit(async (tx) => {
      const text = t.checks.handedBack(problems.map((problem) => problem.text).join(" ")).slice(0, 500);
      await recordEvent(tx, run.scopeId, { type: "notice", taskId: run.account, text });
      return [entry];
    });
  }
}
