import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { request, Unreachable } from "./api.ts";
import { refresh } from "./live.ts";

export interface ApiMutation {
  path: string;
  method?: "POST" | "DELETE" | undefined;
  body?: Record<string, unknown> | undefined;
}

/** Sends a mutation. One that got no response is retried with the same idempotency key. */
export function useApiMutation<Answer>(onDone?: (answer: Answer, change: ApiMutation) => void) {
  const unanswered = useRef(new Map<string, string>());
  return useMutation({
    async mutationFn({ path, method = "POST", body = {} }: ApiMutation): Promise<Answer> {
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

export const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, text]) => text?.trim()),
  );
