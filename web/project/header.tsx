import { cachedPercent, costText, durationText } from "../../src/i18n/figures.ts";
import { url } from "../data/api.ts";
import { useT } from "../data/preferences.ts";
import { Link } from "../data/router.tsx";
import type { Board } from "../data/schemas.ts";
import { DialogAction } from "../parts/action.tsx";
import { Goal } from "../parts/labels.tsx";
import { ProjectBadge } from "../parts/status.tsx";
import { OutcomeBadge } from "./proof.tsx";
import { useWorkedMs } from "./working-time.ts";

const Worked = ({ board }: { board: Board }) => durationText(useWorkedMs(board));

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
    ["time", <Worked key="time" board={board} />],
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
          {board.outcome && (
            <Link to={{ view: "proof", round: undefined }}>
              <OutcomeBadge outcome={board.outcome} />
            </Link>
          )}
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
      {/* Under the project's name, a cancel would reach its follow-up. */}
      {(status === "active" || status === "blocked") && !board.followUp && (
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
