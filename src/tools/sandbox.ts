// The operating system's sandbox, for commands. See sandbox-host.ts for why it lives in a process of its own.
import { execFile, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../assets.ts";
import type { Environment } from "../config/home.ts";
import { causeOf } from "../i18n/messages.ts";
import { type Access, isWithin } from "./access.ts";
import type { FromHost, HostRequest, ToHost } from "./sandbox-host.ts";

/** Where package managers keep their caches, which would otherwise be in the user's home. */
const CACHE_VARIABLES = [
  ...["XDG_CACHE_HOME", "npm_config_cache", "npm_config_store_dir", "YARN_CACHE_FOLDER", "BUN_INSTALL_CACHE_DIR"],
  ...["PIP_CACHE_DIR", "UV_CACHE_DIR", "CARGO_HOME", "GOCACHE", "GOMODCACHE", "GRADLE_USER_HOME"],
];

interface Wrapped {
  command: string;
  env: Environment;
  /** Call when the command has ended. Returns the hosts that were blocked. */
  finish(): Promise<string[]>;
}

export interface Sandbox {
  wrap(command: string, access: Access): Promise<Wrapped>;
  close(): Promise<void>;
}

type MayReach = (host: string) => Promise<boolean>;

function startHost(env: Environment, mayReach: MayReach) {
  // Detached, so that Ctrl-C reaches Muster alone, which then closes things in order.
  const child = fork(packagePath("dist/sandbox-host.js"), { env, execArgv: [], detached: true, stdio: "ignore" });
  const waiting = new Map<number, (reply: Exclude<FromHost, { type: "ask" }>) => void>();
  const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()).on("error", () => resolve()));
  const send = (message: ToHost) => child.connected && child.send(message, () => {});
  child.on("message", async (message: FromHost) => {
    if (message.type === "ask") send({ type: "verdict", host: message.host, isAllowed: await mayReach(message.host) });
    else waiting.get(message.id)?.(message);
  });

  let ids = 0;
  return {
    async request(request: HostRequest): Promise<string> {
      const id = ++ids;
      const replied = new Promise<Exclude<FromHost, { type: "ask" }>>((resolve) => waiting.set(id, resolve));
      send({ ...request, id });
      const reply = await Promise.race([replied, exited]);
      waiting.delete(id);
      if (!reply) throw new Error("the sandbox's process has ended");
      if (reply.type === "failure") throw new Error(reply.cause);
      return reply.value;
    },
    close(): Promise<void> {
      if (child.connected) child.disconnect();
      return exited;
    },
  };
}

function filesystemOf({ dir, alsoReadable, alsoWritable, hidden, readOnly, gitControls }: Access) {
  const exists = (file: string) => fs.existsSync(file);
  const isHidden = (file: string) => hidden.some((root) => isWithin(dir, root) && isWithin(root, file));
  const unwritable = [...readOnly.filter((file) => !isHidden(file)), ...[...gitControls, ...hidden].filter(exists)];
  return {
    denyRead: hidden.filter(exists),
    allowRead: [dir, ...alsoReadable].filter((root) => exists(root) && hidden.some((other) => isWithin(other, root))),
    allowWrite: [dir, ...alsoWritable],
    denyWrite: unwritable.filter((file) => isWithin(dir, file)),
  };
}

/** Starts a sandbox, and tests that a command runs in it. Returns the cause if none works. */
export async function openSandbox(env: Environment, mayReach: MayReach): Promise<Sandbox | { cause: string }> {
  if (process.platform === "win32") return { cause: "Windows" };
  const host = startHost(env, mayReach);
  try {
    const temp = await host.request({ type: "start" });
    const caches = CACHE_VARIABLES.map((name) => [name, path.join(temp, "cache", name.toLowerCase())]);
    const wrap: Sandbox["wrap"] = async (command, access) => {
      const commandId = randomUUID();
      return {
        command: await host.request({ type: "wrap", command, commandId, filesystem: filesystemOf(access) }),
        env: { ...Object.fromEntries(caches), TMPDIR: temp },
        finish: async () =>
          (await host.request({ type: "finish", commandId }).catch(() => "")).split(" ").filter(Boolean),
      };
    };
    const probe = await wrap("true", {
      dir: temp,
      alsoReadable: [],
      alsoWritable: [],
      hidden: [],
      readOnly: [],
      gitControls: [],
      allowGit: false,
    });
    await promisify(execFile)("bash", ["--norc", "-c", probe.command], { env, cwd: os.tmpdir() }).finally(probe.finish);
    return { wrap, close: host.close };
  } catch (error) {
    await host.close();
    return { cause: causeOf(error).trim().split("\n").at(-1)?.slice(0, 200) ?? "" };
  }
}
