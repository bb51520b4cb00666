import { url } from "../data/api.ts";
import { useLiveQuery } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { TaskDetail } from "../data/schemas.ts";
import { Action, DialogAction } from "../parts/action.tsx";

export const useTaskDetail = (project: string, id: string) =>
  useLiveQuery<TaskDetail>(url`/v1/projects/${project}/tasks/${id}`);

export function TaskActions({ project, detail: { id, actions } }: { project: string; detail: TaskDetail }) {
  const { task } = useT().ui;
  return actions.map((action) => {
    const common = { label: task.actions[action], path: url`/v1/projects/${project}/tasks/${id}/${action}` };
    if (action === "approve" || action === "retry") return <Action key={action} {...common} look="primary" />;
    const asking = { ...common, question: task.asks[action] };
    if (action === "skip") return <DialogAction key={action} {...asking} />;
    if (action !== "rerun")
      return <DialogAction key={action} {...asking} text={{ name: action === "reject" ? "note" : "result" }} />;
    return (
      <DialogAction
        key={action}
        {...asking}
        path={url`/v1/projects/${project}/rerun`}
        body={{ task: id }}
        text={{ name: "note", isOptional: true }}
      />
    );
  });
}
