import { useQuery } from "@tanstack/react-query";
import { eventText } from "../../src/projects/notifications/event-text.ts";
import { read, url } from "../data/api.ts";
import { cache } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Board, Event } from "../data/schemas.ts";
import { When } from "../parts/labels.tsx";
import { Empty, Loaded, usePage } from "../parts/states.tsx";

/** Goes on from the last event that it has, so none is missed or repeated. */
function useEvents(project: string) {
  const queryKey = ["events", project];
  return useQuery({
    queryKey,
    async queryFn() {
      const events = [...(cache.getQueryData<Event[]>(queryKey) ?? [])];
      for (;;) {
        const page = await read<Event[]>(url`/v1/projects/${project}/events?after=${events.at(-1)?.id ?? 0}`);
        if (page.length === 0) return events;
        events.push(...page);
      }
    },
  });
}

function Events({ events }: { events: Event[] }) {
  const t = useT();
  const [shown, more] = usePage(events.toReversed());
  if (events.length === 0) return <Empty title={t.ui.project.noEvents} />;
  return (
    <div className="stack">
      <ol className="card rows log">
        {shown.map((event) => (
          <li key={event.id}>
            <When time={event.at} hasSeconds />
            <span>{eventText(event, t)}</span>
          </li>
        ))}
      </ol>
      {more}
    </div>
  );
}

export const Log = ({ board }: { board: Board }) => (
  <Loaded query={useEvents(board.project)}>{(events) => <Events events={events} />}</Loaded>
);
