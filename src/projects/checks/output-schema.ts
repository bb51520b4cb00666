// Validates a result against `outputSchema`. The validator is loaded only for a plan that has a schema.
import type { ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";
import { causeOf } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { extractJson } from "./extract-json.ts";

const MAX_ERRORS = 10;

type Compiled = { validate: ValidateFunction; ignoredKeywords: string[] } | { error: string };

const compiled = new LRUCache<string, Promise<Compiled>>({ max: 100 });

async function compile(given: unknown): Promise<Compiled> {
  if (!isMap(given)) return { error: 'it must be an object, such as { "type": "array" }' };
  const { $schema, $async: _, ...schema } = given;
  const isOldDraft = /draft-0\d/.test(stringOf($schema));
  const Validator = isOldDraft ? (await import("ajv")).default.Ajv : (await import("ajv/dist/2020.js")).default.Ajv2020;
  const ignoredKeywords: string[] = [];
  const note = (text: unknown) => void ignoredKeywords.push(String(text).replace(/^strict mode: /, ""));
  const logger = { log: note, warn: note, error: note };
  const validator = new Validator({ strict: false, strictSchema: "log", allErrors: true, logger });
  (await import("ajv-formats")).default.default(validator);
  try {
    return { validate: validator.compile(schema), ignoredKeywords };
  } catch (error) {
    return { error: causeOf(error) };
  }
}

/** `ignoredKeywords` describes the keywords that will check nothing. */
export function compileSchema(schema: unknown): Promise<Compiled> {
  const key = JSON.stringify(schema);
  const cached = compiled.get(key) ?? compile(schema);
  compiled.set(key, cached);
  return cached;
}

/** Returns the result as bare JSON if it meets the schema. `errors` is empty if it is not JSON at all. */
export async function matchSchema(result: string, schema: unknown): Promise<{ result: string } | { errors: string[] }> {
  const compilation = await compileSchema(schema);
  if ("error" in compilation) return { errors: [compilation.error] };
  const { validate } = compilation;
  const found = extractJson(result);
  if (found && validate(found.value)) return { result: found.text };
  const errors = (found ? (validate.errors ?? []) : [])
    .slice(0, MAX_ERRORS)
    .map(({ instancePath, message, params }) => `${instancePath || "/"} ${message} ${JSON.stringify(params)}`);
  return isMap(schema) && schema.type === "string" && validate(result) ? { result } : { errors };
}
