// `muster chat`. A message only goes into the inbox, so the person can go on typing while the agents work.

import readline from "node:readline";
import wrapAnsi from "wrap-ansi";
import type { AwakeTimeout } from "../../awake-time.ts";
import { findAgent } from "../../config/config.ts";
import { workspaceDir } from "../../config/workspace.ts";
import { activityText, durationText } from "../../i18n/figures.ts";
import { asUserError } from "../../i18n/messages.ts";
import { whilePolling } from "../../polling.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import type { ScopeSettings, Session } from "../../sessions/service.ts";
import { SILENT_ANSWERS, spoken } from "../../sessions/views/replies.ts";
import type { SessionSummary } from "../../sessions/views/summary.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import { offerCurrentFolder } from "../current-folder.ts";
import { PromptLine } from "../prompt-line.ts";
import { type Cell, table } from "../table.ts";
import { oneLine, paint, sanitize } from "../terminal.ts";
import { messageOf, settingsFor, stopAfter, type TalkFlags } from "./agent.ts";

const REFRESH_MS = 60;
const MAX_CHILD_ROWS = 8;
const LEAVE = /^\s*[/／](exit|quit)\s*$/i;

class Chat {
  /** Whether the last reply shown was a failure. */
  hasFailed = false;
  /** Its own scope, and those that it has waited for. */
  private readonly involved = new Set<string>();
  /** The session that the person's words go to. */
  private listener: Session;
  private timer: AwakeTimeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly session: Session,
    private readonly settings: ScopeSettings,
    private readonly timeoutSeconds: number | undefined,
    /** They go with the first message. */
    private attachments: string[] | undefined,
  ) {
    this.listener = session;
    this.involved.add(session.scopeId);
  }

  /** Reads a pipe, and lets each turn end before the next line, as a person who reads the answers would. */
  async readPipe(first: string | undefined): Promise<void> {
    const { engine } = this.context;
    const take = async (line: string) => {
      await this.onLine(line);
      await this.wait(async (isAtRest) => isAtRest || engine.sessionViews.isBetweenTurns(this.listener.key));
    };
    const read = async () => {
      if (first) await take(first);
      for await (const line of readline.createInterface({ input: process.stdin, signal: this.context.signal })) {
        if (LEAVE.test(line)) break;
        await take(line.replace(/^\ufeff/, ""));
      }
    };
    await this.runUntilSettled(read(), () => this.showReplies());
  }

  async readTerminal(first: string | undefined): Promise<void> {
    const { engine, terminal, t } = this.context;
    let handled = first ? this.onLine(first) : Promise.resolve();
    let leave = () => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    const line = new PromptLine({
      onLine: (text) => {
        if (LEAVE.test(text)) line.close();
        else handled = handled.then(() => this.onLine(text)).catch(engine.stop);
      },
      onInterrupt: () => engine.stop(),
      onClose: leave,
    });
    terminal.promptLine = line;
    const { config } = engine;
    const dir = this.settings.dir ?? workspaceDir(config, findAgent(config, this.session.agentId));
    terminal.log(`${t.chat.welcome(this.session.key)}\n${t.limits.dir(dir)}`, "dim");
    const poll = async () => {
      await this.showReplies();
      const isOwn = this.listener.key === this.session.key;
      line.show(await this.liveLines(), isOwn ? "> " : `${oneLine(this.listener.settings.label)}> `);
    };
    const typing = left.then(async () => {
      await handled;
      if ((await this.working()).length > 0) terminal.log(t.chat.finishing, "dim");
    });
    await this.runUntilSettled(typing, poll).finally(() => line.close());
  }

  /** Keeps the work going for as long as there is input, and then until it has settled. */
  private async runUntilSettled(input: Promise<void>, poll: () => Promise<void>): Promise<void> {
    let hasEnded = false;
    const ending = input.finally(() => {
      hasEnded = true;
    });
    const attached = this.wait((isAtRest) => {
      if (isAtRest) this.timer?.clear();
      return hasEnded;
    });
    const settled = Promise.all([ending, attached]).then(() => this.wait());
    await whilePolling(settled, REFRESH_MS, poll);
    await this.showReplies();
  }

  private wait(until?: (isAtRest: boolean) => Promise<boolean> | boolean): Promise<void> {
    return this.context.engine.sessions.wait(this.session, { involved: this.involved, until });
  }

  private async onLine(text: string): Promise<void> {
    const { engine, terminal, t } = this.context;
    if (text.trim() === "") return;
    try {
      // What came before is shown first, so that answers stay in the order of the questions.
      await this.showReplies();
      // An idle chat holds nothing, so each line takes the session anew, with this command's flags.
      const { session, settings } = this;
      const isOurs = await engine.store.transactSynced(async (tx) => {
        if (isSlashCommand(text)) return engine.sessions.acquire(tx, session, settings);
        return (await engine.sessions.send(tx, session, text, { settings, attach: this.attachments })).isOurs;
      });
      if (!isOurs) terminal.log(t.cli.followingSession(session.key));
      if (isSlashCommand(text)) terminal.print(await engine.slash(this.session.key, text));
      else {
        this.attachments = undefined;
        this.timer?.clear();
        this.timer = stopAfter(this.context, this.session, this.timeoutSeconds, () => {
          this.hasFailed = true;
          terminal.log(t.run.timedOut(this.timeoutSeconds ?? 0), "red");
        });
      }
      this.listener = await engine.sessionViews.listenerOf(session);
    } catch (error) {
      terminal.log(asUserError(error).text(t), "red");
    }
  }

  private async showReplies(): Promise<void> {
    const { terminal, progress } = this.context;
    for (const { sessionKey, text, isError, scopeId } of await progress.showTalk(this.involved)) {
      if (scopeId !== this.session.scopeId) continue;
      const isListener = sessionKey === this.listener.key;
      this.hasFailed = isError;
      if (isError) terminal.log(text, "red");
      else terminal.print(isListener ? text : `${await this.nameOf(sessionKey)}: ${text}`);
    }
  }

  private async nameOf(sessionKey: string): Promise<string> {
    const { config, sessionViews } = this.context.engine;
    const { depth, agentId, settings } = await sessionViews.find(sessionKey);
    return depth > 0 ? settings.label : (config.members.get(agentId)?.name ?? agentId);
  }

  private working(): Promise<SessionSummary[]> {
    return this.context.engine.sessionViews.atWorkIn(this.session.scopeId);
  }

  /** The end of the answer that is being written, and a line for each session that is at work. */
  private async liveLines(): Promise<string[]> {
    const { t } = this.context;
    const { columns = 80, rows = 24 } = process.stdout;
    const atWork = await this.working();
    // The last word may be the start of a token that nobody is to see.
    const partial = this.context.engine.sessionViews
      .draftOf(this.listener.key)
      .replace(/\b[A-Z_]+$/, (word) => (SILENT_ANSWERS.some((token) => token.startsWith(word)) ? "" : word));
    const draft = sanitize(spoken(partial)).replaceAll("\t", "  ");
    const written = draft ? wrapAnsi(draft, columns - 1, { hard: true, trim: false }).split("\n") : [];

    const rowOf = ({ sessionKey, label, agentId, state, runTimeMs, activity }: SessionSummary): Cell[] => {
      const depth = sessionKey.split(":subagent:").length - 1;
      const name = sessionKey === this.session.key ? agentId : `${"└".padStart(2 * depth - 1)} ${label} (${agentId})`;
      const mark: Cell = ["●", state === "running" ? "cyan" : "dim"];
      const facts = [t.standing[state], durationText(runTimeMs), activity ? activityText(activity, t) : ""];
      return [mark, name, ...facts.map((text): Cell => [text, "dim"])];
    };
    const board = table(atWork.slice(0, MAX_CHILD_ROWS).map(rowOf), process.stdout);
    if (atWork.length > MAX_CHILD_ROWS)
      board.push(paint(process.stdout, "dim", t.report.more(atWork.length - MAX_CHILD_ROWS)));
    return [...written.slice(-Math.max(1, rows - board.length - 4)), ...board];
  }
}

export async function chat(context: Context, flags: TalkFlags): Promise<ExitCode> {
  const { engine, terminal } = context;
  const first = messageOf(flags);
  const session = await engine.sessions.open(flags);
  const isLive = terminal.canAsk && terminal.canRedraw && process.stdout.isTTY;
  const dir = flags.dir ?? (isLive ? await offerCurrentFolder(context, "workspace") : undefined);
  const settings = await settingsFor(context, session, { ...flags, dir });
  const talk = new Chat(context, session, settings, flags.timeout, runOptionsOf(engine.config, flags).attach);
  if (isLive) {
    await talk.readTerminal(first);
    return EXIT.done;
  }
  await talk.readPipe(first);
  const hasFailed = talk.hasFailed || (await engine.sessionViews.whyBlocked([session.scopeId], context.t));
  return hasFailed ? EXIT.failed : EXIT.done;
}
