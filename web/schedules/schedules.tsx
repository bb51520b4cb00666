import "./schedules.css";
import { durationText, intervalText } from "../../src/i18n/figures.ts";
import type { Messages } from "../../src/i18n/messages.ts";
import { go, Link } from "../data/address.tsx";
import { url } from "../data/api.ts";
import { useChange } from "../data/change.ts";
import { useInfo, useLive } from "../data/live.ts";
import { useT } from "../data/preferences.ts";
import type { Firing, Job } from "../data/schemas.ts";
import { Action, AskingAction } from "../parts/action.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Empty, Loaded, Problem } from "../parts/states.tsx";
import { Badge, RUN_TONES } from "../parts/status.tsx";
import { DAY, MINUTE, useDoerText, When } from "../parts/words.tsx";
import { NewJob } from "./new-job.tsx";

const isRunning = (run: Firing | null) => run?.status === "running";
const timeText = (time: string, t: Messages) =>
  new Date(time).toLocaleString(t.ui.locale, { ...DAY, ...MINUTE, timeZoneName: "short" });

function scheduleText({ schedule, enabled, nextRunAt }: Job, t: Messages): string {
  const next = !enabled ? t.cron.off : nextRunAt && t.cron.next(timeText(nextRunAt, t));
  if ("at" in schedule) return t.cron.once(timeText(schedule.at, t));
  const rule = "cron" in schedule ? `${schedule.cron} (${schedule.tz})` : t.cron.every(intervalText(schedule.everyMs));
  return next ? `${rule} · ${next}` : rule;
}

const Outcome = ({ run: { status } }: { run: Firing }) => (
  <Badge tone={RUN_TONES[status]}>{useT().cron.outcome[status]}</Badge>
);

function Runs({ name }: { name: string }) {
  const { cron } = useT();
  const query = useLive<Firing[]>(url`/v1/cron/${name}/runs`, (runs) => runs.some(isRunning));
  return (
    <Loaded query={query}>
      {(runs) =>
        runs.length === 0 ? (
          <p className="muted">{cron.noRuns(name)}</p>
        ) : (
          runs.map((run) => (
            <article key={run.startedAt} className="run">
              <div className="buttons muted">
                <Outcome run={run} />
                <When time={run.startedAt} hasSeconds />
                {run.endedAt && <span>{durationText(Date.parse(run.endedAt) - Date.parse(run.startedAt))}</span>}
              </div>
              <Markdown text={run.text} />
            </article>
          ))
        )
      }
    </Loaded>
  );
}

function JobCard({ job, isOpen }: { job: Job; isOpen: boolean }) {
  const t = useT();
  const doerText = useDoerText();
  const { schedules } = t.ui;
  const { name, enabled, work, lastRun } = job;
  const { mutate, error } = useChange();
  const page = url`/schedules/${name}`;
  return (
    <section className="card job" aria-label={name}>
      <div className="buttons">
        <input
          type="checkbox"
          role="switch"
          aria-checked={enabled}
          aria-label={schedules.enabled(name)}
          checked={enabled}
          onChange={() => mutate({ path: url`/v1/cron/${name}/${enabled ? "disable" : "enable"}` })}
        />
        <Link className="names" to={isOpen ? "/schedules" : page} aria-expanded={isOpen}>
          <b>{name}</b>
          <span className="muted">{scheduleText(job, t)}</span>
        </Link>
        {lastRun && <Outcome run={lastRun} />}
        <Action label={schedules.runNow} path={url`/v1/cron/${name}/run`} onDone={() => isOpen || go(page)} />
        <AskingAction
          label={schedules.remove}
          look="danger"
          question={schedules.removeQuestion}
          method="DELETE"
          path={url`/v1/cron/${name}`}
          onDone={() => isOpen && go("/schedules", { replace: true })}
        />
      </div>
      <Problem text={error?.message} />
      <p className={isOpen ? "lines" : "clipped"}>
        <span className="muted">{work.agentId ? doerText({ agentId: work.agentId }) : schedules.kinds[work.kind]}</span>{" "}
        {work.text}
      </p>
      {isOpen && <h2 className="heading">{schedules.runs}</h2>}
      {isOpen && <Runs name={name} />}
    </section>
  );
}

export function Schedules({ name }: { name: string }) {
  const { ui, cron } = useT();
  const query = useLive<Job[]>("/v1/cron", (jobs) => jobs.some(({ lastRun }) => isRunning(lastRun)));
  const hasGateway = useInfo().data?.hasGateway ?? true;
  return (
    <div className="page narrow">
      <header className="buttons">
        <h1 className="grows">{ui.nav.schedules}</h1>
        <NewJob />
      </header>
      {!hasGateway && (
        <p className="note" data-tone="attention">
          {cron.noGateway}
        </p>
      )}
      <Loaded query={query}>
        {(jobs) => (
          <div className="stack">
            {name && !jobs.some((job) => job.name === name) && <Problem text={cron.unknown(name, undefined)} />}
            {jobs.length === 0 && <Empty title={ui.schedules.empty}>{ui.schedules.emptyHint}</Empty>}
            {jobs.map((job) => (
              <JobCard key={job.name} job={job} isOpen={job.name === name} />
            ))}
          </div>
        )}
      </Loaded>
    </div>
  );
}
