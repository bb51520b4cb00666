// What the protocol leaves to each agent: how it is held to the tool policy, and how it words what it reports.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Home } from "../../config/home.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import type { Launch } from "../../tools/command.ts";

/** The name under which Muster offers its tools. */
export const SERVER_NAME = "muster";

/** What the tool policy lets the run do. */
export type Rights = Record<"read" | "write" | "exec" | "web", boolean>;

export interface McpTool {
  server: string;
  tool: string;
}

export interface Dialect {
  /** Matches its command, its npm package, and the name that it gives in `initialize`. */
  names?: RegExp;
  /** The id of its mode that asks. */
  askingMode?: string;
  /**
   * Even in a mode that asks, agents do unasked what they take for harmless, and what their user's settings allow. So
   * what the policy denies is switched off, through the command line and environment or through `session/new`.
   */
  launch?(launch: Launch, rights: Rights, home: Home): Launch;
  sessionMeta?(rights: Rights): Record<string, unknown>;
  /** It has no tool that reads files, other than its shell. */
  readsThroughShell?: boolean;
  /** Its `outputTokens` leave out its `thoughtTokens`, and so does its total. */
  countsThoughtsApart?: boolean;
  /** Which MCP server's tool a call is for. This must rest on nothing that the model can write. */
  mcpToolOf(report: ToolCallUpdate, isFirstReport: boolean): McpTool | undefined;
  /** Puts an update into the protocol's own form. */
  translate?(update: SessionUpdate): SessionUpdate;
  /** What an update says of its provider, for an agent that keeps a failure from failing the prompt, for long or for good. */
  troubleIn?(update: SessionUpdate): { kind: "turn-failed" } | { kind: "retrying"; cause: string } | undefined;
  /** What a person can do when it has not loaded Muster's tools. */
  whyNoTools?: LocalizedText;
}

/** What the first report calls the tool, where the agent has no better way to say: OpenCode's form, then Qwen Code's. */
const TOOL_NAMES = [/^(?:mcp__muster__|muster_+)([\w-]+)$/, /^([\w-]+) \(muster MCP Server\)/];

/** An agent that Muster knows nothing special about. */
export const GENERIC: Dialect = {
  mcpToolOf({ kind, name, title }, isFirstReport) {
    // The title of an edit is a path, that of a command is what the model typed, and later titles hold arguments.
    if (!isFirstReport || (kind ?? "other") !== "other") return undefined;
    const texts = [name ?? "", title ?? ""];
    const tool = texts.flatMap((text) => TOOL_NAMES.map((pattern) => pattern.exec(text)?.[1])).find(Boolean);
    return tool ? { server: SERVER_NAME, tool } : undefined;
  },
};

/** The items that belong to the rights which the run lacks. */
export const forLacking = <Item>(rights: Rights, items: Partial<Record<keyof Rights, Item[]>>): Item[] =>
  (["read", "write", "exec", "web"] as const).flatMap((right) => (rights[right] ? [] : (items[right] ?? [])));
