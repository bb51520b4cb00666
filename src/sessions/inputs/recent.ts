// A chat on a channel never ends, so a project gets only the files that were sent for it, and not all that the chat has seen.
import type { Tx } from "../../store/store.ts";
import { amendSession, readSession, type Session, type SessionSettings } from "../store/sessions.ts";
import { isPlainFile } from "./shared-files.ts";

const RECENT_MS = 3_600_000;

type Recent = SessionSettings["recentAttachments"];

/** For a new message: the files before it still count, unless they are old or a project has had them. */
export const stillRecent = (recent: Recent, now: number): Recent =>
  recent && !recent.werePassedOn && now - recent.at < RECENT_MS ? recent : undefined;

/** With `since`, only if one of them has come since then. */
export const recentAttachments = ({ settings: { recentAttachments: recent } }: Session, since = 0): string[] =>
  recent && recent.at >= since ? recent.files.filter(isPlainFile) : [];

/** Marks the recent attachments as given to a project. They stay until the next message, since one message may start several projects. */
export async function markPassedOn(tx: Tx, { key, settings }: Session): Promise<void> {
  if (!settings.recentAttachments) return;
  const session = await readSession(tx.db, key);
  const { recentAttachments: recent } = session.settings;
  // If more have come meanwhile, the next project needs those.
  if (recent?.at === settings.recentAttachments.at)
    await amendSession(tx, session, { recentAttachments: { ...recent, werePassedOn: true } });
}
