// Expands the config before validation: `$include`, then `${VAR}`.
import path from "node:path";
import { UserError } from "../i18n/messages.ts";
import { ownValue, stringOf } from "../input/data.ts";
import { isMap } from "../input/fields.ts";
import { parseText, readDocument } from "../input/files.ts";
import type { Environment, Home } from "./home.ts";

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

const isInclude = (key: string) => key.toLowerCase() === "$include";

/** An unset variable is left as written. It is an error only when `requireExpanded` reads the value. */
export const expandVariables = (text: string, env: Environment): string =>
  text.replace(VARIABLE, (whole, escaped, name) => (escaped ? whole.slice(1) : ownValue(env, name) || whole));

export function fill(value: unknown, env: Environment): unknown {
  if (typeof value === "string") return expandVariables(value, env);
  if (Array.isArray(value)) return value.map((item) => fill(item, env));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [expandVariables(key, env), fill(item, env)]));
}

/** For a config value that is about to be used. Throws if it names an unset variable. */
export function requireExpanded(text: string, env: Environment): string {
  const value = expandVariables(text, env);
  const unset = [...value.matchAll(VARIABLE)][0]?.[2];
  if (unset) throw new UserError((t) => t.config.unsetVariable(unset));
  return value;
}

/** Applies `requireExpanded` to each value of a map, such as headers or variables. */
export const requireAllExpanded = (values: Environment, env: Environment): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([name, value = ""]) => [name, requireExpanded(value, env)]));

export function overlay(base: unknown, top: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(top)) return [...base, ...top];
  if (!isMap(base) || !isMap(top)) return top ?? base;
  const keys = new Set([...Object.keys(base), ...Object.keys(top)]);
  return Object.fromEntries([...keys].map((key) => [key, overlay(ownValue(base, key), ownValue(top, key))]));
}

/**
 * Reads the config and its includes. Later files override earlier ones, and sibling keys override both. `draft`
 * replaces the text of the main file.
 */
export async function readWithIncludes(home: Home, env: Environment, draft?: string) {
  const files: string[] = [];

  async function read(file: string, includedBy: string[]): Promise<unknown> {
    const chain = [...includedBy, file];
    if (includedBy.includes(file)) throw new UserError((t) => t.config.includeCycle(chain.join(" → ")));
    files.push(file);

    async function resolve(value: unknown): Promise<unknown> {
      if (Array.isArray(value)) return Promise.all(value.map(resolve));
      if (!isMap(value)) return value;
      const names = Object.entries(value).flatMap(([key, item]) => (isInclude(key) ? (item ?? []) : []));
      const own = Object.entries(value).filter(([key]) => !isInclude(key));
      const targets = names.map((name) => home.expand(requireExpanded(stringOf(name), env), path.dirname(file)));
      const layers = await Promise.all(targets.map((target) => read(target, chain)));
      const entries = await Promise.all(own.map(async ([key, item]) => [key, await resolve(item)]));
      if (entries.length > 0 || layers.length === 0) layers.push(Object.fromEntries(entries));
      return layers.reduce(overlay);
    }
    return resolve(await (draft && includedBy.length === 0 ? parseText(draft, "JSON", file) : readDocument(file)));
  }

  return { document: await read(home.configFile, []), files };
}
