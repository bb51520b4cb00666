// What an attempt is told when its answer falls short, and before it starts.
import { asData, asNote } from "../../agent/marking.ts";
import { type Entry, lastExchange, type OnceOnly } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { recordNotice } from "../../store/events.ts";
import type { Change } from "../../store/store.ts";
import { cutWithPointer } from "../../tools/long-text.ts";
import type { Problem } from "../checks/proof.ts";
import { isRequestToTry } from "./review-effort.ts";

const OUTPUT_CHARS_FOR_AGENT = 8000;
const MAX_NOTICE_CHARS = 500;

export class HandBacks {
  constructor(
    private readonly turn: OpenTurn,
    private readonly fullTexts: string,
    private readonly candidate: number | undefined,
  ) {}

  /** How often a failed check has gone back. */
  get count(): number {
    return this.turn.journal.entries.filter((entry) => entry.role === "user" && entry.isCheck && !entry.subject).length;
  }

  /** Whether a tool with side effects has succeeded since the start, or since the last answer went back. */
  private get hasActed(): boolean {
    const { entries } = this.turn.journal;
    const handedBackAt = entries.findLastIndex((entry) => entry.role === "user" && entry.isCheck);
    const since = entries.slice(handedBackAt + 1);
    return since.some((entry, at) => entry.role === "tool" && !entry.isError && since[at - 1]?.role === "started");
  }

  /** A reviewer that has since been sent to try the work may be asked again. */
  get wasAskedForVerdict(): boolean {
    const { entries } = this.turn.journal;
    const since = entries.slice(entries.findIndex(isRequestToTry) + 1);
    return since.some((entry) => entry.role === "user" && entry.subject === "verdict");
  }

  wasTold(subject: OnceOnly): boolean {
    return this.turn.journal.entries.some((entry) => entry.role === "user" && entry.subject === subject);
  }

  describe(problems: Problem[]): string {
    const found = problems.map(({ text, output }) =>
      asData(cutWithPointer([text, output].filter(Boolean).join("\n"), OUTPUT_CHARS_FOR_AGENT, this.fullTexts)),
    );
    return [...found, ...new Set(problems.flatMap(({ advice }) => (advice ? asNote(advice) : [])))].join("\n");
  }

  failed(problems: Problem[], record: Change<void>): Promise<void> {
    const text = `${asNote(prompt("task/checks-failed"))}\n${this.describe(problems)}`;
    const needsCall = (problems.some(({ needsChange }) => needsChange) && !this.hasActed) || undefined;
    return this.send(
      { text, needsCall },
      this.turn.t.checks.handedBack(problems.map((problem) => problem.text).join(" ")),
      record,
    );
  }

  askForVerdict(): Promise<void> {
    return this.send(
      { text: asNote(prompt("review/no-verdict")), subject: "verdict", needsCall: true },
      this.turn.t.proof.askedForVerdict,
    );
  }

  askForReason(weakened: string[]): Promise<void> {
    const text = `${asNote(prompt("task/weakened"))}\n${asData(weakened.join("\n"))}`;
    return this.send({ text, subject: "weakened" }, this.turn.t.proof.askedForReason(weakened));
  }

  /** A call that has ended the turn leaves those after it without a result, and providers refuse to go on from that. */
  async closeOpenCalls(): Promise<void> {
    const { journal } = this.turn;
    for (let call = lastExchange(journal.entries).openCall; call; call = lastExchange(journal.entries).openCall)
      await journal.append({ role: "tool", callId: call.id, text: prompt("tool/not-run"), isError: true });
  }

  private send(
    message: { text: string; subject?: OnceOnly; needsCall?: true | undefined },
    notice: string,
    record?: Change<void>,
  ): Promise<void> {
    const { journal, run, t } = this.turn;
    const shown = this.candidate ? t.checks.ofCandidate(this.candidate, notice) : notice;
    const entry: Entry = { role: "user", ...message, isCheck: true };
    return journal.commit(async (tx) => {
      recordNotice(tx, run.scopeId, shown.slice(0, MAX_NOTICE_CHARS), run.taskId);
      await record?.(tx);
      return [entry];
    });
  }
}
