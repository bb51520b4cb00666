// The config that trials run under: the user's models, keys and team, with no way to the answers or to another trial.
import path from "node:path";
import type { Config } from "../config/config.ts";
import { homeAt } from "../config/home.ts";
import type { Agent } from "../config/team.ts";
import { UserError } from "../i18n/messages.ts";
import { realPath } from "../tools/access.ts";
import { headOf } from "../tools/sandbox/inspect.ts";
import { gitDirOf } from "../tools/sandbox/repository.ts";
import { withAncestors } from "../tools/sandbox/rules.ts";
import { STANDARD_SUITE, type Suite } from "./suite.ts";

/** The wait for a provider counts as the trial's time, so a longer outage stops the evaluation. */
const MAX_OUTAGE_MINUTES = 2;

/** The objects of a repository around the suite hold its checks and solutions too. */
function gitDirsAround(dir: string): string[] {
  const gitDirs = withAncestors(realPath(dir)).flatMap((folder) => gitDirOf(path.join(folder, ".git")) ?? []);
  return gitDirs.map((gitDir) => path.resolve(gitDir, headOf(path.join(gitDir, "commondir")).trim()));
}

/** Closes the suite to agents and checks, and the standard one, from which its jobs may have been copied. */
export function withSuiteClosed(config: Config, { dir, jobs }: Suite): Config {
  const folders = [dir, STANDARD_SUITE, ...jobs.map((job) => job.dir)];
  return { ...config, alsoClosed: [...new Set([config.home.evals, ...folders, ...folders.flatMap(gitDirsAround)])] };
}

/** An outside agent runs its own tools, outside Muster's sandbox. */
export function refuseOutsideAgents({ members }: Config): void {
  const outside = [...members.values()].find(({ runtime }) => runtime);
  if (outside) throw new UserError((t) => t.eval.outsideAgent(outside.id));
}

const sandboxed = (agent: Agent): Agent => ({ ...agent, sandbox: { ...agent.sandbox, mode: "all" } });

interface TrialPlace {
  /** Takes the store and all else that Muster writes. */
  folder: string;
  workDir: string;
  model: string;
  pagesUrl: string | undefined;
}

export function trialConfig(config: Config, { folder, workDir, model, pagesUrl }: TrialPlace): Config {
  const { agents, models, tools, home } = config;
  // The root stays the user's, which keeps their files and the other trials closed.
  const { root, expand, configFile, envFile, skills, templates } = home;
  const own = homeAt({ HOME: home.user, MUSTER_HOME: folder });
  const allowHosts = [...(tools.web.fetch.allowHosts ?? []), ...(pagesUrl ? [new URL(pagesUrl).host] : [])];
  const defaults = {
    ...agents.defaults,
    model: { primary: model, fallbacks: [] },
    caps: {},
    // A task that could spawn would be a team in any arm, and could choose another model.
    subagents: { ...agents.defaults.subagents, maxSpawnDepth: 1 },
  };
  return {
    ...config,
    home: { ...own, root, expand, configFile, envFile, skills, templates },
    paths: { projectsRoot: workDir },
    storeUrl: undefined,
    gitRemote: undefined,
    accounts: [],
    notifyPolicy: "none",
    mcp: { ...config.mcp, servers: {} },
    main: sandboxed(config.main),
    members: new Map([...config.members].map(([id, agent]) => [id, sandboxed(agent)])),
    agents: { ...agents, defaults },
    models: { ...models, outageMinutes: Math.min(models.outageMinutes, MAX_OUTAGE_MINUTES) },
    tools: { ...tools, web: { ...tools.web, fetch: { ...tools.web.fetch, allowHosts } } },
  };
}
