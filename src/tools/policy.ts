// Which tools an agent has: its profile and `alsoAllow` add, each `allow` narrows, and `deny` always wins.
import type { Config } from "../config/config.ts";
import type { Profile, ToolRules } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import type { Text } from "../i18n/messages.ts";
import type { Tool } from "./tool.ts";

const PROFILES: Record<Profile, string[]> = {
  minimal: ["session_status"],
  coding: ["group:fs", "group:runtime", "group:web", "group:sessions"],
  messaging: ["message", "sessions_list", "sessions_history", "sessions_send", "session_status"],
  full: ["*"],
};

/** `*` in a name stands for any text. */
function names(pattern: string, tool: Tool): boolean {
  const pieces = pattern.split("*").map((piece) => piece.replace(/\W/g, "\\$&"));
  const matcher = new RegExp(`^${pieces.join(".*")}$`, "i");
  return matcher.test(tool.name) || matcher.test(`group:${tool.group}`);
}

export function toolsOf(
  registered: readonly Tool[],
  config: Config,
  agent: Agent,
  depth: number,
  narrowing: ToolRules[] = [],
): Tool[] {
  const layers: ToolRules[] = [config.tools, agent.tools, depth > 0 ? config.tools.subagents.tools : {}, ...narrowing];
  const granted = [...PROFILES[agent.tools.profile], ...layers.flatMap(({ alsoAllow = [] }) => alsoAllow)];
  return registered.filter((tool) => {
    const isIn = (patterns: string[] = []) => patterns.some((pattern) => names(pattern, tool));
    const isPermitted = layers.every(({ allow, deny }) => !isIn(deny) && (!allow?.length || isIn(allow)));
    return tool.group && isIn(granted) && isPermitted && (tool.isAvailable?.(config, depth, agent) ?? true);
  });
}

export function policyWarnings(registered: readonly Tool[], config: Config): Text[] {
  const rules: ToolRules[] = [
    config.tools,
    config.tools.subagents.tools,
    ...[...config.members.values()].map(({ tools }) => tools),
  ];
  const listed = new Set(
    rules.flatMap(({ allow = [], alsoAllow = [], deny = [] }) => [...allow, ...alsoAllow, ...deny]),
  );
  const unknown = [...listed].filter((pattern) => !registered.some((tool) => names(pattern, tool)));
  return unknown.length > 0 ? [(t) => t.config.unknownTools(unknown)] : [];
}
