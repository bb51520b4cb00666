// What is in the box for a request or a follow-up, how it is sent, and how one that is discarded comes back to it.
import { useRef } from "react";
import { url } from "../data/api.ts";
import { draftOf, saveDraft, useDraft } from "../data/draft.ts";
import { useApiMutation } from "../data/mutation.ts";
import { navigate } from "../data/router.tsx";
import type { Submission } from "../data/schemas.ts";
import { signal } from "../data/signal.ts";
import { unsentIn } from "../data/unsent.ts";
import { attachmentsOf, saveAttachments, useAttachments } from "../parts/attachments.tsx";

export const REQUEST = "request";

/** The draft key of a project's box for follow-ups, or else of the first page's box. */
export const boxOf = (project: string | undefined): string => (project ? `follow-up ${project}` : REQUEST);

export type Fields = Record<string, string>;

/** Set while the box holds two requests that the person has yet to look at. */
export const holdsTwo = signal(false);

/** A box's draft, and how to send it. What is typed or attached during the send stays, as the start of the next request. */
export function useRequestBox(box: string) {
  const [given, setGiven] = useDraft<Fields>(box, {});
  const files = useAttachments(box);
  const sent = useRef(given);
  const { mutate, isPending, error } = useApiMutation(({ id, project }: Submission, { body }) => {
    const [typed, sentFiles] = [draftOf<Fields>(box), files.takeSent(body?.attach)];
    const isUnchanged = !typed || typed === sent.current;
    setGiven(isUnchanged ? undefined : { ...typed, request: unsentIn(typed.request, sent.current.request) });
    if (project) return navigate(url`/projects/${project}`);
    // For `restoreRequest`.
    saveDraft(`${REQUEST} ${id}`, sent.current);
    saveAttachments(`${REQUEST} ${id}`, sentFiles);
    navigate(url`/requests/${id}`);
  });
  function send(path: string, body: object): void {
    sent.current = given;
    if (box === REQUEST) holdsTwo.set(false);
    mutate({ path, body: { ...body, attach: files.paths, ask: true } });
  }
  return { given, setGiven, files, send, isPending, error };
}

/** All that the person has said about a request. `unsent` is a change that they were still writing. */
const wordsOf = ({ request, answers = [] }: Submission, unsent = ""): string =>
  [request, ...answers.map(({ question, text }) => (question ? `${question} ${text}` : text)), unsent.trim()]
    .filter(Boolean)
    .join("\n");

/** What is being written in the box stays, and comes first. */
export function restoreRequest(submission: Submission, unsent?: string): void {
  const [box, key] = [boxOf(submission.followsUp), `${REQUEST} ${submission.id}`];
  const [sent, typed] = [draftOf<Fields>(key), draftOf<Fields>(box)];
  // The server's copy has its secrets masked.
  const words = wordsOf({ ...submission, request: sent?.request ?? submission.request }, unsent);
  const texts = new Set([typed?.request?.trim(), words.trim()].filter(Boolean));
  saveDraft(box, { ...sent, ...typed, request: [...texts].join("\n\n") });
  saveAttachments(box, [...attachmentsOf(box), ...attachmentsOf(key)]);
  if (box === REQUEST) holdsTwo.set(texts.size > 1);
  saveDraft(key);
  saveAttachments(key, []);
}
