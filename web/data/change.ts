import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { request, Unreachable } from "./api.ts";
import { refresh } from "./live.ts";

export interface Change {
  path: string;
  method?: "POST" | "DELETE" | undefined;
  body?: Record<string, unknown> | undefined;
}

/** Asks for a change. One that got no answer is repeated under the same key, so it is never made twice. */
export function useChange<Answer>(onDone?: (answer: Answer, change: Change) => void) {
  const unanswered = useRef(new Map<string, string>());
  return useMutation({
    async mutationFn({ path, method = "POST", body = {} }: Change): Promise<Answer> {
      const text = JSON.stringify(body);
      const key = unanswered.current.get(path + text) ?? crypto.randomUUID();
      unanswered.current.clear();
      const headers = { "content-type": "application/json", "idempotency-key": key };
      const response = await request(path, { method, headers, body: method === "POST" ? text : null }).catch(
        (error) => {
          if (error instanceof Unreachable) unanswered.current.set(path + text, key);
          throw error;
        },
      );
      return response.json();
    },
    onSuccess(answer, change) {
      onDone?.(answer, change);
      return refresh();
    },
  });
}

/** The fields of a form that are filled in. */
export const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, text]) => text?.trim()),
  );
