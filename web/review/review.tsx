// A request, from its planning until it is started or discarded.
import "./review.css";
import { useEffect } from "react";
import { url } from "../data/api.ts";
import { useDraft } from "../data/draft.ts";
import { useLiveQuery } from "../data/live.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { navigate } from "../data/router.tsx";
import type { Plan, Submission } from "../data/schemas.ts";
import { Graph } from "../graph/graph.tsx";
import { restoreRequest } from "../home/request-box.tsx";
import { Action, DialogAction } from "../parts/action.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Icon } from "../parts/icon.tsx";
import { Goal, useAssigneeText } from "../parts/labels.tsx";
import { ErrorMessage, Loaded, Spinner } from "../parts/states.tsx";
import { normalizedPlan, withNewTask } from "./edits.ts";
import { ListField, TaskEditor } from "./task-editor.tsx";

function Discard({ submission }: { submission: Submission }) {
  const { review } = useT().ui;
  function goBack() {
    restoreRequest(submission);
    navigate("/", { replace: true });
  }
  const discarding = { method: "DELETE", path: url`/v1/requests/${submission.id}`, onDone: goBack } as const;
  return submission.plan ? (
    <DialogAction {...discarding} label={review.discard} question={review.discardQuestion} />
  ) : (
    <Action {...discarding} label={review.backToRequest} />
  );
}

function PlanEditor({ submission, proposed }: { submission: Submission; proposed: Plan }) {
  const { id, notes = [], warnings = [] } = submission;
  const { ui, view } = useT();
  const { review } = ui;
  const assigneeText = useAssigneeText();
  const [plan, setPlan] = useDraft(`plan ${id}`, proposed);
  const { mutate, isPending, error } = useApiMutation(() => setPlan());
  const cards = plan.tasks.map(({ id, type, agentId = "main", dependsOn, description, run }) => ({
    ...{ id, dependsOn, tone: "idle" as const, status: "" },
    assignee: assigneeText({ type, agentId }),
    detail: description || run || "",
  }));
  return (
    <div className="plan">
      <Form
        id="plan"
        className="stack"
        onSend={() =>
          mutate({ path: url`/v1/requests/${id}/start`, body: plan === proposed ? {} : { plan: normalizedPlan(plan) } })
        }
      >
        <Field label={review.name}>
          <input
            value={plan.project ?? ""}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            onChange={({ target }) => setPlan({ ...plan, project: target.value })}
          />
        </Field>
        {proposed.setup && (
          <ListField label={review.setup} items={plan.setup} onChange={(setup) => setPlan({ ...plan, setup })} />
        )}
        {plan.tasks.map((task) => (
          <TaskEditor key={task.id} plan={plan} task={task} onChange={setPlan} />
        ))}
        <button type="button" className="quiet more" onClick={() => setPlan(withNewTask(plan))}>
          <Icon name="plus" /> {review.addTask}
        </button>
      </Form>
      <div className="stack overview">
        <Graph cards={cards} onOpen={(taskId) => document.getElementById(`task-${taskId}`)?.focus()} />
        {warnings.map((text) => (
          <p key={text} className="note" data-tone="attention">
            {text}
          </p>
        ))}
        <ul className="muted">
          {notes.map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      </div>
      <div className="buttons end decision">
        <ErrorMessage text={error?.message} />
        <span className="muted grows">{view.tasks(plan.tasks.length)}</span>
        {plan !== proposed && (
          <button type="button" className="quiet" onClick={() => setPlan()}>
            {review.undo}
          </button>
        )}
        <Discard submission={submission} />
        <button type="submit" form="plan" className="primary" disabled={isPending}>
          {review.start}
        </button>
      </div>
    </div>
  );
}

export function Review({ id }: { id: string }) {
  const { review, home } = useT().ui;
  const query = useLiveQuery<Submission>(
    url`/v1/requests/${id}`,
    ({ status }) => status === "planning" || status === "blocked",
  );
  const project = query.data?.project;
  useEffect(() => void (project && navigate(url`/projects/${project}`, { replace: true })), [project]);
  return (
    <div className="page">
      <Loaded query={query}>
        {(submission) => (
          <>
            <header>
              <h1>{review.title}</h1>
              <Goal text={submission.request} />
            </header>
            {submission.plan ? (
              <PlanEditor submission={submission} proposed={submission.plan} />
            ) : (
              <div className="empty">
                <ErrorMessage text={submission.status === "cancelled" ? home.requests.cancelled : submission.error} />
                {submission.status === "planning" && <Spinner text={review.planning} />}
                {submission.status === "planning" && <p>{review.planningHint}</p>}
                <Discard submission={submission} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
