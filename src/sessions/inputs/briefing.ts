// What a turn's model is told of its surroundings: the repository's rules, and the note on where and when it works.
import fs from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { repositoryRules } from "../../agent/repository-rules.ts";
import { type Config, findAgent } from "../../config/config.ts";
import { expandVariables } from "../../config/expand.ts";
import { localizeAll, type Messages } from "../../i18n/messages.ts";
import { type Access, isWithin, realPath } from "../../tools/access.ts";
import type { Confinement } from "../../tools/shell/confinement.ts";
import type { TurnInput } from "../turn/runner.ts";
import { situationNote } from "./situation.ts";

export class Briefings {
  private readonly toldWarnings = new LRUCache<string, true>({ max: 1000 });

  /** The repository's rules. With worktrees they come from the user's checkout, which has the ignored files too. */
  async rulesFor(config: Config, { session, scope, notice }: TurnInput, access: Access, t: Messages): Promise<string> {
    const { forcedTool } = session.settings;
    if (forcedTool && !scope.dir) return "";
    const workspace = realPath(expandVariables(findAgent(config, session.agentId).workspace, config.env));
    const dir = scope.dir ? realPath(scope.dir) : access.dir;
    const { text, warnings } = repositoryRules({ ...access, dir }, forcedTool ? undefined : workspace);
    for (const warning of localizeAll(warnings, t)) {
      const key = `${session.scopeId} ${warning}`;
      if (!this.toldWarnings.has(key)) await notice(warning);
      this.toldWarnings.set(key, true);
    }
    return text;
  }

  situationFor(
    config: Config,
    { session, scope }: TurnInput,
    access: Access,
    confinement: Confinement["type"] | undefined,
  ): string {
    const { forcedTool, attachments = [], chatFolder } = session.settings;
    const awaitsFolder = forcedTool && (!scope.dir || isWithin(config.home.attachments, scope.dir));
    // A conversation was told of each attachment in the message that brought it.
    const inherited = session.depth > 0 ? attachments : [];
    const named = inherited.map((file) => (isWithin(access.dir, file) ? path.relative(access.dir, file) : file));
    // A worktree lacks what has been attached since it was made.
    const isHere = (name: string) => !scope.isolation || fs.existsSync(path.join(access.dir, name));
    return situationNote({
      dir: awaitsFolder ? undefined : access.dir,
      attachments: [...(scope.attachments ?? []).filter(isHere), ...named],
      chatFolder: chatFolder && fs.existsSync(path.join(access.dir, chatFolder)) ? chatFolder : undefined,
      confinement,
      hosts: [...findAgent(config, session.agentId).sandbox.allowNet, ...(scope.allowNet ?? [])],
      allowGit: access.allowGit,
    });
  }
}
