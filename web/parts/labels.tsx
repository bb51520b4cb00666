// Labels and times that several views share.
import { useEffect, useState } from "react";
import type { Messages } from "../../src/i18n/messages.ts";
import { isOffline, useAgents } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Agent, Task } from "../data/schemas.ts";

type Assignee = Pick<Task, "agentId"> & Partial<Pick<Task, "type">>;

function assigneeText({ type, agentId }: Assignee, agents: Agent[] | undefined, t: Messages): string {
  if (type === "checkpoint") return t.view.person;
  if (type === "command") return t.view.command;
  const agent = agents?.find(({ id }) => id === agentId);
  return agent ? `${agent.emoji} ${agent.name}` : (agentId ?? "");
}

export function useAssigneeText(): (assignee: Assignee) => string {
  const agents = useAgents();
  const t = useT();
  return (assignee) => assigneeText(assignee, agents, t);
}

export const AgentOptions = () =>
  useAgents()?.map(({ id, name, emoji }) => <option key={id} value={id}>{`${emoji} ${name} (${id})`}</option>);

export const DAY = { year: "numeric", month: "short", day: "numeric" } as const;
export const MINUTE = { hour: "numeric", minute: "2-digit" } as const;

/** Leaves out what is the same as today. */
export function When({ time, hasSeconds = false }: { time: string; hasSeconds?: boolean }) {
  const { locale } = useT().ui;
  const [date, today] = [new Date(time), new Date()];
  const day = { ...DAY, year: date.getFullYear() === today.getFullYear() ? undefined : DAY.year };
  const options: Intl.DateTimeFormatOptions = {
    ...(date.toDateString() !== today.toDateString() && day),
    ...MINUTE,
    second: hasSeconds ? "2-digit" : undefined,
  };
  return <time dateTime={time}>{date.toLocaleString(locale, options)}</time>;
}

/** The current time, updated each second while it is needed and the server is reachable. */
export function useNow(isNeeded: boolean): number {
  const [now, setNow] = useState(Date.now);
  const isTicking = !isOffline.useValue() && isNeeded;
  useEffect(() => {
    if (!isTicking) return;
    setNow(Date.now());
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

export const Goal = ({ text }: { text: string | undefined }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to be able to scroll a long one
  <p className="goal" tabIndex={0}>
    {text}
  </p>
);
