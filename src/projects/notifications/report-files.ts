// The files that go to a channel with a project's report.
import path from "node:path";
import type { Config } from "../../config/config.ts";
import { secretsIn } from "../../config/env-files.ts";
import { type LocalizedText, localizeAll, messagesIn } from "../../i18n/messages.ts";
import { type ChannelAddress, uploadMbAt } from "../../outbox/addresses.ts";
import { post } from "../../outbox/outbox.ts";
import { requireRoom, type SpooledFile, spool } from "../../outbox/spool.ts";
import { contained } from "../../store/faults.ts";
import type { Tx } from "../../store/store.ts";
import type { Deliverable } from "../deliverables.ts";
import type { Project } from "../store.ts";
import { readDelivered } from "../views/delivered-file.ts";
import { mainDeliverables } from "../views/main-deliverables.ts";

const MAX_FILES = 5;

export interface ReportFiles {
  files: SpooledFile[];
  /** Why files were left out. */
  notes: LocalizedText[];
}

export const NO_FILES: ReportFiles = { files: [], notes: [] };

/** Copies the main deliverables to the spool as they are now. A file that cannot be sent costs a note, and never the report. */
export async function spoolReportFiles(config: Config, project: Project, changed: Deliverable[], maxMb: number) {
  const { settings, fields } = project;
  const declared = (fields.deliverables ?? []).map((deliverable) => deliverable.path);
  const wanted = mainDeliverables(changed, declared);
  const secrets = secretsIn(config.secrets, settings.dir ?? "");
  const { files, notes }: ReportFiles = { files: [], notes: [] };
  for (const file of wanted.slice(0, MAX_FILES)) {
    const hasNamesake = wanted.some(
      (other) => other !== file && path.posix.basename(other) === path.posix.basename(file),
    );
    const name = hasNamesake ? file.replaceAll("/", "-") : path.posix.basename(file);
    try {
      const bytes = await readDelivered(config, settings, file, (size) => requireRoom(size, maxMb));
      files.push(await spool({ ...config, secrets }, name, bytes));
    } catch (error) {
      const { text } = contained(error);
      notes.push((t) => t.channel.files.notSent(file, text(t)));
    }
  }
  if (wanted.length > MAX_FILES) notes.push((t) => t.channel.files.more(wanted.length - MAX_FILES));
  return { files, notes };
}

export async function postFiles(tx: Tx, config: Config, project: Project, to: ChannelAddress, all: ReportFiles) {
  const maxMb = uploadMbAt(config, to);
  if (maxMb === 0) return;
  const [notes, subject] = [[...all.notes], { projectId: project.id }];
  for (const file of all.files) {
    if (file.size <= maxMb * 2 ** 20) await post(tx, to, { file, subject }, project.id);
    else notes.push((t) => t.channel.files.notSent(file.name, t.channel.files.overLimit(maxMb)));
  }
  const lines = localizeAll(notes, messagesIn(project.fields.language ?? config.language));
  if (lines.length > 0) await post(tx, to, { text: lines.join("\n"), subject }, project.id);
}
