// The outside agents that `setup --runtime` knows, by the command that their users type.
import type { Program } from "./peers-schema.ts";

/** `from` is the npm package that has the command. */
type Known = Pick<Program, "command"> & Partial<Program> & { from: string };

export const KNOWN_RUNTIMES = new Map<string, Known>([
  ["claude", { command: "claude-agent-acp", from: "@agentclientprotocol/claude-agent-acp" }],
  ["codex", { command: "codex-acp", from: "@agentclientprotocol/codex-acp" }],
  ["gemini", { command: "gemini", args: ["--acp"], from: "@google/gemini-cli" }],
  ["qwen", { command: "qwen", args: ["--acp"], from: "@qwen-code/qwen-code" }],
  ["opencode", { command: "opencode", args: ["acp"], from: "opencode-ai" }],
  ["openclaw", { command: "openclaw", args: ["acp"], from: "openclaw" }],
]);
