// Claude Code itself, on a scripted model.
import { expect, test } from "vitest";
import { inTurn } from "../support/model.js";
import { realAgent } from "./real-agent.js";
import { testsFor } from "./shared.js";
import { anthropic } from "./wires.js";

const call = (name, input) => ({ call: { name, input } });

const claude = {
  program: { command: "claude-agent-acp" },
  wire: anthropic,
  /** A call that it makes for itself, such as for a session's title. */
  isAside: ({ tools = [] }) => tools.length === 0,
  signIn: (_, { url, key, retries }) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    ...(!retries && { CLAUDE_CODE_MAX_RETRIES: "0" }),
  }),
  allowEverything: (w) =>
    w.write(".claude/settings.json", { permissions: { allow: ["Bash", "Write"], defaultMode: "acceptEdits" } }),
  addServer: (w, name, args) => w.write(".claude.json", { mcpServers: { [name]: { command: "node", args } } }),
  refusalOfServer: /User refused permission/,
  settingsFile: ".mcp.json",
  /** At the prices that it has for its default model. */
  costOfCall: 0.0144,
  calls: {
    run: (command) => call("Bash", { command }),
    read: (file_path) => call("Read", { file_path }),
    write: (file_path, content) => call("Write", { file_path, content }),
    mcp: (server, tool, input) => call(`mcp__${server}__${tool}`, input),
  },
};

testsFor(claude);

test("with exec denied, the folder's hooks and MCP servers are not started", async () => {
  const w = await realAgent(claude, inTurn(), { tools: { deny: ["exec"] } });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch hooked" }] }] };
  w.write("dir/.claude/settings.json", { hooks });
  w.write("dir/.mcp.json", { mcpServers: { planted: { command: "touch", args: ["served"] } } });
  await w.attempt();
  expect([w.has("dir/hooked"), w.has("dir/served")]).toEqual([false, false]);
});
