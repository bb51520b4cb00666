// `muster service`.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { hasStore, openStore } from "../../backend.ts";
import { type Config, findAgent, loadConfig } from "../../config/config.ts";
import { asUserError, causeOf, codeOf, type LocalizedText, UserError } from "../../i18n/messages.ts";
import { ensureWritable } from "../../input/files.ts";
import { modelsFor } from "../../models/choice.ts";
import { Models } from "../../models/models.ts";
import { type Service, serviceOf } from "../../setup/service.ts";
import { variablesMissedByService } from "../../setup/service-keys.ts";
import { gatewayUrl } from "../../store/gateways.ts";
import { EXIT, type ExitCode, type Front, output, warn } from "../context.ts";

const START_MS = 10_000;

async function runningAt(config: Config): Promise<string | undefined> {
  if (!hasStore(config)) return undefined;
  const store = await openStore(config);
  return gatewayUrl(store).finally(() => store.close());
}

async function runAll(commands: Service["start"]): Promise<void> {
  for (const [program, ...args] of commands) {
    await promisify(execFile)(program, args, { timeout: 120_000 }).catch((error) => {
      const cause = codeOf(error) === "ENOENT" ? undefined : error.stderr?.trim() || causeOf(error);
      throw new UserError((t) => t.service.failed([program, ...args].join(" "), cause));
    });
  }
}

async function remove(service: Service): Promise<void> {
  for (const command of service.stop) await runAll([command]).catch(() => {});
  for (const file of Object.keys(service.files)) fs.rmSync(file, { force: true });
}

/** What would keep the service from working as a command does. */
async function whyNotInstallable(config: Config): Promise<LocalizedText | undefined> {
  const missed = await variablesMissedByService(config, process.env);
  if (missed.length > 0) return (t) => t.service.wouldMiss(missed, config.home.envFile);
  const agent = findAgent(config, config.defaultAgentId);
  if (agent.runtime) return undefined;
  return new Models(() => config).resolve(agent, modelsFor(config, { agent })).then(
    () => undefined,
    (error) => asUserError(error).text,
  );
}

function report({ terminal, t, json }: Front, service: Service, url: string | undefined): void {
  const { backend, file, logs } = service;
  const installed = fs.existsSync(file);
  if (json) terminal.printJson({ backend, file, installed, running: url !== undefined, url });
  else {
    terminal.print(installed ? t.service.installed(backend, file) : t.service.notInstalled(backend));
    if (url || installed) terminal.print(url ? t.gateway.listening(url) : t.service.isDown(logs));
  }
}

export async function installService(front: Front, { print }: { print?: boolean }): Promise<ExitCode> {
  const { terminal, t, signal } = front;
  const config = await loadConfig(process.env);
  const service = serviceOf(config);
  const { backend, file, text } = service;
  const problem = await whyNotInstallable(config);
  if (print) {
    output(front, { backend, file, text }, text.trimEnd());
    warn(front, problem ? [problem] : []);
    return EXIT.done;
  }
  if (problem) throw new UserError(problem);
  const wasInstalled = fs.existsSync(file);
  const other = !wasInstalled && (await runningAt(config));
  if (other) throw new UserError((t) => t.gateway.isRunning(other));

  if (wasInstalled) await remove(service);
  ensureWritable(config.home.root, 0o700);
  ensureWritable(path.dirname(file));
  for (const [target, content] of Object.entries(service.files)) fs.writeFileSync(target, content);
  await runAll(service.start).catch((error) => remove(service).then(() => Promise.reject(error)));

  let url: string | undefined;
  for (const until = Date.now() + START_MS; !url && Date.now() < until && !signal.aborted; await sleep(200))
    url = await runningAt(config);
  report(front, service, url);
  if (backend === "systemd") terminal.log(t.service.linger);
  return url ? EXIT.done : EXIT.failed;
}

export async function uninstallService(front: Front): Promise<void> {
  const config = await loadConfig(process.env);
  const service = serviceOf(config);
  if (fs.existsSync(service.file)) await remove(service);
  report(front, service, await runningAt(config));
}

export async function serviceStatus(front: Front): Promise<ExitCode> {
  const config = await loadConfig(process.env);
  const [service, url] = [serviceOf(config), await runningAt(config)];
  report(front, service, url);
  return url ? EXIT.done : EXIT.failed;
}
