// How a server is made to have its model call a tool.
import type { JSONSchema7, LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { type ModelRequest, textOf } from "../conversation.ts";
import type { Endpoint } from "../endpoint.ts";
import { openingObject, opensWithCall } from "../json-in-text.ts";
import type { Parts } from "./parts.ts";
import { acceptedForce, type Quirks } from "./quirks.ts";

const MAX_TEXT_BEFORE_CALL = 2000;

const callSchemaOf = ({ name, inputSchema }: LanguageModelV3FunctionTool): JSONSchema7 => ({
  type: "object",
  properties: { name: { const: name }, arguments: inputSchema },
  required: ["name", "arguments"],
  additionalProperties: false,
});

/** Only servers of open models get a schema: they can enforce one, and the others all honour a forced call. */
export function forcing(
  force: ModelRequest["force"],
  tools: LanguageModelV3FunctionTool[],
  { dialect }: Endpoint,
): Partial<LanguageModelV3CallOptions> {
  const [tool, another] = tools;
  if (!force || !tool) return {};
  if (force === "call" || !["compatible", "ollama", "openrouter"].includes(dialect))
    return { toolChoice: { type: "required" } };
  if (!another) return { responseFormat: { type: "json", name: tool.name, schema: tool.inputSchema } };
  const schema: JSONSchema7 = { type: "object", anyOf: tools.map(callSchemaOf) };
  return { responseFormat: { type: "json", name: "call", schema } };
}

/**
 * A small model that writes its call as text may run on to the output limit, and under a forced call llama.cpp does not
 * even let it stop. So it is stopped early, and its text is handled as usual.
 */
export function isRunawayText(parts: Parts, request: ModelRequest, { dialect }: Endpoint, quirks: Quirks): boolean {
  if (dialect !== "compatible" || parts.hasCall) return false;
  const text = textOf({ parts: parts.soFar() });
  const isForced = acceptedForce(request, quirks) === "call";
  const toolNames = request.tools.map(({ name }) => name);
  if ((isForced || opensWithCall(text, toolNames)) && openingObject(text)?.rest.includes("{")) return true;
  if (!isForced || text.length <= MAX_TEXT_BEFORE_CALL) return false;
  // A server may ignore the force, so an object or a block of code that is still open may be the arguments.
  const count = (mark: string) => text.split(mark).length - 1;
  return count("```") % 2 === 0 && count("{") > 0 && count("{") <= count("}");
}
