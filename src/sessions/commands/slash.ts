// Slash commands call no model. Each module defines its own, and `engine.ts` registers them.
import { type Messages, UserError } from "../../i18n/messages.ts";
import { closestMatch, fold } from "../../input/parse.ts";
import type { Change, Db } from "../../store/store.ts";
import { runIdsOf } from "../store/runs.ts";
import { childSessions, readSession, type Session } from "../store/sessions.ts";
import type { Caller } from "../tools/define.ts";
import { childSummaries, type SessionSummary, summarizeSessions } from "../views/summary.ts";

export interface SlashContext {
  /** The session of the chat in which it was typed. */
  caller: Caller;
  t: Messages;
  /** Commits the command's one change, together with the front's record that it has handled the command. */
  commit<Result>(change: Change<Result>): Promise<Result>;
}

/** Returns the answer, or throws a `UserError`. */
export type SlashCommand = (text: string, context: SlashContext) => Promise<string>;

export type SlashCommands = Record<string, SlashCommand>;

export function requireTopLevel({ depth }: Session): void {
  if (depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
}

/** The first word, which may be in quotes, and all that follows it as it was typed. */
export function firstWord(text: string): [word: string, rest: string] {
  const [, quoted, plain = "", rest = ""] = /^(?:["“]([^"”]+)["”]|(\S*))\s*([\s\S]*)$/.exec(text.trim()) ?? [];
  return [quoted ?? plain, rest];
}

/** A name with a space is quoted, as `firstWord` reads it. */
export const slashCommand = (verb: string, names: string[]): string =>
  [`/${verb}`, ...names.map((name) => (/\s/.test(name) ? `"${name}"` : name))].join(" ");

/** A path such as `/etc/hosts` at the start of a message is not a command. Chinese keyboards give a wide slash. */
export const isSlashCommand = (text: string): boolean => /^\s*[/／][a-z]+([-_][a-z]+)?(\s|$)/i.test(text);

/** Runs the command that the first word names. `prefix` is what a person types before that word. */
export function runSlash(commands: SlashCommands, prefix: string, text: string, context: SlashContext) {
  const [word, rest] = firstWord(text);
  // Telegram's commands have no hyphen.
  const [, command] = Object.entries(commands).find(([name]) => fold(name) === fold(word)) ?? [];
  if (command) return command(rest, context);
  const names = Object.keys(commands);
  const likely = closestMatch(word, names);
  throw new UserError((t) =>
    t.slash.unknown(
      prefix + word,
      likely && prefix + likely,
      names.map((name) => prefix + name),
    ),
  );
}

export function summaryLine({ label, taskName, agentId, state, runId }: SessionSummary, t: Messages): string {
  const name = taskName && taskName !== label ? `${label} [${taskName}]` : label;
  return [name, agentId, t.standing[state], runId?.slice(0, 8)].filter(Boolean).join(" · ");
}

export const summariesText = (listed: SessionSummary[], t: Messages): string =>
  listed.map((child, index) => `${index + 1}. ${summaryLine(child, t)}`).join("\n") || t.slash.noChildren;

/** A child by its number in the list, its run id or the start of that, or its name or any part of that. */
export async function findChild(db: Db, parentKey: string, typed: string): Promise<Session> {
  const listed = await childSummaries(db, parentKey);
  const wanted = typed.normalize("NFKC").toLowerCase();
  const namesOf = ({ label, taskName = "", sessionKey }: SessionSummary) =>
    [label, taskName, sessionKey].map((name) => name.normalize("NFKC").toLowerCase());
  const isWhole = (child: SessionSummary) => namesOf(child).includes(wanted);
  const isPart = (child: SessionSummary) =>
    namesOf(child)
      .slice(0, 2)
      .some((name) => name.includes(wanted));
  const number = /^#?(\d{1,3})$/.exec(wanted)?.[1];
  const children = await childSessions(db, parentKey);
  const archived = await summarizeSessions(
    db,
    children.filter(({ isArchived }) => isArchived),
  );
  // A follow-up is a new run, and the id that the spawn gave still names the child.
  const runIds = new Map<string, string[]>();
  for (const { key } of children) runIds.set(key, await runIdsOf(db, key));
  const isPrefix = ({ sessionKey }: SessionSummary) => runIds.get(sessionKey)?.some((id) => id.startsWith(wanted));

  // A wrong number must not happen to match an id, and an id must not get in the way of a name.
  const ways = number
    ? [listed.filter((_, index) => index + 1 === Number(number)), listed.filter(isWhole)]
    : [listed, archived].flatMap((some) => [some.filter(isWhole), some.filter(isPart), some.filter(isPrefix)]);
  const matches = (wanted && ways.find(({ length }) => length > 0)) || [];
  if (matches[0] && matches.length === 1) return readSession(db, matches[0].sessionKey);
  throw new UserError((t) => {
    if (matches.length === 0) return t.slash.noSuchChild(typed, summariesText(listed, t));
    return t.slash.ambiguous(
      typed,
      matches.map((child) => `${listed.indexOf(child) + 1 || "-"}. ${summaryLine(child, t)}`).join("\n"),
    );
  });
}
