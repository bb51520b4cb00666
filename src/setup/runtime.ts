// `setup --runtime NAME`: puts the whole team on an outside agent.
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { KNOWN_RUNTIMES } from "../config/known-runtimes.ts";
import { runtimeName } from "../config/peers-schema.ts";
import { Refusal, type Text } from "../i18n/messages.ts";
import { fold } from "../input/parse.ts";
import { launchOf } from "../tools/peer.ts";
import { save, withSettings } from "./edit-config.ts";
import type { Item } from "./furnish.ts";

/** By its short name, its command, or its product's name, such as `claude-code`. */
export function knownRuntime(typed: string) {
  const isMeant = (name: string, command: string) =>
    [name, command, `${name} code`, `${name} cli`].some((form) => fold(form) === fold(typed));
  const [, known] = [...KNOWN_RUNTIMES].find(([name, { command }]) => isMeant(name, command)) ?? [];
  if (!known) throw new Refusal((t) => t.outside.unknown(typed, [...KNOWN_RUNTIMES.keys()]));
  return known;
}

export async function putTeamOn(
  { from, ...program }: ReturnType<typeof knownRuntime>,
  config: Config,
  env: Environment,
): Promise<{ item: Item; warnings: Text[] }> {
  const { home } = config;
  const { command } = program;
  const runtime = { args: [], env: {}, ...program };
  const isSet = config.agents.defaults.runtime?.type === "acp" && config.agents.defaults.runtime.command === command;
  if (!isSet) {
    const setting = { keys: ["agents", "defaults", "runtime"], value: { type: "acp", ...program } };
    const text = withSettings(home, [setting]);
    await loadConfig(env, text);
    await save(home.configFile, text);
  }

  const warnings: Text[] = [(t) => t.outside.limits(command)];
  const others = [...(await loadConfig(env)).members.values()].filter(
    (agent) => !agent.runtime || runtimeName(agent.runtime) !== command,
  );
  const ids = others.map(({ id }) => id);
  if (ids.length > 0) warnings.push((t) => t.outside.keepOwn(ids));
  try {
    launchOf(config, runtime, home.root);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warnings.push((t) => t.outside.install(command, `npm install -g ${from}`));
  }
  return {
    item: { status: isSet ? "kept" : "changed", subject: home.configFile, text: (t) => t.outside.teamIsOn(command) },
    warnings,
  };
}
