// Finds Chrome or Chromium. It loads no library, since it decides which tools are offered.
import path from "node:path";
import { LRUCache } from "lru-cache";
import which from "which";
import type { Config } from "../../config/config.ts";

/** Chrome comes first because Ubuntu's Chromium is a snap, which cannot start in the sandbox. */
const ON_PATH = ["google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome"];

/** The installers for macOS and Windows put nothing on `PATH`. */
function installedPaths({ env }: Config): string[] {
  if (process.platform === "darwin")
    return ["Google Chrome", "Chromium"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const folders = process.platform === "win32" ? [env.ProgramFiles, env.LOCALAPPDATA] : [];
  return folders.flatMap((folder) => (folder ? path.join(folder, "Google/Chrome/Application/chrome.exe") : []));
}

/** Returns the browser's path. If `tools.browser.path` is set, no other is looked for. */
export function findBrowser(config: Config): string | undefined {
  const { path: given } = config.tools.browser;
  const named = given && (/[\\/]/.test(given) ? config.home.expand(given) : given);
  for (const name of named ? [named] : [...ON_PATH, ...installedPaths(config)]) {
    const found = which.sync(name, { path: config.commandEnv.PATH, nothrow: true });
    if (found) return path.resolve(found);
  }
  return undefined;
}

const recentSearch = new LRUCache<Config, boolean>({
  max: 1,
  ttl: 30_000,
  memoMethod: (config) => findBrowser(config) !== undefined,
});

/** Every turn asks, and a search takes dozens of `stat` calls. The answer expires, so that a new install is noticed. */
export const hasBrowser = (config: Config): boolean => recentSearch.memo(config);
