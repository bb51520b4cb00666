// Gemini CLI starts MCP servers only in a trusted folder. Trust also makes it load that folder's settings, hooks and
// `.env`, which can run commands or leak the user's key. So Muster grants trust, for one process, only where it loads
// none of those. For any other folder, the user's own setting in Gemini decides.
import fs from "node:fs";
import path from "node:path";
import type { Home } from "../../config/home.ts";
import { realPath } from "../../tools/access.ts";
import type { Permissions } from "./dialect.ts";

const SETTINGS_FOLDERS = [".gemini", ".agents"];
/** Gemini CLI reads these from a `.env` even without trust. */
const SIGN_IN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

/** Gemini CLI loads one `.env`: the nearest, from the folder upwards. */
function envFileFor(dir: string): { dir: string; file: string } | undefined {
  const file = [".gemini/.env", ".env"].map((name) => path.join(dir, name)).find((one) => fs.existsSync(one));
  if (file) return { dir, file };
  return path.dirname(dir) === dir ? undefined : envFileFor(path.dirname(dir));
}

/** A variable that is already set, even to nothing, is not taken from the file. */
function blanksFor(file: string): Record<string, string> {
  // Python's virtual environments are often named `.env`.
  const text = fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : "";
  const names = [...text.matchAll(/^\s*(?:export\s+)?([\w.-]+)\s*[=:]/gm)].map(([, name = ""]) => name);
  return Object.fromEntries(names.filter((name) => !SIGN_IN_VARIABLES.includes(name)).map((name) => [name, ""]));
}

/** Returns variables for a process in `dir`. The user's own values override them. */
export function trustVariables(dir: string, permissions: Permissions, home: Home): Record<string, string> {
  const userHome = realPath(home.user);
  const hasSettings = dir !== userHome && SETTINGS_FOLDERS.some((name) => fs.existsSync(path.join(dir, name)));
  const trust: Record<string, string> = hasSettings ? {} : { GEMINI_CLI_TRUST_WORKSPACE: "true" };
  const found = envFileFor(dir);
  if (!found || found.dir === userHome) return trust;
  // The project's own commands would inherit the blanks, and so no longer get their values from the file either.
  if (found.dir === dir && permissions.exec && fs.statSync(found.file).isFile()) return {};
  try {
    // Muster's own `.env` lies above every workspace and worktree, so it is blanked even in a folder that the user
    // trusts.
    return { ...blanksFor(found.file), ...trust };
  } catch {
    return {};
  }
}
