// Shows work as it goes on: a live view on a terminal, and one plain line an event otherwise.

import { eventText } from "../projects/event-text.ts";
import { drive, whileWatching } from "../projects/finalize.ts";
import type { ProjectRef } from "../projects/store.ts";
import { type ProjectFile, snapshotOf } from "../projects/views/project-file.ts";
import { type Event, type EventKinds, eventsAfter } from "../store/events.ts";
import type { Context } from "./context.ts";
import { graphView } from "./graph-view.ts";
import { oneLine } from "./terminal.ts";

type Reply = EventKinds["reply"];

const REFRESH_MS = 100;

/** The live view shows the present. These would be gone from it before they were read. */
const outlastsView = (event: Event) =>
  event.type === "notice" || (event.type === "task" && ["retrying", "reopened", "replanning"].includes(event.news));

/** Where each scope's events have been shown up to. */
export class Progress {
  private readonly shown = new Map<string, number>();

  /** Events up to `lastEventId` are older than this command. */
  constructor(
    private readonly context: Omit<Context, "progress" | "sender">,
    private readonly lastEventId: number,
  ) {}

  async whilePlanning<Result>(scopeId: string, planning: Promise<Result>): Promise<Result> {
    const look = () => this.tellNews(scopeId, "");
    this.context.terminal.tell(this.context.t.cli.planning, "dim");
    return whileWatching(planning, REFRESH_MS, look).finally(look);
  }

  /** Drives the projects, side by side, until each has ended or needs a person. */
  async drive(projects: ProjectRef[]): Promise<ProjectFile[]> {
    const { engine, terminal, t } = this.context;
    if (terminal.canRedraw) terminal.live = (await import("log-update")).createLogUpdate(process.stderr);
    const look = async () => {
      for (const { id, name } of projects) await this.tellNews(id, `[${name}] `);
      if (!terminal.live) return;
      const maxRows = Math.max(1, Math.floor(((process.stderr.rows || 24) - 2) / projects.length) - 2);
      const snapshots = await Promise.all(projects.map(({ id }) => snapshotOf(engine, id)));
      terminal.draw(
        snapshots.map((snapshot) => graphView(snapshot, engine.config, t, process.stderr, maxRows)).join("\n"),
      );
    };
    const driving = projects.map(({ id }) => drive(engine, id).then(({ file }) => file));
    try {
      // All have come to rest before a failure of one is passed on.
      await whileWatching(Promise.allSettled(driving), REFRESH_MS, look);
      await look();
      return await Promise.all(driving);
    } finally {
      terminal.live?.done();
      if (terminal.live) terminal.tell("");
      terminal.live = undefined;
    }
  }

  /** Tells what happens in conversations and in the projects that they start. Gives their replies. */
  async whileTalking(scopeIds: string[], talk: Promise<unknown>): Promise<Reply[]> {
    const replies: Reply[] = [];
    const look = () => this.tellTalk(scopeIds, (reply) => replies.push(reply));
    await whileWatching(talk, REFRESH_MS, look).finally(look);
    return replies;
  }

  async tellTalk(scopeIds: string[], onReply: (reply: Reply) => void): Promise<void> {
    for (const scopeId of this.context.engine.errands.scopeIds) await this.tellNews(scopeId, "· ");
    for (const scopeId of scopeIds) await this.tellNews(scopeId, "· ", onReply);
  }

  private async tellNews(scopeId: string, prefix: string, onReply?: (reply: Reply) => void): Promise<void> {
    const { engine, terminal, t } = this.context;
    for (const event of await eventsAfter(engine.store.db, this.shown.get(scopeId) ?? this.lastEventId, scopeId)) {
      // Two looks may overlap.
      if (event.id <= (this.shown.get(scopeId) ?? 0)) continue;
      if (event.type === "unplanned") continue;
      if (event.type === "reply") onReply?.(event);
      else if (!terminal.live) terminal.tell(prefix + oneLine(eventText(event, t)));
      else if (outlastsView(event)) terminal.tell(oneLine(eventText(event, t)), "yellow");
      this.shown.set(scopeId, event.id);
    }
  }
}
