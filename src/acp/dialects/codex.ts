// Codex, through `codex-acp`.
import * as z from "zod";
import { UserError } from "../../i18n/messages.ts";
import { isMap } from "../../input/fields.ts";
import { realPath } from "../../tools/access.ts";
import { serversOfFolder } from "./codex-folder.ts";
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

function settingsIn(text: string | undefined): Record<string, unknown> {
  try {
    const settings: unknown = JSON.parse(text || "{}");
    if (isMap(settings)) return settings;
  } catch {}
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
