import type { Deps } from "../deps.ts";
import type { TurnInput } from "../sessions/turn.ts";
import type { Access } from "../tools/access.ts";
import type { ChangeGuard } from "../tools/change-guard.ts";

export class History {
  constructor(private readonly deps: Deps<"config" | "store">) {}

  guardFor({ signal }: TurnInput, _access: Access): ChangeGuard {
    return {
      prepare: async () => {},
      changeFile: async (_, change) => {
        const unlock = await this.deps.store.lock("edits", signal);
        return change().finally(unlock);
      },
      beginAction: async () => ({ readOnly: [], end: async () => {} }),
      isStale: async () => false,
    };
  }
}
