// A route is data: its schemas both check a request and describe it in the OpenAPI document.
import type { ContentfulStatusCode } from "hono/utils/http-status";
import * as z from "zod";
import { type Language, type LocalizedText, type Messages, UserError } from "../i18n/messages.ts";
import { numeric } from "../input/fields.ts";
import { parseStrict } from "../input/parse.ts";
import type { Change } from "../store/store.ts";

/** A `UserError` with an HTTP status of its own, such as 401 or 413. Any other gets its status from its `kind`. */
export class Rejection extends UserError {
  constructor(
    readonly status: ContentfulStatusCode,
    text: LocalizedText,
  ) {
    super(text);
  }
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Param extends string, Input> {
  param(name: Param): string;
  /** The body, or for a `GET` the query. */
  input: Input;
  /** Its body is still unread only in a route that accepts a file. */
  raw: Request;
  /** In the language that the caller asks for, or else the config's. */
  t: Messages;
  language: Language | undefined;
  /** Makes the request's one change. A repeat under its `Idempotency-Key` gets `answer`, or else the change's result. */
  commit<Result>(change: Change<Result>, answer?: object): Promise<Result>;
}

interface Description {
  method: "get" | "post" | "delete";
  path: string;
  summary: string;
  input: z.ZodObject;
  /** The body is a file, and `input` is the query. */
  isUpload?: boolean;
  output: z.ZodType;
  /** For a response that is not JSON. */
  mediaType?: string;
  /** 202 for work that goes on after the response. */
  status?: 200 | 201 | 202;
}

export interface Route extends Description {
  handle(call: Call<string, unknown>): Promise<unknown>;
}

export const NOTHING = z.object({});

/** The query of a list. With neither field it is whole. */
export const PAGE = z.object({
  offset: numeric(z.int().min(0)).optional().describe("How many to skip"),
  limit: numeric(z.int().min(1)).optional(),
});

/** Carries the types of the path, the input and the output to the handler. */
class RouteBuilder<Param extends string, Input, Output> {
  constructor(private readonly description: Description) {}

  accepts<Schema extends z.ZodObject>(input: Schema) {
    return new RouteBuilder<Param, z.output<Schema>, Output>({ ...this.description, input });
  }

  acceptsFile<Schema extends z.ZodObject>(query: Schema) {
    return new RouteBuilder<Param, z.output<Schema>, Output>({ ...this.description, input: query, isUpload: true });
  }

  returns<Schema extends z.ZodType>(output: Schema, response?: Pick<Description, "status" | "mediaType">) {
    return new RouteBuilder<Param, Input, z.input<Schema>>({ ...this.description, output, ...response });
  }

  handle(handler: (call: Call<Param, Input>) => Promise<Output | Response>): Route {
    const parse = (input: unknown) => parseStrict(this.description.input, input) as Input;
    return { ...this.description, handle: (call) => handler({ ...call, input: parse(call.input) }) };
  }
}

export const route = <const Path extends string>(method: Route["method"], path: Path, summary: string) =>
  new RouteBuilder<ParamsOf<Path>, unknown, never>({ method, path, summary, input: NOTHING, output: NOTHING });
