// What providers refuse, by their docs, their SDKs and their users' reports. Each rule gives its complaint, or nothing.

const isMap = (value) => value?.constructor === Object;
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const isBlank = (content) => blocksOf(content).every(({ type, text }) => type === "text" && !text?.trim());
const hasRepeats = (items) => new Set(items).size < items.length;

/** Every object in a value, itself included. */
function* objectsIn(value) {
  if (isMap(value)) yield value;
  if (typeof value === "object" && value) for (const inner of Object.values(value)) yield* objectsIn(inner);
}

function* schemasIn(schema) {
  yield schema;
  const { properties = {}, items, anyOf = [], oneOf = [], allOf = [] } = isMap(schema) ? schema : {};
  for (const inner of [...Object.values(properties), ...[items ?? []].flat(), ...anyOf, ...oneOf, ...allOf])
    yield* schemasIn(inner);
}

function hasLoneSurrogate(value) {
  if (typeof value === "string") return !value.isWellFormed();
  return typeof value === "object" && value !== null && Object.entries(value).flat().some(hasLoneSurrogate);
}

function argumentsProblem(text) {
  try {
    const value = JSON.parse(text);
    return (!isMap(value) || hasLoneSurrogate(value)) && "arguments must be a JSON object of valid Unicode";
  } catch {
    return "arguments must be a string of JSON";
  }
}

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];

function* toolRules(name, schema) {
  const invalid = (why) => `Invalid schema for function '${name}': ${why}`;
  yield !/^[\w-]{1,64}$/.test(name) && "a tool's name must match ^[a-zA-Z0-9_-]{1,64}$";
  yield schema.type !== "object" && invalid("it must have type 'object'");
  yield ["anyOf", "oneOf", "allOf", "enum", "not"].some((key) => key in schema) &&
    invalid("it may not have oneOf, anyOf, allOf, enum or not at the top level");
  for (const node of schemasIn(schema)) {
    yield !isMap(node) && invalid("a schema must be an object");
    yield [node.type ?? []].flat().some((type) => !TYPES.includes(type)) && invalid(`${node.type} is not a type`);
    yield node.type === "array" && !isMap(node.items) && invalid("array schema missing items");
    yield "required" in node && !Array.isArray(node.required) && invalid("required is not of type 'array'");
    yield node.$ref && !(schema.$defs ?? schema.definitions) && invalid("reference not found");
    yield /\(\?<?[=!]|\\p\{/.test(node.pattern ?? "") && invalid("the pattern is not a 'regex'");
  }
}

function* chatRules(body) {
  const { model, messages, tools, tool_choice, thinking } = body;
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  const expected = messages
    .filter(({ role }) => role !== "tool")
    .flatMap(({ role, tool_calls = [] }) => [role, ...tool_calls.map(({ id }) => id)]);
  const actual = messages.map(({ role, tool_call_id }) => tool_call_id ?? role);
  yield (hasRepeats(calls.map(({ id }) => id)) || expected.join() !== actual.join()) && "malformed history";
  for (const { role, content, tool_calls } of messages)
    yield !tool_calls && isBlank(content) && `the message with role '${role}' must not be empty`;
  for (const call of calls) yield argumentsProblem(call.function.arguments);
  yield tools?.length === 0 && "[] is too short - 'tools'";
  yield !tools && (tool_choice || "parallel_tool_calls" in body) && "tool_choice is only allowed with tools";
  for (const tool of tools ?? []) yield* toolRules(tool.function.name, tool.function.parameters);
  yield body.prompt_cache_key?.length > 64 && "prompt_cache_key is too long";

  const withCalls = messages.filter(({ tool_calls }) => tool_calls);
  if (/^(deepseek|kimi)-/.test(model) && thinking?.type !== "disabled") {
    yield withCalls.some(({ reasoning_content }) => !reasoning_content) &&
      "thinking is enabled but reasoning_content is missing in an assistant tool call message";
    yield tool_choice === "required" && "tool_choice 'required' is incompatible with thinking enabled";
  }
  yield /^(kimi-k(2\.7|3)|glm-5\.[3-9])/.test(model) && thinking?.type === "disabled" && "this model always thinks";
  yield /^google\/gemini-3/.test(model) &&
    withCalls.some(({ reasoning_details }) => !reasoning_details?.length) &&
    "Function call is missing a thought_signature";
}

function* anthropicRules(body, { signatures }) {
  const { model, system, messages, tools = [], tool_choice, thinking, max_tokens } = body;
  const blocks = [...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))];
  yield blocks.some(({ type, text }) => type === "text" && !text.trim()) && "text content blocks must be non-empty";
  yield [...objectsIn([system, messages])].filter(({ cache_control }) => cache_control).length > 4 &&
    "A maximum of 4 blocks with cache_control may be provided";
  yield messages.at(-1).role !== "user" && "The conversation must end with a user message";
  for (const [at, { role, content }] of messages.entries()) {
    const own = blocksOf(content);
    yield own.length === 0 && "all messages must have non-empty content";
    yield role === "assistant" && own.at(-1).type === "thinking" && "The final block cannot be `thinking`";
    yield own.some((block) => block.is_error && isBlank(block.content)) &&
      "content cannot be empty if `is_error` is true";
    const asked = blocksOf(messages[at - 1]?.content).flatMap(({ type, id }) => (type === "tool_use" ? id : []));
    const answered = own.flatMap(({ tool_use_id }) => tool_use_id ?? []);
    yield asked.join() !== answered.join() &&
      "`tool_use` ids were found without `tool_result` blocks immediately after";
    yield asked.some((id) => !/^[\w-]+$/.test(id)) && "tool_use.id should match pattern '^[a-zA-Z0-9_-]+$'";
  }
  for (const { name, input_schema } of tools) {
    yield* toolRules(name, input_schema);
    yield Object.keys(input_schema.properties ?? {}).some((key) => !/^[\w.-]{1,64}$/.test(key)) &&
      "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
  }

  const isRecent = /claude-(sonnet|opus)-5-[5-9]/.test(model);
  yield thinking && !thinking.type && "thinking.type: Field required";
  yield isRecent && ["enabled", "disabled"].includes(thinking?.type) && "this model takes only adaptive thinking";
  yield /-4-5/.test(model) && thinking?.type === "adaptive" && "adaptive thinking is not supported on this model";
  yield thinking?.type === "enabled" &&
    !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens) &&
    "`max_tokens` must be greater than `thinking.budget_tokens`";
  yield tool_choice?.type === "any" &&
    (isRecent || thinking?.type === "enabled") &&
    "Thinking may not be enabled when tool_choice forces tool use.";
  // The blocks that come back are a run of those that were given, with no gap.
  const sent = blocks.flatMap(({ signature }) => signature ?? []);
  yield !signatures.join().includes(sent.join()) && "Invalid `signature` in `thinking` block";
}

