// An outside agent's calls of its own tools, each assembled from partial updates.
import type { ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { isMap } from "../input/fields.ts";
import { newCallId, type Part } from "../models/conversation.ts";
import type { McpTool } from "./dialects/dialect.ts";

export interface OwnCall {
  /** Generated here: the agent's ids may repeat across processes, or be invalid for a provider. */
  id: string;
  startedAt: number;
  /** The agent's text before the call. */
  preamble: Part[];
  isRecorded: boolean;
  kind: ToolKind;
  title: string;
  mcpTool?: McpTool | undefined;
  /** The agent has asked for permission, or the call has reached Muster's MCP server. */
  wasChecked?: boolean;
  status?: ToolCallUpdate["status"];
  content?: ToolCallContent[];
  locations?: { path: string }[];
  rawInput?: unknown;
  rawOutput?: unknown;
}

export const hasFinished = ({ status }: Pick<OwnCall, "status">) => status === "completed" || status === "failed";

export const newCall = (): OwnCall => ({
  id: newCallId(),
  startedAt: Date.now(),
  preamble: [],
  isRecorded: false,
  kind: "other",
  title: "",
});

/** Fields that the report omits keep their values. */
export function applyUpdate(call: OwnCall, report: ToolCallUpdate): void {
  const { kind, title, status, content, locations, rawInput, rawOutput } = report;
  const fields = Object.entries({ kind, title, status, content, locations, rawInput, rawOutput });
  Object.assign(call, Object.fromEntries(fields.filter(([, value]) => value != null && value !== "")));
}

export const pathsOf = ({ locations = [], content = [] }: OwnCall): string[] =>
  [...locations, ...content.filter((item) => item.type === "diff")].map(({ path }) => path);

export const inputOf = ({ title, rawInput }: OwnCall): string =>
  JSON.stringify({ title, ...(isMap(rawInput) ? rawInput : { input: rawInput }) });

export function outputOf({ content = [], rawOutput = "" }: OwnCall): string {
  const texts = content.flatMap((item) => {
    if (item.type === "diff") return [item.path];
    return item.type === "content" && item.content.type === "text" ? [item.content.text] : [];
  });
  return texts.join("\n") || (typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput));
}
