// Asking for more work on a project that has come to rest.

import { useState } from "react";
import { url } from "../data/api.ts";
import { fieldsOf } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Link } from "../data/router.tsx";
import type { Board } from "../data/schemas.ts";
import { boxOf, useRequestBox } from "../home/request-draft.ts";
import { AttachButton, AttachmentList } from "../parts/attachments.tsx";
import { CapFields } from "../parts/cap-fields.tsx";
import { Form, sendOnEnter } from "../parts/form.tsx";
import { Icon } from "../parts/icon.tsx";
import { ErrorMessage } from "../parts/states.tsx";

function FollowUpBox({ project }: { project: string }) {
  const { followUp: words } = useT().projectPage;
  const { given, setGiven, files, send, isPending, error } = useRequestBox(boxOf(project));
  const [hadCaps] = useState(Boolean(given.maxTokens || given.maxCost));
  return (
    <Form
      className="card composer follow-up"
      {...files.dropTarget}
      onChange={({ currentTarget }) => setGiven(fieldsOf(currentTarget))}
      onSend={() => send(url`/v1/projects/${project}/follow-up`, { ...given, review: true })}
    >
      <div className="entry">
        <textarea
          name="request"
          aria-label={words.label}
          placeholder={words.example}
          rows={1}
          defaultValue={given.request}
          onKeyDown={sendOnEnter}
        />
        <AttachButton files={files} />
        <button type="submit" className="primary" disabled={isPending || files.isUploading || !given.request}>
          {words.send}
        </button>
      </div>
      <AttachmentList files={files} />
      {given.request && (
        <details open={hadCaps}>
          <summary>{words.caps}</summary>
          <div className="fields">
            <CapFields given={given} />
          </div>
        </details>
      )}
      <ErrorMessage text={error?.message} />
    </Form>
  );
}

export function FollowUp({ board: { project, status, isDriven, report, tasks, followUp } }: { board: Board }) {
  const { followUp: words } = useT().projectPage;
  if (followUp)
    return (
      <div className="need" data-tone="attention">
        <Icon name="attention" />
        <p className="names">
          <b>{words.open}</b>
          <span className="muted">{followUp.request}</span>
        </p>
        <Link className="button" to={url`/requests/${followUp.id}`}>
          {words.see}
        </Link>
      </div>
    );
  const isAsking = tasks.some(({ waitingOn }) => waitingOn?.reason === "answer");
  const isAtRest = report !== "" && !isDriven && status !== "cancelled";
  return isAtRest && !isAsking && <FollowUpBox project={project} />;
}
