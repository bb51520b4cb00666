// Learns what a server does not accept. When a rejection names its reason, the request is adjusted and sent again.

import { parsedJson } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { type ModelRequest, pictureTokensIn } from "../conversation.ts";
import type { ErrorReply, Fault } from "../faults.ts";
import type { RefusedRequest } from "./errors.ts";

export interface Quirks {
  /** Paths into a request's body, where `*` is any item of a list. */
  refusedFields: string[];
  refusedForces: ModelRequest["force"][];
  /** By the names of their tools. */
  refusedSchemas: string[];
  /** The signatures in this conversation are not valid here, as after a change of account or relay. */
  refusesSignatures?: boolean;
  /** `model`: it cannot see. `request`: something about these pictures is refused, so others may work. */
  refusesPictures?: "model" | "request" | undefined;
  maxTokensField?: string | undefined;
}

export const NO_QUIRKS: Quirks = { refusedFields: [], refusedForces: [], refusedSchemas: [] };

const CACHE_MARKERS = ["system.*.cache_control", "messages.*.cache_control", "messages.*.content.*.cache_control"];
const NAMES_EFFORT = /effort|output_config|support thinking|reasoning is mandatory|'none'/i;

/** Optional request fields, and how an error names each. More specific patterns come first. */
const OPTIONAL_FIELDS: [names: RegExp, ...paths: string[]][] = [
  [/stream_options|include_usage/, "stream_options"],
  [/parallel_tool_calls/, "parallel_tool_calls"],
  [/prompt_cache_key/, "prompt_cache_key"],
  [/session_id/, "session_id"],
  [/tool_stream/, "tool_stream"],
  [/eager_input_streaming/, "tools.*.eager_input_streaming"],
  [/cache_control/, "cache_control", ...CACHE_MARKERS],
  [/reasoning[ .]summar/, "reasoning.summary"],
  [/\bdisplay\b/, "thinking.display"],
  [/block_binding/, "thinking.block_binding"],
  [/include_?thoughts/i, "generationConfig.thinkingConfig.includeThoughts"],
  [/reasoning_content(?!.*(missing|must be passed))/, "messages.*.reasoning_content"],
  [/preserve_thinking/, "preserve_thinking"],
  [/thinking_budget/, "thinking_budget"],
  [/enable_thinking/, "enable_thinking", "thinking_budget"],
  [NAMES_EFFORT, "reasoning_effort", "reasoning.effort", "output_config"],
  [/thinking(?! (mode|is enabled))/i, "thinking", "generationConfig.thinkingConfig"],
];
const REFUSES =
  /unknown|unrecogni[sz]ed|unexpected|unsupported|not (be )?(support|permit|allow)|n't support|extra|invalid|verified|restricted|mandatory|should be|不支持/i;
const BAD_SIGNATURE =
  /(invalid|corrupt).{0,30}signature|signature.{0,30}(invalid|not valid)|encrypted.content|thinking.{0,60}cannot be modified/i;
const BAD_SCHEMA = /schema|parameters|function_?declarations|grammar/i;
const NAMES_PICTURES = /image|vision|multi-?modal|mmproj|图片|图像|视觉|多模态/i;
const CANNOT_SEE =
  /not (be )?support|n't support|unsupported|only support|no endpoints|unknown variant|not a multi|missing data required|不支持/i;
const LIMIT_FIELDS = ["max_tokens", "max_completion_tokens"];

/** The strongest force, up to the one asked for, that the server has not refused. */
export function acceptedForce({ force }: ModelRequest, { refusedForces }: Quirks): ModelRequest["force"] {
  const wanted: ModelRequest["force"][] = force === "schema" ? ["schema", "call"] : [force];
  return wanted.find((one) => !refusedForces.includes(one));
}

/** Deletes the value at the path, and returns whether there was one. */
function remove(value: unknown, [key = "", ...rest]: string[]): boolean {
  if (key === "*") return Array.isArray(value) && value.map((item) => remove(item, rest)).includes(true);
  if (!isMap(value) || !(key in value)) return false;
  return rest.length > 0 ? remove(value[key], rest) : delete value[key];
}

