// Word stores no list's numbers, and a contract's clauses are cited by them, so they are counted here.
import { child, type Element, findAll, property } from "./xml.ts";

const DIGITS = "〇一二三四五六七八九";
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

function chinese(number: number): string {
  if (number >= 100) return String(number);
  const [tens, ones] = [Math.floor(number / 10), number % 10];
  return `${tens > 1 ? DIGITS[tens] : ""}${tens > 0 ? "十" : ""}${ones > 0 ? DIGITS[ones] : ""}`;
}

function roman(number: number): string {
  const [letters, value] = Object.entries(ROMAN).find(([, value]) => value <= number) ?? [];
  return letters && value && number < 4000 ? letters + roman(number - value) : "";
}

/** After z, Word counts aa, bb, and starts again after thirty rounds. */
const letter = (number: number) =>
  String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.max(1, Math.ceil((((number - 1) % 780) + 1) / 26)));

function numeral(number: number, format = "decimal"): string {
  if (/^(chinese|japanese|taiwanese)Counting/.test(format)) return chinese(number);
  const text = format.endsWith("Roman") ? roman(number) : format.endsWith("Letter") ? letter(number) : String(number);
  return format.startsWith("upper") ? text.toUpperCase() : text;
}

export class Numbering {
  private readonly lists: Map<string | undefined, Element>;
  private readonly definitions: Map<string | undefined, Element>;
  /** By definition, since lists that share one count on from each other unless they restart. */
  private readonly counters = new Map<Element, number[]>();
  private readonly begun = new Set<string>();

  constructor(numbering: Element | undefined) {
    this.lists = new Map(findAll(numbering, "num").map((list) => [list.attributes.numId, list]));
    this.definitions = new Map(findAll(numbering, "abstractNum").map((one) => [one.attributes.abstractNumId, one]));
  }

  /** Counts a paragraph of a list, and returns its label, such as "-", "2.1" or "第三条". */
  next(listId: string | undefined, depth: number): string {
    const list = this.lists.get(listId);
    const definition = this.definitions.get(property(list, "abstractNumId"));
    if (!definition) return "";
    const at = (parent: Element | undefined, name: string, index: number) =>
      findAll(parent, name).find(({ attributes }) => Number(attributes.ilvl) === index);
    const level = (index: number) => at(list, "lvl", index) ?? at(definition, "lvl", index);
    const startOf = (index: number) => Number(property(level(index), "start") ?? 1);
    if (property(level(depth), "numFmt") === "bullet") return "-";

    const counters = this.counters.get(definition)?.slice(0, depth + 1) ?? [];
    const key = `${listId} ${depth}`;
    const restart = this.begun.has(key) ? undefined : property(at(list, "lvlOverride", depth), "startOverride");
    counters[depth] = restart ? Number(restart) : (counters[depth] ?? startOf(depth) - 1) + 1;
    this.begun.add(key);
    this.counters.set(definition, counters);
    const isLegal = child(level(depth), "isLgl") !== undefined;
    return (property(level(depth), "lvlText") ?? "").replace(/%(\d)/g, (_, digit) => {
      const index = Number(digit) - 1;
      return numeral(counters[index] ?? startOf(index), isLegal ? "decimal" : property(level(index), "numFmt"));
    });
  }
}
