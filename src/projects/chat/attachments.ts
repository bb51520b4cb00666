// Which of a conversation's attachments a project gets.
import path from "node:path";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { UserError } from "../../i18n/messages.ts";
import { markPassedOn, recentAttachments } from "../../sessions/inputs/recent.ts";
import { isPlainFile } from "../../sessions/inputs/shared-files.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import type { Tx } from "../../store/store.ts";

/** All of the caller's attachments, or on a channel those that are recent or that `text` names. */
export function attachmentsFor(caller: Caller, text: string): string[] {
  const { chat, attachments = [] } = caller.settings;
  const recent = recentAttachments(caller);
  const isMeant = (file: string) => !chat || recent.includes(file) || text.includes(path.basename(file));
  return attachments.filter(isMeant).filter(isPlainFile);
}

/** The caller, as if only these of its attachments had been sent. */
export function withAttachments(caller: Caller, names: string[] | undefined): Caller {
  if (!names) return caller;
  const { attachments: all = [], recentAttachments: recent } = caller.settings;
  const files = names.map((name) => {
    const file = all.find((known) => path.basename(known) === path.basename(name));
    if (file) return file;
    const known = all.map((one) => path.basename(one)).join(", ") || "none";
    throw new UserError(() => prompt("dispatch/not-attached", { name, known }));
  });
  return {
    ...caller,
    settings: { ...caller.settings, attachments: files, recentAttachments: { at: 0, ...recent, files } },
  };
}

/** Gives a project the files that have come since it began to wait. */
export async function passOnAttachments(deps: Deps<"projects">, tx: Tx, caller: Caller, id: string, since: number) {
  const files = recentAttachments(caller, since);
  await deps.projects.attach(tx, id, files);
  if (files.length > 0) await markPassedOn(tx, caller);
}
