// Tests an outside agent with one short prompt. Some open a session while signed out, and none checks a key or a quota
// before it calls its model.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { prompt } from "../assets.ts";
import { AwakeTimeout } from "../awake-time.ts";
import type { Config } from "../config/config.ts";
import type { Runtime } from "../config/peers-schema.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { type AgentEvent, Connection } from "./connection.ts";
import { McpBridge } from "./mcp-bridge.ts";
import { permissionsOf } from "./permission.ts";

const MAX_ANSWER_SECONDS = 120;
const TOOL = { name: "ping", description: "Does nothing.", parameters: { type: "object", properties: {} } } as const;

/** Throws if the agent does not answer. It runs in an empty folder, with no permissions. */
export async function probe(config: Config, runtime: Runtime, signal: AbortSignal): Promise<{ loadsTools: boolean }> {
  let settle = (_: AgentEvent) => {};
  const ended = new Promise<AgentEvent>((resolve) => {
    settle = resolve;
  });
  const onEvent = (event: AgentEvent) => {
    if (event.type === "permission") event.answer({ outcome: "cancelled" });
    else if (event.type !== "update") settle(event);
  };
  const seconds = Math.min(MAX_ANSWER_SECONDS, runtime.timeoutSeconds);
  const bridge = await McpBridge.open(({ answer }) => answer({ text: "", isError: false }));
  const cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "muster-")));
  let [connection, timeout]: [Connection?, AwakeTimeout?] = [];
  try {
    const mcpServersFor = () => bridge.offer([TOOL]);
    const permissions = permissionsOf([]);
    connection = await Connection.open({ config, runtime, cwd, permissions, mcpServersFor, signal, onEvent });
    const silent = connection.failure((t) => t.peer.silent(seconds));
    timeout = new AwakeTimeout(() => settle({ type: "failure", error: silent }), seconds * 1000);
    connection.prompt(prompt("outside/probe"));
    const end = await unlessAborted(ended, signal);
    if (end.type === "failure") throw end.error;
    return { loadsTools: bridge.isLoaded };
  } finally {
    timeout?.clear();
    await connection?.close();
    bridge.close();
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}
