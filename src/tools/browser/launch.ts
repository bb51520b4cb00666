// Starts a headless browser for one job, and drives it over a pipe, so that no other program can.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Readable, Writable } from "node:stream";
import { PipeTransport } from "puppeteer-core/internal/node/PipeTransport.js";
import { type Browser, connect } from "puppeteer-core/internal/puppeteer-core-browser.js";
import type { Config } from "../../config/config.ts";
import type { Environment } from "../../config/home.ts";
import { type Launch, launchTree } from "../shell/command.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { findBrowser } from "./find.ts";

const ANSWER_MS = 60_000;
const MAX_CAUSE_CHARS = 600;

/** The browser itself reaches nothing, since its proxy does not exist. A context that needs the network names its own. */
const OFFLINE = [
  "--proxy-server=offline.invalid",
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP offline.invalid ~NOTFOUND",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const FLAGS = [
  ...["--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--hide-scrollbars"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-extensions", "--disable-breakpad"],
  ...["--mute-audio", "--password-store=basic", "--use-mock-keychain", "--force-color-profile=srgb"],
  "--enable-unsafe-swiftshader",
  // Autofill would ask Google about each form, and a call to the run's own server would wait for a person's consent.
  "--disable-features=AutofillServerCommunication,LocalNetworkAccessChecks,Translate,OptimizationHints,MediaRouter",
  ...OFFLINE,
];

/** What starts the browser inside a sandbox. */
export interface Enclosure {
  /** A line for bash, which runs its own arguments in the sandbox. */
  line: string;
  /** A folder in there that only the browser can write, and that vanishes with it. */
  scratch: string;
}

interface BrowserProcess {
  commands: Writable;
  answers: Readable;
  errors: Readable;
  end(): Promise<unknown>;
}

/** The browser speaks on descriptors 3 and 4, which bash connects to the standard streams. */
async function startOnPosix({ program, args, ...rest }: Launch, line = 'exec "$@"'): Promise<BrowserProcess> {
  const script = `exec 3<&0 4>&1 </dev/null >&2; ${line}`;
  const launch = { ...rest, program: "bash", args: ["--norc", "-c", script, "bash", program, ...args] };
  const { child, end } = launchTree(launch, "apart");
  await once(child, "spawn");
  return {
    commands: child.stdin as Writable,
    answers: child.stdout as Readable,
    errors: child.stderr as Readable,
    end,
  };
}

async function startOnWindows({ program, args, cwd, env }: Launch): Promise<BrowserProcess> {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
  await once(child, "spawn");
  const [exited, [, , errors, commands, answers]] = [once(child, "exit"), child.stdio];
  const end = async () => child.kill() && exited;
  return { commands: commands as Writable, answers: answers as Readable, errors: errors as Readable, end };
}

class LaunchError extends Error {}

async function drive<Result>(started: BrowserProcess, signal: AbortSignal, use: (browser: Browser) => Promise<Result>) {
  let printed = "";
  started.errors.setEncoding("utf8").on("data", (text: string) => {
    printed = (printed + text).slice(-20 * MAX_CAUSE_CHARS);
  });
  const transport = new PipeTransport(started.commands, started.answers);
  const connecting = connect({ transport, protocolTimeout: ANSWER_MS }).catch(async (error) => {
    await started.end();
    const cause = /^.*(FATAL|No usable sandbox).*$/m.exec(printed)?.[0] ?? (printed.trim() || String(error));
    throw new LaunchError(`The browser did not start: ${cause.slice(-MAX_CAUSE_CHARS)}`);
  });
  return unlessAborted(connecting.then(use), signal).finally(started.end);
}

/** Runs `use` with a new browser that has an empty profile. When it settles, no process of the browser is left. */
export async function withBrowser<Result>(
  config: Config,
  { signal, enclosure }: { signal: AbortSignal; enclosure?: Enclosure | undefined },
  use: (browser: Browser) => Promise<Result>,
): Promise<Result> {
  const program = findBrowser(config);
  if (!program)
    throw new Error("No Chrome or Chromium was found. The user can install one, or set tools.browser.path.");
  const scratch = enclosure?.scratch ?? (await fs.promises.mkdtemp(path.join(os.tmpdir(), "muster-browser-")));
  const env: Environment = {
    ...config.commandEnv,
    ...{ TMPDIR: scratch, CHROME_CONFIG_HOME: scratch, XDG_CACHE_HOME: scratch },
    ...{ DISPLAY: undefined, WAYLAND_DISPLAY: undefined, DBUS_SESSION_BUS_ADDRESS: "disabled:" },
  };
  const run = async (...more: string[]) => {
    const args = [...FLAGS, `--user-data-dir=${path.join(scratch, "profile")}`, ...more];
    const launch = { program, args, cwd: path.parse(program).root, env };
    const starting = process.platform === "win32" ? startOnWindows(launch) : startOnPosix(launch, enclosure?.line);
    return drive(await starting, signal, use);
  };
  try {
    // The browser's own sandbox refuses root, and needs namespaces that many containers deny.
    if (process.getuid?.() === 0) return await run("--no-sandbox");
    return await run().catch((error) =>
      error instanceof LaunchError && /sandbox|namespace/i.test(error.message)
        ? run("--no-sandbox")
        : Promise.reject(error),
    );
  } finally {
    if (!enclosure) await fs.promises.rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
