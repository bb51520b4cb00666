// Claude Code, through `claude-agent-acp`.
import * as z from "zod";
import { type Dialect, forDenied } from "./dialect.ts";

const TOOLS = {
  read: ["Read", "Glob", "Grep"],
  write: ["Write", "Edit", "NotebookEdit"],
  // Making a worktree runs git, and so the repository's hooks.
  exec: ["Bash", "PowerShell", "Monitor", "EnterWorktree"],
  web: ["WebFetch", "WebSearch"],
};

const callMeta = z.object({
  claudeCode: z.object({ toolName: z.string(), mcpServer: z.object({ name: z.string() }).optional() }),
});

export const claude: Dialect = {
  names: /claude-(agent|code)-acp/,
  askingMode: "default",
  // Claude Code's default of ten retries silently takes three minutes of the run's time, even for a bad key.
  launch: (launch) => ({ ...launch, env: { CLAUDE_CODE_MAX_RETRIES: "4", ...launch.env } }),
  sessionMeta: (permissions) => ({
    claudeCode: {
      options: {
        disallowedTools: forDenied(permissions, TOOLS),
        // A rule that asks outranks the user's rules that allow, and yields to those that deny.
        settings: { permissions: { ask: [...TOOLS.write, "mcp__*"] } },
        // A folder's own settings can name hooks and MCP servers, which are commands.
        ...(permissions.exec ? {} : { settingSources: ["user"] }),
      },
    },
  }),
  mcpToolOf({ _meta }) {
    const { toolName = "", mcpServer } = callMeta.safeParse(_meta).data?.claudeCode ?? {};
    const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(toolName) ?? [];
    return server && tool ? { server: mcpServer?.name ?? server, tool } : undefined;
  },
};
