// `muster store backup`, `prune` and `copy`.
import fs from "node:fs";
import { copyStore } from "../../cluster/copy.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { openEngine } from "../../engine.ts";
import { intervalText, some } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { backUp } from "../../maintenance/backup.ts";
import { type Pruned, Pruning, survey } from "../../maintenance/prune.ts";
import { bytesOf, shrink } from "../../maintenance/shrink.ts";
import { hasStore, openStore } from "../../store/open.ts";
import { SqliteStore } from "../../store/sqlite/store.ts";
import type { Store } from "../../store/store.ts";
import { EXIT, type ExitCode, type Front } from "../context.ts";

const DEFAULT_AGE_MS = 30 * 86_400_000;
const SCHEMAS = ["muster", "muster_jobs"];

const sizeText = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

export async function backup({ terminal, t, json }: Front, typed: string | undefined): Promise<ExitCode> {
  const { home, storeUrl } = await loadConfig(process.env);
  if (storeUrl !== undefined) throw new UserError((t) => t.store.backup.postgres(SCHEMAS));
  const made = backUp(home, typed);
  if (json) terminal.printJson(made);
  else terminal.print(t.store.backup.done(made.file, sizeText(made.bytes)));
  return EXIT.done;
}

interface Report extends Pruned {
  /** These three are of a file. */
  bytesBefore?: number;
  bytesAfter?: number;
  notShrunk?: Awaited<ReturnType<typeof shrink>>;
}

async function pruneIn(store: Store, config: Config, before: number, signal: AbortSignal): Promise<Report> {
  const pruning = new Pruning(config, store, before, signal);
  if (store.isShared) return pruning.carryOut();
  const damage = await store.damage();
  if (damage) throw new UserError((t) => t.store.damaged(store.place, damage));
  const bytesBefore = bytesOf(store);
  const pruned = await pruning.carryOut();
  const notShrunk = await shrink(store);
  return { ...pruned, bytesBefore, bytesAfter: bytesOf(store), notShrunk };
}

async function reportOn(config: Config, before: number, dryRun: boolean, signal: AbortSignal): Promise<Report> {
  if (!hasStore(config)) return { projects: [], sessions: 0, transcripts: 0 };
  const { storeUrl, home, language } = config;
  const store = await (storeUrl ? openStore(config) : SqliteStore.open(home.storeFile, { language, isPruning: true }));
  return (dryRun ? survey(store, before) : pruneIn(store, config, before, signal)).finally(() => store.close());
}

export async function prune(
  { terminal, t, json, signal }: Front,
  { olderThan = DEFAULT_AGE_MS, dryRun = false }: { olderThan?: number; dryRun?: boolean },
): Promise<ExitCode> {
  const config = await loadConfig(process.env);
  const report = await reportOn(config, Date.now() - olderThan, dryRun, signal).catch((error) => {
    if (error !== signal.reason) throw error;
    terminal.tell(t.store.prune.stopped);
  });
  if (!report) return EXIT.interrupted;
  const { projects, sessions, transcripts, bytesBefore = 0, bytesAfter = 0, notShrunk } = report;
  const words = t.store.prune;
  const lines = [
    some(projects, t),
    projects.length + sessions + transcripts === 0
      ? words.nothing(olderThan > 0 ? intervalText(olderThan) : "0s")
      : words[dryRun ? "wouldRemove" : "removed"]({ projects: projects.length, sessions, transcripts }),
    notShrunk
      ? words[notShrunk]
      : bytesAfter < bytesBefore && words.shrunk(sizeText(bytesBefore), sizeText(bytesAfter)),
  ];
  if (json) terminal.printJson({ dryRun, ...report });
  else terminal.print(lines.filter(Boolean).join("\n"));
  return EXIT.done;
}

export async function copy({ terminal, t, json }: Front, url: string): Promise<ExitCode> {
  const config = await loadConfig({ ...process.env, MUSTER_STORE_URL: url });
  const { storeFile } = config.home;
  if (!fs.existsSync(storeFile)) throw new UserError((t) => t.input.missing(storeFile));
  const source = await SqliteStore.open(storeFile, config);
  const engine = await openEngine(config);
  const rows = await copyStore(source, engine).finally(() => Promise.all([source.close(), engine.close()]));
  if (json) terminal.printJson({ rows });
  else terminal.print(t.cluster.copied(rows.projects ?? 0, rows.sessions ?? 0, engine.store.place));
  return EXIT.done;
}
