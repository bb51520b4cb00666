import "./schedules.css";
import { durationText, intervalText } from "../../src/i18n/figures.ts";
import type { Messages } from "../../src/i18n/messages.ts";
import { url } from "../data/api.ts";
import { useInfo, useLiveQuery } from "../data/live.ts";
import { useApiMutation } from "../data/mutation.ts";
import { useT } from "../data/preferences.ts";
import { Link, navigate } from "../data/router.tsx";
import type { Job, JobRun } from "../data/schemas.ts";
import { Action, DialogAction } from "../parts/action.tsx";
import { DAY, MINUTE, useAssigneeText, When } from "../parts/labels.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Empty, ErrorMessage, Loaded } from "../parts/states.tsx";
import { Badge, RUN_TONES } from "../parts/status.tsx";
import { NewJob } from "./new-job.tsx";

const isRunning = (run: JobRun | null) => run?.status === "running";
const timeText = (time: string, t: Messages) =>
  new Date(time).toLocaleString(t.ui.locale, { ...DAY, ...MINUTE, timeZoneName: "short" });

function scheduleText({ schedule, enabled, nextRunAt }: Job, t: Messages): string {
  const next = !enabled ? t.cron.off : nextRunAt && t.cron.next(timeText(nextRunAt, t));
  if ("at" in schedule) return t.cron.once(timeText(schedule.at, t));
  const rule = "cron" in schedule ? `${schedule.cron} (${schedule.tz})` : t.cron.every(intervalText(schedule.everyMs));
  return next ? `${rule} · ${next}` : rule;
}

const Outcome = ({ run: { status } }: { run: JobRun }) => (
  <Badge tone={RUN_TONES[status]}>{useT().cron.outcome[status]}</Badge>
);

function Runs({ name }: { name: string }) {
  const { cron } = useT();
  const query = useLiveQuery<JobRun[]>(url`/v1/cron/${name}/runs`, (runs) => runs.some(isRunning));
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
  const assigneeText = useAssigneeText();
  const { schedules } = t.ui;
  const { name, enabled, work, lastRun } = job;
  const { mutate, error } = useApiMutation();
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
        <Action label={schedules.runNow} path={url`/v1/cron/${name}/run`} onDone={() => isOpen || navigate(page)} />
        <DialogAction
          label={schedules.remove}
          look="danger"
          question={schedules.removeQuestion}
          method="DELETE"
          path={url`/v1/cron/${name}`}
          onDone={() => isOpen && navigate("/schedules", { replace: true })}
        />
      </div>
      <ErrorMessage text={error?.message} />
      <p className={isOpen ? "lines" : "clipped"}>
        <span className="muted">
          {work.agentId ? assigneeText({ agentId: work.agentId }) : schedules.kinds[work.kind]}
        </span>{" "}
        {work.text}
      </p>
      {isOpen && <h2 className="heading">{schedules.runs}</h2>}
      {isOpen && <Runs name={name} />}
    </section>
  );
}

export function Schedules({ name }: { name: string }) {
  const { ui, cron } = useT();
  const query = useLiveQuery<Job[]>("/v1/cron", (jobs) => jobs.some(({ lastRun }) => isRunning(lastRun)));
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
            {name && !jobs.some((job) => job.name === name) && <ErrorMessage text={cron.unknown(name, undefined)} />}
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
