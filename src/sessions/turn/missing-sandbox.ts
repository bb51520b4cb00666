// What a turn does where no sandbox works: it goes without commands, and the user and the report are told.
import { LRUCache } from "lru-cache";
import type { Deps } from "../../deps.ts";
import type { Messages } from "../../i18n/messages.ts";
import { recordNotice } from "../../store/events.ts";
import type { Confinement } from "../../tools/shell/confinement.ts";
import { unlessAborted } from "../../tools/unless-aborted.ts";
import { amendScope } from "../store/scopes.ts";
import type { TurnInput } from "./runner.ts";

export class MissingSandbox {
  private readonly toldScopeIds = new LRUCache<string, true>({ max: 1000 });

  constructor(private readonly deps: Deps<"store" | "agents">) {}

  /** How the turn's commands run or, for a planner, those of its plan. Refuses an attempt whose checks could not run. */
  async confinementOf({ session, scope, signal }: TurnInput, t: Messages): Promise<Confinement["type"] | undefined> {
    const { store, agents } = this.deps;
    const { scopeId, settings } = session;
    const setup = { ...session, scope };
    if (settings.forcedTool) return unlessAborted(agents.teamConfinement(setup), signal);
    // Before the agent is paid for work that could not be checked.
    if (settings.attempt?.verify.length) await unlessAborted(agents.checkShell(setup, []), signal);
    const confinement = await unlessAborted(agents.confinementOf(setup), signal);
    if (confinement?.type !== "withheld" && confinement?.type !== "scripted") return confinement?.type;
    const { type, cause } = confinement;
    if (!this.toldScopeIds.has(scopeId)) {
      this.toldScopeIds.set(scopeId, true);
      await store.transact(
        async (tx) => {
          recordNotice(tx, scopeId, t.sandbox[type](cause));
          if (type === "withheld") await amendScope(tx, scopeId, { lackedSandbox: true });
        },
        { lock: scopeId },
      );
    }
    return type;
  }
}
