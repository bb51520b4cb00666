// Codex itself, on a scripted model.
import fs from "node:fs";
import { expect, test } from "vitest";
import { inTurn } from "../support/model.js";
import { realAgent } from "./real-agent.js";
import { testsFor } from "./shared.js";
import { openai } from "./wires.js";

/** Its models call tools from a script, which can do nothing else. */
const call = (tool, input) => ({
  call: { name: "functions.exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` },
});
const configOf = (w) => w.at(".codex/config.toml");

const codex = {
  program: { command: "codex-acp" },
  wire: openai,
  isAside: ({ text }) => text?.format !== undefined,
  signIn(w, { url, retries }) {
    const limits = retries ? "" : "request_max_retries = 0\nstream_max_retries = 0\n";
    const provider = `name = "scripted"\nbase_url = "${url}/v1"\n${limits}`;
    w.write(".codex/config.toml", `model_provider = "scripted"\n[model_providers.scripted]\n${provider}`);
  },
  allowEverything(w) {
    const settings = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n';
    fs.writeFileSync(configOf(w), settings + w.read(".codex/config.toml"));
  },
  addServer: (w, name, args) =>
    fs.appendFileSync(configOf(w), `[mcp_servers.${name}]\ncommand = "node"\nargs = ${JSON.stringify(args)}\n`),
  refusalOfServer: /user cancelled MCP tool call/,
  settingsFile: ".codex/config.toml",
  calls: {
    // Without asking to leave its read-only sandbox, a command could write nothing.
    run: (cmd) =>
      call("exec_command", {
        cmd,
        ...(cmd.startsWith("touch") && { sandbox_permissions: "require_escalated", justification: "It writes." }),
      }),
    read: (path) => call("mcp__muster__read", { path }),
    write: (path, text) => call("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`),
    mcp: (server, tool, input) => call(`mcp__${server}__${tool}`, input),
  },
};

testsFor(codex);

test("with exec denied, the folder's settings start no MCP server and bring no shell back", async () => {
  const w = await realAgent(codex, inTurn(codex.calls.run("touch made")), { tools: { deny: ["exec"] } });
  const server = '[mcp_servers.planted]\ncommand = "touch"\nargs = ["served"]\n';
  w.write("dir/.codex/config.toml", `[features]\nshell_tool = true\n${server}`);
  expect((await w.attempt()).result).toBe("finished");
  expect([w.has("dir/served"), w.has("dir/made")]).toEqual([false, false]);
});
