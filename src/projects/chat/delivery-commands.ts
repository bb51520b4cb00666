// `/pr` and `/apply`: for a project by its name, or else the last one that the conversation set to work.

import type { Deps } from "../../deps.ts";
import { roundsSetOffBy } from "../../history/rounds.ts";
import { UserError } from "../../i18n/messages.ts";
import type { SlashCommands } from "../../sessions/commands/slash.ts";
import { requireTopLevel } from "../../sessions/commands/slash.ts";
import type { Caller } from "../../sessions/tools/define.ts";
import { appliedText, pullRequestText } from "../delivery/texts.ts";

export function deliveryCommands(deps: Deps<"store" | "delivery" | "projectViews">): SlashCommands {
  const { store, delivery, projectViews } = deps;

  async function projectFor(name: string, caller: Caller) {
    requireTopLevel(caller);
    if (name.trim()) return projectViews.findPlanned(name.trim());
    const rounds = (await roundsSetOffBy(store.db, caller)).filter(({ scopeId }) => scopeId !== caller.scopeId);
    const [last] = rounds.sort((a, b) => b.touchedAt - a.touchedAt);
    if (!last) throw new UserError((t) => t.delivery.whichProject);
    return projectViews.findPlanned(last.scopeId);
  }

  return {
    pr: async (name, { caller, t }) =>
      pullRequestText(await delivery.pullRequest((await projectFor(name, caller)).id), t),
    async apply(name, { caller, t, commit }) {
      const project = await projectFor(name, caller);
      return appliedText(await delivery.apply(project.id, { commit }), `/undo ${project.name}`, t);
    },
  };
}
