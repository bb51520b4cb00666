import "./transcript.css";
import { useQuery } from "@tanstack/react-query";
import { memo, type ReactNode, useEffect, useRef, useState } from "react";
import { read, url } from "../data/api.ts";
import { cache, POLL_MS } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Line, Transcript } from "../data/schemas.ts";
import { Markdown } from "./markdown.tsx";
import { ErrorMessage, Loaded, Spinner, usePage } from "./states.tsx";

const NEAR_END_PX = 60;

/** Fetches only the lines after those already loaded, so none is missed or repeated after a disconnection. */
function useTranscript(sessionKey: string) {
  const from = (position: number) => read<Transcript>(url`/v1/sessions/${sessionKey}/transcript?from=${position}`);
  const queryKey = ["transcript", sessionKey];
  return useQuery({
    queryKey,
    async queryFn() {
      const known = cache.getQueryData<Transcript>(queryKey);
      const latest = await from(known?.next ?? 0);
      if (!known) return latest;
      return known.id === latest.id ? { ...latest, lines: [...known.lines, ...latest.lines] } : from(0);
    },
    refetchInterval: ({ state: { data } }) => POLL_MS[data?.state === "running" ? "streaming" : "busy"],
  });
}

function argumentsOf(text: string): [string, string][] {
  try {
    const given = Object.entries(JSON.parse(text));
    return given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  } catch {
    return [["", text]];
  }
}

function Collapsible({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="folded" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

function Call({ call, result }: { call: Line; result: Line | undefined }) {
  const { ui } = useT();
  const given = argumentsOf(call.text);
  const summary = (
    <>
      <b>{call.tool}</b> {result?.isError && <em data-tone="bad">{ui.transcript.failed}</em>}{" "}
      {given[0]?.[1].slice(0, 200)}
    </>
  );
  return (
    <Collapsible summary={summary}>
      {given.length > 0 && <pre>{given.map(([name, value]) => (name ? `${name}: ${value}` : value)).join("\n")}</pre>}
      {result && <pre>{result.text}</pre>}
    </Collapsible>
  );
}

const Entry = memo(({ line, result }: { line: Line; result?: Line | undefined }) => {
  if (line.kind === "call") return <Call call={line} result={result} />;
  if (line.kind === "answer") return <Markdown text={line.text} />;
  if (line.kind === "message") return <p className="message">{line.text}</p>;
  return (
    <Collapsible summary={line.text.slice(0, 200)}>
      <pre>{line.text}</pre>
    </Collapsible>
  );
});

/** Each result joins its call. A model may use an id again in a later step. */
function entriesOf(lines: Line[]) {
  const entries: { at: number; line: Line; result?: Line }[] = [];
  for (const [at, line] of lines.entries()) {
    const call =
      line.kind === "result" && entries.findLast((entry) => entry.line.callId === line.callId && !entry.result);
    if (call) call.result = line;
    else entries.push({ at, line });
  }
  return entries;
}

/** Keeps the end in view as the content grows, unless the reader has scrolled away from it. */
function useAutoScroll(startsAtEnd: boolean) {
  const content = useRef<HTMLDivElement>(null);
  const [jumps] = useState(startsAtEnd);
  useEffect(() => {
    const pane = content.current?.closest(".scrolls");
    if (!content.current || !pane) return;
    let height = jumps ? 0 : pane.scrollHeight;
    const observer = new ResizeObserver(() => {
      if (pane.scrollTop + pane.clientHeight >= height - NEAR_END_PX) pane.scrollTop = pane.scrollHeight;
      height = pane.scrollHeight;
    });
    observer.observe(content.current);
    return () => observer.disconnect();
  }, [jumps]);
  return content;
}

interface Props {
  isChat?: boolean;
  /** Shown after the last line. */
  children?: ReactNode;
}

function Lines({ transcript, isChat = false, children }: Props & { transcript: Transcript }) {
  const { ui } = useT();
  const { lines, draft, unread, state, error } = transcript;
  const [entries, earlier] = usePage(entriesOf(lines), { fromEnd: true });
  const content = useAutoScroll(isChat || state === "running");
  return (
    <div ref={content} className="transcript">
      {earlier}
      <div role="log" aria-label={ui.task.transcript}>
        {entries.map(({ at, line, result }) =>
          at === 0 && !isChat ? (
            <Collapsible key={at} summary={ui.transcript.told}>
              <pre>{line.text}</pre>
            </Collapsible>
          ) : (
            <Entry key={at} line={line} result={result} />
          ),
        )}
      </div>
      {draft && <Markdown text={draft} />}
      {state === "running" && <Spinner text={ui.transcript.working} />}
      {unread.length > 0 && (
        <p className="message unread">
          {unread.join("\n\n")}
          <small>{ui.transcript.unread}</small>
        </p>
      )}
      {isChat && <ErrorMessage text={error} />}
      {state === "idle" && lines.length === 0 && !children && <p className="muted">{ui.transcript.empty}</p>}
      {children}
    </div>
  );
}

export function TranscriptOf({ sessionKey, ...rest }: Props & { sessionKey: string }) {
  const query = useTranscript(sessionKey);
  return (
    <Loaded query={query}>{(transcript) => <Lines key={transcript.id} transcript={transcript} {...rest} />}</Loaded>
  );
}
