// The commands and their flags.

import fs from "node:fs";
import { Command, type CommanderError, type Option } from "commander";
import { packagePath } from "../assets.ts";
import { THINKING, type Thinking } from "../config/schema.ts";
import { type Messages, Refusal } from "../i18n/messages.ts";
import { costCap, MAX_SECONDS, oneOf, seconds, tokenCap } from "../input/fields.ts";
import { readText } from "../input/files.ts";
import { agent, agents, sessions } from "./agent.ts";
import { chat } from "./chat.ts";
import type { Context, ExitCode } from "./context.ts";
import { demo } from "./demo.ts";
import { logs } from "./logs.ts";
import { cancel, decide, redo, resume } from "./resume.ts";
import { plan, run } from "./run.ts";
import { status } from "./status.ts";

/** Opens the home and carries a command out. */
export type Perform = (flags: { json?: boolean }, work: (context: Context) => Promise<ExitCode>) => Promise<void>;

const MAX_CONCURRENCY = 1000;

function slots(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) >= 1 && Number(typed) <= MAX_CONCURRENCY) return Number(typed);
  throw new Refusal((t) => t.cli.badConcurrency(typed, MAX_CONCURRENCY));
}

function domains(typed: string, earlier: string[] | true = []): string[] {
  const listed = typed.split(/[,，]\s*/).filter(Boolean);
  if (listed.some((domain) => /\s/.test(domain))) throw new Refusal((t) => t.cli.badDomain(typed));
  return [...(earlier === true ? [] : earlier), ...listed];
}

function thinkingLevel(typed: string): Thinking {
  const { data } = oneOf(THINKING).safeParse(typed);
  if (!data) throw new Refusal((t) => `--thinking: ${t.input.notOneOf(typed, THINKING.join(", "))}`);
  return data;
}

function timeoutSeconds(typed: string): number {
  const { data } = seconds.safeParse(typed);
  if (data === undefined) throw new Refusal((t) => t.cli.badTimeout(typed, MAX_SECONDS));
  return data;
}

const capOf = (flag: string, schema: typeof tokenCap) => (typed: string) => {
  const { data } = schema.safeParse(typed);
  if (data === undefined) throw new Refusal((t) => `${flag}: ${t.caps.malformed(typed)}`);
  return data;
};

function nonBlank(typed: string): string {
  if (typed.trim() === "") throw new Refusal((t) => t.cli.blankValue);
  return typed;
}

function resultOf({ result, file }: { result?: string; file?: string }): string {
  if ((result === undefined) === (file === undefined)) throw new Refusal((t) => t.cli.resultOrFile);
  return nonBlank(result ?? readText(file ?? "").replaceAll("\r\n", "\n"));
}

/** Commander's complaints, which it words only in English. */
function usageError({ code, message }: CommanderError, command: Command): Refusal {
  const [, subject = ""] = /'([^\n]*?)'(?=[\s.]|$)/.exec(message) ?? [];
  const [, meant] = /Did you mean (?:one of )?(.*)\?/.exec(message) ?? [];
  const help = `${command.parent ? `muster ${command.name()}` : "muster"} --help`;
  return new Refusal((t) => {
    const problems: Record<string, string> = {
      "commander.unknownCommand": t.usage.unknownCommand(subject),
      "commander.unknownOption": t.usage.unknownOption(subject),
      "commander.missingArgument": t.usage.missing(subject.toUpperCase()),
      "commander.missingMandatoryOptionValue": t.usage.missing(subject),
      "commander.optionMissingArgument": t.usage.needsValue(subject),
      "commander.excessArguments": t.usage.tooMany,
    };
    return t.usage.see(problems[code] ?? message, meant, help);
  });
}

export function buildProgram(t: Messages, perform: Perform): Command {
  const { flags } = t.help;
  const titles: Record<string, string> = t.help.titles;
  const program = new Command("muster")
    .description(t.help.muster)
    .version(JSON.parse(fs.readFileSync(packagePath("package.json"), "utf8")).version, "-V, --version", flags.version)
    .helpOption("-h, --help", flags.help)
    .helpCommand("help [command]", flags.help)
    .configureOutput({ outputError: () => {} })
    .configureHelp({
      styleTitle: (title) => titles[title] ?? title,
      optionDescription: (option: Option) => option.description,
    })
    .addHelpText("after", `\n${t.help.example}\n  ${t.help.commands.run.example}`);
  const refuseUsage = (command: Command) =>
    command.exitOverride((error) => {
      throw /help|version/.test(error.code) ? error : usageError(error, command);
    });
  refuseUsage(program);

  const command = (name: keyof Messages["help"]["commands"], operands = "") => {
    const { summary, example } = t.help.commands[name];
    const added = program.command(`${name} ${operands}`.trim()).description(summary);
    if (name !== "chat") added.option("--json", flags.json);
    return refuseUsage(added).addHelpText("after", `\n${t.help.example}\n  ${example}`);
  };
  const placed = (added: Command) =>
    added
      .option("--dir <dir>", flags.dir, nonBlank)
      .option("--model <model>", flags.model, nonBlank)
      .option("--max-tokens <n>", flags.maxTokens, capOf("--max-tokens", tokenCap))
      .option("--max-cost <dollars>", flags.maxCost, capOf("--max-cost", costCap));
  const running = (added: Command) =>
    placed(added)
      .option("--concurrency <n>", flags.concurrency, slots)
      .option("--allow-net [domain...]", flags.allowNet, domains);

  running(command("run", "[request...]"))
    .option("--plan <file>", flags.plan)
    .option("--template <name>", flags.template)
    .option("-y, --yes", flags.yes)
    .action((words: string[], given) => perform(given, (context) => run(context, words.join(" ").trim(), given)));
  placed(command("plan", "[request...]"))
    .option("--template <name>", flags.template)
    .option("--out <file>", flags.out)
    .option("--check <file>", flags.check)
    .option("--graph", flags.graph)
    .action((words: string[], given) => perform(given, (context) => plan(context, words.join(" ").trim(), given)));
  running(command("resume", "[project]")).action((name, given) =>
    perform(given, (context) => resume(context, name, given)),
  );
  command("status", "[project]").action((name, given) => perform(given, (context) => status(context, name)));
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
  running(command("rerun", "<project> [task]"))
    .option("--plan <file>", flags.editedPlan, nonBlank)
    .option("--note <text>", flags.rejectNote, nonBlank)
    .action((name, taskId, given) => perform(given, (context) => redo(context, name, taskId, given)));
  command("cancel", "<project>").action((name, given) => perform(given, (context) => cancel(context, name)));
  const talking = (added: Command) =>
    placed(added)
      .option("-m, --message <text>", flags.message, nonBlank)
      .option("--message-file <file>", flags.messageFile)
      .option("--agent <id>", flags.agent, nonBlank)
      .option("--session-key <key>", flags.sessionKey, nonBlank)
      .option("--thinking <level>", flags.thinking, thinkingLevel)
      .option("--timeout <seconds>", flags.timeout, timeoutSeconds)
      .option("--allow-net [domain...]", flags.allowNet, domains);
  talking(command("agent")).action((given) => perform(given, (context) => agent(context, given)));
  talking(command("chat")).action((given) => perform(given, (context) => chat(context, given)));
  command("sessions").action((given) => perform(given, sessions));
  command("agents").action((given) => perform(given, agents));
  running(command("demo"))
    .option("--plan-only", flags.planOnly)
    .action((given) => perform(given, (context) => demo(context, given)));
  return program;
}
