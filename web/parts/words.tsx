// Small things that several views word alike.
import { useEffect, useState } from "react";
import type { Messages } from "../../src/i18n/messages.ts";
import { useAgents } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Agent, Task } from "../data/shapes.ts";

type Doer = Pick<Task, "agentId"> & Partial<Pick<Task, "type">>;

export function doerText({ type, agentId }: Doer, agents: Agent[] | undefined, t: Messages): string {
  if (type === "checkpoint") return t.view.person;
  if (type === "command") return t.view.command;
  const agent = agents?.find(({ id }) => id === agentId);
  return agent ? `${agent.emoji} ${agent.name}` : (agentId ?? "");
}

export function useDoerText(): (doer: Doer) => string {
  const [agents, t] = [useAgents(), useT()];
  return (doer) => doerText(doer, agents, t);
}

export const activityText = ({ step, tool }: NonNullable<Task["activity"]>, t: Messages): string =>
  t.view.step(step, tool ? `${tool.name} ${tool.subject}` : t.view.thinking);

export function When({ time, hasSeconds = false }: { time: string; hasSeconds?: boolean }) {
  const { locale } = useT().ui;
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const options = { dateStyle: isToday ? undefined : "medium", timeStyle: hasSeconds ? "medium" : "short" } as const;
  return <time dateTime={time}>{date.toLocaleString(locale, options)}</time>;
}

/** The time, anew each second while it is needed. */
export function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now();
}
