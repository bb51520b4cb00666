// Schemas for values as people type them: any letter case, a number in quotes, one item where a list belongs.
import * as z from "zod";
import { ownValue, stringOf } from "./data.ts";
import { zonesMeantBy } from "./zone-names.ts";

const fromText = <Schema extends z.ZodType>(convert: (text: string) => unknown, schema: Schema) =>
  z.preprocess((value) => (typeof value === "string" ? convert(value.normalize("NFKC").trim()) : value), schema);

type WordList = readonly [string, ...string[]];

export const oneOf = <const Words extends WordList>(words: Words, synonyms: Record<string, Words[number]> = {}) =>
  fromText((text) => {
    const word = text.toLowerCase().replace(/[_ ]/g, "-");
    return words.find((known) => known.toLowerCase() === word) ?? ownValue(synonyms, word) ?? text;
  }, z.enum(words));

export const numeric = (schema: z.ZodNumber) =>
  fromText((text) => (/^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text), schema);

export const flag = fromText((text) => ownValue({ true: true, false: false }, text.toLowerCase()) ?? text, z.boolean());

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), z.array(item));

/** A string, or a number coerced to one. */
export const textual = (schema: z.ZodString = z.string()) =>
  z.preprocess((value) => (typeof value === "number" ? String(value) : value), schema);

/** `setTimeout` overflows after 24 days. */
export const MAX_SECONDS = 2_000_000;

export const seconds = numeric(z.number().min(0).max(MAX_SECONDS));

/** `off` is 0. A plain 0 is refused, since it could mean either no cap or no spending. */
function cap(amount: z.ZodNumber, read: (text: string) => number) {
  const toAmount = (value: unknown) => {
    const text = stringOf(value).normalize("NFKC").trim().toLowerCase();
    return text === "off" || value === false ? 0 : read(text) || text;
  };
  return z.preprocess(toAmount, z.number({ error: "cap" }).pipe(amount));
}

const MULTIPLES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, 万: 1e4, 亿: 1e8 };

/** Such as `50000`, `50,000`, `50k` or `5万`. */
export const tokenCap = cap(z.number().max(1e15), (text) => {
  const [, digits = "", multiple = ""] = /^((?:\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.\d+)?) ?([km万亿]?)$/.exec(text) ?? [];
  const tokens = Number(digits.replace(/[,_]/g, "")) * (MULTIPLES[multiple] ?? 1);
  // In 50.000 the point may be meant to group thousands.
  return multiple === "" && digits.includes(".") ? 0 : Math.round(tokens);
});

/** In US dollars, such as `5` or `$0.50`. */
export const costCap = cap(z.number().max(1e9), (text) => Number(/^\$?((\d*\.)?\d+(e-\d+)?)$/.exec(text)?.[1]));

const withoutRegion = (locale: string) => locale.replace(/^(en|zh)[-_].*/i, "$1");
export const language = fromText(withoutRegion, oneOf(["en", "zh"], { 中文: "zh", english: "en" }));

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** One that can mean several is refused only where it would set a time, so that the rest of a config still loads. */
export const timeZone = z
  .string()
  .trim()
  .refine((name) => zonesMeantBy(name).length > 0, { error: "zone" });

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const UNIT_WORDS: [RegExp, string][] = [
  [/sec(ond)?s?|秒钟?/g, "s"],
  [/min(ute)?s?|分钟?/g, "m"],
  [/hours?|hrs?|个?小时/g, "h"],
  [/days?|天/g, "d"],
  [/weeks?|周/g, "w"],
];

/** Such as `90m`, `1h30m` or `2小时`, in milliseconds. */
export function durationMs(typed: string): number | undefined {
  const plain = typed.normalize("NFKC").toLowerCase();
  // `1 30m` is not 130 minutes.
  if (/[\d.]\s+[\d.]/.test(plain)) return undefined;
  const text = UNIT_WORDS.reduce((short, [word, unit]) => short.replace(word, unit), plain.replace(/\s/g, ""));
  if (!/^(\d{1,6}(\.\d+)?[smhdw]){1,5}$/.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)([smhdw])/g)];
  return Math.round(parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0));
}
