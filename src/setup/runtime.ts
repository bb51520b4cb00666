// `setup --runtime NAME`: makes an outside agent the whole team's default.
import which from "which";
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { KNOWN_RUNTIMES } from "../config/known-runtimes.ts";
import { outsideRuntime } from "../config/peers-schema.ts";
import { type LocalizedText, UserError } from "../i18n/messages.ts";
import { fold } from "../input/parse.ts";
import { save, withSettings } from "./edit-config.ts";
import type { Item } from "./init-home.ts";

/** By its short name, its command, or its product's name, such as `claude-code`. */
export function knownRuntime(typed: string) {
  if (fold(typed) === "embedded") return "embedded";
  const isMeant = (name: string, command: string) =>
    [name, command, `${name} code`, `${name} cli`].some((form) => fold(form) === fold(typed));
  const [, known] = [...KNOWN_RUNTIMES].find(([name, { command }]) => isMeant(name, command)) ?? [];
  if (!known) throw new UserError((t) => t.outside.unknown(typed, [...KNOWN_RUNTIMES.keys(), "embedded"]));
  return known;
}

export async function setTeamRuntime(
  known: ReturnType<typeof knownRuntime>,
  config: Config,
  env: Environment,
): Promise<{ item: Item; warnings: LocalizedText[] }> {
  const { home } = config;
  const outside = known === "embedded" ? undefined : known;
  const { from, ...program } = outside ?? {};
  const command = outside?.command;
  const isSet = outsideRuntime(config.agents.defaults.runtime)?.command === command;
  if (!isSet) {
    const value = { type: outside ? "acp" : "embedded", ...program };
    const text = withSettings(home, [{ keys: ["agents", "defaults", "runtime"], value }]);
    await loadConfig(env, text);
    await save(home.configFile, text);
  }

  const warnings: LocalizedText[] = command ? [(t) => t.outside.limits(command)] : [];
  const members = [...(await loadConfig(env)).members.values()];
  const ids = members.filter(({ runtime }) => runtime?.command !== command).map(({ id }) => id);
  if (ids.length > 0) warnings.push((t) => t.outside.keepOwn(ids));
  // With no tag, npm takes the last version that claims to run on this Node, which can be far behind.
  if (command && !which.sync(command, { path: config.env.PATH, nothrow: true }))
    warnings.push((t) => t.outside.install(command, `npm install -g ${from}@latest`));
  const text: LocalizedText = (t) => t.outside.teamIsOn(command ?? t.outside.builtIn);
  return { item: { status: isSet ? "kept" : "changed", subject: home.configFile, text }, warnings };
}
