// From the settings of OpenClaw and Team Dispatch to those of them that Muster has.
import { TOKEN_VARIABLES } from "../config/accounts.ts";
import { fillText } from "../config/expand.ts";
import type { Environment } from "../config/home.ts";
import { settingsSchema } from "../config/schema.ts";
import { isSecretField, secretArgument } from "../config/secrets.ts";
import type { Text } from "../i18n/messages.ts";
import { isMap } from "../input/fields.ts";
import { inspect, isComment, type Path, pathText } from "../input/parse.ts";
import type { Finding } from "./finding.ts";

export type Document = Record<string, unknown>;
export type Outcome = Finding<"imported" | "off" | "kept" | "left-out" | "warning">;

export const valueAt = (value: unknown, keys: Path): unknown =>
  keys.reduce(
    (held, key) => (typeof held === "object" && held && Object.hasOwn(held, key) ? Reflect.get(held, key) : undefined),
    value,
  );

export function mapAt(value: unknown, ...keys: Path): Document {
  const found = valueAt(value, keys);
  return isMap(found) ? found : {};
}

export const mapsAt = (value: unknown, ...keys: Path): Document[] => [valueAt(value, keys)].flat().filter(isMap);

/** The entries of `agents.list`, and those of the map `agents.entries` in the same form. */
export const agentsIn = (settings: Document): Document[] => [
  ...mapsAt(settings, "agents", "list"),
  ...Object.entries(mapAt(settings, "agents", "entries")).map(([id, entry]) => ({ id, ...mapAt(entry) })),
];

export const agentsById = (settings: Document, env: Environment): Map<string, Document> =>
  new Map(agentsIn(settings).map((entry) => [fillText(String(entry.id), env).trim().toLowerCase(), entry]));

function mapTexts(value: unknown, change: (text: string, keys: string[]) => string, keys: string[] = []): unknown {
  if (typeof value === "string") return change(value, keys);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, keys));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change, [...keys, key])]));
}

/** Takes out what is there, or else the nearest thing around it. */
function removeAt(document: Document, keys: Path): void {
  const [parent, key = ""] = [valueAt(document, keys.slice(0, -1)), keys.at(-1)];
  if (valueAt(document, keys) === undefined) removeAt(document, keys.slice(0, -1));
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (isMap(parent)) Reflect.deleteProperty(parent, key);
}

/** Only what Muster knows and can use. Each variable stays as it is written. */
export function usableIn(given: unknown, file: string, env: Environment): { settings: Document; findings: Outcome[] } {
  const findings: Outcome[] = [];
  const settings = mapAt(inspect(settingsSchema, given).tidied);
  const leaveOut = (keys: Path, text: Text) => {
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
      findings.push({
        status: "off",
        subject: pathText(["mcp", "servers", name]),
        text: (t) => t.openclaw.filtered(name),
      });
    }
  }
  // `relocate` reads it from the original.
  delete mapAt(agents, "defaults").workspace;

  const { unknownKeys } = inspect(settingsSchema, settings);
  // A binding that lost a condition would take messages that were not meant for it.
  const narrower = unknownKeys.filter(({ keys }) => keys[0] === "bindings" && keys.includes("match"));
  const unfit = mapsAt(settings, "bindings").filter(
    (binding, index) =>
      !(String(valueAt(binding, ["match", "channel"])).toLowerCase() in TOKEN_VARIABLES) ||
      narrower.some(({ keys }) => keys[1] === index || keys[1] === "match"),
  );
  const unknown = unknownKeys.filter(({ keys }) => !unfit.includes(mapAt(settings, ...keys.slice(0, 2))));
  for (const { keys } of unknown) removeAt(settings, keys);
  const names = [...new Set(unknown.map(({ path }) => path.replace(/\[\d+\]/g, "[]")))];
  if (names.length > 0) findings.push({ status: "left-out", subject: file, text: (t) => t.imported.noSuchKeys(names) });
  if (unfit.length > 0) {
    const ids = [...new Set(unfit.map(({ agentId }) => String(agentId)))];
    findings.push({ status: "left-out", subject: "bindings", text: (t) => t.imported.unfitBindings(ids) });
    settings.bindings = mapsAt(settings, "bindings").filter((binding) => !unfit.includes(binding));
  }

  for (;;) {
    const fault = inspect(
      settingsSchema,
      mapTexts(settings, (text) => fillText(text, env)),
    ).faults.at(-1);
    if (!fault) return { settings, findings };
    findings.push({ status: "left-out", subject: file, text: fault.text });
    removeAt(settings, fault.keys[0] === "bindings" ? fault.keys.slice(0, 2) : fault.keys);
  }
}

