import { messagesIn } from "../../src/i18n/messages.ts";
import { storedKey } from "./key.ts";
import { language } from "./preferences.ts";
import type { Failure } from "./schemas.ts";
import { signal } from "./signal.ts";

export const isSignedOut = signal(false);

/** A template tag that URL-encodes its values. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(String(value).toWellFormed())));

/** No response arrived, so a change may or may not have been made. */
export class Unreachable extends Error {}

/** The server responded with an error. */
export class ApiError extends Error {
  status?: number;
}

export async function request(path: string, init: RequestInit & { headers?: Record<string, string> } = {}) {
  const { ui } = messagesIn(language.get());
  const headers = { "accept-language": language.get(), "muster-dashboard-key": storedKey(), ...init.headers };
  const response = await fetch(path, { ...init, headers }).catch(() => Promise.reject(new Unreachable(ui.unreachable)));
  isSignedOut.set(response.status === 401);
  if (response.ok) return response;
  const { error }: Failure = await response.json().catch(() => ({ error: ui.unreachable }));
  throw response.status === 401
    ? new Error(ui.signedOut)
    : Object.assign(new ApiError(error), { status: response.status });
}

export const read = async <Answer>(path: string): Promise<Answer> => (await request(path)).json();

/** For a POST that changes nothing, such as a dry run. `body` is JSON text. A change goes through `useApiMutation`. */
export const readByPost = async <Answer>(path: string, body: string): Promise<Answer> =>
  (await request(path, { method: "POST", headers: { "content-type": "application/json" }, body })).json();
