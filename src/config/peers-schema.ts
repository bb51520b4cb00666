// The keys for the programs that Muster works with: MCP servers and outside agents.
import path from "node:path";
import * as z from "zod";
import { flag, listOf, MAX_SECONDS, oneOf, textual } from "../input/fields.ts";
import { count, positiveSeconds, secret, section, text } from "./values.ts";

const variable = z.preprocess((value) => (typeof value === "boolean" ? String(value) : value), secret);

const program = {
  command: text,
  args: listOf(textual()).default([]),
  env: z.record(z.string(), variable).default({}),
};
export type Program = z.output<z.ZodObject<typeof program>> & { command: string };

const milliseconds = count(1, MAX_SECONDS * 1000);

const mcpServer = z
  .object({
    ...program,
    cwd: text,
    url: text,
    headers: z.record(z.string(), secret).default({}),
    enabled: flag.default(true),
    connectionTimeoutMs: milliseconds.default(30_000),
    requestTimeoutMs: milliseconds.default(60_000),
  })
  .refine(({ command, url, enabled }) => !enabled || Boolean(command) !== Boolean(url), { error: "server" });
export type McpServer = z.output<typeof mcpServer>;

export const mcp = section({ servers: z.record(z.string(), mcpServer).default({}) });

/** `embedded` is OpenClaw's word for the built-in loop. */
export const runtime = z
  .object({ type: oneOf(["acp", "embedded"]).default("acp"), ...program, timeoutSeconds: positiveSeconds.default(900) })
  .refine(({ type, command }) => type === "embedded" || command, { error: "runtime" })
  .optional();

export type Runtime = Program & { timeoutSeconds: number };

export function outsideRuntime(given: z.output<typeof runtime>): Runtime | undefined {
  return given?.type === "acp" && given.command ? { ...given, command: given.command } : undefined;
}

/** What people call an outside agent: its program, or what a launcher such as `npx` starts. */
export function runtimeName({ command, args }: Program): string {
  const [program = "", ...words] = [command, ...args].map((word) => path.basename(word));
  return (/^(npx|node|bunx|uvx)(\.\w+)?$/.test(program) && words.find((word) => !word.startsWith("-"))) || program;
}
