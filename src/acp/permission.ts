// An outside agent may do what the built-in agent could have done with its tools, and in the same places.
import type { PermissionOption, RequestPermissionOutcome, ToolKind } from "@agentclientprotocol/sdk";
import { causeOf } from "../i18n/messages.ts";
import { type Access, permitted } from "../tools/access.ts";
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

/** Why the call is not allowed, in words for the model, or nothing if it is. */
export function objectionTo(call: OwnCall, toolNames: string[], access: Access): string | undefined {
  const lacking = NEEDS[call.kind].find((name) => !toolNames.includes(name));
  if (lacking) return `You do not have ${lacking}.`;
  const use = ["read", "search", "execute"].includes(call.kind) ? "read" : "write";
  try {
    for (const file of pathsOf(call)) permitted(access, file, use);
    return undefined;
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
