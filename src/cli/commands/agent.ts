// `muster agent`, `muster sessions` and `muster agents`.

import { AwakeTimeout } from "../../awake-time.ts";
import type { Thinking } from "../../config/schema.ts";
import { timeText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { readText } from "../../input/files.ts";
import { rosterOf } from "../../models/choice.ts";
import { addUsage, NO_USAGE } from "../../models/usage.ts";
import { addressKey, type ChannelAddress, resolveAddress } from "../../outbox/addresses.ts";
import { prepareDir } from "../../projects/launch.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { blockageOf, withRemedy } from "../../runtime/blocking.ts";
import { stopSession } from "../../sessions/commands/chat.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import { attend, openConversation, type SessionRef, say, settled } from "../../sessions/service.ts";
import { lastRunOf, unfinishedRuns } from "../../sessions/store/runs.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import { listSessions, type Session } from "../../sessions/store/sessions.ts";
import { lastCallId, usageByAccount } from "../../sessions/store/transcripts.ts";
import { summarizeSessions } from "../../sessions/summary.ts";
import { livingAmong } from "../../store/owners.ts";
import { type Context, EXIT, type ExitCode, warn } from "../context.ts";
import { table } from "../table.ts";
import { oneLine } from "../terminal.ts";

export interface TalkFlags extends SessionRef, RunFlags {
  message?: string;
  messageFile?: string;
  thinking?: Thinking;
  timeout?: number;
}

interface DeliverFlags {
  deliver?: boolean;
  replyChannel?: string;
  replyTo?: string;
}

function placeOf({ engine }: Context, { deliver, replyChannel, replyTo }: DeliverFlags): ChannelAddress | undefined {
  if (deliver ? replyChannel === undefined : (replyChannel ?? replyTo) !== undefined)
    throw new UserError((t) => t.channel.needsDeliver);
  return replyChannel === undefined ? undefined : resolveAddress(engine.config, replyChannel, replyTo);
}

export function messageOf({ message, messageFile }: TalkFlags): string | undefined {
  if (message !== undefined && messageFile !== undefined) throw new UserError((t) => t.cli.messageOrFile);
  return messageFile === undefined ? message : readText(messageFile).replaceAll("\r\n", "\n").trim();
}

/** The flags as the settings of the session's scope. Refuses if the session could not take a turn with them. */
export async function settingsFor(context: Context, session: Session, flags: TalkFlags): Promise<ScopeSettings> {
  const { config, turns } = context.engine;
  const { model, ...shared } = runOptionsOf(config, flags);
  const scope = {
    ...shared,
    ...(model && { chatModel: model }),
    ...(flags.thinking && { chatThinking: flags.thinking }),
  };
  warn(context, await turns.check({ ...session, scope }));
  if (scope.dir) prepareDir(config, scope.dir);
  return scope;
}

/** Stops the turn and its children when the time is up. */
export function stopAfter(
  { engine }: Context,
  session: Session,
  seconds: number | undefined,
  onStop: () => void,
): AwakeTimeout | undefined {
  if (!seconds) return undefined;
  return new AwakeTimeout(() => {
    const stopping = engine.store.transact(async (tx) => {
      await stopSession(engine, tx, session);
      onStop();
    });
    stopping.catch((error) => engine.worker.halt(error));
  }, seconds * 1000).unref();
}

/** What to say if the work in one of these scopes is blocked. */
export async function whyBlocked({ engine: { config, store }, t }: Context, scopeIds: string[]) {
  for (const id of scopeIds) {
    const blockage = await blockageOf(store.db, config, id);
    if (blockage) return withRemedy(blockage, "muster resume", t);
  }
  return undefined;
}

async function mentionWorkLeft({ engine: { store, worker }, terminal, t }: Context, scopeIds: string[]): Promise<void> {
  const runs = (await unfinishedRuns(store.db)).filter(({ scopeId }) => scopeIds.includes(scopeId));
  const living = await livingAmong(
    worker.owners,
    runs.map(({ owner }) => owner),
  );
  if (runs.some(({ owner }) => owner === worker.owners.self || !living.has(owner)))
    terminal.tell(t.cli.goOnWith("muster resume"));
}

async function answerSlash(
  context: Context,
  session: Session,
  text: string,
  place?: ChannelAddress,
): Promise<ExitCode> {
  const { engine, terminal, sender, json, t } = context;
  engine.worker.takesNoTurns = true;
  const answer = { sessionKey: session.key, usage: NO_USAGE };
  const reply = await engine.slash(session.key, text).catch((error) => {
    if (json && error instanceof UserError)
      terminal.printJson({ status: "error", ...answer, reply: error.text(t), error: error.text(t) });
    throw error;
  });
  const error = place && (await sender.deliver(place, reply))?.(t);
  if (json) terminal.printJson({ status: error ? "error" : "ok", ...answer, reply, error });
  else terminal.print(reply);
  if (error) terminal.tell(error, "red");
  await mentionWorkLeft(context, [session.scopeId]);
  return error ? EXIT.failed : EXIT.done;
}

export async function agent(context: Context, flags: TalkFlags & DeliverFlags): Promise<ExitCode> {
  const { engine, terminal, progress, sender, json, t } = context;
  const { store } = engine;
  const text = messageOf(flags);
  if (!text) throw new UserError((t) => t.cli.messageOrFile);
  const place = placeOf(context, flags);
  const session = await openConversation(engine, flags);
  if (isSlashCommand(text)) return answerSlash(context, session, text, place);

  const settings = await settingsFor(context, session, flags);
  const callsBefore = await lastCallId(store.db);
  const sessionKey = await store.transact(async (tx) => {
    if (!(await attend(engine, tx, session, settings))) terminal.tell(t.cli.followingSession(session.key));
    return say(engine, tx, session, text);
  });

  let error: string | undefined;
  const stopped = new AbortController();
  const timer = stopAfter(context, session, flags.timeout, () => stopped.abort());
  const involved = new Set<string>();
  const hasSettled = settled(engine, session.scopeId, involved);
  const talk = engine.worker.until(async (tx, loads) => (await hasSettled(tx, loads)) || stopped.signal.aborted);
  const replies = await progress.whileTalking([session.scopeId], talk).finally(() => timer?.clear());
  const own = replies.filter((reply) => reply.sessionKey === sessionKey);
  if (own.at(-1)?.isError) error = own.at(-1)?.text;
  if ((await lastRunOf(store.db, sessionKey))?.outcome?.status === "killed") error = t.run.stopped;
  if (stopped.signal.aborted) error = t.run.timedOut(flags.timeout ?? 0);
  const blocked = await whyBlocked(context, [...involved]);
  error ??= blocked;

  const reply = own.findLast(({ isError }) => !isError)?.text ?? "";
  const { chat, isScheduled } = session.settings;
  const isThere = place && chat && !isScheduled && addressKey(chat.place) === addressKey(place);
  if (place && reply && !error && !isThere) error = (await sender.deliver(place, reply))?.(t);
  const spent = await Promise.all(
    [...involved, ...engine.errands.scopeIds].map((id) => usageByAccount(store.db, id, callsBefore)),
  );
  const usage = spent.flatMap((accounts) => [...accounts.values()]).reduce(addUsage, NO_USAGE);
  if (json) terminal.printJson({ status: error ? "error" : "ok", sessionKey, reply, usage, error });
  else if (reply) terminal.print(reply);
  if (error) terminal.tell(error, "red");
  if (!blocked) await mentionWorkLeft(context, [...involved]);
  return error ? EXIT.failed : EXIT.done;
}

export async function sessions({ engine, terminal, json, t }: Context): Promise<ExitCode> {
  const cards = await engine.store.read(async (db) => summarizeSessions(db, await listSessions(db)));
  if (json) terminal.printJson(cards);
  const rows = cards.map((card) => [card.label, t.standing[card.state], timeText(Date.parse(card.updatedAt))]);
  // A key is there to be copied, so it is never cut to fit.
  const withKeys = table(rows, process.stdout).map(
    (line, index) => `${line}  ${oneLine(cards[index]?.sessionKey ?? "")}`,
  );
  if (!json) terminal.printPainted(withKeys.join("\n") || t.cli.noSessions);
  return EXIT.done;
}

export async function agents({ engine: { config }, terminal, json }: Context): Promise<ExitCode> {
  const team = rosterOf(config);
  if (json) terminal.printJson(team);
  else
    terminal.printPainted(
      table(
        team.map((one) => [one.id, `${one.emoji} ${one.name}`, one.model ?? "-", one.profile, one.theme]),
        process.stdout,
      ).join("\n"),
    );
  return EXIT.done;
}
