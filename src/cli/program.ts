// The commands and their flags. What only an unattended set-up needs is loaded when it is asked for.

import { type Command, Option } from "commander";
import type { Messages } from "../i18n/messages.ts";
import { costCap, tokenCap } from "../input/fields.ts";
import { type CommandRunner, type Commands, commandsIn } from "./command-builder.ts";
import { agent, agents, sessions } from "./commands/agent.ts";
import { addJob, listRuns, runJob, showJobs, switchJob } from "./commands/cron.ts";
import { answer, cancel, decide, decideOnPlan, provide, rerun } from "./commands/decide.ts";
import { apply, pr } from "./commands/delivery.ts";
import { demo } from "./commands/demo.ts";
import { diff, revert, versions } from "./commands/history.ts";
import { logs } from "./commands/logs.ts";
import { resume } from "./commands/resume.ts";
import { followUp, plan, run } from "./commands/run.ts";
import { status } from "./commands/status.ts";
import { listTemplates, saveTemplate } from "./commands/template.ts";
import { ageMs, capOf, nonBlank, repeated, thinkingLevel, timeoutSeconds } from "./flag-values.ts";

function addProjects({ command, flags, withWorkFlags, withRunFlags }: Commands, { inHome }: CommandRunner): void {
  withRunFlags(command("run", "[request...]"))
    .option("--plan <file>", flags.plan)
    .option("--fresh", flags.fresh)
    .option("--attach <file>", flags.attach, repeated)
    .option("--template <name>", flags.template)
    .option("--set <name=value>", flags.set, repeated)
    .option("-y, --yes", flags.yes)
    .option("--ask", flags.ask)
    .option("--ui", flags.ui)
    .action(inHome((context, words: string[], given) => run(context, words.join(" ").trim(), given)));
  withRunFlags(command("follow-up", "<project> <request...>"))
    .option("--attach <file>", flags.attach, repeated)
    .option("-y, --yes", flags.yes)
    .option("--ask", flags.ask)
    .option("--ui", flags.ui)
    .action(inHome((context, name, words: string[], given) => followUp(context, name, words.join(" ").trim(), given)));
  withWorkFlags(command("plan", "[request...]"))
    .option("--template <name>", flags.template)
    .option("--set <name=value>", flags.set, repeated)
    .option("--out <file>", flags.out)
    .option("--check <file>", flags.check)
    .option("--graph", flags.graph)
    .action(inHome((context, words: string[], given) => plan(context, words.join(" ").trim(), given)));
  withRunFlags(command("resume", "[project]"))
    .option("--ask", flags.ask)
    .option("--ui", flags.ui)
    .action(inHome(resume));
  command("status", "[project]").option("--workers", flags.workers).action(inHome(status));
  command("logs", "<project> [task]").option("-f, --follow", flags.follow).action(inHome(logs));
  command("answer", "<project> <text...>").usage("[options] <project> [task] <text>").action(inHome(answer));
  const judge = (type: "approve" | "reject") =>
    inHome((context, name, taskId, { note }) =>
      taskId === undefined ? decideOnPlan(context, name, type, note) : decide(context, name, { type, taskId, note }),
    );
  command("approve", "<project> [task]").option("--note <text>", flags.approveNote).action(judge("approve"));
  command("reject", "<project> [task]")
    .requiredOption("--note <text>", flags.rejectNote, nonBlank)
    .action(judge("reject"));
  command("provide", "<project> <task>")
    .option("--result <text>", flags.result)
    .option("--file <file>", flags.file)
    .action(inHome(provide));
  for (const type of ["retry", "skip"] as const) {
    const handler = inHome((context, name, taskId) => decide(context, name, { type, taskId }));
    command(type, "<project> <task>").action(handler);
  }
  withRunFlags(command("rerun", "<project> [task]"))
    .option("--ask", flags.ask)
    .option("--plan <file>", flags.editedPlan, nonBlank)
    .option("--note <text>", flags.rejectNote, nonBlank)
    .action(inHome(rerun));
  command("cancel", "<project>").action(inHome(cancel));
  command("preview", "<project> [path]").action(
    inHome(async (context, name, target) => (await import("./commands/preview.ts")).preview(context, name, target)),
  );
  command("diff", "<project>").option("--stat", flags.stat).option("--round <n>", flags.round).action(inHome(diff));
  for (const verb of ["undo", "redo"] as const)
    command(verb, "<project>")
      .option("--keep-both", flags.keepBoth)
      .action(inHome((context, name, given) => revert(context, name, verb, given)));
  command("pr", "<project>")
    .option("--remote <name>", flags.remote)
    .option("--base <branch>", flags.base)
    .action(inHome(pr));
  command("apply", "<project>").action(inHome(apply));
  command("versions", "<file>").option("--save <n>", flags.saveVersion).action(inHome(versions));
  withRunFlags(command("demo")).option("--plan-only", flags.planOnly).option("--ui", flags.ui).action(inHome(demo));
}

