// An outside agent may do what the built-in agent could do with its tools, on the same paths.
import path from "node:path";
import type { PermissionOption, RequestPermissionOutcome, ToolKind } from "@agentclientprotocol/sdk";
import { causeOf } from "../i18n/messages.ts";
import { type Access, permitted } from "../tools/access.ts";
import { RefusedError } from "../tools/refusal.ts";
import type { Permissions } from "./dialects/dialect.ts";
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

/** These files can name hooks and MCP servers, which an agent runs without asking when it next starts. */
const AGENT_SETTINGS = /^(\.(claude|codex|gemini|qwen|opencode|mcp\.json)|opencode\.jsonc?)$/i;

const missingToolFor = (kind: ToolKind, toolNames: string[]) => NEEDS[kind].find((name) => !toolNames.includes(name));

export function permissionsOf(toolNames: string[]): Permissions {
  const may = (kind: ToolKind) => !missingToolFor(kind, toolNames);
  return { read: may("read"), write: may("edit"), exec: may("execute"), web: may("fetch") };
}

/** If the agent ran a command or an edit without asking, returns the tool that the run lacks for it. */
export function violationIn(call: OwnCall, toolNames: string[]): string | undefined {
  const acts = ["execute", "edit", "delete", "move"].includes(call.kind) && !call.mcpTool;
  return acts && call.status === "completed" && !call.wasChecked ? missingToolFor(call.kind, toolNames) : undefined;
}

/** Returns the reason for the model, or `undefined` if the call is allowed. A `RefusedError` has a flag that would allow it. */
export function denialReason(call: OwnCall, toolNames: string[], access: Access): string | RefusedError | undefined {
  const missingTool = missingToolFor(call.mcpTool ? "other" : call.kind, toolNames);
  if (missingTool) return `You do not have ${missingTool}.`;
  const use = ["read", "search", "execute"].includes(call.kind) ? "read" : "write";
  try {
    const files = pathsOf(call).map((file) => path.relative(access.dir, permitted(access, file, use)));
    const settings = files.find((file) => file.split(path.sep).some((name) => AGENT_SETTINGS.test(name)));
    const isSettingsWrite = settings && use === "write" && !toolNames.includes("exec");
    return isSettingsWrite ? `${settings} can name commands to run, and you do not have exec.` : undefined;
  } catch (error) {
    return error instanceof RefusedError ? error : causeOf(error);
  }
}

/** Prefers `allow_once`, since `allow_always` is saved in the user's own settings for that agent. */
export function outcomeFor(options: PermissionOption[], isAllowed: boolean): RequestPermissionOutcome {
  const wanted = isAllowed ? ["allow_once", "allow_always"] : ["reject_once"];
  const [option] = wanted.flatMap((kind) => options.filter((offered) => offered.kind === kind));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}
