import { type ReactNode, useState } from "react";
import { durationText, usageText } from "../../src/i18n/figures.ts";
import { reachableFrom } from "../../src/projects/scheduler/reachable.ts";
import { useT } from "../data/preferences.ts";
import { Link } from "../data/router.tsx";
import type { Board, Task, TaskDetail } from "../data/schemas.ts";
import { Drawer } from "../parts/drawer.tsx";
import { Icon } from "../parts/icon.tsx";
import { useAssigneeText } from "../parts/labels.tsx";
import { Result } from "../parts/markdown.tsx";
import { Question } from "../parts/question.tsx";
import { Loaded, usePage } from "../parts/states.tsx";
import { RUN_TONES, TASK_TONES, TaskBadge, taskStatusOf } from "../parts/status.tsx";
import { TranscriptOf } from "../parts/transcript.tsx";
import { FilesToApprove } from "./files.tsx";
import { TaskActions, useTaskDetail } from "./task-actions.tsx";
import { stateText } from "./task-text.ts";
import { workedMsOf } from "./working-time.ts";

const Part = ({ title, children }: { title: string; children: ReactNode }) => (
  <section className="stack tight">
    <h3 className="heading">{title}</h3>
    {children}
  </section>
);

/** Returns the root blockers: the awaited tasks that wait for no other. */
function causesOf({ tasks }: Board, blockers: string[]): string[] {
  const awaited = new Map(tasks.map(({ id, waitingOn }) => [id, waitingOn?.tasks ?? []]));
  const reached = reachableFrom(blockers, (id) => awaited.get(id) ?? []);
  return reached.slice(blockers.length).filter((id) => awaited.get(id)?.length === 0);
}

function Blockers({ title, board, ids }: { title: string; board: Board; ids: string[] }) {
  const t = useT();
  const wanted = new Set(ids);
  const [shown, more] = usePage(
    board.tasks.filter(({ id }) => wanted.has(id)),
    { size: 5 },
  );
  if (ids.length === 0) return null;
  return (
    <Part title={title}>
      <div className="card rows">
        {shown.map((task) => (
          <Link key={task.id} className="row" to={{ task: task.id }}>
            <span className="names">
              <b>{task.id}</b>
              <span className="muted">{stateText(task, t)}</span>
            </span>
            <TaskBadge task={task} />
          </Link>
        ))}
      </div>
      {more}
    </Part>
  );
}

function ResultOf({ project, id }: { project: string; id: string }) {
  return (
    <div className="card sheet">
      <Link className="strong" to={{ task: id }}>
        {id}
      </Link>
      <Loaded query={useTaskDetail(project, id)}>
        {({ result, isMarkdown }) => <Result text={result} isMarkdown={isMarkdown} />}
      </Loaded>
    </div>
  );
}

function ResultsToReview({ project, ids }: { project: string; ids: string[] }) {
  const [shown, more] = usePage(ids, { size: 3, step: 3 });
  return (
    <Part title={useT().ui.task.toJudge}>
      {shown.map((id) => (
        <ResultOf key={id} project={project} id={id} />
      ))}
      {more}
    </Part>
  );
}

function Attempts({ attempts }: Pick<TaskDetail, "attempts">) {
  const t = useT();
  const [picked, pick] = useState<number>();
  // Of the last attempt's candidates, the winner.
  const won = attempts.findIndex(({ number, status }) => number === attempts.at(-1)?.number && status === "success");
  const latest = won < 0 ? attempts.length - 1 : won;
  const index = picked ?? latest;
  const shown = attempts[index];
  if (!shown) return null;
  return (
    <Part title={t.ui.task.transcript}>
      <div className="buttons">
        {[...attempts.entries()].map(([at, { number, candidate, status, startedAt, endedAt, spans }]) => (
          <button
            key={at}
            type="button"
            className="chip"
            data-tone={RUN_TONES[status]}
            aria-pressed={at === index}
            title={t.standing[status]}
            onClick={() => pick(at === latest ? undefined : at)}
          >
            <Icon name={RUN_TONES[status]} />
            {t.view.attempt(number, candidate)}
            {startedAt && endedAt && ` · ${durationText(workedMsOf({ spans }))}`}
          </button>
        ))}
      </div>
      <TranscriptOf key={shown.sessionKey} sessionKey={shown.sessionKey}>
        {shown.error && (
          <p className="note" data-tone="bad">
            {shown.error}
          </p>
        )}
      </TranscriptOf>
    </Part>
  );
}

function Details({ board, task, detail }: { board: Board; task: Task; detail: TaskDetail }) {
  const t = useT();
  const { task: labels } = t.ui;
  const { description, run, result, error, checked = [] } = detail;
  const blockers = task.waitingOn?.tasks;
  const state = task.status === "failed" ? `${labels.hasFailed}\n${error}` : stateText(task, t);
  return (
    <>
      {!blockers && state && (
        <p className="note" data-tone={TASK_TONES[taskStatusOf(task)]}>
          {state}
        </p>
      )}
      <Question project={board.project} taskId={task.id} asked={task.waitingOn ?? {}} />
      <div className="buttons">
        <TaskActions project={board.project} detail={detail} />
      </div>
      {blockers && <Blockers title={labels.waitsFor} board={board} ids={blockers} />}
      {blockers && <Blockers title={labels.heldUpBy} board={board} ids={causesOf(board, blockers)} />}
      <Part title={labels.brief}>
        {description && <p className="lines">{description}</p>}
        {run && <pre>$ {run}</pre>}
      </Part>
      {task.waitingOn?.reason === "approval" && task.dependsOn.length > 0 && (
        <>
          <FilesToApprove board={board} checkpoint={task.id} />
          <ResultsToReview project={board.project} ids={task.dependsOn} />
        </>
      )}
      {result && (
        <Part title={labels.result}>
          <Result text={result} isMarkdown={detail.isMarkdown} />
          {detail.missing && (
            <p className="note" data-tone="attention">
              {detail.missing.map((text) => t.proof.missing(task.id, text)).join("\n")}
            </p>
          )}
          {checked.length > 0 && (
            <p className="note" data-tone="good">
              {labels.checked(checked.map((check) => labels.checks[check]))}
            </p>
          )}
        </Part>
      )}
      <Attempts attempts={detail.attempts} />
    </>
  );
}

export function TaskDrawer({ board, task }: { board: Board; task: Task }) {
  const t = useT();
  const assigneeText = useAssigneeText();
  const query = useTaskDetail(board.project, task.id);
  return (
    <Drawer title={task.id} param="task">
      <div className="buttons">
        <TaskBadge task={task} />
        <span className="grows">{assigneeText(task)}</span>
        {task.usage.inputTokens > 0 && <span className="muted">{usageText(task.usage, t)}</span>}
      </div>
      <Loaded query={query}>{(detail) => <Details board={board} task={task} detail={detail} />}</Loaded>
    </Drawer>
  );
}
