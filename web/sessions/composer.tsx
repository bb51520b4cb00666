import type { ReactNode } from "react";
import { url } from "../data/api.ts";
import { draftOf, saveDraft, useDraft } from "../data/draft.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import type { Sent } from "../data/schemas.ts";
import { unsentIn } from "../data/unsent.ts";
import { AttachButton, AttachmentList, attachmentsOf, saveAttachments, useAttachments } from "../parts/attachments.tsx";
import { Form, sendOnEnter } from "../parts/form.tsx";
import { ErrorMessage } from "../parts/states.tsx";

/** An existing chat, or the agent that a new one is with. */
type Addressee = { sessionKey: string } | { agentId: string };

/** A send that has had no answer. It is kept with the draft, so that a repeat is recognised after a reload too. */
interface Attempt {
  content: string;
  sessionKey: string;
  idempotencyKey: string;
}

/** A new chat's key is random, so that two tabs never pick the same. */
function attemptAt(to: Addressee, content: string, earlier: Attempt | undefined): Attempt {
  if (earlier?.content === content) return earlier;
  const idempotencyKey = crypto.randomUUID();
  const sessionKey = "sessionKey" in to ? to.sessionKey : `agent:${to.agentId}:chat-${idempotencyKey.slice(-12)}`;
  return { content, sessionKey, idempotencyKey };
}

/** Puts words before whatever the box of this chat holds. */
export function prependToDraft(sessionKey: string, texts: string[]): void {
  const key = `message ${sessionKey}`;
  saveDraft(key, [...texts, draftOf<string>(key)].filter(Boolean).join("\n\n"));
}

interface Props {
  to: Addressee;
  onSend(): void;
  /** `chatKey` is the chat that it was written in, which after /focus is not the session that got it. */
  onSent(sent: Sent, chatKey: string): void;
  /** Beside the button that sends. */
  children: ReactNode;
}

export function Composer({ to, onSend, onSent, children }: Props) {
  const { sessions } = useT().ui;
  const draftKey = "sessionKey" in to ? to.sessionKey : "new";
  const [text, setText] = useDraft(`message ${draftKey}`, "");
  const [attempt, setAttempt] = useDraft<Attempt | undefined>(`attempt ${draftKey}`, undefined);
  const files = useAttachments(draftKey);

  const { mutate, isPending, error } = useApiMutation((sent: Sent, { body = {} }) => {
    const chatKey = draftKey === "new" && !sent.isUnsaved ? sent.sessionKey : draftKey;
    // What was typed or attached meanwhile is the start of the next message.
    files.takeSent(body.attach);
    const nextText = unsentIn(draftOf(`message ${draftKey}`), String(body.message));
    const nextFiles = attachmentsOf(draftKey);
    setAttempt();
    setText();
    saveAttachments(draftKey, []);
    saveDraft(`message ${chatKey}`, nextText);
    saveAttachments(chatKey, nextFiles);
    onSent(sent, chatKey);
  });

  function send() {
    const body = { message: text, attach: files.paths, title: draftKey === "new" ? text : undefined };
    const next = attemptAt(to, JSON.stringify([to, body]), attempt);
    setAttempt(next);
    onSend();
    mutate({ path: url`/v1/sessions/${next.sessionKey}/messages`, body, idempotencyKey: next.idempotencyKey });
  }

  return (
    <Form className="card composer" onSend={send} {...files.dropTarget}>
      <textarea
        // biome-ignore lint/a11y/noAutofocus: writing is what the view is for
        autoFocus
        aria-label={sessions.message}
        placeholder={sessions.placeholder}
        rows={2}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={sendOnEnter}
      />
      <div className="extras">
        <AttachmentList files={files} />
        <ErrorMessage text={error?.message} />
      </div>
      <div className="buttons">
        <AttachButton files={files} />
        {children}
        <button type="submit" className="primary" disabled={isPending || files.isUploading || !text.trim()}>
          {sessions.send}
        </button>
      </div>
    </Form>
  );
}
