// `setup --baseline-models`: points every agent at models that answer.
import { type Config, loadConfig } from "../config/config.ts";
import { expandVariables } from "../config/expand.ts";
import type { Environment } from "../config/home.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { isYaml, readText } from "../input/files.ts";
import { defaultModel, noModel, offeredModels } from "../models/choice.ts";
import type { ProbeContext } from "../models/probe.ts";
import { save, withoutModels, withSettings } from "./edit-config.ts";
import type { Item } from "./init-home.ts";
import { modelsInUse, nameOf, probeAll } from "./probes.ts";

export async function baselineModels(config: Config, env: Environment, context: ProbeContext): Promise<Item[]> {
  const { model } = config.agents.defaults;
  const usual = defaultModel(config);
  const probes = await probeAll(config, await modelsInUse(config, offeredModels(config)), context);
  if (probes.length === 0) return [{ status: "failed", subject: config.home.configFile, text: noModel(config).text }];
  const dead = new Set(probes.flatMap(({ names, cause, isBusy }) => (cause && !isBusy ? names : [])));
  const live = probes.flatMap(({ names }) => names).filter((name) => !dead.has(name));
  const replacement = [usual, ...(model?.fallbacks ?? [])].find((name) => name && live.includes(name)) ?? live[0];

  const usedBefore = (await modelsInUse(config)).flatMap(({ names }) => names);
  if (replacement && usedBefore.some((name) => dead.has(name))) {
    const isDead = (typed: string) => dead.has(expandVariables(typed, config.env).trim());
    const unwritten = !model?.primary && usual && dead.has(usual);
    const settings = unwritten ? [{ keys: ["agents", "defaults", "model", "primary"], value: replacement }] : [];
    const edits = [...new Set(config.files)]
      .filter((file) => !isYaml(file))
      .map((file) => {
        const before = readText(file);
        const edited = before.trim() && withoutModels(file, before, isDead, replacement);
        const after =
          file === config.home.configFile ? withSettings(config.home, settings, edited || undefined) : edited;
        return { file, before, after };
      });
    for (const { file, before, after } of edits) if (after !== before) await save(file, after);
  }

  const usedNow = (await modelsInUse(await loadConfig(env))).flatMap(({ names }) => names);
  return probes.flatMap((probe): Item[] => {
    const [subject, cause] = [nameOf(probe), probe.cause];
    const isIn = (used: string[]) => probe.names.some((name) => used.includes(name));
    const answers: LocalizedText = (t) =>
      cause ?? (probe.callsTools ? t.doctor.answers : t.outage.callsNoTools(subject));
    if (!cause || probe.isBusy) return isIn(usedNow) ? [{ status: "kept", subject, text: answers }] : [];
    if (isIn(usedNow)) return [{ status: "failed", subject, text: (t) => t.setup.stillUsed(cause, replacement) }];
    return isIn(usedBefore) ? [{ status: "changed", subject, text: (t) => t.setup.replaced(cause) }] : [];
  });
}