/** So that no bot answers twice, and nothing runs twice, while OpenClaw is still on. */
export function switchOff(settings: Document): void {
  const summary = valueAt(settings, ["team", "dailySummary"]);
  for (const [key, part] of [...Object.entries(mapAt(settings, "channels")), ["", summary] as const])
    if (isMap(part) && !isComment(key)) part.enabled = false;
}

/** Keeps what OpenClaw restricts without saying so, or says in a key that would count for less here. */
export function keepLimits(settings: Document): Outcome[] {
  const findings: Outcome[] = [];
  for (const [channel, key] of Object.entries({ telegram: "groups", discord: "guilds" })) {
    const shared = valueAt(settings, ["channels", channel]);
    if (!isMap(shared)) continue;
    const withOwn = Object.values(mapAt(shared, "accounts"))
      .filter(isMap)
      .filter((account) => account[key]);
    for (const account of [shared, ...withOwn])
      account[key] = { ...mapAt(account, key), "*": { requireMention: true, ...mapAt(account, key, "*") } };
    findings.push({ status: "warning", subject: `channels.${channel}.${key}`, text: (t) => t.imported.roomsAreOpen });
  }
  const cards = [mapAt(settings, "team", "main"), ...Object.values(mapAt(settings, "team", "agents")).filter(isMap)];
  if (valueAt(settings, ["tools", "profile"]) && cards.some((card) => card.toolsProfile)) {
    for (const card of cards) delete card.toolsProfile;
    findings.push({ status: "left-out", subject: "team.….toolsProfile", text: (t) => t.imported.profileWins });
  }
  return findings;
}

const PLAIN_KEYS = ["models", "providers", "channels", "accounts", "tools", "headers", "servers", "env"];

const isSecretArgument = (word: string, args: unknown) =>
  Array.isArray(args) && secretArgument(args, args.indexOf(word)) !== undefined;

/** Moves each secret that is written out into a variable. `taken` are the variables that have a value already. */
export function withoutSecrets(settings: Document, taken: Environment) {
  const variables: Record<string, string> = {};
  const changed = mapTexts(settings, (text, keys) => {
    const key = keys.at(-1) ?? "";
    const isSecret =
      isSecretField(key) ||
      (key === "args" && isSecretArgument(text, valueAt(settings, keys))) ||
      [...(URL.parse(text)?.searchParams.keys() ?? [])].some(isSecretField) ||
      keys.join() === "channels,webhook,url" ||
      URL.parse(text)?.password;
    if (
      !isSecret ||
      !/^(models|channels|tools|mcp)$/.test(keys[0] ?? "") ||
      /^(max|_)/.test(key) ||
      /^$|\$\{/.test(text)
    )
      return text;
    if (/^[A-Z][A-Z\d_]*_(KEY|TOKEN)$/.test(text)) return `\${${text}}`;
    const words = keys.filter((word) => !PLAIN_KEYS.includes(word)).join("_");
    const stem = words
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .replace(/\W|^(?=\d)/g, "_")
      .toUpperCase();
    let name = stem;
    for (let number = 2; (variables[name] ?? taken[name] ?? text) !== text; number++) name = `${stem}_${number}`;
    variables[name] = text;
    return `\${${name}}`;
  });
  return { settings: mapAt(changed), variables };
}
