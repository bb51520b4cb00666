// `muster agent`, `muster sessions` and `muster agents`, and the flags that `muster chat` shares with the first.

import { AwakeTimeout } from "../../awake-time.ts";
import type { Thinking } from "../../config/schema.ts";
import { timeText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { readTextWithLf } from "../../input/files.ts";
import { teamSummary } from "../../models/choice.ts";
import { NO_USAGE } from "../../models/usage.ts";
import { addressKey, type ChannelAddress, resolveAddress } from "../../outbox/addresses.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { prepareDir } from "../../projects/work-dir.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import { checkAttachments } from "../../sessions/inputs/attachments.ts";
import type { SessionRef } from "../../sessions/keys.ts";
import type { ScopeSettings, Session } from "../../sessions/service.ts";
import { type Context, EXIT, type ExitCode, output, outputTable, warn } from "../context.ts";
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

function addressOf({ engine }: Context, { deliver, replyChannel, replyTo }: DeliverFlags): ChannelAddress | undefined {
  if (deliver ? replyChannel === undefined : (replyChannel ?? replyTo) !== undefined)
    throw new UserError((t) => t.channel.needsDeliver);
  return replyChannel === undefined ? undefined : resolveAddress(engine.config, replyChannel, replyTo);
}

export function messageOf({ message, messageFile }: TalkFlags): string | undefined {
  if (message !== undefined && messageFile !== undefined) throw new UserError((t) => t.cli.messageOrFile);
  return messageFile === undefined ? message : readTextWithLf(messageFile).trim();
}

/** The flags as the settings of the session's scope. Refuses if the session could not take a turn with them. */
export async function settingsFor(context: Context, session: Session, flags: TalkFlags): Promise<ScopeSettings> {
  const { config, sessions } = context.engine;
  const { model, attach, ...shared } = runOptionsOf(config, flags);
  checkAttachments(attach);
  const { thinking } = flags;
  const scope = { ...shared, ...(model && { chatModel: model }), ...(thinking && { chatThinking: thinking }) };
  warn(context, await sessions.preflight(session, scope));
  if (scope.dir) prepareDir(config, scope.dir);
  return scope;
}

/** Stops the turn and its children when the time is up. */
export function stopAfter({ engine }: Context, session: Session, seconds: number | undefined, onStop: () => void) {
  if (!seconds) return undefined;
  return new AwakeTimeout(() => {
    engine.store
      .transactSynced((tx) => engine.sessions.stop(tx, session).then(() => tx.onCommit(onStop)))
      .catch(engine.stop);
  }, seconds * 1000).unref();
}

async function mentionWorkLeft({ engine, terminal, t }: Context, scopeIds: ReadonlySet<string>): Promise<void> {
  if (await engine.sessionViews.needsResume(scopeIds)) terminal.log(t.cli.goOnWith("muster resume"));
}

async function answerSlash(context: Context, session: Session, text: string, to?: ChannelAddress): Promise<ExitCode> {
  const { engine, terminal, sender, json, t } = context;
  const answer = { sessionKey: session.key, usage: NO_USAGE };
  const reply = await engine.slash(session.key, text).catch((error) => {
    if (json && error instanceof UserError)
      terminal.printJson({ status: "error", ...answer, reply: error.text(t), error: error.text(t) });
    throw error;
  });
  const error = to && (await sender.deliver(to, reply))?.(t);
  output(context, { status: error ? "error" : "ok", ...answer, reply, error }, reply);
  if (error) terminal.log(error, "red");
  await mentionWorkLeft(context, new Set([session.scopeId]));
  return error ? EXIT.failed : EXIT.done;
}

export async function agent(context: Context, flags: TalkFlags & DeliverFlags): Promise<ExitCode> {
  const { engine, terminal, progress, sender, json, t } = context;
  const { store, sessions, sessionViews } = engine;
  const text = messageOf(flags);
  if (!text) throw new UserError((t) => t.cli.messageOrFile);
  const address = addressOf(context, flags);
  const session = await sessions.open(flags);
  if (isSlashCommand(text)) return answerSlash(context, session, text, address);

  const settings = await settingsFor(context, session, flags);
  const usageOf = await sessionViews.meterUsage();
  const { sessionKey, isOurs } = await store.transactSynced((tx) =>
    sessions.send(tx, session, text, { settings, attach: runOptionsOf(engine.config, flags).attach }),
  );
  if (!isOurs) terminal.log(t.cli.followingSession(session.key));

  let error: string | undefined;
  const stopped = new AbortController();
  const timer = stopAfter(context, session, flags.timeout, () => stopped.abort());
  const involved = new Set<string>();
  const talk = sessions.wait(session, { involved, until: (isAtRest) => isAtRest || stopped.signal.aborted });
  const replies = await progress.followTalk(involved, talk).finally(() => timer?.clear());
  const own = replies.filter((reply) => reply.sessionKey === sessionKey);
  if (own.at(-1)?.isError) error = own.at(-1)?.text;
  if ((await sessionViews.lastOutcomeOf(sessionKey))?.status === "killed") error = t.run.stopped;
  if (stopped.signal.aborted) error = t.run.timedOut(flags.timeout ?? 0);
  const blocked = await sessionViews.whyBlocked(involved, t);
  error ??= blocked;

  const reply = own.findLast(({ isError }) => !isError)?.text ?? "";
  const { chat, isScheduled } = session.settings;
  const isThere = address && chat && !isScheduled && addressKey(chat.address) === addressKey(address);
  if (address && reply && !error && !isThere) error = (await sender.deliver(address, reply))?.(t);
  const usage = await usageOf(involved);
  if (json) terminal.printJson({ status: error ? "error" : "ok", sessionKey, reply, usage, error });
  else if (reply) terminal.print(reply);
  if (error) terminal.log(error, "red");
  if (!blocked) await mentionWorkLeft(context, involved);
  return error ? EXIT.failed : EXIT.done;
}

export async function sessions({ engine, terminal, json, t }: Context): Promise<void> {
  const summaries = await engine.sessionViews.list();
  if (json) return terminal.printJson(summaries);
  const rows = summaries.map((one) => [one.label, t.standing[one.state], timeText(Date.parse(one.updatedAt))]);
  // A key is there to be copied, so it is never cut to fit.
  const keys = summaries.map(({ sessionKey }) => oneLine(sessionKey));
  const { table } = await import("../table.ts");
  const lines = table(rows, process.stdout).map((line, index) => `${line}  ${keys[index]}`);
  terminal.printStyled(lines.join("\n") || t.cli.noSessions);
}

export async function agents(context: Context): Promise<void> {
  const team = teamSummary(context.engine.config);
  const rows = team.map((one) => [one.id, `${one.emoji} ${one.name}`, one.model ?? "-", one.profile, one.theme]);
  await outputTable(context, team, rows);
}
