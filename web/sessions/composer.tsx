import type { ReactNode } from "react";
import { url } from "../data/api.ts";
import { saveDraft, useDraft } from "../data/draft.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import type { Sent } from "../data/schemas.ts";
import { Form, sendOnEnter } from "../parts/form.tsx";
import { ErrorMessage } from "../parts/states.tsx";

interface Props {
  sessionKey: string;
  draftKey: string;
  onSent(sent: Sent): void;
  /** Beside the button that sends. */
  children: ReactNode;
}

export function Composer({ sessionKey, draftKey, onSent, children }: Props) {
  const { sessions } = useT().ui;
  const [text, setText] = useDraft(`message ${draftKey}`, "");
  const { mutate, isPending, error } = useApiMutation((sent: Sent, { body }) => {
    // What was typed meanwhile is the start of the next message.
    setText();
    saveDraft(`message ${sent.sessionKey}`, text.replace(String(body?.message), "").trimStart());
    onSent(sent);
  });
  return (
    <Form className="card composer" onSend={(body) => mutate({ path: url`/v1/sessions/${sessionKey}/messages`, body })}>
      <textarea
        name="message"
        // biome-ignore lint/a11y/noAutofocus: writing is what the view is for
        autoFocus
        aria-label={sessions.message}
        placeholder={sessions.placeholder}
        rows={2}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={sendOnEnter}
      />
      <ErrorMessage text={error?.message} />
      <div className="buttons end">
        {children}
        <button type="submit" className="primary" disabled={isPending || !text.trim()}>
          {sessions.send}
        </button>
      </div>
    </Form>
  );
}
