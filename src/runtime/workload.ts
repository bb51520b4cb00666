// Which scopes have work left, and which wait for which, at one moment.
import type { Load, Run } from "../sessions/store/runs.ts";
import { loadsOf, proxiedScopeOf, unfinishedRuns } from "../sessions/store/runs.ts";
import { openSends } from "../sessions/store/sends.ts";
import type { Db } from "../store/store.ts";

export class Workload {
  private readonly loads: Map<string, Load>;

  constructor(
    private readonly runs: readonly Run[],
    private readonly sends: readonly { from: string; to: string }[],
  ) {
    this.loads = loadsOf(runs);
  }

  static async read(db: Db): Promise<Workload> {
    return new Workload(await unfinishedRuns(db), await openSends(db));
  }

  /** Those that are busy or blocked. */
  get scopeIds(): Set<string> {
    return new Set([...this.loads.keys(), ...this.sends.map(({ from }) => from)]);
  }

  /** Whether something in the scope can move, or it is owed an answer that can still come. */
  isBusy(scopeId: string): boolean {
    const { loads, sends } = this;
    return (
      loads.get(scopeId) === "working" || sends.some(({ from, to }) => from === scopeId && loads.get(to) !== "blocked")
    );
  }

  /** The scopes that this one waits for: the projects that it has dispatched, and the sessions that it has sent to. */
  dependenciesOf(scopeId: string): string[] {
    return [
      ...this.runs.flatMap((run) => (run.scopeId === scopeId && proxiedScopeOf(run)) || []),
      ...this.sends.flatMap(({ from, to }) => (from === scopeId && this.isBusy(to) ? to : [])),
    ];
  }
}
