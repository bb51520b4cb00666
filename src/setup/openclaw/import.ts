// `import`: reads and validates everything before it writes, and keeps what the home already has.

import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { openStore } from "../../backend.ts";
import { shadowedBindings } from "../../config/accounts.ts";
import { type Config, loadConfig, savedVariables } from "../../config/config.ts";
import { expandVariables, overlay, readWithIncludes } from "../../config/expand.ts";
import type { Environment } from "../../config/home.ts";
import { settingsSchema } from "../../config/schema.ts";
import { insertJob, isNameTaken } from "../../cron/jobs.ts";
import { UserError } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { ensureWritable } from "../../input/files.ts";
import { inspect, isComment } from "../../input/parse.ts";
import { isWithin, realPath } from "../../tools/access.ts";
import { type Document, mapAt, mapsAt, valueAt } from "../document.ts";
import { type ConfigEdit, configText, save, saveVariables, withSettings } from "../edit-config.ts";
import { modelsInUse, nameOf } from "../probes.ts";
import { agentsById, disableImported, keepRestrictions, type Outcome, usableIn } from "./config.ts";
import { copiesFor, copy, relocate } from "./files.ts";
import { jobsIn } from "./jobs.ts";
import { withoutSecrets } from "./secrets.ts";

const SOURCES = ["openclaw.json", "configs/team-dispatch.json"];
/** Never merged key by key: a mix of two could open a bot to strangers, or send a key to the wrong server. */
const WHOLE = /^(channels\.[^.]+|models\.providers\..+|team\.dailySummary|tools\.web\.search|.*\.model)$/;

/** Returns the settings that the home lacks, and the keys whose values conflict. */
function compare(own: Document, incoming: Document, { members, env }: Config) {
  const additions: ConfigEdit[] = [];
  const conflicts: string[] = [];
  const [ownEntries, entries] = [agentsById(own, env), agentsById(incoming, env)];
  const hasDefault = [...ownEntries.values()].some((entry) => entry.default);
  const newEntries = [...entries].flatMap(([id, entry]) => {
    const held = ownEntries.get(id);
    if (held && !isDeepStrictEqual(held, entry)) conflicts.push(`agents: ${id}`);
    return held ? [] : [{ ...entry, ...(hasDefault && { default: undefined }) }];
  });
  const ids = [...members.keys(), ...entries.keys(), ...Object.keys(mapAt(incoming, "team", "agents"))];
  const newBindings = mapsAt(incoming, "bindings").filter((binding) => {
    const isForAgent = ids.includes(expandVariables(stringOf(binding.agentId), env).toLowerCase());
    return isForAgent && !mapsAt(own, "bindings").some((held) => isDeepStrictEqual(held.match, binding.match));
  });

  function walk(value: unknown, keys: string[]): void {
    const [held, name] = [valueAt(own, keys), keys.join(".")];
    if (/^(agents\.(list|entries)|bindings)$/.test(name) || isDeepStrictEqual(held, value)) return;
    if (isMap(value) && (isMap(held) || name === "agents") && !WHOLE.test(name))
      for (const [key, item] of Object.entries(value)) walk(item, [...keys, key]);
    else if (held === undefined) additions.push({ keys, value });
    else if (!isComment(keys.at(-1) ?? "")) conflicts.push(name);
  }
  walk(incoming, []);
  if (newEntries.length > 0) additions.push({ keys: ["agents", "list"], value: newEntries });
  if (newBindings.length > 0) additions.push({ keys: ["bindings"], value: newBindings });
  return { additions, conflicts };
}

