// A literal secret in OpenClaw's config is replaced by a variable, so it never reaches Muster's config.
import type { Environment } from "../../config/home.ts";
import { isSecretField, secretArgument } from "../../config/secrets.ts";
import { type Document, mapAt, mapTexts, valueAt } from "../document.ts";

const PLAIN_KEYS = ["models", "providers", "channels", "accounts", "tools", "headers", "servers", "env"];

const isSecretArgument = (word: string, args: unknown) =>
  Array.isArray(args) && secretArgument(args, args.indexOf(word)) !== undefined;

/** `taken` are the variables that already have a value. */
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
    const mayHoldSecret = /^(models|channels|tools|mcp)$/.test(keys[0] ?? "") && !/^(max|_)/.test(key);
    if (!isSecret || !mayHoldSecret || /^$|\$\{/.test(text)) return text;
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
