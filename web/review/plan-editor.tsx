import { useQuery } from "@tanstack/react-query";
import { read, url } from "../data/api.ts";
import { useDraft } from "../data/draft.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import type { Board, Plan, Submission } from "../data/schemas.ts";
import { Graph } from "../graph/graph.tsx";
import { Field, Form, sendOnEnter } from "../parts/form.tsx";
import { Icon } from "../parts/icon.tsx";
import { useAssigneeText } from "../parts/labels.tsx";
import { ErrorMessage } from "../parts/states.tsx";
import { Background } from "./background.tsx";
import { Discard } from "./discard.tsx";
import { drawnTasks, normalizedPlan, withNewTask } from "./edits.ts";
import { usePreview } from "./preview.ts";
import { ListField, TaskEditor } from "./task-editor.tsx";

/** The ids of the tasks that a follow-up's project has already. */
function useEarlierIds(project: string | undefined): string[] | undefined {
  const { data } = useQuery({
    queryKey: ["earlier tasks", project],
    queryFn: async () => (await read<Board>(url`/v1/projects/${project ?? ""}/board`)).tasks.map(({ id }) => id),
    enabled: project !== undefined,
    gcTime: 0,
    meta: { isStatic: true },
  });
  return project === undefined ? [] : data;
}

function Overview({ plan, warnings, notes }: { plan: Plan; warnings: string[]; notes: string[] }) {
  const assigneeText = useAssigneeText();
  const cards = drawnTasks(plan).map(({ id, type, agentId = "main", dependsOn, description, run }) => ({
    ...{ id, dependsOn, tone: "idle" as const, status: "" },
    assignee: assigneeText({ type, agentId }),
    detail: description || run || "",
  }));
  return (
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
  );
}

/** What is in the box for a change. Once it is sent, `madeIn` is the revision that will have it. */
interface Change {
  text: string;
  madeIn?: number;
}

export function PlanEditor({ submission, proposed }: { submission: Submission; proposed: Plan }) {
  const { id, followsUp, answers = [] } = submission;
  const { ui, view, limits, planReview: words } = useT();
  const { review } = ui;
  // A change that the planner has made adds an answer, and so starts a new draft. One that failed brings this one back.
  const revision = answers.length;
  const [plan, setPlan] = useDraft(`plan ${id} ${revision}`, proposed);
  const [typed, setTyped] = useDraft<Change>(`change ${id}`, { text: "" });
  const change = typed.madeIn !== undefined && typed.madeIn <= revision ? "" : typed.text;
  const earlierIds = useEarlierIds(followsUp);
  const edited = plan === proposed ? undefined : normalizedPlan(plan);
  const { shown, isCurrent, refusal, refetch } = usePreview(submission, edited);
  const { mutate, isPending, error } = useApiMutation();
  if (!earlierIds) return null;

  const name = shown.plan?.project;
  const canStart = isCurrent && shown.dir !== undefined;
  const added = (shown.plan?.tasks ?? []).filter((task) => !plan.tasks.some((own) => own.id === task.id));
  const alsoRun = canStart && added.length > 0 ? [words.alsoRun(added.map((task) => task.id))] : [];
  const problem = refusal ?? (shown.dir === undefined ? shown.warnings?.join("\n") : undefined);
  // Start sends the plan, the name and the folder that are on the page, so nothing else can start. A follow-up is shown
  // merged with its project, and to merge that again could change what it retires.
  const sent = followsUp ? edited : { ...(edited ?? proposed), project: name };
  const start = () =>
    mutate(
      {
        path: url`/v1/requests/${id}/start`,
        body: { plan: sent, dir: shown.dir, revision },
      },
      { onError: () => refetch() },
    );
  function revise() {
    setTyped({ text: change, madeIn: revision + 1 });
    mutate(
      { path: url`/v1/requests/${id}/revise`, body: { change, plan: edited, revision } },
      { onError: () => setTyped({ text: change }) },
    );
  }
  const rewritten = plan.tasks
    .map(({ description }) => description)
    .filter((text) => text && !proposed.tasks.some(({ description }) => description === text));
  const dirText = shown.dir && limits.dir(shown.dir);
  const hasChange = change.trim() !== "";
  return (
    <>
      <Background submission={submission} plan={plan} />
      <div className="plan">
        <Form id="plan" className="stack" isReadOnly={isPending} onSend={start}>
          {!followsUp && (
            <Field label={review.name}>
              <input
                value={plan.project ?? ""}
                placeholder={name}
                onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
                onChange={({ target }) => setPlan({ ...plan, project: target.value })}
              />
            </Field>
          )}
          {canStart && name && edited?.project && name !== edited.project.normalize() && (
            <p role="status" className="note" data-tone="attention">
              {words.nameTaken(name)}
            </p>
          )}
          <p className="muted directory">{canStart && dirText}</p>
          {proposed.setup && (
            <ListField label={review.setup} items={plan.setup} onChange={(setup) => setPlan({ ...plan, setup })} />
          )}
          {plan.tasks.map((task) => (
            <TaskEditor key={task.id} plan={plan} task={task} earlierIds={earlierIds} onChange={setPlan} />
          ))}
          <button type="button" className="quiet more" onClick={() => setPlan(withNewTask(plan, earlierIds))}>
            <Icon name="plus" /> {review.addTask}
          </button>
        </Form>
        <Overview
          plan={plan}
          warnings={problem ? [] : [...alsoRun, ...(shown.warnings ?? [])]}
          notes={problem ? [] : (shown.notes ?? []).filter((note) => note !== dirText)}
        />
        <div className="buttons end decision">
          <ErrorMessage text={error?.message ?? problem} />
          <Form className="revision" isReadOnly={isPending} onSend={revise}>
            <textarea
              aria-label={words.change}
              placeholder={words.change}
              rows={1}
              value={change}
              onChange={({ target }) => setTyped({ text: target.value })}
              onKeyDown={sendOnEnter}
            />
            <button type="submit" className={hasChange ? "primary" : undefined} disabled={isPending || !hasChange}>
              {words.revise}
            </button>
          </Form>
          <span className="muted count">{view.tasks(plan.tasks.length)}</span>
          {edited && (
            <button type="button" className="quiet" onClick={() => setPlan()}>
              {review.undo}
            </button>
          )}
          <Discard submission={submission} unsent={[...rewritten, change].join("\n")} />
          <button
            type="submit"
            form="plan"
            className={hasChange ? undefined : "primary"}
            disabled={isPending || !canStart || hasChange}
          >
            {review.start}
          </button>
        </div>
      </div>
    </>
  );
}
