// A scripted provider on loopback, in any of the four wire formats. It refuses what the real one refuses.
import { loadConfig } from "../../src/config/config.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { createFetch } from "../../src/models/http.ts";
import { UNMETERED } from "../../src/models/meter.ts";
import { openModel } from "../../src/models/model.ts";
import { chunksOf } from "./model.js";
import { complaintAbout } from "./rules.js";
import { sendEvents, serve } from "./server.js";
import { folder, KEY } from "./world.js";

export function anthropicEvents({ text, reasoning, calls = [], finish, usage = [100, 10] }, serial) {
  const [input, output, cached = 0, written = 0] = usage;
  const counted = {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
  };
  const blocks = [
    reasoning !== undefined && [
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature: `sig${serial}` },
    ],
    text && [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ],
    ...calls.map(({ name, input }, at) => [
      { type: "tool_use", id: `toolu_${serial}_${at}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]),
  ];
  const stop_reason = finish ?? (calls.length > 0 ? "tool_use" : "end_turn");
  return [
    { type: "message_start", message: { id: "m", usage: counted } },
    ...blocks
      .filter(Boolean)
      .flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
    { type: "message_stop" },
  ];
}

export function responsesEvents({ text, reasoning, calls = [], finish, usage = [100, 10] }, serial) {
  const items = [
    reasoning !== undefined && [{ type: "reasoning", id: `rs_${serial}`, encrypted_content: `sig${serial}` }],
    text && [
      { type: "message", id: `msg_${serial}` },
      { type: "response.output_text.delta", item_id: `msg_${serial}`, delta: text },
    ],
    ...calls.map(({ name, input }, at) => [
      {
        type: "function_call",
        id: `fc_${serial}_${at}`,
        call_id: `call_${serial}_${at}`,
        name,
        arguments: JSON.stringify(input),
      },
    ]),
  ];
  const details = { cached_tokens: usage[2], cache_write_tokens: usage[3] };
  const counted = { input_tokens: usage[0], output_tokens: usage[1], input_tokens_details: details };
  return [
    ...items
      .filter(Boolean)
      .flatMap(([item, ...between], output_index) => [
        { type: "response.output_item.added", output_index, item },
        ...between.map((event) => ({ ...event, output_index })),
        { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
      ]),
    finish
      ? { type: "response.incomplete", response: { usage: counted, incomplete_details: { reason: finish } } }
      : { type: "response.completed", response: { usage: counted } },
  ];
}

export function googleEvents({ text, reasoning, calls = [], finish = "STOP", usage = [100, 10] }, serial) {
  const parts = [
    reasoning && { text: reasoning, thought: true },
    text && { text },
    ...calls.map(({ name, input }) => ({ functionCall: { name, args: input }, thoughtSignature: `sig${serial}` })),
  ];
  const usageMetadata = {
    promptTokenCount: usage[0],
    candidatesTokenCount: usage[1],
    cachedContentTokenCount: usage[2],
  };
  return [
    ...parts.filter(Boolean).map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    { candidates: [{ finishReason: finish }], usageMetadata },
  ];
}

const FORMATS = [
  [/\/chat\/completions$/, "chat", chunksOf],
  [/\/v1\/messages$/, "anthropic", anthropicEvents],
  [/\/responses$/, "responses", responsesEvents],
  [/\/v1(beta)?\/models\/.*:streamGenerateContent\?alt=sse$/, "google", googleEvents],
];

export const refusal = (status, message, more) => ({ status, body: { error: { message, ...more } } });
export const delta = (given, finish_reason) => ({ choices: [{ delta: given, finish_reason }] });

/**
 * `script` is a list of answers, whose last is repeated, or a function of a request's body. An answer is as for
 * `scriptedModel`, or `{ events }` to send those, or `{ status, body, headers }`, or `{ raw(response) }`.
 */
export async function strictProvider(script) {
  const bodies = [];
  const complaints = [];
  const signatures = [];
  let answered = 0;
  const server = await serve(async ({ url, body: text }, response) => {
    const [, format, eventsOf] = FORMATS.find(([path]) => path.test(url)) ?? [];
    if (!format) return response.writeHead(404).end("404 page not found");
    const body = JSON.parse(text);
    bodies.push(body);
    const complaint = complaintAbout(format, body, { signatures });
    if (complaint) complaints.push(complaint);
    const next = () => (Array.isArray(script) ? (script[answered++] ?? script.at(-1)) : script(body));
    const given = complaint ? refusal(400, complaint, { type: "invalid_request_error" }) : await next();
    const answer = typeof given === "string" ? { text: given } : given;
    if (answer.raw) return answer.raw(response);
    if (answer.status) {
      const sent = typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body);
      return response.writeHead(answer.status, answer.headers).end(sent);
    }
    if (answer.reasoning !== undefined) signatures.push(`sig${bodies.length}`);
    sendEvents(response, answer.events ?? eventsOf(answer, bodies.length));
    response.end(format === "chat" ? "data: [DONE]\n\n" : "");
  });
  return { ...server, bodies, complaints, signatures };
}

export async function configWith(settings, env = {}) {
  const files = folder();
  files.write(".muster/muster.json", settings);
  return loadConfig({ HOME: files.root, ...env });
}

export const TOOL = {
  name: "write",
  description: "Writes a file.",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" } },
    required: ["path"],
  },
};
export const user = (text) => ({ role: "user", text });

/** A model as the engine opens it, and `ask`, which makes one call to it. */
export async function openAt(name, provider, env) {
  const config = await configWith({ models: { providers: { [name.split("/")[0]]: provider } } }, env);
  const model = await openModel(config, config.main, name, createFetch(config.env));
  const ask = (request, context) =>
    model.answer(
      { system: "Be brief.", messages: [user("Hi")], tools: [TOOL], ...request },
      { signal: new AbortController().signal, meter: UNMETERED, t: messagesIn("en"), cacheKey: "session", ...context },
    );
  return { model, ask };
}

/** The named model, with its provider pointed at a strict server. */
export async function served(name, script = ["ok"], settings = {}) {
  const server = await strictProvider(script);
  const api = name.startsWith("openai/") ? "openai-responses" : undefined;
  return { ...server, ...(await openAt(name, { baseUrl: `${server.url}/v1`, apiKey: KEY, api, ...settings })) };
}

/** The conversation after an answer: the answer, and a result for each call or else a person's reply. */
export function after(messages, answer) {
  const calls = answer.parts.filter(({ type }) => type === "call");
  const results = calls.map(({ id }) => ({ role: "tool", callId: id, text: "done", isError: false }));
  return [...messages, answer, ...(calls.length > 0 ? results : [user("Go on")])];
}
