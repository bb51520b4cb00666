// What keeps the gateway running on each system: a file, and the commands that start and stop it.
import { createHash } from "node:crypto";
import os from "node:os";
import path from "node:path";
import { packagePath } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { type Environment, homeAt } from "../config/home.ts";

type Command = [program: string, ...args: string[]];

export interface Service {
  backend: "systemd" | "launchd" | "schtasks";
  file: string;
  text: string;
  /** The files to write, by path. */
  files: Record<string, string | Buffer>;
  /** These fail when there is nothing to stop. */
  stop: Command[];
  start: Command[];
  /** Where the service's logs are. */
  logs: string;
}

const BY_PLATFORM: Record<string, Service["backend"]> = { darwin: "launchd", win32: "schtasks" };
const GATEWAY = [packagePath("bin/muster.js"), "gateway"];

/** The service's whole environment. Keys stay out of its file, since the gateway reads them from `.env`. */
export const serviceEnv = ({ home, env }: Config): Environment => ({ MUSTER_HOME: home.root, PATH: env.PATH ?? "" });

const xml = (text = "") => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function systemd(config: Config, name: string): Omit<Service, "backend"> {
  const quoted = (text: string) => JSON.stringify(text).replaceAll("%", "%%");
  const unit = `${name}.service`;
  const file = path.join(config.env.XDG_CONFIG_HOME || path.join(config.home.user, ".config"), "systemd/user", unit);
  const args = GATEWAY.map((word) => word.split("$").join("$$"));
  const text = `[Unit]
Description=Muster gateway

[Service]
ExecStart=${[process.execPath, ...args].map(quoted).join(" ")}
${Object.entries(serviceEnv(config))
  .map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`)
  .join("\n")}
Restart=always
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`;
  const control = (...words: string[]): Command => ["systemctl", "--user", ...words];
  return {
    file,
    text,
    files: { [file]: text },
    stop: [control("disable", "--now", unit)],
    start: [control("daemon-reload"), control("enable", "--now", unit)],
    logs: `journalctl --user -u ${unit}`,
  };
}

function launchd(config: Config, name: string): Omit<Service, "backend"> {
  const { user, logFile } = config.home;
  const file = path.join(user, "Library/LaunchAgents", `${name}.plist`);
  const variables = Object.entries(serviceEnv(config)).map(
    ([key, value]) => `<key>${key}</key><string>${xml(value)}</string>`,
  );
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>${name}</string>
  <key>ProgramArguments</key>
  <array>${[process.execPath, ...GATEWAY].map((word) => `<string>${xml(word)}</string>`).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>${variables.join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>StandardOutPath</key><string>${xml(logFile)}</string>
  <key>StandardErrorPath</key><string>${xml(logFile)}</string>
</dict>
</plist>
`;
  const domain = `gui/${process.getuid?.()}`;
  return {
    file,
    text,
    files: { [file]: text },
    stop: [["launchctl", "bootout", domain, file]],
    start: [["launchctl", "bootstrap", domain, file]],
    logs: logFile,
  };
}

/**
 * A scheduled task cannot set variables, so Node reads the home from a file. The task restarts each minute if it has
 * ended.
 */
function schtasks({ home, env }: Config, name: string): Omit<Service, "backend"> {
  const [file, variables] = [path.join(home.root, "service.xml"), path.join(home.root, "service.env")];
  const user = xml([env.USERDOMAIN, env.USERNAME ?? os.userInfo().username].filter(Boolean).join("\\"));
  const text = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger><Repetition><Interval>PT1M</Interval></Repetition><StartBoundary>2020-01-01T00:00:00</StartBoundary></TimeTrigger>
  </Triggers>
  <Principals><Principal><UserId>${user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions>
    <Exec>
      <Command>${xml(process.execPath)}</Command>
      <Arguments>${xml([`--env-file=${variables}`, ...GATEWAY].map((word) => `"${word}"`).join(" "))}</Arguments>
    </Exec>
  </Actions>
</Task>
`;
  const task = (verb: string, ...words: string[]): Command => ["schtasks", verb, "/TN", name, ...words];
  return {
    file,
    text,
    files: { [file]: Buffer.from(`\ufeff${text}`, "utf16le"), [variables]: `MUSTER_HOME=\`${home.root}\`\n` },
    stop: [task("/End"), task("/Delete", "/F")],
    start: [task("/Create", "/XML", file, "/F"), task("/Run")],
    logs: "muster gateway",
  };
}

/** Each home has a service of its own. */
export function serviceOf(config: Config): Service {
  const { root, user } = config.home;
  const chosen = config.team.watcher.backend;
  const backend = chosen === "auto" ? (BY_PLATFORM[process.platform] ?? "systemd") : chosen;
  const suffix =
    root === homeAt({ HOME: user }).root ? "" : `-${createHash("sha256").update(root).digest("hex").slice(0, 8)}`;
  return { backend, ...{ systemd, launchd, schtasks }[backend](config, `muster-gateway${suffix}`) };
}
