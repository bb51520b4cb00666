// `muster store backup`, `prune` and `copy`.
import fs from "node:fs";
import { hasStore, openStore, requireFileStore } from "../../backend.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { openEngine } from "../../engine.ts";
import { intervalText, some } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { backUp } from "../../maintenance/backup.ts";
import { type Pruned, Pruning, survey } from "../../maintenance/prune.ts";
import type { Shrinkage } from "../../store/sqlite/shrink.ts";
import { SqliteStore } from "../../store/sqlite/store.ts";
import { EXIT, type ExitCode, type Front, output } from "../context.ts";
import { nonBlank } from "../flag-values.ts";

const DEFAULT_AGE_MS = 30 * 86_400_000;

const sizeText = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

export async function backup(front: Front, typed: string | undefined): Promise<void> {
  if (typed !== undefined) nonBlank(typed);
  const config = await loadConfig(process.env);
  requireFileStore(config);
  const made = backUp(config.home, typed);
  output(front, made, front.t.store.backup.done(made.file, sizeText(made.bytes)));
}

type PruneReport = Pruned & Partial<Shrinkage>;

async function runPrune(config: Config, before: number, dryRun: boolean, signal: AbortSignal): Promise<PruneReport> {
  if (!hasStore(config)) return { projects: [], sessions: 0, transcripts: 0, rounds: 0 };
  const store = await openStore(config, { isPruning: true });
  const pruning = new Pruning(config, store, before, signal);
  const report = dryRun ? survey(store, before) : store.reclaimSpaceAfter(() => pruning.run());
  return report.finally(() => store.close());
}

export async function prune(front: Front, { olderThan = DEFAULT_AGE_MS, dryRun = false }): Promise<ExitCode> {
  const { terminal, t, signal } = front;
  const config = await loadConfig(process.env);
  const report = await runPrune(config, Date.now() - olderThan, dryRun, signal).catch((error) => {
    if (error !== signal.reason) throw error;
    terminal.log(t.store.prune.stopped);
  });
  if (!report) return EXIT.interrupted;
  const { projects, sessions, transcripts, rounds, bytesBefore = 0, bytesAfter = 0, notShrunk } = report;
  const words = t.store.prune;
  const lines = [
    some(projects, t),
    rounds > 0 && t.history.pruned(rounds, dryRun),
    projects.length + sessions + transcripts === 0
      ? rounds === 0 && words.nothing(olderThan > 0 ? intervalText(olderThan) : "0s")
      : words[dryRun ? "wouldRemove" : "removed"]({ projects: projects.length, sessions, transcripts }),
    notShrunk
      ? words[notShrunk]
      : bytesAfter < bytesBefore && words.shrunk(sizeText(bytesBefore), sizeText(bytesAfter)),
  ];
  output(front, { dryRun, ...report }, lines.filter(Boolean).join("\n"));
  return EXIT.done;
}

export async function copy(front: Front, url: string): Promise<void> {
  const config = await loadConfig({ ...process.env, MUSTER_STORE_URL: url });
  const { storeFile } = config.home;
  if (!fs.existsSync(storeFile)) throw new UserError((t) => t.input.missing(storeFile));
  const source = await SqliteStore.open(storeFile, config);
  const engine = await openEngine(config);
  const rows = await engine.copyFrom(source).finally(() => Promise.all([source.close(), engine.close()]));
  output(front, { rows }, front.t.cluster.copied(rows.projects ?? 0, rows.sessions ?? 0, engine.store.location));
}
