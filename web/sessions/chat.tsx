import { useState } from "react";
import { url } from "../data/api.ts";
import { useAgents, useLiveQuery } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import { Link, navigate } from "../data/router.tsx";
import type { Family, Sent, Session } from "../data/schemas.ts";
import { signal } from "../data/signal.ts";
import { Action } from "../parts/action.tsx";
import { Icon } from "../parts/icon.tsx";
import { AgentOptions, useAssigneeText } from "../parts/labels.tsx";
import { Loaded } from "../parts/states.tsx";
import { RunBadge } from "../parts/status.tsx";
import { TranscriptOf } from "../parts/transcript.tsx";
import { Composer } from "./composer.tsx";
import { isActive, Tree } from "./tree.tsx";

export const nameOf = (sessionKey: string): string => sessionKey.split(":").slice(2).join(":");

/** The answer to a slash command is in no transcript. It shows until the next message. */
const lastSent = signal<Sent | undefined>(undefined);

/** An agent's first conversation is its main one, which `muster chat` opens too. */
function freeKey(agentId: string, sessions: Session[]): string {
  const keyOf = (number: number) => `agent:${agentId}:${number === 1 ? "main" : `chat-${number}`}`;
  let number = 1;
  while (sessions.some(({ sessionKey }) => sessionKey === keyOf(number))) number++;
  return keyOf(number);
}

export function NewChat({ sessions }: { sessions: Session[] }) {
  const { sessions: labels } = useT().ui;
  const agents = useAgents() ?? [];
  const [picked, pick] = useState<string>();
  const agentId = picked ?? agents.find((agent) => agent.default)?.id ?? "main";
  function open(sent: Sent) {
    lastSent.set(sent);
    navigate(url`/sessions/${sent.sessionKey}`);
  }
  return (
    <div className="new-chat stack">
      <h1>{labels.newChat}</h1>
      <p className="muted">{labels.none}</p>
      <Composer sessionKey={freeKey(agentId, sessions)} draftKey="new" onSent={open}>
        <select aria-label={labels.agent} value={agentId} onChange={({ target }) => pick(target.value)}>
          <AgentOptions />
        </select>
      </Composer>
    </div>
  );
}

function Conversation({ family }: { family: Family }) {
  const { ui } = useT();
  const assigneeText = useAssigneeText();
  const sent = lastSent.useValue();
  const { sessionKey, state } = family;
  return (
    <div className="chat">
      <header className="buttons">
        <Link className="button quiet square back" to="/sessions" aria-label={ui.back}>
          <Icon name="back" />
        </Link>
        <h1>{assigneeText(family)}</h1>
        <span className="muted grows clipped">{nameOf(sessionKey)}</span>
        {isActive(family) && <RunBadge state={state} />}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to be able to scroll it */}
      <div className="scrolls" tabIndex={0}>
        <TranscriptOf sessionKey={sessionKey} isChat>
          {sent?.sessionKey === sessionKey && sent.reply && <pre role="status">{sent.reply}</pre>}
        </TranscriptOf>
      </div>
      <Composer sessionKey={sessionKey} draftKey={sessionKey} onSent={lastSent.set}>
        {isActive(family) && <Action label={ui.sessions.stop} path={url`/v1/sessions/${sessionKey}/kill`} />}
      </Composer>
    </div>
  );
}

export function Chat({ sessionKey }: { sessionKey: string }) {
  const query = useLiveQuery<Family>(url`/v1/sessions/${sessionKey}`, (family) =>
    [family, ...family.descendants].some(isActive),
  );
  return (
    <Loaded query={query}>
      {(family) => (
        <>
          <Conversation family={family} />
          <Tree descendants={family.descendants} />
        </>
      )}
    </Loaded>
  );
}
