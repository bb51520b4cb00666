// Whether a shell command can show that work is right, as far as its text tells. A program that is not known here may
// be a test runner, so it counts.
import path from "node:path";
import { parse } from "unbash";
import { isCheck, isProgram } from "./check-files.ts";
import { cannotFail, INTERPRETER, nodesOf, wordsOf } from "./shell-syntax.ts";

/** `inert` looks at no result. `compares` judges a file's content, `runs` runs the work, and `tests` runs and judges it. */
type Role = "inert" | "compares" | "runs" | "tests";

const INERT =
  /^(true|false|:|echo|printf|set|cd|pwd|export|sleep|exit|date|which|git|cat|ls|head|tail|wc|stat|file|find|du|nl|od|xxd|sed|sort|uniq|cut|tr|tee|chmod|mkdir|mktemp|touch|rm|cp|mv)$/;
const COMPARES = /^([ef]?grep|rg|diff|cmp|sha\d+sum|md5sum)$/;
/** These only print, unless their arguments match. */
const COMPARES_WITH: Record<string, RegExp> = {
  sort: /(^| )-\w*c/i,
  awk: /\bexit\b/,
  jq: /(^| )(-\w*e|--exit-status)/,
  git: /^grep|--(exit-code|quiet)/,
};
const WRAPPER = /^(timeout \S+|env( \w+=\S*)*|npx( -\S+)*|(uv|poetry) run) /;
const RUNS_PROJECT = /^((go|cargo|deno|dotnet) run|(npm|pnpm|yarn)( run)? start)( |$)/;
const RUNS_NOTHING = /^(--version|-[vV]|(--check|-[cnl]|-m (py_compile|compileall|json\.tool))( [^\s(;]+\.\w+)+)$/;
const INLINE_CODE = /^(-[cep]|--eval|--print)$/;
const ASSERTS = /(?<!console\.)\b(assert\w*|expect|throw|raise|exit|exitCode|abort|die|unittest|doctest|pytest)\b/;
const RUNS_OWN_TESTS = /^-*(self-?)?(test|check|verify)s?$/;
/** A condition on the content of something, as against one on a file's existence or an exit code. */
const HAS_COMPARISON = /(?<!\$\?"?) (==?|!=|=~|<|>|-(eq|ne|lt|le|gt|ge|z)) |! /;

function roleOfInterpreter(program: string, args: string[], outputs: readonly string[]): Role {
  if (RUNS_NOTHING.test(args.join(" "))) return "inert";
  const at = args.findIndex((arg) => !arg.startsWith("-"));
  const [flag = "", operand = ""] = [args[at - 1], args[at]];
  if (/^(ba|z|da)?sh$/.test(program) && flag.endsWith("c")) return strongestOf(rolesIn(operand, outputs));
  if (INLINE_CODE.test(flag) && !program.endsWith("sh")) return ASSERTS.test(operand) ? "tests" : "runs";
  if (flag === "-m") return outputs.includes(`${operand}.py`) ? roleOfScript(`${operand}.py`, args, outputs) : "tests";
  return roleOfScript(operand, args, outputs);
}

/** A shell script that was there before is more often a check than the work. */
function roleOfScript(script: string, args: string[], outputs: readonly string[]): Role {
  const file = path.posix.normalize(script);
  const isWork = outputs.includes(file) || (isProgram(file) && !/\.sh$|node_modules/.test(file));
  return isWork && !isCheck(file) && !args.some((arg) => RUNS_OWN_TESTS.test(arg)) ? "runs" : "tests";
}

function roleOf(words: string[], outputs: readonly string[]): Role {
  const wrapper = WRAPPER.exec(words.join(" "))?.[1];
  if (wrapper) return roleOf(words.slice(wrapper.split(" ").length), outputs);
  const [command = "true", ...args] = words;
  const program = path.posix.basename(command);
  if (/^(test|\[)$/.test(program)) return HAS_COMPARISON.test(` ${args.join(" ")}`) ? "compares" : "inert";
  if (Object.hasOwn(COMPARES_WITH, program)) return COMPARES_WITH[program]?.test(args.join(" ")) ? "compares" : "inert";
  // What a program's source says is not what it does.
  if (COMPARES.test(program)) return /grep|rg/.test(program) && isProgram(args.at(-1) ?? "") ? "inert" : "compares";
  if (INERT.test(program)) return "inert";
  if (RUNS_PROJECT.test(words.join(" "))) return "runs";
  return INTERPRETER.test(program) ? roleOfInterpreter(program, args, outputs) : roleOfScript(command, args, outputs);
}

const rolesIn = (script: string, outputs: readonly string[]): Role[] =>
  nodesOf(parse(script)).flatMap((node): Role | [] => {
    if (node.type === "Command") return roleOf(wordsOf(node), outputs);
    const isCondition = /^(TestCommand|ArithmeticCommand|Case)$/.test(node.type);
    const isOfFiles = node.type === "TestCommand" && !HAS_COMPARISON.test(script.slice(node.pos, node.end));
    return isCondition && !isOfFiles ? "compares" : [];
  });

function strongestOf(roles: Role[]): Role {
  if (roles.includes("tests") || (roles.includes("runs") && roles.includes("compares"))) return "tests";
  return roles.find((role) => role !== "inert") ?? "inert";
}

/** `outputs` are the files that the work consists of. */
export const roleOfCommand = (script: string, outputs: readonly string[]): Role =>
  cannotFail(script) ? "inert" : strongestOf(rolesIn(script, outputs.map(path.posix.normalize)));

/** Whether it passes for any content or result, like `cat out.csv`, or `node app.js` for the app itself. */
export const comparesNothing = (script: string, outputs: readonly string[]): boolean =>
  ["inert", "runs"].includes(roleOfCommand(script, outputs));
