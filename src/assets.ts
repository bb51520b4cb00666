// This file sits one level below the package's root both as source and bundled in dist/, so paths start from here.
import fs from "node:fs";
import { fileURLToPath } from "node:url";

export const packagePath = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const assetPath = (name: string): string => packagePath(`assets/${name}`);

const read = new Map<string, string>();

/** The text of `assets/prompts/<name>.md` with its `{{fields}}` filled in. A value is never searched for fields. */
export function prompt(name: string, fields: Record<string, string | number> = {}): string {
  const text = read.get(name) ?? fs.readFileSync(assetPath(`prompts/${name}.md`), "utf8").trim();
  read.set(name, text);
  return text.replace(/\{\{(\w+)\}\}/g, (whole, field: string) => String(fields[field] ?? whole));
}

export const packageVersion = (): string => JSON.parse(fs.readFileSync(packagePath("package.json"), "utf8")).version;
