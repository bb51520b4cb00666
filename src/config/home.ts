import os from "node:os";
import path from "node:path";

export type Environment = Record<string, string | undefined>;

/** Where things are in a Muster home. */
export function homeAt(env: Environment) {
  const user = env.HOME || os.homedir();
  /** A path as people write it: `~` and `$HOME` are the user's home, and a relative one starts at `base`. */
  const expand = (typed: string, base: string) =>
    path.resolve(
      base,
      typed.replace(/^(~|\$HOME)(?=$|[\\/])/, () => user),
    );
  const root = expand(env.MUSTER_HOME || "~/.muster", ".");
  const at = (...names: string[]) => path.join(root, ...names);
  return {
    root,
    user,
    expand: (typed: string, base = root) => expand(typed, base),
    configFile: at("muster.json"),
    envFile: at(".env"),
    storeFile: at("muster.db"),
    tokenFile: at("gateway.token"),
    logFile: at("gateway.log"),
    driverLogFile: at("mcp.log"),
    locks: at("locks"),
    worktreesOf: (projectId: string) => at("worktrees", projectId),
    skills: at("skills"),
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
