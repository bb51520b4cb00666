// Converts the settings of OpenClaw and Team Dispatch to Muster's.

import { BOT_CHANNELS, BOTS, isBotChannel } from "../../config/bot-channels.ts";
import { expandVariables } from "../../config/expand.ts";
import type { Environment } from "../../config/home.ts";
import { settingsSchema } from "../../config/schema.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { inspect, isComment, type Path, pathText } from "../../input/parse.ts";
import type { Finding } from "../check.ts";
import { type Document, mapAt, mapsAt, mapTexts, removeAt, valueAt } from "../document.ts";

export type Outcome = Finding<"imported" | "off" | "kept" | "left-out" | "warning">;

/** The entries of `agents.list`, and those of the map `agents.entries` in the same form. */
export const agentsIn = (settings: Document): Document[] => [
  ...mapsAt(settings, "agents", "list"),
  ...Object.entries(mapAt(settings, "agents", "entries")).map(([id, entry]) => ({ id, ...mapAt(entry) })),
];

export const agentsById = (settings: Document, env: Environment): Map<string, Document> =>
  new Map(agentsIn(settings).map((entry) => [expandVariables(stringOf(entry.id), env).trim().toLowerCase(), entry]));

/** Keeps only the settings that Muster supports. Variables are left unexpanded. */
export function usableIn(given: unknown, file: string, env: Environment): { settings: Document; findings: Outcome[] } {
  const findings: Outcome[] = [];
  const settings = mapAt(inspect(settingsSchema, given).normalized);
  const leaveOut = (keys: Path, text: LocalizedText) => {
    findings.push({ status: "left-out", subject: pathText(keys), text });
    removeAt(settings, keys);
  };

  delete settings.$schema;
  if (settings.gateway) leaveOut(["gateway"], (t) => t.imported.ownGateway);
  const agents = mapAt(settings, "agents");
  if (agents.entries) agents.list = agentsIn(settings);
  delete agents.entries;
  const discord = mapAt(settings, "channels", "discord");
  for (const account of [discord, ...Object.values(mapAt(discord, "accounts")).filter(isMap)]) {
    const listed = valueAt(account, ["dm", "allowFrom"]);
    if (listed) account.allowFrom ??= listed;
  }
  for (const [name, server] of Object.entries(mapAt(settings, "mcp", "servers"))) {
    if (name === "muster") leaveOut(["mcp", "servers", name], (t) => t.openclaw.ownServer);
    else if (isMap(server) && server.toolFilter) {
      server.enabled = false;
      const subject = pathText(["mcp", "servers", name]);
      findings.push({ status: "off", subject, text: (t) => t.openclaw.filtered(name) });
    }
  }
  // `relocate` reads it from the original.
  delete mapAt(agents, "defaults").workspace;

  const { unknownKeys } = inspect(settingsSchema, settings);
  // A binding that lost a condition would take messages that were not meant for it.
  const narrower = unknownKeys.filter(({ keys }) => keys[0] === "bindings" && keys.includes("match"));
  const unfit = mapsAt(settings, "bindings").filter(
    (binding, index) =>
      !isBotChannel(stringOf(valueAt(binding, ["match", "channel"])).toLowerCase()) ||
      narrower.some(({ keys }) => keys[1] === index || keys[1] === "match"),
  );
  const unknown = unknownKeys.filter(({ keys }) => !unfit.includes(mapAt(settings, ...keys.slice(0, 2))));
  for (const { keys } of unknown) removeAt(settings, keys);
  const names = [...new Set(unknown.map(({ path }) => path.replace(/\[\d+\]/g, "[]")))];
  if (names.length > 0) findings.push({ status: "left-out", subject: file, text: (t) => t.imported.noSuchKeys(names) });
  if (unfit.length > 0) {
    const ids = [...new Set(unfit.map(({ agentId }) => stringOf(agentId)))];
    findings.push({ status: "left-out", subject: "bindings", text: (t) => t.imported.unfitBindings(ids) });
    settings.bindings = mapsAt(settings, "bindings").filter((binding) => !unfit.includes(binding));
  }

  for (;;) {
    const expanded = mapTexts(settings, (text) => expandVariables(text, env));
    const fault = inspect(settingsSchema, expanded).faults.at(-1);
    if (!fault) return { settings, findings };
    findings.push({ status: "left-out", subject: file, text: fault.text });
    removeAt(settings, fault.keys[0] === "bindings" ? fault.keys.slice(0, 2) : fault.keys);
  }
}

/** So that no bot answers twice, and nothing runs twice, while OpenClaw is still on. */
export function disableImported(settings: Document): void {
  const summary = valueAt(settings, ["team", "dailySummary"]);
  for (const [key, part] of [...Object.entries(mapAt(settings, "channels")), ["", summary] as const])
    if (isMap(part) && !isComment(key)) part.enabled = false;
}

/** Preserves OpenClaw's implicit restrictions, and those whose keys would have less effect in Muster. */
export function keepRestrictions(settings: Document): Outcome[] {
  const findings: Outcome[] = [];
  for (const channel of BOT_CHANNELS) {
    const [shared, { roomsKey: key, requiresMention }] = [valueAt(settings, ["channels", channel]), BOTS[channel]];
    if (!isMap(shared) || requiresMention) continue;
    const withOwn = Object.values(mapAt(shared, "accounts"))
      .filter(isMap)
      .filter((account) => account[key]);
    for (const account of [shared, ...withOwn])
      account[key] = { ...mapAt(account, key), "*": { requireMention: true, ...mapAt(account, key, "*") } };
    findings.push({ status: "warning", subject: `channels.${channel}.${key}`, text: (t) => t.imported.roomsAreOpen });
  }
  const feishu = valueAt(settings, ["channels", "feishu"]);
  if (isMap(feishu)) {
    feishu.groupPolicy ??= "allowlist";
    findings.push({
      status: "warning",
      subject: "channels.feishu.allowFrom",
      text: (t) => t.imported.onlyListedSenders,
    });
  }
  const members = [mapAt(settings, "team", "main"), ...Object.values(mapAt(settings, "team", "agents")).filter(isMap)];
  if (valueAt(settings, ["tools", "profile"]) && members.some((member) => member.toolsProfile)) {
    for (const member of members) delete member.toolsProfile;
    findings.push({ status: "left-out", subject: "team.….toolsProfile", text: (t) => t.imported.profileWins });
  }
  return findings;
}
