// What a message from a channel does. That and the record that it has been handled are one transaction, so it is handled
// once whenever the process dies.
import fs from "node:fs/promises";
import path from "node:path";
import type { Engine } from "../../engine.ts";
import { asUserError, localizeAll, type Messages, messagesIn } from "../../i18n/messages.ts";
import { post } from "../../outbox/outbox.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import type { Session } from "../../sessions/service.ts";
import { contained } from "../../store/faults.ts";
import type { Change, Tx } from "../../store/store.ts";
import { decision, dropQuestion, press, questionTo } from "../buttons.ts";
import { downloadsOf } from "./downloads.ts";
import type { Materials } from "./materials.ts";
import { parentSessionKey, routeOf } from "./routing.ts";
import { addressOf, askedOf, markHandled, type Unhandled } from "./store.ts";

/** The commands whose words go to a planner or a task. */
const GIVES_WORK = /^\s*[/／](dispatch|follow[-_]?up|answer|reject)\s/i;

const FOLLOW_UP = /^\s*[/／]follow[-_]?up\s+/i;

/** Another gateway of the cluster was first. */
class HandledElsewhere extends Error {}

class Handler {
  private isOurs = false;
  private readonly t: Messages;
  private readonly first: Unhandled;

  constructor(
    private readonly engine: Engine,
    private readonly parts: [Unhandled, ...Unhandled[]],
    private readonly materials: Materials,
  ) {
    [this.t, this.first] = [messagesIn(engine.config.language), parts[0]];
  }

  async run(): Promise<void> {
    const { engine, first, t } = this;
    const captions = this.parts.flatMap(({ arrival }) => (arrival.kind === "text" && arrival.text) || []);
    try {
      if (first.arrival.kind === "text") await this.onMessage(captions.join("\n\n"));
      else await this.settleNote(await press(engine, askedOf(first), first.arrival.data, t));
    } catch (error) {
      if (error instanceof HandledElsewhere) throw error;
      await this.say(contained(error).text(t));
    }
  }

  private async onMessage(typed: string): Promise<void> {
    const { engine, t } = this;
    const { files, quoted, subject, problems } = this.materials;
    const checkpoint = await questionTo(engine.store.db, askedOf(this.first));
    const word = typed.normalize("NFKC").toLowerCase();
    if (checkpoint && word === "/cancel") return this.settleNote(async () => t.channel.noteDropped);
    // Telegram sends the first when a chat is opened.
    if (word === "/start" || word === "/help") return this.say(t.channel.welcome);
    if (isSlashCommand(typed) && !GIVES_WORK.test(typed)) return this.runCommand(typed, files);

    const text = typed || files.map((file) => path.basename(file)).join(", ");
    const reasons = [...new Set(localizeAll(problems, t))];
    if (text === "" && (reasons.length > 0 || !quoted)) return this.say(reasons.join("\n") || t.channel.welcome);
    if (!isSlashCommand(typed) && !checkpoint && !subject) return this.tellAgent(text, reasons);
    // No agent is in between to judge whether the work can do without what is missing.
    if (reasons.length > 0) return this.say([...reasons, t.channel.notPassedOn].join("\n"));

    // A reply to a report has already said which project is meant.
    const words = subject && !subject.questionId ? text.replace(FOLLOW_UP, "") : text;
    if (isSlashCommand(typed) && words === text)
      return this.runCommand(typed, [...files, ...(await this.quoteAsFile())]);
    if (checkpoint && !subject?.questionId && words === text) return this.reject(checkpoint, text);
    if (subject) return this.say(await engine.replyToProject(await this.open(files), subject, words, this.commit));
  }

  private async runCommand(text: string, files: string[]): Promise<void> {
    await this.say(await this.engine.slash(await this.open(files), text, this.commit));
  }

  private async reject(eventId: number, text: string): Promise<void> {
    // What the bot has written there is the checkpoint itself, or its request for this note.
    const files = [...this.materials.files, ...(this.materials.quotesBot ? [] : await this.quoteAsFile())];
    const refused = (error: unknown) => async () => asUserError(error).text(this.t);
    await this.settleNote(await decision(this.engine, eventId, { text, files }, this.t).catch(refused));
  }

  private tellAgent(text: string, reasons: string[]): Promise<void> {
    const { files, quoted, problems } = this.materials;
    const extras = { attach: files, quoted, missing: localizeAll(problems, messagesIn("en")) };
    return this.commit(async (tx) => {
      if (reasons.length > 0) await post(tx, addressOf(this.first), { text: reasons.join("\n") });
      await this.engine.sessions.send(tx, await this.sessionIn(tx), text, extras);
    });
  }

  /** A request is the person's own word, so another's words must not become part of it. */
  private async quoteAsFile(): Promise<string[]> {
    const { quoted } = this.materials;
    if (!quoted) return [];
    const file = path.join(downloadsOf(this.engine.config, this.first.key), "quoted-message.txt");
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await fs.writeFile(file, `${quoted}\n`);
    return [file];
  }

  private sessionIn(tx: Tx): Promise<Session> {
    const { config, sessions } = this.engine;
    const { account, arrival } = this.first;
    const around = parentSessionKey(config, account, arrival.room);
    const chat = { address: addressOf(this.first), threadsAt: arrival.room.threadsAt, around };
    return sessions.openOnChannel(tx, routeOf(config, account, arrival.room), chat);
  }

  /** Gives the files to the chat's session, from which its projects get them, and returns its key. It can be repeated. */
  private open(files: string[]): Promise<string> {
    return this.engine.store.transact(async (tx) => {
      const session = await this.sessionIn(tx);
      if (files.length > 0) await this.engine.sessions.attach(tx, session, files);
      return session.key;
    });
  }

  private readonly commit = async <Result>(change: Change<Result>): Promise<Result> => {
    const result = await this.engine.store.transact(async (tx) => {
      for (const { position } of this.isOurs ? [] : this.parts)
        if (!(await markHandled(tx, position))) throw new HandledElsewhere();
      return change(tx);
    });
    this.isOurs = true;
    return result;
  };

  private answer(change: Change<string>): Promise<void> {
    return this.commit(async (tx) => void (await post(tx, addressOf(this.first), { text: await change(tx) })));
  }

  private say(text: string): Promise<void> {
    return this.answer(async () => text);
  }

  /** Whatever note the sender owed for a Reject is no longer owed. */
  private settleNote(change: Change<string>): Promise<void> {
    return this.answer((tx) => dropQuestion(tx, askedOf(this.first)).then(() => change(tx)));
  }
}

export async function handleMessage(engine: Engine, parts: [Unhandled, ...Unhandled[]], materials: Materials) {
  await new Handler(engine, parts, materials).run().catch((error) => {
    if (!(error instanceof HandledElsewhere)) throw error;
  });
}
