// A discord.js client that is destroyed while it is reconnecting goes on reconnecting, and drops the error listener of a
// socket that is still opening, which ends the process. Its shards offer no public way to prevent either.
import type { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { SimpleShardingStrategy } from "discord.js";

const CLOSE_MS = 1000;

interface Shard {
  connection: (EventEmitter & { terminate(): void }) | null;
  internalConnect(): Promise<void>;
}

export class StoppableShards extends SimpleShardingStrategy {
  constructor(
    manager: ConstructorParameters<typeof SimpleShardingStrategy>[0],
    private readonly ended: AbortSignal,
  ) {
    super(manager);
  }

  override async connect(): Promise<void> {
    if (!this.ended.aborted) await super.connect();
  }

  override async destroy(...options: Parameters<SimpleShardingStrategy["destroy"]>): Promise<void> {
    const shards: Shard[] = [...Reflect.get(this, "shards").values()];
    for (const shard of shards) {
      shard.internalConnect = async () => {};
      shard.connection?.on("error", () => {});
    }
    await Promise.race([super.destroy(...options), sleep(CLOSE_MS)]);
    for (const { connection } of shards) connection?.terminate();
  }
}
