// What an edited plan would run as. Only the server knows which name and folder are free.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { readByPost, url } from "../data/api.ts";
import { POLL_MS } from "../data/live.ts";
import type { Plan, Submission } from "../data/schemas.ts";

const TYPING_PAUSE_MS = 300;

function useDebounced<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** The edits after which the name, the folder or the list of tasks may be another. */
const outlineOf = (plan: Plan | undefined) => JSON.stringify([plan?.project, plan?.tasks.map(({ id }) => id)]);

async function previewOf(id: string, body: string) {
  const shown = await readByPost<Submission>(url`/v1/requests/${id}/preview`, body);
  return { shown, outline: outlineOf(JSON.parse(body).plan) };
}

/** With no `edited` plan, the submission is its own preview. One with no `dir` cannot start. */
export function usePreview(submission: Submission, edited: Plan | undefined) {
  const body = useDebounced(edited && JSON.stringify({ plan: edited }));
  const { data, error, refetch } = useQuery({
    queryKey: ["preview", submission.id, body],
    queryFn: () => previewOf(submission.id, body ?? ""),
    enabled: body !== undefined,
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => (state.error || !state.data?.shown.dir) && POLL_MS.calm,
    meta: { isStatic: true },
  });
  if (!edited) return { shown: submission, isCurrent: true, refusal: undefined, refetch() {} };
  return {
    shown: data?.shown ?? submission,
    isCurrent: !error && data?.outline === outlineOf(edited),
    refusal: error?.message,
    refetch,
  };
}
