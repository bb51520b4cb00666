// A plan's inputs are the named values that `--set` gives. They are neither attachments, which go to `inputs/`, nor the
// results that a task gets from its dependencies.
import * as z from "zod";
import { isMap } from "../../input/fields.ts";
import { fold } from "../../input/parse.ts";

export const INPUT_NAME = /^\p{L}[\p{L}\p{M}\p{N}_-]{0,63}$/u;

/** A shell reads only ASCII names, so any other character is spelt as its code point. Names with one variable are one name. */
export function variableOf(name: string): string {
  const plain = name.normalize("NFKC").toUpperCase().replaceAll("-", "_");
  return `MUSTER_INPUT_${plain.replace(/\W/gu, (char) => `U${char.codePointAt(0)?.toString(16).toUpperCase()}`)}`;
}

/** Lazy, so that `parse` leaves it as it is. It would take an input called `note` for a comment, and drop an empty default. */
const byName = <Value extends z.ZodType>(value: Value) => z.lazy(() => z.record(z.string(), value));

const text = z.preprocess(
  (value) => (["number", "boolean"].includes(typeof value) ? String(value) : value),
  z.string(),
);

const declarationFields = z.object({
  description: text.optional(),
  descriptionCN: text.optional(),
  default: text.optional(),
  example: text.optional(),
  /** A command may use it in a path, or as an argument. */
  inPath: z.boolean().optional(),
});

function withKnownSpelling(given: unknown): unknown {
  if (!isMap(given)) return given ?? {};
  const known = (typed: string) => Object.keys(declarationFields.shape).find((key) => fold(key) === fold(typed));
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [known(key) ?? key, value ?? undefined]));
}

export const inputDeclarations = byName(z.preprocess(withKnownSpelling, declarationFields));
export const inputValues = byName(text);

export type InputValues = z.output<typeof inputValues>;

const texts = z.array(z.string()).optional();

/** The fields that inputs were filled into, as they were written, and the values that went in. */
export const unfilledTaskFields = z.object({
  description: z.string().optional(),
  outputs: texts,
  protect: texts,
  values: inputValues,
});

/** `request` came with a template, and follows the goal as plain text. */
export const unfilledPlanFields = z.object({
  goal: z.string().optional(),
  request: z.string().optional(),
  criteria: texts,
  values: inputValues,
});
