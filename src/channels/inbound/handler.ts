// What a message from a channel does. That and the record that it has been handled are one transaction, so it is handled
// once whenever the process dies.
import fs from "node:fs/promises";
import path from "node:path";
import type { Engine } from "../../engine.ts";
import { asUserError, localizeAll, type Messages, messagesIn, UserError } from "../../i18n/messages.ts";
import { post, type Subject } from "../../outbox/outbox.ts";
import type { Session } from "../../sessions/service.ts";
import { contained } from "../../store/faults.ts";
import type { Change, Tx } from "../../store/store.ts";
import { dropPendingRejection, pendingRejectionOf, preparePress, prepareVerdict } from "../buttons.ts";
import { downloadsOf } from "./downloads.ts";
import { intentOf } from "./intent.ts";
import type { Materials } from "./materials.ts";
import { parentSessionKey, routeOf } from "./routing.ts";
import { addressOf, markHandled, senderKeyOf, type Unhandled } from "./store.ts";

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
      else await this.settleNote(await preparePress(engine, senderKeyOf(first), first.arrival.data, t));
    } catch (error) {
      if (error instanceof HandledElsewhere) throw error;
      await this.say(contained(error).text(t));
    }
  }

  private async onMessage(typed: string): Promise<void> {
    const { engine, materials, t } = this;
    const { files, problems } = materials;
    const intent = intentOf(typed, materials, await pendingRejectionOf(engine.store.db, senderKeyOf(this.first)));
    const reasons = [...new Set(localizeAll(problems, t))];
    // No agent is in between to judge whether the work can do without what is missing.
    if (reasons.length > 0 && ["order", "rejection", "reply", "bare-files"].includes(intent.type))
      return this.say([...reasons, t.channel.notPassedOn].join("\n"));
    switch (intent.type) {
      case "help":
        return this.say(t.channel.welcome);
      case "nothing":
        return this.say(reasons.join("\n"));
      case "withdraw-rejection":
        return this.settleNote(async () => t.channel.noteDropped);
      case "bare-files":
        await this.open(files);
        return this.say(t.channel.whatForFiles);
      case "talk":
        return this.tellAgent(intent.text, reasons);
      case "command":
        return this.runCommand(intent.text, files);
      case "order":
        return this.runCommand(intent.text, [...files, ...(await this.quoteAsFile())]);
      case "rejection":
        return this.reject(intent.eventId, intent.text);
      case "reply":
        return this.reply(intent.subject, intent.text);
    }
  }

  private async runCommand(text: string, files: string[]): Promise<void> {
    await this.say(await this.engine.slash(await this.open(files), text, this.commit));
  }

  private async reply(subject: Subject, text: string): Promise<void> {
    const { engine, t } = this;
    const sessionKey = await this.open(this.materials.files);
    const said = await engine.replyToProject(sessionKey, subject, text, this.commit).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      return t.channel.replyNotTaken(error.text(t).replace(/\bmuster (?=status |cancel )/g, "/"));
    });
    await this.say(said);
  }

  private async reject(eventId: number, text: string): Promise<void> {
    // What the bot has written there is the checkpoint itself, or its request for this note.
    const files = [...this.materials.files, ...(this.materials.quotesBot ? [] : await this.quoteAsFile())];
    const refused = (error: unknown) => async () => asUserError(error).text(this.t);
    await this.settleNote(await prepareVerdict(this.engine, eventId, { text, files }, this.t).catch(refused));
  }

  private tellAgent(text: string, reasons: string[]): Promise<void> {
    const { files, quoted, problems } = this.materials;
    const extras = { attach: files, quoted, missing: localizeAll(problems, messagesIn("en")) };
    return this.commit(async (tx) => {
      if (reasons.length > 0) await post(tx, addressOf(this.first), { text: reasons.join("\n") });
      await this.engine.sessions.send(tx, await this.sessionIn(tx), text, extras);
    });
  }

  /** Writes the quoted text to a file, to be attached. In the request itself, it would count as the sender's own words. */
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
    return this.answer((tx) => dropPendingRejection(tx, senderKeyOf(this.first)).then(() => change(tx)));
  }
}

export async function handleMessage(engine: Engine, parts: [Unhandled, ...Unhandled[]], materials: Materials) {
  await new Handler(engine, parts, materials).run().catch((error) => {
    if (!(error instanceof HandledElsewhere)) throw error;
  });
}
