// Path helpers for an unvalidated document.
import { isMap } from "../input/fields.ts";
import type { Path } from "../input/parse.ts";

export type Document = Record<string, unknown>;

const childOf = (parent: unknown, key: Path[number]): unknown =>
  typeof parent === "object" && parent && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;

export const valueAt = (value: unknown, keys: Path): unknown => keys.reduce(childOf, value);

export function mapAt(value: unknown, ...keys: Path): Document {
  const found = valueAt(value, keys);
  return isMap(found) ? found : {};
}

export const mapsAt = (value: unknown, ...keys: Path): Document[] => [valueAt(value, keys)].flat().filter(isMap);

type TextChange = (text: string, keys: string[]) => string;

export function mapTexts(value: unknown, change: TextChange, keys: string[] = []): unknown {
  if (typeof value === "string") return change(value, keys);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, keys));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change, [...keys, key])]));
}

/** Removes the value at `keys` or, if there is none, its nearest ancestor. */
export function removeAt(document: Document, keys: Path): void {
  const [parent, key = ""] = [valueAt(document, keys.slice(0, -1)), keys.at(-1)];
  if (valueAt(document, keys) === undefined) removeAt(document, keys.slice(0, -1));
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (isMap(parent)) Reflect.deleteProperty(parent, key);
}