function* responsesRules({ model, input, tools = [], store, reasoning, prompt_cache_key, max_output_tokens }) {
  const idsOf = (wanted) => input.flatMap(({ type, call_id }) => (type === wanted ? call_id : [])).join();
  yield idsOf("function_call") !== idsOf("function_call_output") && "No tool output found for function call";
  for (const [at, item] of input.entries()) {
    yield item.type === "function_call" && argumentsProblem(item.arguments);
    yield item.type === "item_reference" && !store && "Items are not persisted when `store` is set to false";
    if (item.type !== "reasoning") continue;
    yield !store && !item.encrypted_content && "Items are not persisted when `store` is set to false";
    const next = input[at + 1];
    yield !(next?.type === "function_call" || next?.type === "reasoning" || next?.id) &&
      "Item of type 'reasoning' was provided without its required following item";
  }
  for (const { name, parameters, strict = true } of tools) {
    yield* toolRules(name, parameters);
    yield strict &&
      Object.keys(parameters.properties).length !== parameters.required?.length &&
      "'required' must list every key";
  }
  yield prompt_cache_key?.length > 64 && "prompt_cache_key is too long";
  yield max_output_tokens < 16 && "max_output_tokens is below its minimum";
  yield /^gpt-4/.test(model) && reasoning && "this model does not reason";
}

const GEMINI_KEYWORDS =
  /^(type|description|format|nullable|enum|items|properties|required|anyOf|minLength|minItems|maxItems)$/;

function* googleRules({ contents, systemInstruction, tools = [], generationConfig = {} }) {
  for (const { parts } of [...contents, ...(systemInstruction ? [systemInstruction] : [])])
    yield (parts.length === 0 || parts.some(({ text }) => text === "")) && "contents.parts must not be empty";
  for (const [at, { parts }] of contents.entries()) {
    const calls = parts.filter(({ functionCall }) => functionCall);
    const responses = contents[at + 1]?.parts.filter(({ functionResponse }) => functionResponse) ?? [];
    yield calls.length !== responses.length && "the number of function responses must equal that of function calls";
    yield calls.length > 0 && !calls[0].thoughtSignature && "Function call is missing a thought_signature";
  }
  for (const [at, { parameters }] of tools.flatMap((tool) => tool.functionDeclarations).entries()) {
    const invalid = (why) => `tools[0].function_declarations[${at}].parameters: ${why}`;
    for (const node of parameters ? schemasIn(parameters) : []) {
      yield Object.keys(node).some((key) => !GEMINI_KEYWORDS.test(key)) && invalid("Unknown name");
      yield node.type === "array" && !node.items && invalid("items: missing field");
      yield node.enum?.some((value) => typeof value !== "string" || !value) && invalid("enum: cannot be empty");
      yield node.required?.some((name) => !node.properties?.[name]) && invalid("required: property is not defined");
    }
  }
  const { thinkingConfig = {}, maxOutputTokens } = generationConfig;
  yield thinkingConfig.thinkingLevel && "thinkingBudget" in thinkingConfig && "only one of a budget and a level";
  yield thinkingConfig.thinkingBudget >= maxOutputTokens && "the thinking budget leaves no room for an answer";
}

const RULES = { chat: chatRules, anthropic: anthropicRules, responses: responsesRules, google: googleRules };

/** Why a provider of this format would refuse the body. `given.signatures` are those of its earlier answers. */
export function complaintAbout(format, body, given = { signatures: [] }) {
  if (hasLoneSurrogate(body)) return "The request body is not valid JSON: no low surrogate in string";
  for (const complaint of RULES[format](body, given)) if (complaint) return complaint;
  return undefined;
}
