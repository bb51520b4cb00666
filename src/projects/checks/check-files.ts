// Which files decide whether a plan's checks pass: tests, check scripts, and the settings of test runners.
import path from "node:path";
import { matcherOf } from "../../tools/globs.ts";
import type { PlannedTask } from "../plan/schema.ts";
import { commandsIn, scriptsExaminedBy, scriptsRunBy } from "./shell-syntax.ts";

const TESTS = [
  /(^|\/)(tests?|__tests__|e2e|testdata|测试)\/(?!.*\.md$)/i,
  /(^|\/)spec\/.*\.(rb|[cm]?[jt]sx?|lua|cr)$|[._-]spec\.(?!md$|txt$|rst$|ya?ml$|json$)\w+$/i,
  /(^|[/._-])(tests?|conftest)([._-][^/]*)?\.(?!md$|txt$|rst$|ya?ml$)\w+$/i,
  /[a-z](Tests?|Spec)\.\w+$/,
  /(^|\/)(pytest\.ini|tox\.ini|\.mocharc[^/]*|(jest|vitest|playwright|karma)\.conf[^/]*)$/,
];
const NAMED_AS_CHECK = /(^|[/._-])(check|test|verify|validate|lint|grade|ci)s?([._-][^/]*)?$|检查|测试|校验/i;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun)$/;

export class CheckFiles {
  /** The files that some `verify` runs, unless they are the product that a task is to write. */
  readonly scripts: Set<string>;
  /** Every word of the commands that run a script of `package.json`. */
  readonly packageScripts: Set<string>;
  private readonly isProtected: (file: string) => boolean;

  /** `outputs` are those of the task that is being checked. */
  constructor(tasks: readonly PlannedTask[], outputs: readonly string[]) {
    const verify = [...new Set(tasks.flatMap((task) => task.verify ?? []))];
    const commands = verify.flatMap(commandsIn);
    const products = new Set(
      [...outputs, ...verify.flatMap(scriptsExaminedBy)].map((output) => path.posix.normalize(output)),
    );
    const run = verify.flatMap(scriptsRunBy).map((file) => path.posix.normalize(file));
    const makefiles = commands.some(([program]) => program === "make") ? ["Makefile", "makefile", "GNUmakefile"] : [];
    this.scripts = new Set([...run, ...makefiles].filter((file) => !products.has(file) || isNamedAsCheck(file)));
    this.packageScripts = new Set(commands.filter(([program = ""]) => SCRIPT_RUNNER.test(program)).flat());
    this.isProtected = matcherOf([...new Set(tasks.flatMap((task) => task.protect ?? []))]);
  }

  has(file: string): boolean {
    return this.scripts.has(file) || this.isProtected(file) || isTestFile(file);
  }
}

const isTestFile = (file: string): boolean => TESTS.some((pattern) => pattern.test(file));

export const isNamedAsCheck = (file: string): boolean => NAMED_AS_CHECK.test(file);

export const isCheck = (file: string): boolean => isNamedAsCheck(file) || isTestFile(file);

/** Code that a command can run. A style sheet or a query needs more than that. */
export const isProgram = (file: string): boolean =>
  /\.([cm]?[jt]sx?|py|go|rs|java|kt|swift|rb|php|pl|lua|r|c|cc|cpp|cs|sh)$/i.test(file);
