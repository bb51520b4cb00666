// The commands and their flags. What only an unattended set-up needs is loaded when it is asked for.
import { type Command, Option } from "commander";
import type { Messages } from "../i18n/messages.ts";
import { type CommandRunner, type Commands, commandsIn } from "./command-builder.ts";
import { agent, agents, sessions } from "./commands/agent.ts";
import { chat } from "./commands/chat.ts";
import { addJob, listRuns, runJob, showJobs, switchJob } from "./commands/cron.ts";
import { cancel, decide, rerun } from "./commands/decide.ts";
import { demo } from "./commands/demo.ts";
import { logs } from "./commands/logs.ts";
import { resume } from "./commands/resume.ts";
import { plan, run } from "./commands/run.ts";
import { status } from "./commands/status.ts";
import { ageMs, domains, nonBlank, resultOf, thinkingLevel, timeoutSeconds } from "./flag-values.ts";

function addProjects(
  { command, flags, withWorkFlags, withRunFlags }: Commands,
  { inHome: perform }: CommandRunner,
): void {
  withRunFlags(command("run", "[request...]"))
    .option("--plan <file>", flags.plan)
    .option("--template <name>", flags.template)
    .option("-y, --yes", flags.yes)
    .option("--ui", flags.ui)
    .action((words: string[], given) => perform(given, (context) => run(context, words.join(" ").trim(), given)));
  withWorkFlags(command("plan", "[request...]"))
    .option("--template <name>", flags.template)
    .option("--out <file>", flags.out)
    .option("--check <file>", flags.check)
    .option("--graph", flags.graph)
    .action((words: string[], given) => perform(given, (context) => plan(context, words.join(" ").trim(), given)));
  withRunFlags(command("resume", "[project]"))
    .option("--ui", flags.ui)
    .action((name, given) => perform(given, (context) => resume(context, name, given)));
  command("status", "[project]")
    .option("--workers", flags.workers)
    .action((name, given) => perform(given, (context) => status(context, name, given)));
  command("logs", "<project> [task]")
    .option("-f, --follow", flags.follow)
    .action((name, taskId, given) => perform(given, (context) => logs(context, name, taskId, given.follow ?? false)));
  command("approve", "<project> <task>")
    .option("--note <text>", flags.approveNote)
    .action((name, taskId, given) =>
      perform(given, (context) => decide(context, name, { type: "approve", taskId, note: given.note })),
    );
  command("reject", "<project> <task>")
    .requiredOption("--note <text>", flags.rejectNote, nonBlank)
    .action((name, taskId, given) =>
      perform(given, (context) => decide(context, name, { type: "reject", taskId, note: given.note })),
    );
  command("provide", "<project> <task>")
    .option("--result <text>", flags.result)
    .option("--file <file>", flags.file)
    .action((name, taskId, given) =>
      perform(given, (context) => decide(context, name, { type: "provide", taskId, result: resultOf(given) })),
    );
  for (const type of ["retry", "skip"] as const) {
    command(type, "<project> <task>").action((name, taskId, given) =>
      perform(given, (context) => decide(context, name, { type, taskId })),
    );
  }
  withRunFlags(command("rerun", "<project> [task]"))
    .option("--plan <file>", flags.editedPlan, nonBlank)
    .option("--note <text>", flags.rejectNote, nonBlank)
    .action((name, taskId, given) => perform(given, (context) => rerun(context, name, taskId, given)));
  command("cancel", "<project>").action((name, given) => perform(given, (context) => cancel(context, name)));
  withRunFlags(command("demo"))
    .option("--plan-only", flags.planOnly)
    .option("--ui", flags.ui)
    .action((given) => perform(given, (context) => demo(context, given)));
}

function addAgents({ command, flags, withWorkFlags }: Commands, { inHome: perform }: CommandRunner): void {
  const talking = (added: Command) =>
    withWorkFlags(added)
      .option("-m, --message <text>", flags.message, nonBlank)
      .option("--message-file <file>", flags.messageFile)
      .option("--agent <id>", flags.agent, nonBlank)
      .option("--session-key <key>", flags.sessionKey, nonBlank)
      .option("--thinking <level>", flags.thinking, thinkingLevel)
      .option("--timeout <seconds>", flags.timeout, timeoutSeconds)
      .option("--allow-net [domain...]", flags.allowNet, domains);
  talking(command("agent"))
    .option("--deliver", flags.deliver)
    .option("--reply-channel <channel>", flags.channel)
    .option("--reply-to <id>", flags.to)
    .action((given) => perform(given, (context) => agent(context, given)));
  talking(command("chat")).action((given) => perform(given, (context) => chat(context, given)));
  command("sessions").action((given) => perform(given, sessions));
  command("agents").action((given) => perform(given, agents));
}

