// Notices a change to the config's files, and takes it over if it can be used.
import fs from "node:fs";
import { codeOf, type Log, UserError } from "../i18n/messages.ts";
import { type Config, type LiveConfig, loadConfig } from "./config.ts";
import type { Environment } from "./home.ts";
import { keyFileOf } from "./keys.ts";

const filesOf = ({ home, files, members }: Config) =>
  new Set([home.configFile, home.envFile, home.tokenFile, ...files, ...[...members.values()].map(keyFileOf)]);

function stampOfFile(file: string): unknown {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return `${stats?.ctimeMs} ${stats?.size}`;
  } catch (error) {
    return codeOf(error);
  }
}

const stampOf = (files: Set<string>) => [...files].map(stampOfFile).join();

const SETTLE_MS = 300;
const RETRY_MS = 2000;

/** Returns a function to call periodically. `take` may refuse the new config. */
export function configWatcher(config: LiveConfig, env: Environment, log: Log, take: (next: Config) => Promise<void>) {
  let taken = stampOf(filesOf(config()));
  let seen = { stamp: taken, dueAt: 0 };
  let complaint: string | undefined;
  return async () => {
    const stamp = stampOf(filesOf(config()));
    // An editor may empty a file before it writes it, and an empty config is a valid one.
    if (stamp !== seen.stamp) seen = { stamp, dueAt: Date.now() + SETTLE_MS };
    if (stamp === taken || Date.now() < seen.dueAt) return;
    try {
      const next = await loadConfig(env);
      if (stampOf(filesOf(config())) !== stamp) return;
      // Stamped before `take`, so that an edit during `take` causes another reload.
      const loaded = stampOf(filesOf(next));
      if (next.storeUrl !== config().storeUrl) log.warn({}, (t) => t.cluster.urlChanged);
      await take(next);
      taken = loaded;
      [seen, complaint] = [{ stamp: taken, dueAt: 0 }, undefined];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The fault may be in a file that only the new config includes, and that is not being looked at.
      seen.dueAt = Date.now() + RETRY_MS;
      if (complaint !== error.message) log.warn({}, (t) => t.gateway.keptOld(error.text(t)));
      complaint = error.message;
    }
  };
}
