// A route is data: its schemas both check a request and describe it in the OpenAPI document.
import type { ContentfulStatusCode } from "hono/utils/http-status";
import * as z from "zod";
import { type LocalizedText, type Messages, UserError } from "../i18n/messages.ts";
import { numeric } from "../input/fields.ts";
import { parseStrict } from "../input/parse.ts";
import type { Change } from "../store/store.ts";

/** A refusal with a status that no other part of Muster has reason to know of. */
export class Rejection extends UserError {
  constructor(
    readonly status: ContentfulStatusCode,
    text: LocalizedText,
  ) {
    super(text);
  }
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

interface Call<Param extends string, Input> {
  param(name: Param): string;
  /** The body, or for a `GET` the query. */
  input: Input;
  /** In the language that the caller asks for, or else the config's. */
  t: Messages;
  /** Makes the request's one change. A repeat under its `Idempotency-Key` gets `answer`, or else what the change gave. */
  commit<Result>(change: Change<Result>, answer?: object): Promise<Result>;
}

interface Description<Path, Input, Output> {
  method: "get" | "post" | "delete";
  path: Path;
  summary: string;
  input: Input;
  output: Output;
  /** For an answer that is not JSON. */
  mediaType?: string;
  /** 202 for work that goes on after the answer. */
  status?: 200 | 201 | 202;
}

export interface Route extends Description<string, z.ZodObject, z.ZodType> {
  handle(call: Call<string, unknown>): Promise<unknown>;
}

export const NOTHING = z.object({});

/** The query of a list. With neither field it is whole. */
export const PAGE = z.object({
  offset: numeric(z.int().min(0)).optional().describe("How many to skip"),
  limit: numeric(z.int().min(1)).optional(),
});

export function route<const Path extends string, Input extends z.ZodObject, Output extends z.ZodType>(
  description: Description<Path, Input, Output>,
  handle: (call: Call<ParamsOf<Path>, z.output<Input>>) => Promise<z.input<Output> | Response>,
): Route {
  return {
    ...description,
    handle: (call) => handle({ ...call, input: parseStrict(description.input, call.input) }),
  };
}
