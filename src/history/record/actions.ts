// The actions that are under way in a directory, in any process: one small file for each, which outlives a crash.
// What changes while an action lasts is its round's doing. All else is the user's.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { writeFile } from "../../input/write.ts";
import type { Owners } from "../../store/owners.ts";

const HEARTBEAT_MS = 1000;
const STAMP = ".ended";

const markerSchema = z.object({
  roundId: z.string(),
  /** In a project. It is empty for the final check, which is no task's. */
  taskId: z.string().optional(),
  /** The process that will end it. One that has given up on that has removed its name. */
  owner: z.string().nullable(),
  beganAt: z.number(),
  /** For a file tool: all that it can change. */
  only: z.array(z.string()).optional(),
  /** No change there is its own: it was not recorded before it began, or the sandbox protects it. */
  skipped: z.array(z.string()),
});

export type Marker = z.output<typeof markerSchema>;

export interface OpenAction extends Marker {
  file: string;
  /** Set if nobody is going to end it: the last moment at which it can have changed anything. */
  endedAt?: number;
}

export const endStampOf = ({ file }: OpenAction): string => file + STAMP;

export class Actions {
  private readonly heartbeats = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly folder: string,
    private readonly owners: Owners,
  ) {}

  async open(given: Omit<Marker, "owner" | "beganAt">): Promise<OpenAction> {
    const marker = { ...given, beganAt: Date.now() };
    const [file, owner] = [path.join(this.folder, `${randomUUID()}.json`), this.owners.self];
    await writeFile(file, JSON.stringify({ ...marker, owner }));
    const beat = () => fs.utimes(file, new Date(), new Date(), () => {});
    this.heartbeats.set(file, setInterval(beat, HEARTBEAT_MS).unref());
    return { ...marker, owner, file };
  }

  /** Marks an action as ended but not recorded. The next holder of the history's lock records it. */
  async abandon(action: OpenAction): Promise<void> {
    const { file, ...marker } = action;
    this.stopHeartbeat(file);
    await writeFile(endStampOf(action), "");
    await writeFile(file, JSON.stringify({ ...marker, owner: null }));
  }

  remove(action: OpenAction): void {
    this.stopHeartbeat(action.file);
    for (const file of [action.file, endStampOf(action)]) fs.rmSync(file, { force: true });
  }

  async list(): Promise<OpenAction[]> {
    const files = fs.existsSync(this.folder)
      ? fs.readdirSync(this.folder).map((name) => path.join(this.folder, name))
      : [];
    const actions: OpenAction[] = [];
    for (const file of files) {
      // A command's watcher may write its stamp after the action has been removed.
      if (file.endsWith(STAMP) && !files.includes(file.slice(0, -STAMP.length))) fs.rmSync(file, { force: true });
      if (!file.endsWith(".json")) continue;
      const action: OpenAction = { ...markerSchema.parse(JSON.parse(fs.readFileSync(file, "utf8"))), file };
      if (!(await this.owners.isAlive(action.owner))) {
        const stamp = fs.statSync(endStampOf(action), { throwIfNoEntry: false });
        action.endedAt = stamp?.mtimeMs ?? fs.statSync(file).mtimeMs + 3 * HEARTBEAT_MS;
      }
      actions.push(action);
    }
    return actions;
  }

  private stopHeartbeat(file: string): void {
    clearInterval(this.heartbeats.get(file));
    this.heartbeats.delete(file);
  }
}
