// The calls that an outside agent makes to tools of its own. It reports each in pieces.
import { randomUUID } from "node:crypto";
import type { ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { isMap } from "../input/fields.ts";
import type { Part } from "../models/conversation.ts";

export interface OwnCall {
  /** The agent's own ids need not be unique beyond its process, nor be such as a provider takes. */
  id: string;
  startedAt: number;
  /** What the agent said before it. */
  preamble: Part[];
  isOver: boolean;
  kind: ToolKind;
  title: string;
  /** When Qwen Code asks for permission, the title becomes the arguments. */
  firstTitle?: string | undefined;
  name?: string;
  status?: ToolCallUpdate["status"];
  content?: ToolCallContent[];
  locations?: { path: string }[];
  rawInput?: unknown;
  rawOutput?: unknown;
}

export const newCall = (): OwnCall => ({
  id: `call_${randomUUID().slice(-12)}`,
  startedAt: Date.now(),
  preamble: [],
  isOver: false,
  kind: "other",
  title: "",
});

/** A field that a report leaves out stays as it was. */
export function amend(call: OwnCall, report: ToolCallUpdate): void {
  Object.assign(call, Object.fromEntries(Object.entries(report).filter(([, value]) => value != null && value !== "")));
  call.firstTitle ||= call.title;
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