function addCron({ command, flags, withRunFlags }: Commands, { inHome: perform }: CommandRunner): void {
  command("cron");
  const adding = command("cron add")
    .requiredOption("--name <name>", flags.jobName)
    .option("--cron <expression>", flags.cron)
    .option("--every <interval>", flags.every)
    .option("--at <time>", flags.at)
    .option("--tz <zone>", flags.tz)
    .option("-m, --message <text>", flags.jobMessage)
    .option("--request <text>", flags.jobRequest)
    .option("--plan <file>", flags.plan, nonBlank)
    .option("--agent <id>", flags.agent, nonBlank)
    .option("--announce", flags.announce)
    .option("--channel <channel>", flags.channel)
    .option("--to <id>", flags.to);
  withRunFlags(adding).action((given) => perform(given, (context) => addJob(context, given)));
  command("cron list").action((given) => perform(given, showJobs));
  command("cron run", "<name>").action((name, given) => perform(given, (context) => runJob(context, name)));
  command("cron runs", "<name>").action((name, given) => perform(given, (context) => listRuns(context, name)));
  for (const verb of ["enable", "disable", "rm"] as const) {
    command(`cron ${verb}`, "<name>").action((name, given) =>
      perform(given, (context) => switchJob(context, name, verb === "rm" ? "remove" : verb)),
    );
  }
}

function addOperations({ command, flags }: Commands, { bare, inHome }: CommandRunner): void {
  const [setup, service] = [() => import("./commands/setup.ts"), () => import("./commands/service.ts")];
  command("setup")
    .option("--baseline-models", flags.baselineModels)
    .option("--runtime <name>", flags.runtime, nonBlank)
    .option("--openclaw", flags.openclaw)
    .action((given) => bare(given, async (front) => (await setup()).setup(front, given)));
  command("doctor").action((given) => bare(given, async (front) => (await setup()).doctor(front)));
  command("import", "[dir]")
    .option("--dry-run", flags.dryRun)
    .action((dir, given) => bare(given, async (front) => (await setup()).importFrom(front, dir, given)));
  command("gateway")
    .option("--port <n>", flags.port)
    .option("--allow-approvals", flags.allowApprovals)
    .action((given) => bare(given, async (front) => (await import("./commands/gateway.ts")).gateway(front, given)));
  command("mcp")
    .option("--allow-approvals", flags.allowApprovals)
    .action((given) => bare(given, async (front) => (await import("./commands/mcp.ts")).mcp(front, given)));
  command("dashboard").action((given) =>
    inHome(given, async (context) => (await import("./commands/dashboard.ts")).dashboard(context)),
  );
  command("watch")
    .option("--once", flags.once)
    // For the drivers that `muster mcp` starts.
    .addOption(new Option("--only <scope>").hideHelp())
    .action((given) => bare(given, async (front) => (await import("./commands/watch.ts")).watch(front, given)));
  command("service");
  command("service install")
    .option("--print", flags.print)
    .action((given) => bare(given, async (front) => (await service()).installService(front, given)));
  command("service uninstall").action((given) =>
    bare(given, async (front) => (await service()).uninstallService(front)),
  );
  command("service status").action((given) => bare(given, async (front) => (await service()).serviceStatus(front)));
}

function addCluster({ command, flags }: Commands, { bare }: CommandRunner): void {
  const cluster = () => import("./commands/worker.ts");
  command("worker")
    .option("--slots <n>", flags.slots)
    .option("--grace <seconds>", flags.grace)
    .action((given) => bare(given, async (front) => (await cluster()).worker(front, given)));
}

function addStore({ command, flags }: Commands, { bare }: CommandRunner): void {
  const store = () => import("./commands/store.ts");
  command("store");
  command("store backup", "[file]").action((file, given) =>
    bare(given, async (front) => (await store()).backup(front, file === undefined ? file : nonBlank(file))),
  );
  command("store prune")
    .option("--older-than <age>", flags.olderThan, ageMs)
    .option("--dry-run", flags.dryRun)
    .action((given) => bare(given, async (front) => (await store()).prune(front, given)));
  command("store copy", "<url>").action((url, given) =>
    bare(given, async (front) => (await store()).copy(front, nonBlank(url))),
  );
}

export function buildProgram(t: Messages, perform: CommandRunner): Command {
  const commands = commandsIn(t);
  for (const add of [addProjects, addAgents, addOperations, addCron, addCluster, addStore]) add(commands, perform);
  return commands.program;
}
