// Shows work as it goes on: a live view on a terminal, and one plain line an event otherwise.

import { whilePolling } from "../polling.ts";
import type { ProjectRef } from "../projects/lifecycle.ts";
import { eventText } from "../projects/notifications/event-text.ts";
import type { Snapshot } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import { EventTail, type LoggedEvent } from "../store/event-log.ts";
import type { Event } from "../store/events.ts";
import type { Context } from "./context.ts";
import { oneLine } from "./terminal.ts";

export type Reply = Extract<LoggedEvent, { type: "reply" }>;

const REFRESH_MS = 100;

/** The live view shows only the present state, so these events are also printed as lines that stay. */
const outlastsView = (event: Event) =>
  event.type === "notice" || (event.type === "task" && ["retrying", "reopened", "replanning"].includes(event.news));

export class Progress {
  private readonly tails = new Map<string, EventTail>();

  /** Events up to `lastEventId` are older than this command. */
  constructor(
    private readonly context: Omit<Context, "progress" | "sender">,
    private readonly lastEventId: number,
  ) {}

  /** Settles when the request has started, needs an answer or approval, or cannot go on. */
  async followPlanning(id: string): Promise<Snapshot | RequestView> {
    const { engine, terminal, t } = this.context;
    // Once it has started, its events are shown under the project's name.
    const poll = async () => void ((await engine.projectViews.header(id))?.request && (await this.showEvents(id, "")));
    terminal.log(t.cli.planning, "dim");
    return whilePolling(engine.projects.waitForPlan(id), REFRESH_MS, poll).finally(poll);
  }

  /** Shows the projects side by side, until each has ended or needs a person. */
  async followProjects(
    projects: ProjectRef[],
    orUntil?: () => Promise<boolean>,
  ): Promise<PromiseSettledResult<Snapshot | RequestView>[]> {
    const { engine, terminal, t } = this.context;
    if (terminal.canRedraw) terminal.live = (await import("log-update")).createLogUpdate(process.stderr);
    const poll = async () => {
      for (const { id, name } of projects) await this.showEvents(id, `[${name}] `);
      if (!terminal.live) return;
      const { graphView } = await import("./graph-view.ts");
      const maxRows = Math.max(1, Math.floor(((process.stderr.rows || 24) - 2) / projects.length) - 2);
      const snapshots = await Promise.all(projects.map(({ id }) => engine.projectViews.snapshot(id)));
      const graphs = snapshots.map((snapshot) => graphView(snapshot, engine.config, t, process.stderr, maxRows));
      terminal.draw(graphs.join("\n"));
    };
    try {
      const settled = Promise.allSettled(projects.map(({ id }) => engine.projects.wait(id, orUntil)));
      const results = await whilePolling(settled, REFRESH_MS, poll);
      await poll();
      return results;
    } finally {
      terminal.live?.done();
      if (terminal.live) terminal.log("");
      terminal.live = undefined;
    }
  }

  async followProject(project: ProjectRef, orUntil?: () => Promise<boolean>): Promise<Snapshot | RequestView> {
    const [result] = await this.followProjects([project], orUntil);
    return result?.status === "fulfilled" ? result.value : Promise.reject(result?.reason);
  }

  /** Shows what happens in these scopes, which may grow meanwhile, until `talk` settles. Returns their replies. */
  async followTalk(scopeIds: ReadonlySet<string>, talk: Promise<unknown>): Promise<Reply[]> {
    const replies: Reply[] = [];
    const poll = async () => void replies.push(...(await this.showTalk(scopeIds)));
    await whilePolling(talk, REFRESH_MS, poll).finally(poll);
    return replies;
  }

  /** The first scope is the conversation's own, and is shown last, after what it has waited for. */
  async showTalk(scopeIds: ReadonlySet<string>): Promise<Reply[]> {
    const replies = [];
    for (const scopeId of [...scopeIds].reverse()) replies.push(...(await this.showEvents(scopeId, "· ")));
    return replies;
  }

  private async showEvents(scopeId: string, prefix: string): Promise<Reply[]> {
    const { engine, terminal, t } = this.context;
    const tail = this.tails.get(scopeId) ?? new EventTail(engine.store, this.lastEventId, scopeId);
    this.tails.set(scopeId, tail);
    const replies = [];
    for await (const event of tail.read()) {
      // `followRequest` prints a request's failure, question and plan in full. The prefix is empty only for a request.
      if (event.type === "unplanned" || (prefix === "" && (event.type === "asked" || event.type === "planned")))
        continue;
      if (event.type === "reply") replies.push(event);
      else if (!terminal.live) terminal.log(prefix + oneLine(eventText(event, t)));
      else if (outlastsView(event)) terminal.log(oneLine(eventText(event, t)), "yellow");
    }
    return replies;
  }
}
