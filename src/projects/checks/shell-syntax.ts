// What can be told from the text of a shell command.
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";

export const INTERPRETER =
  /^(sh|bash|zsh|dash|source|\.|node|tsx|bun|deno|python[\d.]*|ruby|perl|php|lua|Rscript|pwsh)$/;
/** The word after one of these is code or a module, and no file. */
const INLINE_CODE = /^(-c|-m|-p|--eval)$/;
const CANNOT_FAIL = /^(true|:|echo|printf|set|cd|pwd|export|sleep|exit( 0)?)$/;

/** Each node that has its position in this very text. The script between backticks may have a text of its own. */
export function nodesOf(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes)
    forEachChild(node, (child) => {
      if (child.type !== "Script" || child.source === undefined) nodes.push(child);
    });
  return nodes;
}

export const wordsOf = ({ name, args }: Command): string[] =>
  name ? [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))] : [];

export const programOf = (node: SyntaxNode | undefined): string => (node?.type === "Command" && node.name?.value) || "";

/** The words of each simple command. */
const commandsOf = (root: SyntaxNode): string[][] =>
  nodesOf(root).flatMap((node) => (node.type === "Command" ? [wordsOf(node)] : []));

export const commandsIn = (script: string): string[][] => commandsOf(parse(script));

function scriptRunBy(node: SyntaxNode): string[] {
  const [program = "", ...args] = node.type === "Command" ? wordsOf(node) : [];
  if (!INTERPRETER.test(program.replace(/.*\//, ""))) return program.includes("/") ? [program] : [];
  const at = args.findIndex((arg) => !arg.startsWith("-"));
  const isInline = INLINE_CODE.test(args[at - 1] ?? "") || (args[at - 1] === "-e" && !program.endsWith("sh"));
  return isInline || at < 0 ? [] : args.slice(at, at + 1);
}

/** The files that a command runs, as it names them. */
export const scriptsRunBy = (command: string): string[] => nodesOf(parse(command)).flatMap(scriptRunBy);

/** Those whose output it then examines, as in `./app | grep 42`. They are the product, and not the check. */
export function scriptsExaminedBy(command: string): string[] {
  const examines = (node: SyntaxNode) =>
    node.type === "Pipeline"
      ? /^([ef]?grep|rg|diff|cmp|jq)$/.test(programOf(node.commands.at(-1)))
      : /^(CommandExpansion|ProcessSubstitution)$/.test(node.type);
  return nodesOf(parse(command)).filter(examines).flatMap(nodesOf).flatMap(scriptRunBy);
}

const isIdle = ([program = "true", ...args]: string[]) =>
  CANNOT_FAIL.test(program === "exit" ? [program, ...args].join(" ") : program);

/** Whether a script passes whatever the files hold, as an empty one does. */
export function cannotFail(script: string): boolean {
  const parsed = parse(script.replaceAll("\r\n", "\n"));
  const tests = (node: SyntaxNode) =>
    node.type === "Command" ? !isIdle(wordsOf(node)) : /^(TestCommand|ArithmeticCommand)$/.test(node.type);
  const end = parsed.commands.find(({ command }) => command.type === "Command" && command.name?.value === "exit");
  return !nodesOf(parsed).some((node) => node.pos < (end?.end ?? script.length) && tests(node));
}

/** Whether it ends with 0, whatever has failed in it. */
function endsWell(node: SyntaxNode | undefined): boolean {
  switch (node?.type) {
    case "Command":
      return isIdle(wordsOf(node));
    case "Pipeline":
      return /^(tee|tail|head|cat)$/.test(programOf(node.commands.at(-1)));
    case "AndOr":
      return node.operators.at(-1) === "||" && endsWell(node.commands.at(-1));
    case "If":
      return [node.then, ...node.elif.map(({ then }) => then), node.else ?? []].flat().every(endsWell);
    case "CompoundList":
      return endsWell(node.commands.at(-1)?.command);
    default:
      return false;
  }
}

/** Whether a shell script goes on after each failure and then ends with 0, as `npm test; echo passed` does. */
export function ignoresFailures(script: string): boolean {
  const parsed = parse(script.replaceAll("\r\n", "\n"));
  const { commands, errors, shebang = "" } = parsed;
  const mayStop = ([program = "", ...args]: string[]) =>
    /^(exec|source|\.|trap|kill)$/.test(program) ||
    (program === "exit" && args[0] !== "0") ||
    (program === "set" && args.some((arg) => /^-\w*e|^(errexit|pipefail)$/.test(arg)));
  const stops = / -\w*e/.test(shebang) || commandsOf(parsed).some(mayStop);
  return !errors?.length && !stops && endsWell(commands.at(-1)?.command);
}
