// The process that hosts one sandbox. The sandbox library has one network policy per process, works from the current
// directory, and starts its own helpers. So each policy gets a process, away from the user's files, which cleans up
// when Muster exits, even by `kill -9`.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { causeOf } from "../../i18n/messages.ts";
import { withMounts } from "./bubblewrap.ts";
import { Placeholders } from "./placeholders.ts";
import { type FilePolicy, modeOf } from "./rules.ts";
import { seatbeltFilesystem } from "./seatbelt.ts";

export type HostRequest =
  | { type: "start" }
  | { type: "wrap"; command: string; commandId: string; policy: FilePolicy }
  | { type: "finish"; commandId: string };

export type ToHost = (HostRequest & { id: number }) | { type: "verdict"; host: string; isAllowed: boolean };

export type FromHost =
  | { type: "reply"; id: number; value: string[] }
  | { type: "failure"; id: number; cause: string }
  | { type: "ask"; host: string };

/**
 * On Linux the library starts the command without waiting for its relays on ports 3128 and 1080, so a quick command
 * would find no network even where it is allowed one. This waits for them, for two seconds at most.
 */
const AWAIT_PROXY =
  process.platform === "linux"
    ? "for _ in {1..200}; do [ $(grep -shE ':(0C38|0438) ' /proc/net/tcp{,6} | wc -l) -ge 2 ] && break; sleep 0.01; done; "
    : "";

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "muster-")));
const temp = path.join(root, "tmp");
const send = (message: FromHost) => process.connected && process.send?.(message);
const placeholders = new Placeholders();
const running = new Set<string>();
const verdicts = new Map<string, Promise<boolean>>();
const deciders = new Map<string, (isAllowed: boolean) => void>();

/** Each host is asked about once. */
function mayReach({ host }: { host: string }): Promise<boolean> {
  const verdict = verdicts.get(host) ?? new Promise<boolean>((decide) => deciders.set(host, decide));
  if (!verdicts.has(host)) send({ type: "ask", host });
  verdicts.set(host, verdict);
  return verdict;
}

const argumentsFileOf = (commandId: string) => path.join(root, `${commandId}.mounts`);

async function wrap(command: string, commandId: string, policy: FilePolicy): Promise<string> {
  const isLinux = process.platform === "linux";
  const filesystem = isLinux ? { denyRead: [], allowWrite: [], denyWrite: [] } : seatbeltFilesystem(policy);
  const line = await SandboxManager.wrapWithSandbox(AWAIT_PROXY + command, "bash", { filesystem }, undefined, {
    commandId,
  });
  if (!isLinux) return line;
  const { rules, reserved } = policy;
  for (const file of reserved) placeholders.reserve(file);
  for (const file of placeholders.paths) if (modeOf(rules, file) === "write") rules.set(file, "read");
  running.add(commandId);
  return withMounts(line, policy, argumentsFileOf(commandId));
}

async function serve(request: HostRequest): Promise<string[]> {
  switch (request.type) {
    case "start": {
      const missing = SandboxManager.checkDependencies().errors;
      if (missing.length > 0) throw new Error(missing.join(", "));
      const network = { allowedDomains: [], deniedDomains: [], allowLocalBinding: true };
      const filesystem = { denyRead: [], allowWrite: [], denyWrite: [] };
      await SandboxManager.initialize({ network, filesystem }, mayReach);
      const sockets = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
      return [root, temp, ...sockets.flatMap((socket) => socket ?? [])];
    }
    case "wrap":
      return [await wrap(request.command, request.commandId, request.policy)];
    case "finish": {
      SandboxManager.cleanupAfterCommand();
      fs.rmSync(argumentsFileOf(request.commandId), { force: true });
      running.delete(request.commandId);
      if (running.size === 0) placeholders.removeAll();
      const violations = SandboxManager.getSandboxViolationStore().getViolationsForCommand(request.commandId);
      const hosts = violations.flatMap(({ line }) => /network-outbound (\S+):\d+/.exec(line)?.[1] ?? []);
      return [...new Set(hosts)];
    }
  }
}

async function shutDown(): Promise<void> {
  try {
    placeholders.removeAll();
    await SandboxManager.reset();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    process.exit();
  }
}

fs.mkdirSync(temp);
process.chdir(root);
// The library passes this to commands as their TMPDIR.
process.env.CLAUDE_CODE_TMPDIR = temp;
process.on("message", (message: ToHost) => {
  if (message.type === "verdict") return deciders.get(message.host)?.(message.isAllowed);
  serve(message).then(
    (value) => send({ type: "reply", id: message.id, value }),
    (error) => send({ type: "failure", id: message.id, cause: causeOf(error) }),
  );
});
process.on("disconnect", shutDown);
if (!process.connected) await shutDown();
