// A request, from its planning until it is started or discarded.
import "./review.css";
import { useEffect } from "react";
import { go } from "../data/address.tsx";
import { url } from "../data/api.ts";
import { useChange } from "../data/change.ts";
import { useDraft } from "../data/draft.ts";
import { useLive } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Plan, Submission } from "../data/schemas.ts";
import { Graph } from "../graph/graph.tsx";
import { takeBack } from "../home/request-box.tsx";
import { Action, AskingAction } from "../parts/action.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Icon } from "../parts/icon.tsx";
import { Loaded, Problem, Working } from "../parts/states.tsx";
import { Goal, useDoerText } from "../parts/words.tsx";
import { tidied, withNewTask } from "./edits.ts";
import { ListField, TaskEditor } from "./task-editor.tsx";

function Discard({ submission }: { submission: Submission }) {
  const { review } = useT().ui;
  function goBack() {
    takeBack(submission);
    go("/", { replace: true });
  }
  const discarding = { method: "DELETE", path: url`/v1/requests/${submission.id}`, onDone: goBack } as const;
  return submission.plan ? (
    <AskingAction {...discarding} label={review.discard} question={review.discardQuestion} />
  ) : (
    <Action {...discarding} label={review.backToRequest} />
  );
}

function PlanEditor({ submission, proposed }: { submission: Submission; proposed: Plan }) {
  const { id, notes = [], warnings = [] } = submission;
  const { ui, view } = useT();
  const { review } = ui;
  const doerText = useDoerText();
  const [plan, setPlan] = useDraft(`plan ${id}`, proposed);
  const { mutate, isPending, error } = useChange(() => setPlan());
  const cards = plan.tasks.map(({ id, type, agentId = "main", dependsOn, description, run }) => ({
    ...{ id, dependsOn, tone: "idle" as const, status: "" },
    doer: doerText({ type, agentId }),
    detail: description || run || "",
  }));
  return (
    <div className="plan">
      <Form
        id="plan"
        className="stack"
        onSend={() =>
          mutate({ path: url`/v1/requests/${id}/start`, body: plan === proposed ? {} : { plan: tidied(plan) } })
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
        <Problem text={error?.message} />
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
  const { review } = useT().ui;
  const query = useLive<Submission>(
    url`/v1/requests/${id}`,
    ({ status }) => status === "planning" || status === "blocked",
  );
  const project = query.data?.project;
  useEffect(() => void (project && go(url`/projects/${project}`, { replace: true })), [project]);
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
                <Problem text={submission.error} />
                {!submission.error && <Working text={review.planning} />}
                {!submission.error && <p>{review.planningHint}</p>}
                <Discard submission={submission} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
