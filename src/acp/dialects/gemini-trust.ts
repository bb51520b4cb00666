// Gemini CLI starts MCP servers only in a folder that it trusts. Trust also makes it obey that folder's settings, hooks
// and `.env`, which can run commands or send the user's key elsewhere. So Muster grants trust only where it brings in
// none of those, for one process, and leaves every other folder to the user's own decision in Gemini.
import fs from "node:fs";
import path from "node:path";
import type { Home } from "../../config/home.ts";
import { realPath } from "../../tools/access.ts";
import type { Rights } from "./dialect.ts";

const SETTINGS_FOLDERS = [".gemini", ".agents"];
/** It takes these from a `.env` with no trust too. */
const SIGN_IN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

/** The one file of variables that it loads: the nearest, from the folder upwards. */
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

/** Variables for a process in `dir`. Any that the user has set outrank these. */
export function trustVariables(dir: string, rights: Rights, home: Home): Record<string, string> {
  const userHome = realPath(home.user);
  const hasSettings = dir !== userHome && SETTINGS_FOLDERS.some((name) => fs.existsSync(path.join(dir, name)));
  const trust: Record<string, string> = hasSettings ? {} : { GEMINI_CLI_TRUST_WORKSPACE: "true" };
  const found = envFileFor(dir);
  if (!found || found.dir === userHome) return trust;
  // The project's own commands would inherit the blanks, and so no longer get their values from the file either.
  if (found.dir === dir && rights.exec && fs.statSync(found.file).isFile()) return {};
  try {
    // Above a workspace or a worktree lies the file with Muster's own keys, so this holds under the user's trust too.
    return { ...blanksFor(found.file), ...trust };
  } catch {
    return {};
  }
}
