import { useState } from "react";
import { url } from "../data/api.ts";
import { draftOf, saveDraft, useDraft } from "../data/draft.ts";
import { fieldsOf, useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { navigate } from "../data/router.tsx";
import type { Submission } from "../data/schemas.ts";
import { CapFields } from "../parts/cap-fields.tsx";
import { Field, Form, sendOnEnter } from "../parts/form.tsx";
import { ErrorMessage } from "../parts/states.tsx";

/** Restores a sent request to the box, unless another is being typed there. */
export function restoreRequest({ id, request }: Submission): void {
  if (!draftOf<Record<string, string>>("request")?.request)
    saveDraft("request", draftOf(`request ${id}`) ?? { request });
}

export function RequestBox() {
  const { home } = useT().ui;
  const [given, setGiven] = useDraft<Record<string, string>>("request", {});
  const [hadOptions] = useState(Object.keys(given).some((name) => name !== "request"));
  const { mutate, isPending, error } = useApiMutation(({ id }: Submission) => {
    saveDraft(`request ${id}`, given);
    setGiven();
    navigate(url`/requests/${id}`);
  });
  return (
    <Form
      className="request"
      onChange={({ currentTarget }) => setGiven(fieldsOf(currentTarget))}
      onSend={(fields) => mutate({ path: "/v1/projects", body: { ...fields, review: true } })}
    >
      <h1>{home.ask}</h1>
      <div className="card composer">
        <textarea
          name="request"
          aria-label={home.ask}
          placeholder={home.example}
          rows={3}
          defaultValue={given.request}
          onKeyDown={sendOnEnter}
        />
        <div className="buttons">
          <span className="muted grows">{home.promise}</span>
          <button type="submit" className="primary" disabled={isPending || !given.request}>
            {home.submit}
          </button>
        </div>
      </div>
      <details open={hadOptions}>
        <summary>{home.options}</summary>
        <div className="fields">
          <Field label={home.dir}>
            <input name="dir" placeholder={home.newFolder} defaultValue={given.dir} />
          </Field>
          <CapFields given={given} />
        </div>
      </details>
      <ErrorMessage text={error?.message} />
    </Form>
  );
}
