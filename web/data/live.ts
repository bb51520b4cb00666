// Keeps what is on the screen current. An event only says that it is time to ask again, so one that is missed or repeated
// can do no harm. What has no event, such as an agent's next step, is asked for by the clock.
import { QueryClient, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { read } from "./api.ts";
import type { Agent, Info } from "./schemas.ts";
import { signal } from "./signal.ts";

export const PACE_MS = { streaming: 250, busy: 1000, calm: 5000 };
const MIN_REST_MS = 150;
/** Muster answers on the thread that also schedules, so a large project is asked for less often. */
const REST_PER_WORK = 4;

// The browser may well be offline, with Muster on this machine.
export const cache = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

export const isOffline = signal(false);

export const useLive = <Data>(path: string, isBusy: (data: Data) => boolean = () => false) =>
  useQuery({
    queryKey: [path],
    queryFn: () => read<Data>(path),
    refetchInterval: ({ state: { data } }) => PACE_MS[data && isBusy(data) ? "busy" : "calm"],
  });

/** For what only changes with the config. */
const useSettled = <Data>(path: string) =>
  useQuery({ queryKey: [path], queryFn: () => read<Data>(path), staleTime: PACE_MS.calm, meta: { isSettled: true } });

export const useInfo = () => useSettled<Info>("/v1/info");
export const useAgents = () => useSettled<Agent[]>("/v1/agents").data;

export const refresh = () =>
  cache.invalidateQueries({ predicate: ({ meta, state }) => !meta?.isSettled || state.status === "error" });

let [isRefreshing, isOutdated] = [false, false];

async function refreshSoon(): Promise<void> {
  isOutdated = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isOutdated) {
    isOutdated = false;
    const start = performance.now();
    await refresh();
    const restMs = Math.max(MIN_REST_MS, REST_PER_WORK * (performance.now() - start));
    await new Promise((resolve) => setTimeout(resolve, Math.min(restMs, PACE_MS.calm)));
  }
  isRefreshing = false;
}

function listen(): () => void {
  let retry: number | undefined;
  const open = (): EventSource => {
    const opened = new EventSource("/v1/events");
    opened.onmessage = refreshSoon;
    opened.onopen = () => {
      isOffline.set(false);
      refreshSoon();
    };
    // The browser's own retries end for good at the first refusal.
    opened.onerror = () => {
      isOffline.set(true);
      opened.close();
      retry = window.setTimeout(() => (source = open()), PACE_MS.busy);
    };
    return opened;
  };
  let source = open();
  return () => {
    clearTimeout(retry);
    source.close();
  };
}

const isVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => isVisible.set(!document.hidden));

/** A browser allows a host six connections, so hidden tabs give theirs up. */
export function useEventStream(): void {
  const isWatched = isVisible.useValue();
  useEffect(() => (isWatched ? listen() : undefined), [isWatched]);
}
