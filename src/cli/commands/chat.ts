// `muster chat`. A message only goes into the inbox, so the person can go on typing while the agents work.
import readline from "node:readline";
import wrapAnsi from "wrap-ansi";
import type { AwakeTimeout } from "../../awake-time.ts";
import { activityText, durationText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { whileWatching } from "../../projects/finalize.ts";
import { type Condition, Paused } from "../../runtime/executor.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import { SILENT_ANSWERS, spoken } from "../../sessions/replies.ts";
import { attend, openConversation, say, settled } from "../../sessions/service.ts";
import { bindingOf, threadOf } from "../../sessions/store/bindings.ts";
import { openRunOf, unfinishedRuns } from "../../sessions/store/runs.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import { readSession, type Session } from "../../sessions/store/sessions.ts";
import { type SessionSummary, summarizeSessions } from "../../sessions/summary.ts";
import type { EventKinds } from "../../store/events.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import { PromptLine } from "../prompt-line.ts";
import { type Cell, table } from "../table.ts";
import { harmless, oneLine, paint } from "../terminal.ts";
import { messageOf, settingsFor, stopAfter, type TalkFlags, whyBlocked } from "./agent.ts";

const REFRESH_MS = 60;
const MAX_CHILD_ROWS = 8;
const LEAVE = /^\s*[/／](exit|quit)\s*$/i;

class Chat {
  /** Whether the last thing that the person heard was a failure. */
  hasFailed = false;
  private readonly hasSettled: Condition;
  /** The session that the person's words go to. */
  private listener: Session;
  private draft = "";
  private timer: AwakeTimeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly session: Session,
    private readonly settings: ScopeSettings,
    private readonly timeoutSeconds: number | undefined,
  ) {
    this.listener = session;
    this.hasSettled = settled(context.engine, session.scopeId);
  }

  /** Reads a pipe, and lets each turn end before the next line, as a person who reads the answers would. */
  async readPipe(first: string | undefined): Promise<void> {
    const { engine } = this.context;
    const take = async (line: string) => {
      await this.hear(line);
      await engine.worker.until(async (tx, loads) => {
        const run = await openRunOf(tx.db, this.listener.key);
        return (await this.hasSettled(tx, loads)) || !run || (run.state === "waiting" && run.wait?.for === "inbox");
      });
    };
    const read = async () => {
      if (first) await take(first);
      for await (const line of readline.createInterface({ input: process.stdin, signal: this.context.signal })) {
        if (LEAVE.test(line)) break;
        await take(line.replace(/^\ufeff/, ""));
      }
    };
    await this.converse(read(), () => this.showNews());
  }

  async readTerminal(first: string | undefined): Promise<void> {
    const { engine, terminal, t } = this.context;
    let heard = first ? this.hear(first) : Promise.resolve();
    let leave = () => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    const line = new PromptLine({
      onLine: (text) => {
        if (LEAVE.test(text)) line.close();
        else heard = heard.then(() => this.hear(text)).catch((error) => engine.worker.halt(error));
      },
      onInterrupt: () => engine.worker.halt(new Paused()),
      onClose: leave,
    });
    terminal.promptLine = line;
    engine.turns.onText = (sessionKey, text) => {
      if (sessionKey === this.listener.key) this.draft = text;
    };
    terminal.tell(t.chat.welcome(this.session.key), "dim");
    const look = async () => {
      await this.showNews();
      line.show(
        await this.liveLines(),
        this.listener.key === this.session.key ? "> " : `${oneLine(this.listener.settings.label)}> `,
      );
    };
    const typing = left.then(async () => {
      await heard;
      if ((await this.working()).length > 0) terminal.tell(t.chat.finishing, "dim");
    });
    await this.converse(typing, look).finally(() => line.close());
  }

  /** Keeps the work going for as long as there is input, and then until it has settled. */
  private async converse(input: Promise<void>, look: () => Promise<void>): Promise<void> {
    const { engine } = this.context;
    let hasEnded = false;
    const ending = input.finally(() => {
      hasEnded = true;
    });
    const attending = engine.worker.until(async (tx, loads) => {
      if (await this.hasSettled(tx, loads)) this.timer?.clear();
      return hasEnded;
    });
    const whole = Promise.all([ending, attending]).then(() => engine.worker.until(this.hasSettled));
    await whileWatching(whole, REFRESH_MS, look);
    await this.showNews();
  }

  private async hear(text: string): Promise<void> {
    const { engine, terminal, t } = this.context;
    if (text.trim() === "") return;
    try {
      // What came before is shown first, so that answers stay in the order of the questions.
      await this.showNews();
      // An idle chat holds nothing, so each line takes the session anew, with this command's flags.
      await engine.store.transact(async (tx) => {
        if (!(await attend(engine, tx, this.session, this.settings)))
          terminal.tell(t.cli.followingSession(this.session.key));
        if (!isSlashCommand(text)) await say(engine, tx, this.session, text);
      });
      if (isSlashCommand(text)) terminal.print(await engine.slash(this.session.key, text));
      else {
        this.timer?.clear();
        this.timer = stopAfter(this.context, this.session, this.timeoutSeconds, () => {
          this.hasFailed = true;
          terminal.tell(t.run.timedOut(this.timeoutSeconds ?? 0), "red");
        });
      }
      const binding = await bindingOf(engine.store.db, threadOf(this.session));
      this.listener = await readSession(engine.store.db, binding?.session_key ?? this.session.key);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      terminal.tell(error.text(t), "red");
    }
  }

  private async showNews(): Promise<void> {
    const { terminal, progress } = this.context;
    const replies: EventKinds["reply"][] = [];
    await progress.tellTalk([this.session.scopeId], (reply) => replies.push(reply));
    for (const { sessionKey, text, isError } of replies) {
      const isListener = sessionKey === this.listener.key;
      if (isListener) this.draft = "";
      this.hasFailed = isError;
      if (isError) terminal.tell(text, "red");
      else terminal.print(isListener ? text : `${await this.nameOf(sessionKey)}: ${text}`);
    }
  }

  private async nameOf(sessionKey: string): Promise<string> {
    const { config, store } = this.context.engine;
    const { depth, agentId, settings } = await readSession(store.db, sessionKey);
    return depth > 0 ? settings.label : (config.members.get(agentId)?.name ?? agentId);
  }

  private working(): Promise<SessionSummary[]> {
    return this.context.engine.store.read(async (db) => {
      const runs = (await unfinishedRuns(db)).filter(({ scopeId }) => scopeId === this.session.scopeId);
      return summarizeSessions(db, await Promise.all(runs.map(({ sessionKey }) => readSession(db, sessionKey))));
    });
  }

  /** The end of the answer that is being written, and a line for each session that is at work. */
  private async liveLines(): Promise<string[]> {
    const { t } = this.context;
    const { columns = 80, rows = 24 } = process.stdout;
    const cards = await this.working();
    if (!cards.some(({ sessionKey, activity }) => sessionKey === this.listener.key && activity && !activity.tool))
      this.draft = "";
    // The last word may be the start of a token that nobody is to see.
    const sofar = this.draft.replace(/\b[A-Z_]+$/, (word) =>
      SILENT_ANSWERS.some((token) => token.startsWith(word)) ? "" : word,
    );
    const draft = harmless(spoken(sofar)).replaceAll("\t", "  ");
    const written = draft ? wrapAnsi(draft, columns - 1, { hard: true, trim: false }).split("\n") : [];

    const rowOf = ({ sessionKey, label, agentId, state, runTimeMs, activity }: SessionSummary): Cell[] => {
      const name =
        sessionKey === this.session.key
          ? agentId
          : `${"└".padStart(2 * (sessionKey.split(":subagent:").length - 1) - 1)} ${label} (${agentId})`;
      return [
        ["●", state === "running" ? "cyan" : "dim"],
        name,
        [t.standing[state], "dim"],
        [durationText(runTimeMs), "dim"],
        [activity ? activityText(activity, t) : "", "dim"],
      ];
    };
    const board = table(cards.slice(0, MAX_CHILD_ROWS).map(rowOf), process.stdout);
    if (cards.length > MAX_CHILD_ROWS)
      board.push(paint(process.stdout, "dim", t.report.more(cards.length - MAX_CHILD_ROWS)));
    return [...written.slice(-Math.max(1, rows - board.length - 4)), ...board];
  }
}

export async function chat(context: Context, flags: TalkFlags): Promise<ExitCode> {
  const { engine, terminal } = context;
  const first = messageOf(flags);
  const session = await openConversation(engine, flags);
  const talk = new Chat(context, session, await settingsFor(context, session, flags), flags.timeout);
  if (terminal.canAsk && terminal.canRedraw && process.stdout.isTTY) {
    await talk.readTerminal(first);
    return EXIT.done;
  }
  await talk.readPipe(first);
  return talk.hasFailed || (await whyBlocked(context, [session.scopeId])) ? EXIT.failed : EXIT.done;
}
