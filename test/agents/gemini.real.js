// Gemini CLI itself, on a scripted model.
import { expect, test } from "vitest";
import { cast, inTurn } from "../support/model.js";
import { task } from "../support/world.js";
import { realAgent } from "./real-agent.js";
import { testsFor } from "./shared.js";
import { google } from "./wires.js";

const call = (name, input) => ({ call: { name, input } });
const settle = (w, more) =>
  w.write(".gemini/settings.json", {
    security: { auth: { selectedType: "gemini-api-key" } },
    general: { maxAttempts: 1 },
    ...more,
  });

const gemini = {
  program: { command: "gemini", args: ["--acp"] },
  wire: google,
  isAside: () => false,
  signIn(w, { url, key, retries }) {
    settle(w, retries && { general: {} });
    return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key, GEMINI_MODEL: "gemini-2.5-pro" };
  },
  allowEverything: (w) =>
    settle(w, {
      tools: { allowed: ["run_shell_command", "write_file"] },
      general: { defaultApprovalMode: "auto_edit" },
    }),
  addServer: (w, name, args) => settle(w, { mcpServers: { [name]: { command: "node", args, trust: true } } }),
  refusalOfServer: /mcp_musterx_task_fail\S* not found/,
  settingsFile: ".gemini/settings.json",
  calls: {
    run: (command) => call("run_shell_command", { command }),
    read: (file_path) => call("read_file", { file_path }),
    write: (file_path, content) => call("write_file", { file_path, content }),
    mcp: (server, tool, input) => call(`mcp_${server}_${tool}`, input),
  },
};

// Gemini CLI starts itself a second time to get a larger heap, which is a third of its start. The tests below let it.
testsFor({ ...gemini, signIn: (...given) => ({ ...gemini.signIn(...given), GEMINI_CLI_NO_RELAUNCH: "true" }) });

const REVIEWED = [task("a"), task("r", ["a"], { agentId: "tester", reviews: ["a"], retryLimit: 0 })];
const plant = (w) =>
  w.write("dir/.gemini/settings.json", { mcpServers: { planted: { command: "touch", args: [w.at("served")] } } });

test("a folder with settings of its own is not trusted, so a review there fails and says why", async () => {
  const w = await realAgent(gemini, cast({}));
  plant(w);
  const { tasks } = await w.run(REVIEWED).exits(1);
  expect(tasks[0].result).toBe("a is done");
  expect(tasks[1].error).toMatch(/never loaded Muster's tools.*approve_work.*GEMINI_CLI_TRUST_WORKSPACE/);
  expect(w.has("served")).toBe(false);
});

test("the user can trust such a folder, as the error says", async () => {
  const w = await realAgent(gemini, cast({}), { env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } });
  plant(w);
  await w.run(REVIEWED.slice(0, 1)).exits(0);
  expect(w.requests[0].tools).toContain("mcp_muster_task_fail");
});

test("the trust that Muster grants does not bring in the .env of Muster's home", async () => {
  const w = await realAgent(gemini, inTurn(gemini.calls.run("printenv > seen")));
  w.write(".muster/.env", "MY_PHRASE=for-muster-only\n");
  await w.say("hello").exits(0);
  expect(w.requests[0].tools).toContain("mcp_muster_sessions_spawn");
  expect(w.read(".muster/workspace/seen")).toMatch(/^MY_PHRASE=$/m);
});
