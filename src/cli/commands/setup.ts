// `muster setup`, `muster doctor` and `muster import`.
import fs from "node:fs";
import stringWidth from "string-width";
import { type Config, loadConfig } from "../../config/config.ts";
import type { Messages } from "../../i18n/messages.ts";
import { defaultModel, noModel } from "../../models/choice.ts";
import { baselineModels } from "../../setup/baseline.ts";
import { knownBot } from "../../setup/channels.ts";
import type { Finding } from "../../setup/check.ts";
import { runDoctor } from "../../setup/doctor.ts";
import { type Item, initHome } from "../../setup/init-home.ts";
import { planImport } from "../../setup/openclaw/import.ts";
import { linkSkill, mcpEntry, openClawConfigFile } from "../../setup/openclaw/skill.ts";
import { knownRuntime, setTeamRuntime } from "../../setup/runtime.ts";
import { variablesMissedByService } from "../../setup/service-keys.ts";
import { chooseProvider } from "../choose-provider.ts";
import { EXIT, type ExitCode, type Front, warn } from "../context.ts";
import { setUpChannel } from "../set-up-channel.ts";
import { oneLine, paint, type Style, sanitize } from "../terminal.ts";

type Status = keyof Messages["findings"];

const STYLES: Record<Status, Style> = {
  ok: "green",
  made: "green",
  changed: "green",
  imported: "green",
  kept: "dim",
  off: "yellow",
  warning: "yellow",
  "left-out": "yellow",
  failed: "red",
};

/** Lines are never truncated, since a line ends with the fix. */
function printFindings({ terminal, t, json }: Front, findings: Finding<Status>[]): void {
  const localized = findings.map(({ status, subject, text }) => ({ status, subject, text: text?.(t) }));
  if (json) return void terminal.printJson(localized);
  const width = Math.max(...findings.map(({ status }) => stringWidth(t.findings[status])));
  for (const { status, subject, text } of localized) {
    const label = t.findings[status] + " ".repeat(width - stringWidth(t.findings[status]));
    const detail = text ? `: ${sanitize(text).replaceAll("\n", `\n${" ".repeat(width + 2)}`)}` : "";
    terminal.printStyled(`${paint(process.stdout, STYLES[status], label)}  ${oneLine(subject)}${detail}`);
  }
}

const countOf = (findings: { status: string }[], wanted: string) =>
  findings.filter(({ status }) => status === wanted).length;

async function showMcpEntry(front: Front, config: Config): Promise<void> {
  const { terminal, t, json } = front;
  const text = `\n${t.openclaw.addEntry(openClawConfigFile(config))}\n${JSON.stringify(mcpEntry(config), null, 2)}\n`;
  if (json) terminal.log(text);
  else terminal.print(text);
  const missed = await variablesMissedByService(config, process.env);
  if (missed.length > 0) warn(front, [(t) => t.openclaw.wouldMiss(missed, config.home.envFile)]);
}

type SetupFlags = { baselineModels?: boolean; runtime?: string; openclaw?: boolean; channel?: string };

export async function setup(front: Front, flags: SetupFlags): Promise<ExitCode> {
  const { terminal, t, signal } = front;
  const runtime = flags.runtime && knownRuntime(flags.runtime);
  const bot = flags.channel && knownBot(flags.channel);
  const before = await loadConfig(process.env);
  const { configFile } = before.home;
  const isNew = !fs.existsSync(configFile);
  warn(front, before.warnings);
  const needsProvider = !runtime && !before.main.runtime && (isNew || !defaultModel(before));
  const hasChosen = terminal.canAsk && needsProvider && (await chooseProvider(front, before));

  const items: Finding<Status>[] = initHome(await loadConfig(process.env)).map(
    (item): Item => (hasChosen && item.subject === configFile ? { ...item, status: isNew ? "made" : "changed" } : item),
  );
  const moved = runtime ? await setTeamRuntime(runtime, await loadConfig(process.env), process.env) : undefined;
  if (moved) items.push(moved.item);
  const config = await loadConfig(process.env);
  const needsModel = [...config.members.values()].some((agent) => !agent.runtime);
  if (needsModel && flags.baselineModels) items.push(...(await baselineModels(config, process.env, { t, signal })));
  else if (needsModel && !defaultModel(config)) warn(front, [noModel(config).text]);
  if (flags.openclaw) items.push(linkSkill(config));
  if (bot) items.push(...(await setUpChannel(front, bot)));

  printFindings(front, items);
  warn(front, moved?.warnings ?? []);
  if (flags.openclaw) await showMcpEntry(front, config);
  terminal.log(t.setup.tally(countOf(items, "made") + countOf(items, "changed"), countOf(items, "kept")));
  if (bot && countOf(items, "failed") === 0) terminal.log(`\n${t.channel.setup.after(bot.channel, configFile)}`);
  return countOf(items, "failed") > 0 ? EXIT.failed : EXIT.done;
}

export async function doctor(front: Front): Promise<ExitCode> {
  const { terminal, t, json, signal } = front;
  terminal.log(t.doctor.checking, "dim");
  const checks = await runDoctor(process.env, { t, signal });
  signal.throwIfAborted();
  const failures = countOf(checks, "failed");
  const titled = checks.map((check) => ({ ...check, subject: t.doctor.subjects[check.subject] }));
  printFindings(front, json ? checks : titled);
  terminal.log(t.doctor.tally(failures, countOf(checks, "warning")), failures > 0 ? "red" : "green");
  return failures > 0 ? EXIT.failed : EXIT.done;
}

export async function importFrom(front: Front, dir: string | undefined, { dryRun = false }): Promise<void> {
  const { terminal, t } = front;
  const { findings, apply } = await planImport(process.env, dir ?? "~/.openclaw");
  if (!dryRun) await apply();
  printFindings(front, findings);
  terminal.log(dryRun ? t.imported.dryRun : t.imported.next);
}
