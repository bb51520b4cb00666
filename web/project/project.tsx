import "./project.css";
import { url } from "../data/api.ts";
import { useLiveQuery } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import { Link, navigate, useParam } from "../data/router.tsx";
import type { Board } from "../data/schemas.ts";
import { Graph } from "../graph/graph.tsx";
import { useAssigneeText } from "../parts/labels.tsx";
import { ErrorMessage, Loaded } from "../parts/states.tsx";
import { TASK_TONES, taskStatusOf, taskStatusText } from "../parts/status.tsx";
import { Changes } from "./changes.tsx";
import { Files } from "./files.tsx";
import { FollowUp } from "./follow-up.tsx";
import { Header } from "./header.tsx";
import { Log } from "./log.tsx";
import { NeedsYou, RunningNow } from "./overview-panels.tsx";
import { Proof } from "./proof.tsx";
import { ProjectReport } from "./report.tsx";
import { RoundPicker, useRound } from "./rounds.tsx";
import { TaskDrawer } from "./task-drawer.tsx";
import { TaskList } from "./task-list.tsx";
import { stateText } from "./task-text.ts";
import { Timeline } from "./timeline.tsx";

function TaskGraph({ board }: { board: Board }) {
  const t = useT();
  const assigneeText = useAssigneeText();
  const openId = useParam("task");
  const cards = board.tasks.map((task) => ({
    id: task.id,
    dependsOn: task.dependsOn,
    tone: TASK_TONES[taskStatusOf(task)],
    status: taskStatusText(taskStatusOf(task), t),
    assignee: assigneeText(task),
    detail: stateText(task, t) || task.title,
  }));
  return (
    <Graph cards={cards} criticalPath={board.criticalPath} openId={openId} onOpen={(task) => navigate({ task })} />
  );
}

const Report = ({ board }: { board: Board }) => (
  <div className="stack">
    <RoundPicker board={board} />
    <div className="card sheet">
      <ProjectReport project={board.project} round={useRound(board)} />
    </div>
  </div>
);

const VIEWS = {
  graph: TaskGraph,
  tasks: TaskList,
  timeline: Timeline,
  report: Report,
  proof: Proof,
  changes: Changes,
  files: Files,
  log: Log,
};
const TABS = ["graph", "tasks", "timeline", "report", "proof", "changes", "files", "log"] as const;
/** What is open in one view, and means nothing in another. */
const CLOSED = { file: undefined, from: undefined, before: undefined };

function Overview({ board }: { board: Board }) {
  const { project } = useT().ui;
  const asked = useParam("view");
  const openId = useParam("task");
  const tab = TABS.find((one) => one === asked) ?? "graph";
  const View = VIEWS[tab];
  const open = board.tasks.find(({ id }) => id === openId);
  return (
    <>
      <Header board={board} />
      {openId && !open && <ErrorMessage text={project.noTask(openId)} />}
      <NeedsYou board={board} />
      <RunningNow board={board} />
      <FollowUp board={board} />
      <nav className="tabs" aria-label={project.views}>
        {TABS.map((one) => (
          <Link key={one} to={{ view: one, ...CLOSED }} aria-current={one === tab ? "page" : undefined}>
            {project.tabs[one]}
          </Link>
        ))}
      </nav>
      <View board={board} />
      {open && <TaskDrawer key={open.id} board={board} task={open} />}
    </>
  );
}

export function Project({ name }: { name: string }) {
  const query = useLiveQuery<Board>(url`/v1/projects/${name}/board`, ({ isDriven }) => isDriven);
  return (
    <div className="page">
      <Loaded query={query}>{(board) => <Overview board={board} />}</Loaded>
    </div>
  );
}
