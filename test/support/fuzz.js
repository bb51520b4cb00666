// Seeded generators of what people and models type, and the one rule that every parser keeps.
import fc from "fast-check";
import { afterEach, expect, vi } from "vitest";
import { messagesIn, UserError } from "../../src/i18n/messages.ts";

const { FUZZ_RUNS, FUZZ_SEED = 1 } = process.env;

/** Lifts the time limit for a long run, and fails any test of the file whose input has polluted a prototype. */
export function setUpFuzzing() {
  if (FUZZ_RUNS) vi.setConfig({ testTimeout: 0 });
  const builtIn = () => [Object, Object.prototype, Array.prototype].map(Object.getOwnPropertyNames);
  const pristine = builtIn();
  afterEach(() => expect(builtIn()).toEqual(pristine));
}

export const words = (text) => text.split(" ");
export const shout = (word) => word.toUpperCase();

/** Checks a property on its fixed `examples`, and then on `runs` generated cases. One with few cases sets `most`. */
export const holds = (arbitraries, property, { runs = 15, most = Number.POSITIVE_INFINITY, examples = [] } = {}) =>
  fc.assert(
    fc.asyncProperty(...arbitraries, async (...values) => void (await property(...values))),
    { seed: Number(FUZZ_SEED), numRuns: examples.length + Math.min(most, Number(FUZZ_RUNS ?? runs)), examples },
  );

export function expectReadable(text) {
  for (const language of ["en", "zh"]) {
    const shown = text(messagesIn(language));
    expect(shown).toMatch(/\S/);
    expect(shown).not.toMatch(/\[object Object\]|\[native code\]|\bundefined\b|call stack|: {2}is not one of/);
  }
  expect(text(messagesIn("zh"))).toMatch(/\p{Script=Han}/u);
}

/** Gives `{ value }` or `{ refusal }`. Any other exception fails the test, and so does a refusal that says nothing. */
export async function outcomeOf(read) {
  try {
    return { value: await read() };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    expectReadable(error.text);
    return { refusal: error.message };
  }
}

export const among = (...values) => fc.constantFrom(...values);

/** Names that every JavaScript object answers to. */
export const inherited = among("__proto__", "constructor", "toString", "valueOf", "hasOwnProperty", "toJSON", "then");

const odd = among(..."\0\t\n\r \u00a0\u2028\u3000\ufeff\"'`\\/:.,-*&!#|$%{}[]“”／１Ａİß中𠮷\u0301", "\ud800", "\r\n");

/** Text made of a parser's own words, among others that it does not expect. */
export const soup = (...words) =>
  fc
    .array(
      fc.oneof(
        { arbitrary: among(...words), weight: 8 },
        { arbitrary: odd, weight: 2 },
        inherited,
        fc.nat(99).map(String),
      ),
      { maxLength: 8 },
    )
    .map((parts) => parts.join(""));

/** Any JSON value, rich in these words as keys and as values. */
export function junk(...words) {
  const word = fc.oneof(among(...words), inherited, soup(...words));
  const scalar = fc.oneof(word, word, among(null, true, false, "", 0, -1, 1.5, 1e21, 2 ** 53), fc.nat(30));
  const nest = (item) =>
    fc.oneof(
      scalar,
      fc.array(item, { maxLength: 3 }),
      fc.array(fc.tuple(word, item), { maxLength: 3 }).map(Object.fromEntries),
    );
  return nest(nest(scalar));
}

const isBranch = (value) => typeof value === "object" && value !== null;
const branchesOf = (value) => (isBranch(value) ? [value, ...Object.values(value).flatMap(branchesOf)] : []);
const put = (branch, key, value) =>
  Object.defineProperty(branch, key, { value, enumerable: true, writable: true, configurable: true });

/** A valid document with a few of its values replaced, dropped or added to. */
export function mutated(documents, ...words) {
  const edit = fc.record({
    kind: among("replace", "replace", "add", "drop"),
    at: fc.noBias(fc.nat()),
    name: fc.oneof(among(...words), inherited),
    value: junk(...words),
  });
  return fc.tuple(documents, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([document, edits]) => {
    const copy = structuredClone(document);
    for (const { kind, at, name, value } of edits) {
      const places = branchesOf(copy).flatMap((branch) => Object.keys(branch).map((key) => [branch, key]));
      const [branch, key] = places[at % places.length] ?? [copy, name];
      const isList = Array.isArray(branch);
      if (kind !== "drop")
        put(branch, kind === "replace" ? key : isList ? branch.length : name, structuredClone(value));
      else if (isList) branch.splice(Number(key), 1);
      else delete branch[key];
    }
    return copy;
  });
}

/** A valid text with a few stretches typed over. */
export const garbled = (texts, ...words) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(6), soup(...words)), { minLength: 1, maxLength: 2 }))
    .map(([text, edits]) =>
      edits.reduce((whole, [at, length, typed]) => {
        const start = at % (whole.length + 1);
        return whole.slice(0, start) + typed + whole.slice(start + length);
      }, text),
    );

/** Ways to type a word that must make no difference. */
export const recasing = among(
  (word) => word.toUpperCase(),
  (word) => word.toLowerCase(),
  (word) => word.replace(/^./, (first) => first.toUpperCase()),
);

export const withKeys = (value, spell) =>
  Array.isArray(value)
    ? value.map((item) => withKeys(item, spell))
    : isBranch(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [spell(key), withKeys(item, spell)]))
      : value;

export const asWindowsSaves = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
