// Many models, and the servers that parse their calls, put every argument in quotes: numbers, flags and lists too.
import { jsonTypeOf, parsedJson } from "../input/data.ts";
import { isMap } from "../input/fields.ts";

const formsOf = (schema: unknown): Record<string, unknown>[] =>
  isMap(schema) ? [schema, ...[schema.anyOf, schema.oneOf].filter(Array.isArray).flat().flatMap(formsOf)] : [];

function unquoted(text: string, types: unknown[]): unknown {
  const value = parsedJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  // A long id would lose digits as a number.
  if (value === undefined || (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)) return text;
  return types.includes(jsonTypeOf(value)) || (Number.isInteger(value) && types.includes("integer")) ? value : text;
}

function coerced(schema: unknown, given: unknown): unknown {
  const forms = formsOf(schema);
  const types = forms.flatMap(({ type }) => type ?? []);
  if (types.length === 0) return given;
  const value = typeof given === "string" && !types.includes("string") ? unquoted(given, types) : given;
  if (Array.isArray(value)) return value.map((item) => coerced(forms.find(({ items }) => items)?.items, item));
  return isMap(value) ? coerceArguments(schema, value) : value;
}

/** Reads each string as JSON where the schema allows no string, but does allow what the string holds. */
export function coerceArguments(schema: unknown, input: Record<string, unknown>): Record<string, unknown> {
  const forms = formsOf(schema);
  const schemaOf = (name: string) => ({
    anyOf: forms.map(({ properties, additionalProperties }) =>
      isMap(properties) && Object.hasOwn(properties, name) ? properties[name] : additionalProperties,
    ),
  });
  return Object.fromEntries(Object.entries(input).map(([name, value]) => [name, coerced(schemaOf(name), value)]));
}