function addAgents({ command, flags, withWorkFlags, withGrantFlags }: Commands, { inHome }: CommandRunner): void {
  const talking = (added: Command) =>
    withGrantFlags(withWorkFlags(added))
      .option("-m, --message <text>", flags.message, nonBlank)
      .option("--attach <file>", flags.attach, repeated)
      .option("--message-file <file>", flags.messageFile)
      .option("--agent <id>", flags.agent, nonBlank)
      .option("--session-key <key>", flags.sessionKey, nonBlank)
      .option("--thinking <level>", flags.thinking, thinkingLevel)
      .option("--timeout <seconds>", flags.timeout, timeoutSeconds);
  talking(command("agent"))
    .option("--deliver", flags.deliver)
    .option("--reply-channel <channel>", flags.channel)
    .option("--reply-to <id>", flags.to)
    .action(inHome(agent));
  talking(command("chat")).action(
    inHome(async (context, given) => (await import("./commands/chat.ts")).chat(context, given)),
  );
  command("sessions").action(inHome(sessions));
  command("agents").action(inHome(agents));
}

function addEval({ command, flags }: Commands, { bare }: CommandRunner): void {
  command("eval", "<suite>")
    .option("--arm <name>", flags.evalArm, repeated)
    .option("--model <model>", flags.evalModel, repeated)
    .option("--repeat <n>", flags.evalRepeat)
    .option("--only <word>", flags.evalOnly, repeated)
    .option("--max-tokens <n>", flags.evalMaxTokens, capOf("--max-tokens", tokenCap))
    .option("--max-cost <dollars>", flags.evalMaxCost, capOf("--max-cost", costCap))
    .option("-y, --yes", flags.evalYes)
    .action(bare(async (front, suite, given) => (await import("./commands/eval.ts")).evaluate(front, suite, given)));
}

function addTemplates({ command, flags }: Commands, { inHome }: CommandRunner): void {
  command("template");
  command("template list").action(inHome(listTemplates));
  command("template save", "<project> <name>")
    .option("--set <name=text>", flags.subject, repeated)
    .option("--force", flags.replaceTemplate)
    .action(inHome(saveTemplate));
}

function addCron({ command, flags, withRunFlags }: Commands, { inHome }: CommandRunner): void {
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
    .option("--template <name>", flags.template, nonBlank)
    .option("--set <name=value>", flags.set, repeated)
    .option("--agent <id>", flags.agent, nonBlank)
    .option("--announce", flags.announce)
    .option("--channel <channel>", flags.channel)
    .option("--to <id>", flags.to);
  withRunFlags(adding).action(inHome(addJob));
  command("cron list").action(inHome(showJobs));
  command("cron run", "<name>").action(inHome(runJob));
  command("cron runs", "<name>").action(inHome(listRuns));
  for (const verb of ["enable", "disable", "rm"] as const) {
    const change = verb === "rm" ? "remove" : verb;
    command(`cron ${verb}`, "<name>").action(inHome((context, name) => switchJob(context, name, change)));
  }
}

function addOperations({ command, flags }: Commands, { bare, inHome }: CommandRunner): void {
  const [setup, service] = [() => import("./commands/setup.ts"), () => import("./commands/service.ts")];
  command("setup")
    .option("--baseline-models", flags.baselineModels)
    .option("--runtime <name>", flags.runtime, nonBlank)
    .option("--channel <name>", flags.addChannel, nonBlank)
    .option("--openclaw", flags.openclaw)
    .action(bare(async (front, given) => (await setup()).setup(front, given)));
  command("doctor").action(bare(async (front) => (await setup()).doctor(front)));
  command("import", "[dir]")
    .option("--dry-run", flags.dryRun)
    .action(bare(async (front, dir, given) => (await setup()).importFrom(front, dir, given)));
  command("gateway")
    .option("--port <n>", flags.port)
    .option("--allow-approvals", flags.allowApprovals)
    .action(bare(async (front, given) => (await import("./commands/gateway.ts")).gateway(front, given)));
  command("mcp")
    .option("--allow-approvals", flags.allowApprovals)
    .action(bare(async (front, given) => (await import("./commands/mcp.ts")).mcp(front, given)));
  command("dashboard").action(inHome(async (context) => (await import("./commands/dashboard.ts")).dashboard(context)));
  command("watch")
    .option("--once", flags.once)
    // For the detached processes that `muster mcp` starts, each of which runs one scope.
    .addOption(new Option("--only <scope>").hideHelp())
    .action(bare(async (front, given) => (await import("./commands/watch.ts")).watch(front, given)));
  command("service");
  command("service install")
    .option("--print", flags.print)
    .action(bare(async (front, given) => (await service()).installService(front, given)));
  command("service uninstall").action(bare(async (front) => (await service()).uninstallService(front)));
  command("service status").action(bare(async (front) => (await service()).serviceStatus(front)));
}

function addWorkerAndStore({ command, flags }: Commands, { bare }: CommandRunner): void {
  const store = () => import("./commands/store.ts");
  command("worker")
    .option("--slots <n>", flags.slots)
    .option("--grace <seconds>", flags.grace)
    .action(bare(async (front, given) => (await import("./commands/worker.ts")).worker(front, given)));
  command("store");
  command("store backup", "[file]").action(bare(async (front, file) => (await store()).backup(front, file)));
  command("store prune")
    .option("--older-than <age>", flags.olderThan, ageMs)
    .option("--dry-run", flags.dryRun)
    .action(bare(async (front, given) => (await store()).prune(front, given)));
  command("store copy", "<url>").action(bare(async (front, url) => (await store()).copy(front, nonBlank(url))));
}

export function buildProgram(t: Messages, runner: CommandRunner): Command {
  const commands = commandsIn(t);
  for (const add of [addProjects, addTemplates, addAgents, addEval, addOperations, addCron, addWorkerAndStore])
    add(commands, runner);
  return commands.program;
}
