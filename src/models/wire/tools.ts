import type { JSONSchema7, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { isMap } from "../../input/fields.ts";
import { type ToolOffer, wellFormed } from "../conversation.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Quirks } from "./quirks.ts";

const SCALARS = ["string", "number", "integer", "boolean"] as const;

const checked = new WeakMap<JSONSchema7, JSONSchema7>();

function wellFormedSchema(schema: JSONSchema7): JSONSchema7 {
  const normalized = checked.get(schema) ?? JSON.parse(JSON.stringify(schema), wellFormed);
  checked.set(schema, normalized);
  return normalized;
}

/**
 * A schema that any provider takes. Each argument's own schema becomes its description, and one that is not a scalar is
 * asked for as a string of JSON, which `coerceArguments` reads.
 */
function simplified({ properties = {}, required }: JSONSchema7): JSONSchema7 {
  const simple = Object.entries(properties).map(([name, schema]) => {
    const type = SCALARS.find((scalar) => isMap(schema) && schema.type === scalar) ?? "string";
    return [name, { type, description: `JSON Schema: ${JSON.stringify(schema)}` }];
  });
  const known = required?.filter((name: string) => name in properties);
  return { type: "object", properties: Object.fromEntries(simple), required: known };
}

export function toolsFor(tools: readonly ToolOffer[], { dialect }: Endpoint, quirks: Quirks) {
  return tools.map(({ name, description, parameters }): LanguageModelV3FunctionTool => {
    const schema = wellFormedSchema(parameters);
    return {
      type: "function",
      name,
      description: description.toWellFormed() || name,
      inputSchema: quirks.refusedSchemas.includes(name) ? simplified(schema) : schema,
      // The Responses API is strict unless told otherwise, and then refuses optional arguments.
      strict: dialect === "openai" ? false : undefined,
    };
  });
}
