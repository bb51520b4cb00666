// Odd schemas from MCP servers, and arguments that come in quotes.
import fc from "fast-check";
import { expect, test } from "vitest";
import { coerceArguments } from "../../src/tools/coerce-arguments.ts";
import { portableSchema } from "../../src/tools/portable-schema.ts";
import { served } from "../support/provider.js";
import { complaintAbout } from "../support/rules.js";

const STRING = { type: "string" };
const of = (properties, more) => ({ type: "object", properties, ...more });
const offered = (schema) => portableSchema(schema).parameters;

const ODD = [
  [
    "a choice at the top",
    { oneOf: [of({ a: STRING, b: STRING }, { required: ["a", "b"] }), of({ a: STRING }, { required: ["a"] })] },
    of({ a: STRING, b: STRING }, { required: ["a"], description: '{"requiresOneOf":[["a","b"],["a"]]}' }),
  ],
  [
    "allOf and a reference at the top",
    { allOf: [{ $ref: "#/$defs/a%20b" }, of({ b: STRING })], $defs: { "a b": of({ a: STRING }) } },
    of({ a: STRING, b: STRING }),
  ],
  ["a reference to itself", of({ next: { $ref: "#" } }), of({ next: of({}) })],
  ["a reference to nothing", of({ a: { $ref: "#/gone", description: "A." } }), of({ a: { description: "A." } })],
  ["a list with no items", of({ a: { type: "array" } }), of({ a: { type: "array", items: {} } })],
  [
    "a tuple",
    of({ a: { items: [STRING, { type: "number" }] } }),
    of({ a: { type: "array", items: { anyOf: [STRING, { type: "number" }] } } }),
  ],
  [
    "another language's types",
    of({ a: { type: "int" }, b: { type: "any" }, c: "string", d: true }),
    of({ a: { type: "integer" }, b: {}, c: STRING, d: {} }),
  ],
  [
    "required in the wrong place",
    of({ a: { ...STRING, required: true } }, { required: ["gone"] }),
    of({ a: STRING }, { required: ["a"] }),
  ],
  [
    "a mixed enum",
    of({ a: { enum: ["x", 1] } }),
    of({
      a: {
        anyOf: [
          { ...STRING, enum: ["x"] },
          { type: "number", enum: [1] },
        ],
      },
    }),
  ],
  [
    "an empty value in an enum",
    of({ a: { enum: ["", "x"] } }),
    of({ a: { ...STRING, description: '{"enum":["","x"]}' } }),
  ],
  [
    "a pattern and a format",
    of({ a: { ...STRING, format: "uri", pattern: "(?!x)" } }),
    of({ a: { ...STRING, description: '{"format":"uri","pattern":"(?!x)"}' } }),
  ],
  [
    "odd names",
    of({ $top: STRING, _top: STRING }, { required: ["$top"] }),
    of({ _top2: { ...STRING, description: "$top:" }, _top: STRING }, { required: ["_top2"] }),
  ],
];

test.each(ODD)("a schema with %s is made portable", (_, schema, wanted) => {
  expect(offered(schema)).toEqual(wanted);
});

test.each(["anthropic/claude-sonnet-5-5", "google/gemini-3.8-flash", "openai/gpt-6.1-sol", "moonshot/kimi-k2.6"])(
  "%s takes them all at the first try",
  async (name) => {
    const { ask, bodies } = await served(name);
    const tools = ODD.map(([, schema], at) => ({ name: `odd__${at}`, description: "", parameters: offered(schema) }));
    expect([(await ask({ tools })).finish, bodies.length]).toEqual(["stop", 1]);
  },
);

test("references that fan out stay small", () => {
  const level = (at) => of(Object.fromEntries([..."abcdefgh"].map((name) => [name, { $ref: `#/$defs/${at + 1}` }])));
  const schema = { ...level(-1), $defs: Array.from({ length: 30 }, (_, at) => level(at)) };
  expect(JSON.stringify(offered(schema)).length).toBeLessThan(100_000);
});

test("any JSON in a schema's keywords gives a schema that is taken", () => {
  const keyword = fc.constantFrom(
    "type",
    "properties",
    "items",
    "anyOf",
    "allOf",
    "enum",
    "const",
    "required",
    "$ref",
    "a",
    "$b",
  );
  const values = [fc.constantFrom("object", "array", "string", "a", "#", "#/properties/a", "", 1, null, true)];
  const schema = fc.dictionary(keyword, fc.anything({ key: keyword, values, maxDepth: 4 }));
  const isTaken = (given) => {
    const tools = [{ name: "t", input_schema: offered(given) }];
    expect(complaintAbout("anthropic", { tools, messages: [{ role: "user", content: "Hi" }] })).toBeUndefined();
  };
  fc.assert(fc.property(schema, isTaken), { numRuns: 2000, seed: 1 });
});

test.each([
  [{ type: "integer" }, "2", 2],
  [{ type: "integer" }, "2.5", "2.5"],
  [{ type: "integer" }, "12345678901234567890", "12345678901234567890"],
  [{ type: "number" }, "", ""],
  [{ type: "boolean" }, "False", false],
  [{ type: ["string", "number"] }, "2", "2"],
  [{ anyOf: [{ type: "number" }, { type: "null" }] }, "2", 2],
  [{}, "2", "2"],
  [{ type: "array", items: of({ n: { type: "number" } }) }, '[{"n": "1", "m": "1"}]', [{ n: 1, m: "1" }]],
])("for %j the argument %j is %j", (schema, given, wanted) => {
  expect(coerceArguments(of({ a: schema }), { a: given })).toEqual({ a: wanted });
});
