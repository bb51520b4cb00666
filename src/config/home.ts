import os from "node:os";
import path from "node:path";

export type Environment = Record<string, string | undefined>;

export function homeAt(env: Environment) {
  const user = env.HOME || os.homedir();
  const withUser = (typed: string) => typed.replace(/^(~|\$HOME)(?=$|[\\/])/, () => user);
  const root = path.resolve(withUser(env.MUSTER_HOME || "~/.muster"));
  const at = (...names: string[]) => path.join(root, ...names);
  return {
    root,
    user,
    /** Expands `~` and `$HOME`, and resolves a relative path against `base`. */
    expand: (typed: string, base = root) => path.resolve(base, withUser(typed)),
    configFile: at("muster.json"),
    envFile: at(".env"),
    storeFile: at("muster.db"),
    backups: at("backups"),
    tokenFile: at("gateway.token"),
    logFile: at("gateway.log"),
    driverLogFile: at("mcp.log"),
    worktreesOf: (projectId: string) => at("worktrees", projectId),
    history: at("history"),
    evals: at("evals"),
    skills: at("skills"),
    attachments: at("attachments"),
    tasks: at("workspace", "tasks"),
    activeTasks: at("workspace", "tasks", "active"),
    doneTasks: at("workspace", "tasks", "done"),
    templates: at("workspace", "tasks", "templates"),
    workspaceOf: (agentId: string) => (agentId === "main" ? at("workspace") : at("agents", agentId, "workspace")),
    agentDirOf: (agentId: string) => at("agents", agentId, "agent"),
    sessionsOf: (agentId: string) => at("agents", agentId, "sessions"),
    transcriptOf: (agentId: string, sessionId: string) => at("agents", agentId, "sessions", `${sessionId}.jsonl`),
    fullTextsOf: (sessionId: string) => at("texts", sessionId),
  };
}

export type Home = ReturnType<typeof homeAt>;

/** In a cluster, the files that a run may need on another machine are on the volume that the workers share. */
export const sharedHome = (home: Home, projectsRoot: string): Home => ({
  ...home,
  worktreesOf: (projectId) => path.join(projectsRoot, ".muster-cluster", "worktrees", projectId),
  history: path.join(projectsRoot, ".muster-cluster", "history"),
  attachments: path.join(projectsRoot, ".muster-cluster", "attachments"),
  fullTextsOf: (sessionId) => path.join(projectsRoot, ".muster-cluster", "texts", sessionId),
});
