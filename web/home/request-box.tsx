import { go } from "../data/address.tsx";
import { url } from "../data/api.ts";
import { useChange } from "../data/change.ts";
import { useDraft } from "../data/draft.ts";
import { useT } from "../data/preferences.ts";
import type { Submission } from "../data/shapes.ts";
import { CapFields } from "../parts/cap-fields.tsx";
import { Field, Form, sendOnEnter } from "../parts/form.tsx";
import { Problem } from "../parts/states.tsx";

export function RequestBox() {
  const { home } = useT().ui;
  const [text, setText] = useDraft("request", "");
  const { mutate, isPending, error } = useChange(({ id }: Submission) => {
    setText();
    go(url`/requests/${id}`);
  });
  return (
    <Form className="request" onSend={(fields) => mutate({ path: "/v1/projects", body: { ...fields, review: true } })}>
      <h1>{home.ask}</h1>
      <div className="card composer">
        <textarea
          name="request"
          aria-label={home.ask}
          placeholder={home.example}
          rows={3}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={sendOnEnter}
        />
        <div className="buttons">
          <span className="muted grows">{home.promise}</span>
          <button type="submit" className="primary" disabled={isPending || !text.trim()}>
            {home.submit}
          </button>
        </div>
      </div>
      <details>
        <summary>{home.options}</summary>
        <div className="fields">
          <Field label={home.dir}>
            <input name="dir" placeholder={home.newFolder} />
          </Field>
          <CapFields />
        </div>
      </details>
      <Problem text={error?.message} />
    </Form>
  );
}
