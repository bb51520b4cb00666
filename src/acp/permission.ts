// An outside agent may do what the built-in agent could have done with its tools, and in the same places.
import path from "node:path";
import type { PermissionOption, RequestPermissionOutcome, ToolKind } from "@agentclientprotocol/sdk";
import { causeOf } from "../i18n/messages.ts";
import { type Access, permitted } from "../tools/access.ts";
import type { Rights } from "./dialects/dialect.ts";
import { type OwnCall, pathsOf } from "./own-calls.ts";

/** The tools that a kind of call needs. A call of no known kind could do anything, as a command can. */
const NEEDS: Record<ToolKind, string[]> = {
  read: ["read"],
  search: ["read"],
  // The protocol does not tell a new file from a changed one.
  edit: ["write", "edit"],
  delete: ["write"],
  move: ["write"],
  execute: ["exec"],
  fetch: ["web_fetch"],
  think: [],
  switch_mode: [],
  other: ["exec"],
};

/** What is written here can name hooks and MCP servers, which an agent runs unasked when it next starts. */
const AGENT_SETTINGS = /^(\.(claude|codex|gemini|qwen|opencode|mcp\.json)|opencode\.jsonc?)$/i;

const lackingFor = (kind: ToolKind, toolNames: string[]) => NEEDS[kind].find((name) => !toolNames.includes(name));

export function rightsOf(toolNames: string[]): Rights {
  const may = (kind: ToolKind) => !lackingFor(kind, toolNames);
  return { read: may("read"), write: may("edit"), exec: may("execute"), web: may("fetch") };
}

/** The tool that the run lacks for a command or a change which the agent has carried out without asking. */
export function breachIn(call: OwnCall, toolNames: string[]): string | undefined {
  const acts = ["execute", "edit", "delete", "move"].includes(call.kind) && !call.mcpTool;
  return acts && call.status === "completed" && !call.wasChecked ? lackingFor(call.kind, toolNames) : undefined;
}

/** Why the call is not allowed, in words for the model, or nothing if it is. */
export function objectionTo(call: OwnCall, toolNames: string[], access: Access): string | undefined {
  const lacking = lackingFor(call.mcpTool ? "other" : call.kind, toolNames);
  if (lacking) return `You do not have ${lacking}.`;
  const use = ["read", "search", "execute"].includes(call.kind) ? "read" : "write";
  try {
    const files = pathsOf(call).map((file) => path.relative(access.dir, permitted(access, file, use)));
    const settings = files.find((file) => file.split(path.sep).some((name) => AGENT_SETTINGS.test(name)));
    const isPlanted = settings && use === "write" && !toolNames.includes("exec");
    return isPlanted ? `${settings} can name commands to run, and you do not have exec.` : undefined;
  } catch (error) {
    return causeOf(error);
  }
}

/** Only ever for once, if it can be: "always" would go into the user's own settings for that agent. */
export function outcomeFor(options: PermissionOption[], isAllowed: boolean): RequestPermissionOutcome {
  const wanted = isAllowed ? ["allow_once", "allow_always"] : ["reject_once"];
  const [option] = wanted.flatMap((kind) => options.filter((offered) => offered.kind === kind));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}