async function modelFindings(config: Config): Promise<Outcome[]> {
  return (await modelsInUse(config)).flatMap((use): Outcome[] => {
    const { endpoint } = use;
    const subscribed = use.names.find((name) => /^openai-codex\//i.test(name));
    if (subscribed) return [{ status: "warning", subject: subscribed, text: (t) => t.imported.subscription }];
    if (!(endpoint instanceof UserError)) return [];
    return [{ status: "warning", subject: nameOf(use), text: (t) => `${endpoint.text(t)} ${t.imported.orBaseline}` }];
  });
}

function keysLeftIn(dir: string, { home }: Config): Outcome[] {
  const agents = fs.existsSync(path.join(dir, "agents")) ? fs.readdirSync(path.join(dir, "agents")) : [];
  return [".env", "credentials", ...agents.map((id) => `agents/${id}/agent/auth-profiles.json`)]
    .map((name) => path.join(dir, name))
    .filter((file) => fs.existsSync(file))
    .map((subject) => ({ status: "left-out", subject, text: (t) => t.imported.keysStay(home.envFile) }));
}

/** Reports everything unused in the directory, each by its topmost unused folder. */
function unusedIn(dir: string, used: string[]): Outcome[] {
  const known = [...used, path.join(dir, "cron", "jobs.json")];
  const unused = (folder: string): string[] =>
    fs.readdirSync(folder).flatMap((name) => {
      const entry = path.join(folder, name);
      if (known.includes(entry)) return [];
      const isPartlyUsed = known.some((one) => isWithin(entry, one) && fs.existsSync(one));
      return isPartlyUsed ? unused(entry) : [path.relative(dir, entry)];
    });
  const names = known.includes(dir) ? [] : unused(dir);
  return names.length > 0 ? [{ status: "left-out", subject: dir, text: (t) => t.imported.rest(names) }] : [];
}

async function readSources(dir: string, { home, env }: Config) {
  const files = SOURCES.map((name) => path.join(dir, name)).filter((file) => fs.existsSync(file));
  if (files.length === 0) throw new UserError((t) => t.imported.nothingThere(dir, SOURCES));
  const sources = files.map(async (file) => {
    const { document = {}, files } = await readWithIncludes({ ...home, configFile: file }, env);
    if (!isMap(document)) throw new UserError((t) => t.config.invalid(file, [t.input.wrongType("object")]));
    return { document, ...usableIn(document, file, env), file, files };
  });
  return Promise.all(sources);
}

export async function planImport(env: Environment, typedDir: string) {
  const before = await loadConfig(env);
  const { home } = before;
  const dir = home.expand(typedDir, process.cwd());
  const inside = [home.root, home.configFile, home.envFile].find((own) => isWithin(realPath(dir), realPath(own)));
  if (inside) throw new UserError((t) => t.imported.holdsHome(inside, dir));
  const sources = await readSources(dir, before);
  const merged = mapAt(sources.reduce<unknown>((all, { settings }) => overlay(settings, all), {}));
  disableImported(merged);
  const limits = keepRestrictions(merged);
  const { moves, findings: relocations } = relocate(merged, sources[0]?.document, dir, before);
  const { settings, variables } = withoutSecrets(merged, before.env);

  const { document } = await readWithIncludes(home, before.env, configText(home));
  const own = mapAt(inspect(settingsSchema, document).normalized);
  const { additions, conflicts } = compare(own, settings, before);
  const text = withSettings(home, additions);
  const saved = savedVariables(home);
  const added = JSON.stringify(additions);
  const secrets = Object.entries(variables).filter(([name]) => added.includes(`\${${name}}`) && !saved[name]);
  const config = await loadConfig({ ...env, ...Object.fromEntries(secrets) }, text);
  const folders = moves.map((move) => copiesFor(move, moves, dir, home));
  const { jobs, findings: schedules } = await jobsIn(path.join(dir, "cron", "jobs.json"), config);

  const switches = [...Object.keys(mapAt(settings, "channels")).map((name) => `channels.${name}`), "team.dailySummary"];
  const kept: Outcome = { status: "kept", subject: home.configFile, text: (t) => t.imported.keptYours(conflicts) };
  const findings: Outcome[] = [
    ...sources.map(({ file }): Outcome => ({ status: "imported", subject: file, text: () => `→ ${home.configFile}` })),
    ...secrets.map(([subject]): Outcome => ({ status: "imported", subject, text: () => `→ ${home.envFile}` })),
    ...switches
      .filter((key) => valueAt(settings, [...key.split("."), "enabled"]) === false && !conflicts.includes(key))
      .map((subject): Outcome => ({ status: "off", subject, text: (t) => t.imported.switchedOff })),
    ...(conflicts.length > 0 ? [kept] : []),
    ...[folders, sources].flat().flatMap((part) => part.findings),
    ...schedules,
    ...limits,
    ...shadowedBindings(config.bindings).map((text): Outcome => ({ status: "warning", subject: "bindings", text })),
    ...relocations,
    ...keysLeftIn(dir, config),
    ...unusedIn(dir, [...moves.map(({ from }) => from), ...sources.flatMap(({ files }) => files)]),
    ...(await modelFindings(config)),
  ];
  const order: Outcome["status"][] = ["imported", "off", "kept", "left-out", "warning"];

  async function apply(): Promise<void> {
    ensureWritable(home.root, 0o700);
    for (const { copies } of folders) copies.forEach(copy);
    await saveVariables(home, Object.fromEntries(secrets));
    if (additions.length > 0) await save(home.configFile, text);
    if (jobs.length === 0) return;
    const store = await openStore(config);
    const adding = store.transactSynced(async (tx) => {
      for (const job of jobs) if (!(await isNameTaken(tx.db, job.name))) await insertJob(tx, job, { isEnabled: false });
    });
    await adding.finally(() => store.close());
  }
  return { findings: findings.sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status)), apply };
}
