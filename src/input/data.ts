// Safe accessors for untrusted data, which may have any keys and any depth.

/** Far above what a real document needs, and far below what would exhaust the call stack. */
export const MAX_DEPTH = 100;

export const isTooDeep = (value: unknown, depthLeft = MAX_DEPTH): boolean =>
  typeof value === "object" &&
  value !== null &&
  (depthLeft === 0 || Object.values(value).some((item) => isTooDeep(item, depthLeft - 1)));

/** A plain `record[key]` would also find inherited names such as `constructor`. */
export const ownValue = <Value>(record: Readonly<Record<string, Value>>, key: string): Value | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** `String` would throw on an object with a key called `toString`. */
export const stringOf = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** Returns `undefined` if the text is not JSON. */
export function parsedJson(text: string, reviver?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}

/** The type of a value as JSON Schema names it. */
export function jsonTypeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}
