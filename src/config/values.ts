// The kinds of value that several parts of the config share.
import * as z from "zod";
import { stringOf } from "../input/data.ts";
import { isMap, listOf, MAX_SECONDS, numeric, textual } from "../input/fields.ts";

export const text = z.string().trim().optional();
export const names = listOf(z.string().trim()).optional();
export const count = (min: number, max = Number.MAX_SAFE_INTEGER) => numeric(z.int().min(min).max(max));
export const positiveSeconds = numeric(z.number().positive().max(MAX_SECONDS));
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.object(shape)).prefault({});

const AGENT_ID = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u;
export const agentId = textual(z.string().trim().toLowerCase().regex(AGENT_ID));

/** Rewrites an object that names an environment variable as `${NAME}`. Returns any other value as it is. */
function asVariable(given: unknown): unknown {
  if (!isMap(given)) return given;
  const fields = new Map(Object.entries(given).map(([key, value]) => [key.toLowerCase(), value]));
  const name = fields.get("id") ?? fields.get("env") ?? fields.get("name");
  const isVariable = /^env$/i.test(stringOf(fields.get("source") ?? "env"));
  return isVariable && typeof name === "string" ? `\${${name}}` : given;
}

/** A key, or an object that names the variable which holds it. */
export const secret = z.preprocess(asVariable, textual(z.string().trim()).optional());
