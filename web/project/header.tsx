import { cachedPercent, costText, durationText } from "../../src/i18n/figures.ts";
import { url } from "../data/api.ts";
import { useT } from "../data/preferences.ts";
import type { Board } from "../data/schemas.ts";
import { DialogAction } from "../parts/action.tsx";
import { Goal, useNow } from "../parts/labels.tsx";
import { ProjectBadge } from "../parts/status.tsx";

function Elapsed({ board: { created, updated, isDriven } }: { board: Board }) {
  const now = useNow(isDriven);
  return durationText((isDriven ? now : Date.parse(updated)) - Date.parse(created));
}

export function Header({ board }: { board: Board }) {
  const t = useT();
  const { project, locale } = t.ui;
  const { status, tasksDone, tasksTotal, usage } = board;
  const facts = [
    [
      "progress",
      <>
        {tasksDone} / {tasksTotal} <progress aria-label={project.facts.progress} value={tasksDone} max={tasksTotal} />
      </>,
    ],
    ["time", <Elapsed key="time" board={board} />],
    ["tokens", `${usage.inputTokens.toLocaleString(locale)} / ${usage.outputTokens.toLocaleString(locale)}`],
    ...(usage.cachedTokens ? [["cached", `${cachedPercent(usage)}%`] as const] : []),
    ["cost", usage.costUsd === null ? project.unknownCost : costText(usage, t)],
  ] as const;
  return (
    <header className="summary">
      <div className="about">
        <div className="buttons">
          <h1>{board.project}</h1>
          <span role="status">
            <ProjectBadge project={board} />
          </span>
        </div>
        {board.goal && <Goal text={board.goal} />}
      </div>
      <dl className="facts">
        {facts.map(([name, value]) => (
          <div key={name}>
            <dt>{project.facts[name]}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {(status === "active" || status === "blocked") && (
        <DialogAction
          label={project.cancel}
          look="danger"
          question={project.cancelQuestion}
          path={url`/v1/projects/${board.project}/cancel`}
        />
      )}
    </header>
  );
}
