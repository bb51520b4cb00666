// Codex, through `codex-acp`.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { UserError } from "../../i18n/messages.ts";
import { parsedJson } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { realPath } from "../../tools/access.ts";
import { type Dialect, forDenied, type Permissions, SERVER_NAME } from "./dialect.ts";

const SWITCHED_OFF: Partial<Record<keyof Permissions, [key: string, value: unknown][]>> = {
  read: [["features.view_image", false]],
  // In its read-only sandbox, Codex runs any command without asking.
  exec: [["features.shell_tool", false]],
  web: [["web_search", "disabled"]],
};

const mcpCall = z.object({
  _meta: z.object({ is_mcp_tool_call: z.literal(true) }),
  rawInput: z.object({ server: z.string(), tool: z.string() }),
});
const systemError = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal("systemError") }) }) });
/** Codex retries a failed connection for ever, and sends this each time. */
const offline = z.object({
  codex: z.object({
    error: z.object({ message: z.string().regex(/waiting for network/), additionalDetails: z.string().nullish() }),
  }),
});

/** A table's header as Codex itself writes it, such as `[mcp_servers.docs]` or `[mcp_servers.docs.env]`. */
const SERVER_TABLE = /^\s*\[mcp_servers\.("?)([\w-]+)\1(\.[\w.-]+)?\]/gm;
/** TOML has other ways to write a key, escapes among them. */
const ANY_OTHER_FORM = /^[^#\n]*mcp_servers|\\[uUx][0-9a-fA-F]{2}/m;

function foldersToRoot(dir: string): string[] | undefined {
  if (fs.existsSync(path.join(dir, ".git"))) return [dir];
  const above = path.dirname(dir) === dir ? undefined : foldersToRoot(path.dirname(dir));
  return above && [dir, ...above];
}

/**
 * `codex-acp` trusts every folder that it is started in, and so starts the MCP servers that the folder's settings name.
 * Returns their names. Throws if a file may define a server whose name cannot be parsed.
 */
function serversOfFolder(dir: string, userHome: string): string[] {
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

function settingsIn(text: string | undefined): Record<string, unknown> {
  const settings = parsedJson(text || "{}");
  if (isMap(settings)) return settings;
  throw new UserError((t) => t.outside.notJson("CODEX_CONFIG"));
}

export const codex: Dialect = {
  names: /codex-acp/,
  // In `workspace-write`, Codex edits files without asking.
  askingMode: "read-only",
  readsThroughShell: true,
  launch(launch, permissions, home) {
    const servers = permissions.exec ? [] : serversOfFolder(launch.cwd, realPath(home.user));
    const settings = Object.fromEntries([
      ...Object.entries(settingsIn(launch.env.CODEX_CONFIG)),
      ...forDenied(permissions, SWITCHED_OFF),
      ...servers.filter((name) => name !== SERVER_NAME).map((name) => [`mcp_servers.${name}.enabled`, false]),
    ]);
    // With the filter on, a server named "muster" in the user's config.toml would take the place of this run's.
    const env = { ...launch.env, CODEX_CONFIG: JSON.stringify(settings), DISABLE_MCP_CONFIG_FILTERING: "true" };
    return { ...launch, env };
  },
  mcpToolOf: (report) => mcpCall.safeParse(report).data?.rawInput,
  providerErrorIn({ _meta }) {
    if (systemError.safeParse(_meta).success) return { kind: "turn-failed" };
    const error = offline.safeParse(_meta).data?.codex.error;
    return error && { kind: "retrying", cause: error.additionalDetails ?? error.message };
  },
};
