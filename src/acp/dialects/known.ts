// Detects an agent's dialect from its program, so that a config never has to name one.
import path from "node:path";
import { type Program, runtimeName } from "../../config/peers-schema.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { type Dialect, forDenied, GENERIC } from "./dialect.ts";
import { gemini } from "./gemini.ts";

const qwen: Dialect = {
  ...GENERIC,
  names: /^qwen(-code)?$/,
  askingMode: "default",
  launch(launch, permissions) {
    const tools = forDenied(permissions, { exec: ["run_shell_command", "monitor"] });
    return { ...launch, args: [...launch.args, ...tools.map((tool) => `--exclude-tools=${tool}`)] };
  },
};

/** OpenCode's modes are personas. A setting decides whether it asks for permission. */
const opencode: Dialect = {
  ...GENERIC,
  names: /^opencode(-ai)?$/i,
  launch: (launch) => ({ ...launch, env: { OPENCODE_PERMISSION: '{"*":"ask"}', ...launch.env } }),
};

const DIALECTS = [claude, codex, gemini, qwen, opencode];

export const dialectNamed = (name: string): Dialect | undefined => DIALECTS.find(({ names }) => names?.test(name));

/** By its command, or by the package that a launcher such as `npx` starts. */
export function dialectOf(program: Program): Dialect {
  return dialectNamed(path.parse(runtimeName(program).replace(/@[^@]*$/, "")).name) ?? GENERIC;
}
