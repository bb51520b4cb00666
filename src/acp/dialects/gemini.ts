// Gemini CLI.
import * as z from "zod";
import { assetPath } from "../../assets.ts";
import { chunkText, type Dialect, forDenied, SERVER_NAME } from "./dialect.ts";
import { trustVariables } from "./gemini-trust.ts";

const POLICIES = { read: ["no-read"], write: ["no-write"], exec: ["no-exec"], web: ["no-web"] };

const RETRY_NOTICE = /^\[Retry \d+\/\d+\] (.+)\. Retrying in /s;

const permissionMeta = z.object({
  "gemini-cli": z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

export const gemini: Dialect = {
  names: /^gemini(-cli)?$/,
  askingMode: "default",
  countsThoughtsApart: true,
  launch(launch, permissions, home) {
    // `--policy` would replace the user's own policies.
    const files = forDenied(permissions, POLICIES).map((name) => assetPath(`gemini-policies/${name}.toml`));
    const policies = files.flatMap((file) => ["--admin-policy", file]);
    // Gemini never asks about a server that the user trusts, and that server's tools could do what a command can.
    const servers = permissions.exec ? [] : ["--allowed-mcp-server-names", SERVER_NAME];
    const env = { ...trustVariables(launch.cwd, permissions, home), ...launch.env };
    return { ...launch, args: [...launch.args, ...policies, ...servers], env };
  },
  mcpToolOf({ _meta, toolCallId, kind }, isFirstReport) {
    const named = permissionMeta.safeParse(_meta).data?.["gemini-cli"].mcp;
    if (named) return { server: named.server_name, tool: named.tool_name };
    // Gemini prefixes the model's call id with the tool's name.
    const [, server, tool] = /^mcp_([^_]+)_(.+?)__/.exec(toolCallId) ?? [];
    return isFirstReport && kind === "other" && server && tool ? { server, tool } : undefined;
  },
  // Gemini announces a mode change as text, which would become part of its answer.
  translate(update) {
    const currentModeId = /^\[MODE_UPDATE\] (\w+)$/.exec(chunkText(update, "agent_message_chunk"))?.[1];
    return currentModeId ? { sessionUpdate: "current_mode_update", currentModeId } : update;
  },
  // Gemini retries for minutes, and reports each retry as a thought.
  providerErrorIn(update) {
    const cause = RETRY_NOTICE.exec(chunkText(update, "agent_thought_chunk"))?.[1];
    return cause ? { kind: "retrying", cause } : undefined;
  },
  whyNoTools: (t) => t.outside.untrusted,
};
