// `codex-acp` trusts every folder that it is started in, and so starts the MCP servers that the folder's settings name.
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../i18n/messages.ts";

/** A table's header as Codex itself writes it, such as `[mcp_servers.docs]` or `[mcp_servers.docs.env]`. */
const SERVER_TABLE = /^\s*\[mcp_servers\.("?)([\w-]+)\1(\.[\w.-]+)?\]/gm;
/** TOML has other ways to write a key, escapes among them. */
const ANY_OTHER_FORM = /^[^#\n]*mcp_servers|\\[uUx][0-9a-fA-F]{2}/m;

function foldersToRoot(dir: string): string[] | undefined {
  if (fs.existsSync(path.join(dir, ".git"))) return [dir];
  const above = path.dirname(dir) === dir ? undefined : foldersToRoot(path.dirname(dir));
  return above && [dir, ...above];
}

/** Returns the servers' names. Throws if a file may define a server whose name cannot be parsed. */
export function serversOfFolder(dir: string, userHome: string): string[] {
  const files = (foldersToRoot(dir) ?? [dir])
    .filter((folder) => folder !== userHome)
    .map((folder) => path.join(folder, ".codex/config.toml"))
    .filter((file) => fs.existsSync(file) && fs.statSync(file).isFile());
  return files.flatMap((file) => {
    const text = fs.readFileSync(file, "utf8");
    if (ANY_OTHER_FORM.test(text.replace(SERVER_TABLE, ""))) throw new UserError((t) => t.outside.folderServers(file));
    return [...text.matchAll(SERVER_TABLE)].map(([, , name = ""]) => name);
  });
}