export function rewritten(body: string, { refusedFields, maxTokensField }: Quirks): string {
  if (refusedFields.length === 0 && !maxTokensField) return body;
  const request = JSON.parse(body);
  for (const path of refusedFields) remove(request, path.split("."));
  const written = LIMIT_FIELDS.find((field) => field in request);
  if (!maxTokensField || !written) return JSON.stringify(request);
  return JSON.stringify({ ...request, [written]: undefined, [maxTokensField]: request[written] });
}

/** The other name for the output limit, if the error refuses the one that was sent. */
function otherLimitField({ message }: ErrorReply, sent: unknown): string | undefined {
  const used = LIMIT_FIELDS.find((field) => isMap(sent) && field in sent);
  const other = LIMIT_FIELDS.find((field) => field !== used);
  if (!used || !other || !message.includes(used)) return undefined;
  const isUnknown = /unknown|unrecogni[sz]ed|unsupported param|not (support|permit)|extra/i.test(message);
  return isUnknown || (message.includes(other) && !/\d\d\d/.test(message)) ? other : undefined;
}

/** Returns the tool that the error names or indexes. Failing that, all tools from MCP servers or programs. */
function blamedTools({ message }: ErrorReply, { tools }: ModelRequest): string[] {
  if (!BAD_SCHEMA.test(message)) return [];
  const index = /function_?declarations\[(\d+)/i.exec(message) ?? /tools[.[](\d+)/.exec(message);
  const quoted = new Set(message.match(/(?<=['"`])[\w-]+(?=['"`])/g));
  const named = tools.filter(({ name }, at) => (index ? at === Number(index[1]) : quoted.has(name)));
  return (named.length > 0 ? named : tools.filter(({ name }) => name.includes("__"))).map(({ name }) => name);
}

/** Adds the quirk that the rejection reveals, if any. None is added twice, so the retries terminate. */
export function withQuirk(
  quirks: Quirks,
  request: ModelRequest,
  kind: Fault["kind"],
  refused: RefusedRequest,
): Quirks | undefined {
  const { status, details } = refused.error;
  const hasPictures = !quirks.refusesPictures && pictureTokensIn(request.messages) > 0;
  // OpenRouter says so with 404, and llama.cpp and Ollama with 500.
  if (hasPictures && status !== 429 && NAMES_PICTURES.test(details) && CANNOT_SEE.test(details))
    return { ...quirks, refusesPictures: "model" };
  const named = withNamedQuirk(quirks, request, kind, refused);
  return named ?? (hasPictures && kind === "rejected" ? { ...quirks, refusesPictures: "request" } : undefined);
}

function withNamedQuirk(quirks: Quirks, request: ModelRequest, kind: Fault["kind"], { error, body }: RefusedRequest) {
  if (kind !== "forcing" && kind !== "rejected") return undefined;
  const force = acceptedForce(request, quirks);
  // A schema is forced only after an answer, so the server has already taken the same schemas as tools.
  if (force && (kind === "forcing" || (force === "schema" && BAD_SCHEMA.test(error.details))))
    return { ...quirks, refusedForces: [...quirks.refusedForces, force] };
  if (BAD_SIGNATURE.test(error.details) && !quirks.refusesSignatures) return { ...quirks, refusesSignatures: true };

  const sent = parsedJson(body);
  const maxTokensField = quirks.maxTokensField ? undefined : otherLimitField(error, sent);
  if (maxTokensField) return { ...quirks, maxTokensField };
  const named = REFUSES.test(error.details) ? OPTIONAL_FIELDS.filter(([names]) => names.test(error.message)) : [];
  const [, ...paths] = named.find(([, ...all]) => all.some((path) => remove(sent, path.split(".")))) ?? [];
  if (paths.length > 0) return { ...quirks, refusedFields: [...quirks.refusedFields, ...paths] };

  const tools = blamedTools(error, request).filter((name) => !quirks.refusedSchemas.includes(name));
  return tools.length > 0 ? { ...quirks, refusedSchemas: [...quirks.refusedSchemas, ...tools] } : undefined;
}
