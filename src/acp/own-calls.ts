// The calls that an outside agent makes to tools of its own. It reports each in pieces.
import { randomUUID } from "node:crypto";
import type { ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { isMap } from "../input/fields.ts";
import type { Part } from "../models/conversation.ts";
import type { McpTool } from "./dialects/dialect.ts";

export interface OwnCall {
  /** The agent's own ids need not be unique beyond its process, nor be such as a provider takes. */
  id: string;
  startedAt: number;
  /** What the agent said before it. */
  preamble: Part[];
  isOver: boolean;
  kind: ToolKind;
  title: string;
  mcpTool?: McpTool | undefined;
  /** Muster has had its say: it was asked for permission, or the call has reached its MCP server. */
  wasChecked?: boolean;
  status?: ToolCallUpdate["status"];
  content?: ToolCallContent[];
  locations?: { path: string }[];
  rawInput?: unknown;
  rawOutput?: unknown;
}

export const newCallId = (): string => `call_${randomUUID().slice(-12)}`;

export const newCall = (): OwnCall => ({
  id: newCallId(),
  startedAt: Date.now(),
  preamble: [],
  isOver: false,
  kind: "other",
  title: "",
});

/** A field that a report leaves out stays as it was. */
export function amend(call: OwnCall, report: ToolCallUpdate): void {
  const { kind, title, status, content, locations, rawInput, rawOutput } = report;
  const fields = Object.entries({ kind, title, status, content, locations, rawInput, rawOutput });
  Object.assign(call, Object.fromEntries(fields.filter(([, value]) => value != null && value !== "")));
}

export const pathsOf = ({ locations = [], content = [] }: OwnCall): string[] => [
  ...locations.map(({ path }) => path),
  ...content.flatMap((item) => (item.type === "diff" ? [item.path] : [])),
];

export const inputOf = ({ title, rawInput }: OwnCall): string =>
  JSON.stringify({ title, ...(isMap(rawInput) ? rawInput : { input: rawInput }) });

export function outputOf({ content = [], rawOutput = "" }: OwnCall): string {
  const texts = content.flatMap((item) => {
    if (item.type === "diff") return [item.path];
    return item.type === "content" && item.content.type === "text" ? [item.content.text] : [];
  });
  return texts.join("\n") || (typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput));
}
