// pg-boss. It carries a cluster's jobs and timers, gives a job to another worker when its holder's heartbeat stops, and
// knows which processes live.
import { setTimeout as sleep } from "node:timers/promises";
import { fromKysely, type Instance, type Job, type JobInsert, PgBoss } from "pg-boss";
import type { Owners } from "../store/owners.ts";
import type { connectionSettings } from "../store/postgres/pool.ts";
import type { Tx } from "../store/store.ts";

/** Each queue, with what its jobs hold. */
export interface Jobs {
  /** One turn of a run. `claim` is the run's fencing token when the job was made. */
  turns: { runId: string; claim: number; scopeId: string };
  /** A waiting run's time may be up. */
  timers: { runId: string };
  /** Supervises a scope until it has come to rest. */
  scopes: { scopeId: string };
}

type Handler<Name extends keyof Jobs> = (job: Job<Jobs[Name]>) => Promise<void>;

/** The owner of a scope that has a job. Some worker will get that, so this one is always alive. */
export const CLUSTER = "cluster";

const DAY_SECONDS = 86_400;
const QUEUE = {
  notify: true,
  // The least that pg-boss takes.
  heartbeatSeconds: 10,
  // A job fails only with its worker, and the engine counts those failures itself.
  retryLimit: 1_000_000,
  // The most that it takes. A job that lasts longer goes on as after a crash.
  expireInSeconds: 14 * DAY_SECONDS,
  retentionSeconds: 3650 * DAY_SECONDS,
  deleteAfterSeconds: 60,
};
const REFRESH_SECONDS = 2;
const WORK = {
  heartbeatRefreshSeconds: REFRESH_SECONDS,
  pollingIntervalSeconds: 0.5,
  notifyPollingIntervalSeconds: 0.5,
};
const SUPERVISE_MS = 1000;
/** When the database is back every heartbeat is overdue. The living get this long to send one. */
const GRACE_MS = 2.5 * REFRESH_SECONDS * 1000;
const KNOWN_ALIVE_MS = 500;
const PAGE = 1000;
const SILENT_SHOWN_MS = 3_600_000;

export class JobQueues implements Owners {
  private readonly boss: PgBoss;
  private readonly stopping = new AbortController();
  private readonly seenAliveAt = new Map<string, number>();
  /** How many outages there are, with the grace after each, in which nobody can be shown to be dead. */
  private doubts = 0;

  constructor(
    settings: ReturnType<typeof connectionSettings>,
    readonly self: string,
    readonly slots: number | undefined,
  ) {
    this.boss = new PgBoss({
      ...settings,
      schema: "muster_jobs",
      max: slots ? 3 : 1,
      instanceName: slots ? `worker ${slots}` : "command",
      // A process is taken for dead after three missed heartbeats.
      instanceHeartbeatSeconds: 3,
      useListenNotify: slots !== undefined,
      supervise: false,
      schedule: false,
      monitorIntervalSeconds: 1,
      maintenanceIntervalSeconds: 60,
      openTelemetry: { enabled: false },
    });
    // pg-boss retries by itself, and the store reports an outage.
    this.boss.on("error", () => {});
  }

  async start(): Promise<void> {
    const { boss } = this;
    await boss.start();
    const known = new Set((await boss.getQueues()).map(({ name }) => name));
    for (const name of ["turns", "timers", "scopes"]) if (!known.has(name)) await boss.createQueue(name, QUEUE);
    if (this.slots) this.supervise();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.boss.stop({ timeout: 2000 });
  }

  /** The jobs exist if and only if the transaction commits. */
  async add<Name extends keyof Jobs>(tx: Tx, name: Name, jobs: JobInsert<Jobs[Name]>[]): Promise<void> {
    if (jobs.length > 0) await this.boss.insert(name, jobs, { db: fromKysely(tx.db) });
  }

  /**
   * Handles up to `slots` jobs at once, until the signal is aborted. One of pg-boss's workers listens at a time, and takes
   * one job: with one for each slot, every new job would set off a query by each that is idle.
   */
  consume<Name extends keyof Jobs>(name: Name, slots: number, signal: AbortSignal, handle: Handler<Name>): void {
    const { boss } = this;
    let [busy, listener]: [number, Promise<string> | undefined] = [0, undefined];
    const stopListening = () => {
      listener?.then((id) => boss.offWork(name, { id, wait: false }));
      listener = undefined;
    };
    const listen = () => {
      if (signal.aborted || busy >= slots) return;
      listener ??= boss.work<Jobs[Name]>(name, WORK, async (jobs) => {
        busy++;
        stopListening();
        listen();
        await Promise.all(jobs.map(handle)).finally(() => {
          busy--;
          listen();
        });
      });
    };
    signal.addEventListener("abort", stopListening);
    listen();
  }

  /** No process is taken for dead until `GRACE_MS` after `outage` has settled. */
  distrustHeartbeats(outage: Promise<unknown>): void {
    this.doubts++;
    outage.then(() => sleep(GRACE_MS, undefined, { ref: false })).then(() => this.doubts--);
  }

  /** The workers that have not shut down in good order. One that is silent is listed for an hour. */
  async workers() {
    const isListed = ({ name, stoppedOn, heartbeatOn }: Instance) =>
      name?.startsWith("worker") && !stoppedOn && Date.now() - heartbeatOn.getTime() < SILENT_SHOWN_MS;
    return (await this.instances())
      .filter(isListed)
      .map(({ host, pid, name, live, workers, startedOn, heartbeatOn }) => ({
        host,
        pid,
        status: live ? ("up" as const) : ("silent" as const),
        slots: Number(name?.split(" ")[1]),
        busy: live ? workers.filter(({ queue, active }) => queue === "turns" && active > 0).length : 0,
        started: startedOn.toISOString(),
        heard: heartbeatOn.toISOString(),
      }));
  }

  async isAlive(owner: string | null): Promise<boolean> {
    if (owner === null || owner === CLUSTER || owner === this.self) return owner !== null;
    const key = `muster ${owner}`;
    if (Date.now() - (this.seenAliveAt.get(key) ?? 0) < KNOWN_ALIVE_MS) return true;
    const instances = await this.instances().catch(() => undefined);
    if (!instances || this.doubts > 0) return true;
    this.seenAliveAt.clear();
    for (const { applicationName, live } of instances)
      if (live) this.seenAliveAt.set(applicationName ?? "", Date.now());
    return this.seenAliveAt.has(key);
  }

  // pg-boss keeps the register.
  enter(): void {}
  leave(): void {}
  forget(): void {}

  private async instances(after?: string): Promise<Instance[]> {
    const page = await this.boss.getInstances({ limit: PAGE, after });
    return page.length < PAGE ? page : [...page, ...(await this.instances(page.at(-1)?.id))];
  }

  /** pg-boss would do this on a timer of its own, and after an outage take every job from its living holder. */
  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    this.distrustHeartbeats(Promise.resolve());
    while (!signal.aborted) {
      if (this.doubts === 0) await this.boss.supervise().catch(() => this.distrustHeartbeats(Promise.resolve()));
      await sleep(SUPERVISE_MS, undefined, { signal }).catch(() => {});
    }
  }
}
