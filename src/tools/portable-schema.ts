// Rewrites a tool's JSON schema in the subset that all providers take. One schema that a provider refuses fails every
// request that offers its tool. What is left out goes into the descriptions, and the tool's server still checks it.
import querystring from "node:querystring";
import type { JSONSchema7 } from "@ai-sdk/provider";
import { jsonTypeOf } from "../input/data.ts";
import { isMap } from "../input/fields.ts";

type Schema = Record<string, unknown>;

/** Levels of nesting, where each reference counts as one too. */
const MAX_DEPTH = 24;
/** References that fan out can make a small schema expand without end. */
const MAX_NODES = 2000;
const MAX_NAME_CHARS = 64;

/** Each type with its spellings: some servers name types as Python or C does. */
const TYPES = {
  string: ["string", "str"],
  number: ["number", "float", "double"],
  integer: ["integer", "int"],
  boolean: ["boolean", "bool"],
  array: ["array", "list"],
  object: ["object", "dict"],
  null: ["null"],
};
/** Some provider refuses each of these, or some of its values. */
const DESCRIBED = [
  ...["default", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"],
  ...["exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
];

const mapOf = (value: unknown): Schema => (isMap(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const branchesOf = (schema: Schema) => [...listOf(schema.anyOf), ...listOf(schema.oneOf)];

function merged(base: Schema, over: Schema): Schema {
  const schema: Schema = { ...base, ...over, required: [...listOf(base.required), ...listOf(over.required)] };
  if (base.properties && over.properties) schema.properties = { ...mapOf(base.properties), ...mapOf(over.properties) };
  return schema;
}

function typesOf(schema: Schema, values: unknown[]): string[] {
  const typeNamed = (name: string) => Object.entries(TYPES).find(([, spellings]) => spellings.includes(name))?.[0];
  const stated = [schema.type].flat().flatMap((type) => typeNamed(String(type).toLowerCase()) ?? []);
  if (stated.length > 0) return [...new Set(stated)];
  if (isMap(schema.properties)) return ["object"];
  if (schema.items ?? schema.prefixItems) return ["array"];
  return [...new Set(values.map(jsonTypeOf))];
}

class Converter {
  private nodes = 0;

  constructor(private readonly root: Schema) {}

  convert(given: unknown, outer: unknown[]): Schema {
    const path = [...outer];
    const schema = this.flattened(given, path);
    const values = "const" in schema ? [schema.const] : listOf(schema.enum);
    const types = typesOf(schema, values);
    const branches = branchesOf(schema);
    const facts = Object.fromEntries(DESCRIBED.flatMap((key) => (schema[key] == null ? [] : [[key, schema[key]]])));
    const isPlain = (value: unknown) => value === null || (value !== "" && typeof value !== "object");
    if (!values.every(isPlain)) facts.enum = values;

    let converted: Schema;
    if (branches.length > 0 && types.join() !== "object") {
      const shared = { type: schema.type, items: schema.items };
      converted = choiceOf(branches.map((branch) => this.convert({ ...shared, ...mapOf(branch) }, [...path, branch])));
    } else {
      const allowed = facts.enum ? [] : values;
      converted = choiceOf(types.map((type) => this.ofType(type, schema, allowed, path)));
      const alternatives = branches.map((branch) => mapOf(branch).required).filter(Array.isArray);
      if (alternatives.length > 0) facts.requiresOneOf = alternatives;
    }
    const words = typeof schema.description === "string" ? schema.description : converted.description;
    const description = [words, Object.keys(facts).length > 0 && JSON.stringify(facts)].filter(Boolean).join(" ");
    return description ? { ...converted, description } : converted;
  }

  /** Inlines `$ref` and `allOf`. Each target is added to `path`, so that a recursive schema is cut off. */
  private flattened(given: unknown, path: unknown[]): Schema {
    const { $ref, allOf, ...own } = typeof given === "string" ? ({ type: given } as Schema) : mapOf(given);
    if (++this.nodes > MAX_NODES || path.length > MAX_DEPTH) return { type: own.type };
    const bases = [...(typeof $ref === "string" ? [this.target($ref)] : []), ...listOf(allOf)].map((base) => {
      if (path.includes(base)) return { type: mapOf(base).type };
      path.push(base);
      return this.flattened(base, path);
    });
    const stated = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
    return [...bases, stated].reduce(merged, {});
  }

  private target(reference: string): unknown {
    if (!/^#(\/|$)/.test(reference)) return undefined;
    const keys = reference.split("/").slice(1);
    const unescaped = keys.map((key) => querystring.unescape(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    const child = (node: unknown, key: string) => (Array.isArray(node) ? node[Number(key)] : mapOf(node)[key]);
    return unescaped.reduce(child, this.root);
  }

  private ofType(type: string, schema: Schema, values: unknown[], path: unknown[]): Schema {
    const inner = (node: unknown) => this.convert(node, [...path, {}]);
    if (type === "object") return this.objectOf(schema, path);
    if (type === "array") {
      const tuple = [...listOf(schema.prefixItems), ...listOf(schema.items)];
      return { type, items: tuple.length > 0 ? choiceOf(tuple.map(inner)) : inner(schema.items) };
    }
    const fits = (value: unknown) => (type === "integer" ? Number.isInteger(value) : typeof value === type);
    const bounds = /number|integer/.test(type) ? ["minimum", "maximum"] : [];
    const stated = bounds.filter((key) => typeof schema[key] === "number").map((key) => [key, schema[key]]);
    const allowed = [...new Set(values.filter(fits))];
    return { type, ...(allowed.length > 0 && { enum: allowed }), ...Object.fromEntries(stated) };
  }

  /** An object with a choice of forms gets the properties of them all. */
  private objectOf(schema: Schema, outer: unknown[]): Schema {
    const path = [...outer];
    const forms = branchesOf(schema).map((branch) => this.flattened(branch, path));
    const entries = [schema, ...forms].flatMap((form) => Object.entries(mapOf(form.properties)));
    const names = [...new Set(entries.map(([name]) => name))];
    const properties = names.map((name) => {
      const variants = entries.filter(([other]) => other === name).map(([, node]) => this.convert(node, [...path, {}]));
      return [name, choiceOf(variants)];
    });
    const isRequired = (name: string) =>
      listOf(schema.required).includes(name) ||
      mapOf(mapOf(schema.properties)[name]).required === true ||
      (forms.length > 0 && forms.every((form) => listOf(form.required).includes(name)));
    const required = names.filter(isRequired);
    const { additionalProperties: others } = schema;
    return {
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      ...(typeof others === "boolean" && { additionalProperties: others }),
      ...(isMap(others) && { additionalProperties: this.convert(others, [...path, {}]) }),
    };
  }
}

function choiceOf(options: Schema[]): Schema {
  const distinct = [...new Map(options.map((option) => [JSON.stringify(option), option])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

/** Anthropic takes only plain names for a tool's arguments, and some servers have `$filter` or `page[size]`. */
function plainNames(names: string[]): Map<string, string> {
  const isPlain = (name: string) => /^[\w.-]+$/.test(name) && name.length <= MAX_NAME_CHARS;
  const taken = new Set(names.filter(isPlain));
  return new Map(
    names.map((name) => {
      if (isPlain(name)) return [name, name];
      const stem = name.replace(/[^\w.-]/gu, "_").slice(0, MAX_NAME_CHARS - 4) || "_";
      let plain = stem;
      for (let count = 2; taken.has(plain); count++) plain = `${stem}${count}`;
      taken.add(plain);
      return [name, plain];
    }),
  );
}

interface PortableSchema {
  parameters: JSONSchema7;
  /** Restores the original names of a call's arguments. */
  restore(input: Record<string, unknown>): Record<string, unknown>;
}

export function portableSchema(original: Schema): PortableSchema {
  const schema = new Converter(original).convert({ ...original, type: "object" }, [original]);
  const properties = Object.entries(mapOf(schema.properties));
  const plain = plainNames(properties.map(([name]) => name));
  const originals = new Map([...plain].map(([name, offered]) => [offered, name]));
  const offered = properties.map(([name, property]) => {
    const description = `${name}: ${mapOf(property).description ?? ""}`.trim();
    return [plain.get(name), plain.get(name) === name ? property : { ...mapOf(property), description }];
  });
  const required = listOf(schema.required).map((name) => plain.get(String(name)));
  return {
    parameters: { ...schema, properties: Object.fromEntries(offered), ...(required.length > 0 && { required }) },
    restore: (input) =>
      Object.fromEntries(Object.entries(input).map(([name, value]) => [originals.get(name) ?? name, value])),
  };
}
