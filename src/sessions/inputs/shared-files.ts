// The files that a session may read wherever they are: those that its sub-agents have written, and its conversation's attachments.
import fs from "node:fs";
import path from "node:path";
import type { Entry, Journal } from "../../agent/transcript.ts";
import type { Config } from "../../config/config.ts";
import { expandVariables } from "../../config/expand.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import { isWithin, realPath } from "../../tools/access.ts";
import type { Outcome } from "../../tools/tool.ts";
import type { Session } from "../store/sessions.ts";

/** Refuses a symlink, with which a sub-agent could lead its parent to a file that neither may read. */
export const isPlainFile = (file: string) =>
  orUndefined(() => fs.realpathSync(file) === file && fs.statSync(file).isFile());

/** The files that a run and its children have written: by file tools, from the transcript, and by commands, from a successful outcome. */
export function filesWrittenIn(entries: readonly Entry[], outcome: Outcome): string[] {
  const acted = new Set(entries.flatMap((entry) => (entry.role === "started" ? entry.callId : [])));
  const saved = entries.flatMap((entry) => (entry.role === "tool" && acted.has(entry.callId) && entry.saw?.file) || []);
  const ofChildren = entries.flatMap((entry) => (entry.role === "user" && entry.files) || []);
  const all = [...saved, ...((outcome.status === "success" && outcome.files) || []), ...ofChildren];
  return [...new Set(all)].filter(isPlainFile);
}

export function sharedFilesOf({ settings }: Session, { entries }: Journal): string[] {
  const announced = entries.flatMap((entry) => (entry.role === "user" && entry.files) || []);
  return [...new Set([...announced, ...(settings.attachments ?? [])])].filter(isPlainFile);
}

/** The workspaces, or else the folders, that hold these files. Their secrets have to be masked too. */
export function secretFoldersOf({ members, env }: Config, files: string[]): string[] {
  if (files.length === 0) return [];
  const workspaces = [...members.values()].map(({ workspace }) => realPath(expandVariables(workspace, env)));
  return files.map((file) => workspaces.find((workspace) => isWithin(workspace, file)) ?? path.dirname(file));
}
