/** For a look at a file that may be missing or unreadable. Returns `undefined` if `look` throws. */
export function orUndefined<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
