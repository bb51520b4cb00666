// The sub-agents of a conversation, and theirs.
import { activityText, durationText } from "../../src/i18n/figures.ts";
import { url } from "../data/api.ts";
import { useT } from "../data/preferences.ts";
import { Link, useParam } from "../data/router.tsx";
import type { Descendant, Session } from "../data/schemas.ts";
import { Action, DialogAction } from "../parts/action.tsx";
import { Drawer } from "../parts/drawer.tsx";
import { useAssigneeText } from "../parts/labels.tsx";
import { usePage } from "../parts/states.tsx";
import { RunBadge } from "../parts/status.tsx";
import { TranscriptOf } from "../parts/transcript.tsx";

const INDENT_PX = 16;

export const isActive = ({ state }: Session): boolean =>
  ["queued", "running", "waiting", "capped", "blocked"].includes(state);

function Controls({ child }: { child: Descendant }) {
  const { sessions } = useT().ui;
  if (child.project)
    return (
      <Link className="button" to={url`/projects/${child.project}`}>
        {sessions.openProject}
      </Link>
    );
  return (
    <>
      <DialogAction
        label={sessions.steer}
        question={sessions.steerQuestion}
        text={{ name: "message" }}
        isHidden={!isActive(child)}
        path={url`/v1/sessions/${child.sessionKey}/steer`}
      />
      {isActive(child) && (
        <Action label={sessions.kill} look="danger" path={url`/v1/sessions/${child.sessionKey}/kill`} />
      )}
    </>
  );
}

function Branch({ child }: { child: Descendant }) {
  const t = useT();
  const assigneeText = useAssigneeText();
  return (
    <li className="card" style={{ marginLeft: (child.level - 1) * INDENT_PX }}>
      <Link className="row" to={{ child: child.sessionKey }}>
        <span className="names">
          <b>{child.label}</b>
          <span className="muted">
            {assigneeText(child)} · {durationText(child.runTimeMs)}
          </span>
          {child.activity && isActive(child) && <span className="muted">{activityText(child.activity, t)}</span>}
        </span>
        <RunBadge state={child.state} />
      </Link>
      <div className="buttons">
        <Controls child={child} />
      </div>
    </li>
  );
}

export function Tree({ descendants }: { descendants: Descendant[] }) {
  const { sessions } = useT().ui;
  const openKey = useParam("child");
  const open = descendants.find(({ sessionKey }) => sessionKey === openKey);
  const [shown, earlier] = usePage(descendants, { fromEnd: true });
  return (
    <>
      <section className="tree" aria-label={sessions.subagents} data-empty={descendants.length === 0}>
        <h2 className="heading">{sessions.subagents}</h2>
        {descendants.length === 0 && <p className="muted">{sessions.noSubagents}</p>}
        {earlier}
        <ul className="stack tight">
          {shown.map((child) => (
            <Branch key={child.sessionKey} child={child} />
          ))}
        </ul>
      </section>
      {open && (
        <Drawer key={open.sessionKey} title={open.label} param="child">
          <div className="buttons">
            <span className="grows">
              <RunBadge state={open.state} />
            </span>
            <Controls child={open} />
          </div>
          <TranscriptOf sessionKey={open.sessionKey} isChat />
        </Drawer>
      )}
    </>
  );
}
