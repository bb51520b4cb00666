// `doctor`'s checks of MCP servers and outside agents. Each is started, and an outside agent gets one short prompt.
import { probe } from "../acp/probe.ts";
import type { Config } from "../config/config.ts";
import { runtimeName } from "../config/peers-schema.ts";
import { Models } from "../models/models.ts";
import { enabledServers, McpServers } from "../tools/mcp/servers.ts";
import { serversOf } from "../tools/policy.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { type Check, checking, failed, ok, warning } from "./check.ts";

export async function checkServers(config: Config, signal: AbortSignal): Promise<Check[]> {
  const servers = new McpServers(() => config, new Models(() => config).fetch);
  const agents = [...config.members.values()];
  const offered = agents.flatMap((agent) => [0, 1].flatMap((depth) => serversOf(config, agent, depth)));
  const used = new Set(offered.map(([name]) => name));
  const checks = enabledServers(config).map(async (entry) => {
    const [name] = entry;
    const { tools, absent } = await servers.offer([entry]);
    if (absent[0]) return failed("mcp", absent[0].why);
    if (!used.has(name)) return warning("mcp", (t) => t.mcp.unused(name));
    return ok("mcp", (t) => t.mcp.tools(name, tools.length));
  });
  return unlessAborted(Promise.all(checks), signal).finally(() => servers.close());
}

export async function checkRuntimes(config: Config, signal: AbortSignal): Promise<Check[]> {
  const uses = new Map<string, { run: Promise<Check[]>; ids: string[] }>();
  for (const { id, runtime } of config.members.values()) {
    if (!runtime) continue;
    const key = JSON.stringify(runtime);
    const ids = uses.get(key)?.ids ?? [];
    ids.push(id);
    if (uses.has(key)) continue;
    const run = checking("runtime", async () => {
      const { loadsTools } = await probe(config, runtime, signal);
      const name = runtimeName(runtime);
      const answers = ok("runtime", (t) => t.outside.answers(name, ids));
      return loadsTools ? [answers] : [answers, warning("runtime", (t) => t.outside.cannotReview(name))];
    });
    uses.set(key, { run, ids });
  }
  return (await Promise.all([...uses.values()].map(({ run }) => run))).flat();
}
