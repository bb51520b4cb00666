import fs from "node:fs";
import type { Config } from "../config/config.ts";
import { SqliteStore } from "./sqlite/store.ts";
import type { Store } from "./store.ts";

/** Whether opening it would find something, rather than make it. */
export const hasStore = ({ storeUrl, home }: Config): boolean =>
  storeUrl !== undefined || fs.existsSync(home.storeFile);

/** `slots` makes this process one of a cluster's workers. */
export async function openStore(config: Config, slots?: number): Promise<Store> {
  if (config.storeUrl === undefined) return SqliteStore.open(config.home.storeFile, config);
  return (await import("./postgres/store.ts")).PostgresStore.open(config, config.storeUrl, slots);
}
