// Data that came from outside may have any keys and any depth. These are the safe ways to look at it.

/** Far above what a real document needs, and far below what would exhaust the call stack. */
export const MAX_DEPTH = 100;

export const isTooDeep = (value: unknown, room = MAX_DEPTH): boolean =>
  typeof value === "object" &&
  value !== null &&
  (room === 0 || Object.values(value).some((item) => isTooDeep(item, room - 1)));

/** A plain `record[key]` would also answer to names such as `constructor`. */
export const ownValue = <Value>(record: Readonly<Record<string, Value>>, key: string): Value | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** A value as it might have been typed. `String` would throw on an object with a key called `toString`. */
export const asTyped = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value));
