// A scripted model on the three wires that the real agents speak: Anthropic's messages, OpenAI's responses and Gemini's.
// Each wire reads a request into `{ tools, results }`, and writes `{ text }`, `{ call: { name, input } }` or a failure.

/** Every scripted call is billed this, so that a test can work out what Muster has to count. */
export const BILLED = { fresh: 1000, cached: 50_000, output: 20 };

const textIn = (content) => (typeof content === "string" ? content : JSON.stringify(content));

export const anthropic = {
  isCall: (url) => /\/v1\/messages(\?|$)/.test(url),
  read: ({ tools = [], messages }) => ({
    tools: tools.map(({ name }) => name),
    results: messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => textIn(content)),
  }),
  events({ text, call, billed = BILLED }, serial, { model }) {
    const usage = { input_tokens: billed.fresh, cache_read_input_tokens: billed.cached, output_tokens: 1 };
    const message = { id: `msg_${serial}`, type: "message", role: "assistant", model, content: [], usage };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: call.id ?? `toolu_${serial}`, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    const stop_reason = call ? "tool_use" : "end_turn";
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: billed.output } },
      { type: "message_stop" },
    ];
  },
  failures: {
    limited: [429, { type: "error", error: { type: "rate_limit_error", message: "Too many requests" } }],
    down: [503, { type: "error", error: { type: "api_error", message: "Service unavailable" } }],
    badKey: [401, { type: "error", error: { type: "authentication_error", message: "invalid x-api-key" } }],
    noQuota: [
      400,
      { type: "error", error: { type: "invalid_request_error", message: "Your credit balance is too low" } },
    ],
    rejected: [400, { type: "error", error: { type: "invalid_request_error", message: "Not such a request" } }],
  },
};

export const openai = {
  isCall: (url) => url.endsWith("/responses"),
  read: ({ tools = [], input }) => ({
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
      ({ type, name = type, tools: inner }) => inner?.map((tool) => `${name}.${tool.name}`) ?? name,
    ),
    results: input.filter(({ type }) => type?.endsWith("_call_output")).map(({ output }) => textIn(output)),
  }),
  events({ text, call, billed = BILLED }, serial) {
    const [name, namespace] = call?.name.split(".").reverse() ?? [];
    const made = { id: `fc_${serial}`, call_id: call?.id ?? `call_${serial}`, name, namespace };
    const message = { type: "message", id: `msg_${serial}`, role: "assistant" };
    const calling =
      typeof call?.input === "string"
        ? { type: "custom_tool_call", ...made, input: call.input }
        : { type: "function_call", ...made, arguments: JSON.stringify(call?.input) };
    const usage = {
      input_tokens: billed.fresh + billed.cached,
      input_tokens_details: { cached_tokens: billed.cached },
      output_tokens: billed.output,
      total_tokens: billed.fresh + billed.cached + billed.output,
    };
    const output = call
      ? [{ type: "response.output_item.done", item: calling }]
      : [
          { type: "response.output_item.added", item: { ...message, content: [] } },
          { type: "response.output_text.delta", item_id: message.id, delta: text },
          { type: "response.output_item.done", item: { ...message, content: [{ type: "output_text", text }] } },
        ];
    return [
      { type: "response.created", response: { id: `resp_${serial}` } },
      ...output,
      { type: "response.completed", response: { id: `resp_${serial}`, usage } },
    ];
  },
  failures: {
    limited: [429, { error: { type: "requests", code: "rate_limit_exceeded", message: "Too many requests" } }],
    down: [503, { error: { type: "server_error", message: "Service unavailable" } }],
    badKey: [401, { error: { type: "invalid_request_error", code: "invalid_api_key", message: "Incorrect API key" } }],
    noQuota: [
      429,
      { error: { type: "insufficient_quota", code: "insufficient_quota", message: "You exceeded your current quota" } },
    ],
    rejected: [400, { error: { type: "invalid_request_error", message: "Not such a request" } }],
  },
};

const googleError = (code, status, message, details) => [code, { error: { code, status, message, details } }];

export const google = {
  isCall: (url) => url.includes(":streamGenerateContent"),
  read: ({ tools = [], contents }) => ({
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
    results: contents
      .flatMap(({ parts }) => parts)
      .flatMap(({ functionResponse }) => (functionResponse ? textIn(functionResponse.response) : [])),
  }),
  events({ text, call, billed = BILLED }) {
    const part = call ? { functionCall: { id: call.id, name: call.name, args: call.input } } : { text };
    const usageMetadata = {
      promptTokenCount: billed.fresh + billed.cached,
      cachedContentTokenCount: billed.cached,
      candidatesTokenCount: billed.output / 2,
      thoughtsTokenCount: billed.output / 2,
    };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
  failures: {
    limited: googleError(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
    down: googleError(503, "UNAVAILABLE", "Service unavailable"),
    badKey: googleError(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", [
      { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "API_KEY_INVALID", domain: "googleapis.com" },
    ]),
    noQuota: googleError(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", [
      {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }],
      },
    ]),
    rejected: googleError(400, "INVALID_ARGUMENT", "Not such a request"),
  },
};
