// What needs a person, and what is running.

import { url } from "../data/api.ts";
import { useT } from "../data/preferences.ts";
import { Link } from "../data/router.tsx";
import type { Board, Task } from "../data/schemas.ts";
import { Action, DialogAction } from "../parts/action.tsx";
import { CapFields } from "../parts/cap-fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { useAssigneeText } from "../parts/labels.tsx";
import { usePage } from "../parts/states.tsx";
import { TASK_TONES } from "../parts/status.tsx";
import { TaskActions, useTaskDetail } from "./task-actions.tsx";
import { stateText } from "./task-text.ts";

const MAX_SHOWN = 3;

function Decision({ project, task }: { project: string; task: Task }) {
  const t = useT();
  const detail = useTaskDetail(project, task.id).data;
  const tone = TASK_TONES[task.status];
  return (
    <div className="need" data-tone={tone}>
      <Icon name={tone} />
      <Link className="names" to={{ task: task.id }}>
        <span>
          <b>{task.id}</b> {task.status === "failed" ? t.events.news.failed : stateText(task, t)}
        </span>
        <span className="muted">{task.error || task.title}</span>
      </Link>
      <div className="buttons">{detail && <TaskActions project={project} detail={detail} />}</div>
    </div>
  );
}

function ResumeBanner({ board, isCapped, why }: { board: Board; isCapped: boolean; why: string | undefined }) {
  const { project } = useT().ui;
  const resume = { path: url`/v1/projects/${board.project}/resume`, look: "primary" } as const;
  return (
    <div className="need" data-tone="attention">
      <Icon name="attention" />
      <p className="grows">{why ?? project.paused}</p>
      <div className="buttons">
        {isCapped ? (
          <DialogAction {...resume} label={project.raiseCap} question={project.raiseCap} confirm={project.resume}>
            <CapFields />
          </DialogAction>
        ) : (
          <Action {...resume} label={project.resume} />
        )}
      </div>
    </div>
  );
}

export function NeedsYou({ board }: { board: Board }) {
  const { attention } = useT().ui.home.groups;
  const asking = board.tasks.filter(({ status }) => status === "waiting" || status === "failed");
  const [shown, more] = usePage(asking, { size: MAX_SHOWN, step: MAX_SHOWN });
  const reasons = new Set(board.tasks.map(({ waitingOn }) => waitingOn?.reason));
  const lacksModel = board.tasks.find(({ waitingOn, activity }) => waitingOn?.reason === "provider" && !activity);
  const why =
    reasons.has("cap") || lacksModel ? (board.blockedReason?.split("\n").at(-1) ?? lacksModel?.error) : undefined;
  const isHalted = lacksModel || reasons.has("cap") || reasons.has("resume");
  if (board.status === "cancelled" || (asking.length === 0 && !isHalted)) return null;
  return (
    <section aria-label={attention}>
      <h2 className="heading">{attention}</h2>
      <div className="stack tight">
        {isHalted && <ResumeBanner board={board} isCapped={reasons.has("cap")} why={why} />}
        {shown.map((task) => (
          <Decision key={task.id} project={board.project} task={task} />
        ))}
        {more}
      </div>
    </section>
  );
}

/** It keeps its height while the project is driven, so that what is below does not jump between tasks. */
export function RunningNow({ board }: { board: Board }) {
  const t = useT();
  const assigneeText = useAssigneeText();
  const running = board.tasks.filter(({ activity }) => activity);
  const wait = running.find(({ activity }) => activity?.provider)?.activity?.provider;
  if (!board.isDriven) return null;
  return (
    <section aria-label={t.ui.project.running}>
      <h2 className="heading">
        {t.ui.project.running}{" "}
        <Link className="muted" to={{ view: "tasks", status: "in-progress" }}>
          {running.length}
        </Link>
      </h2>
      {wait && (
        <div className="need" data-tone="attention">
          <Icon name="attention" />
          <p className="grows">{t.outage.waiting(wait)}</p>
        </div>
      )}
      <div className="running">
        {running.slice(0, 2 * MAX_SHOWN).map((task) => (
          <Link key={task.id} className="card" to={{ task: task.id }} data-tone="busy">
            <Icon name="busy" />
            <span className="names">
              <span>
                <b>{task.id}</b> <span className="muted">{assigneeText(task)}</span>
              </span>
              <span className="muted">{stateText(task, t)}</span>
            </span>
          </Link>
        ))}
      </div>
    </section>
  );
}
