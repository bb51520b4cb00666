// All the checks of one answer, in the order in which they have to run. What passes leaves its part of the proof.
import path from "node:path";
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { fromRaw } from "../../history/file-state.ts";
import { protectedFilesIn } from "../../history/protected-files.ts";
import { scanOf } from "../../history/record/scan.ts";
import { readText } from "../../input/files.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import type { Run } from "../../sessions/store/runs.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { matcherOf } from "../../tools/globs.ts";
import type { AttemptSpec } from "../attempts/spec.ts";
import { CheckFiles, isNamedAsCheck } from "./check-files.ts";
import { checkCitations } from "./cites.ts";
import { comparesNothing } from "./command-roles.ts";
import type { PlanCommands } from "./commands.ts";
import { absentAmong, emptyAmong, filesOf, type OutputFile } from "./outputs.ts";
import type { Findings, Problem, Proof } from "./proof.ts";
import { cannotFail, ignoresFailures, scriptsRunBy } from "./shell-syntax.ts";
import { netChanges } from "./task-changes.ts";
import type { TaskFiles } from "./task-files.ts";
import { weakenedFiles } from "./weakened.ts";

/** Node's and Python's own test runners exit with 0 when they find nothing to run. */
const RAN_NO_TESTS = /^(?:[#ℹ] tests 0|Ran 0 tests\b.*)$/m;
const RAN_TESTS = /^(?:[#ℹ] tests [1-9]|Ran [1-9])/m;

const NOTHING: Findings = { problems: [], proof: {} };

const combined = (...all: Findings[]): Findings => ({
  problems: all.flatMap(({ problems }) => problems),
  proof: Object.assign({}, ...all.map(({ proof }) => proof)),
});

const proofsOf = (attempts: Run[]): Proof[] =>
  attempts.flatMap(({ outcome }) => (outcome?.status === "success" && outcome.proof) || []);

interface Parts {
  spec: AttemptSpec;
  commands: PlanCommands;
  files: TaskFiles;
  /** All of the task's attempts, including this one. */
  attempts: Run[];
}

export class AttemptChecks {
  private readonly protects: ((file: string) => boolean) | undefined;
  private readonly takenBack = new Set<string>();

  constructor(
    private readonly deps: Deps<"store" | "projectStore">,
    private readonly turn: OpenTurn,
    private readonly parts: Parts,
  ) {
    const { protect = [] } = turn.session.settings.environment ?? {};
    this.protects = protect.length > 0 ? matcherOf(protect) : undefined;
  }

  /** Puts the protected files back as they were, and tells the user. Returns those that were there before. */
  async restoreProtected(): Promise<string[]> {
    const restored = this.protects ? await this.parts.files.restore(this.protects) : [];
    const { notice, t } = this.turn;
    const files = restored.map(({ file }) => file);
    // In the user's directory, the change may have been the user's own save.
    const kept = this.parts.spec.worktree ? [] : files;
    if (files.length > 0) await notice([t.proof.restored(files), ...(kept.length > 0 ? [t.proof.kept] : [])].join(" "));
    for (const file of kept) this.takenBack.add(file);
    return restored.flatMap(({ file, wasThere }) => (wasThere ? file : []));
  }

  /** Call `restoreProtected` first. */
  async run(result: string): Promise<Findings> {
    const from = Date.now();
    // First, since a command may be what builds an output.
    const verified = await this.verify();
    const found = combined(await this.outputs(), verified, await this.citations(result), await this.protection());
    const tests = found.problems.length === 0 ? await this.tests() : NOTHING;
    return combined(found, tests, { problems: [], proof: { checkedAt: { from, to: Date.now() } } });
  }

  /** Whether an earlier round has given its reason for all of these. */
  wereExplained(weakened: string[]): boolean {
    const explained = proofsOf(this.parts.attempts).flatMap((proof) => proof.weakened ?? []);
    return weakened.every((file) => explained.includes(file));
  }

  private async verify(): Promise<Findings> {
    const { verify, outputs } = this.parts.spec;
    if (verify.length === 0) return NOTHING;
    const { scope, t } = this.turn;
    const { problems: failed, printed } = await this.parts.commands.runAll("verify", verify);
    const problems = failed.map((problem): Problem => ({ ...problem, needsChange: true }));
    const tampered = await this.restoreProtected();
    if (tampered.length > 0) problems.push({ text: t.proof.changedByCheck(tampered) });
    // A person may mean a command that compares nothing. A model that gives one has only filled in the field.
    const isFromModel = scope.submitterIds !== undefined;
    const isIdle = (command: string, index: number) =>
      (RAN_NO_TESTS.test(printed[index] ?? "") && !RAN_TESTS.test(printed[index] ?? "")) ||
      (isFromModel && comparesNothing(command, outputs));
    return { problems, proof: { isVacuous: verify.every(isIdle) || undefined } };
  }

  private async outputs(): Promise<Findings> {
    const { spec, files, attempts } = this.parts;
    const { dir, t } = this.turn;
    const { outputs } = spec;
    if (outputs.length === 0) return NOTHING;
    const absent = absentAmong(dir, outputs);
    const unwritten = (text: string): Findings => ({
      problems: [{ text, advice: prompt("task/write-outputs"), needsChange: true }],
      proof: {},
    });
    if (absent.length > 0) return unwritten(t.checks.missing(absent));
    const empty = emptyAmong(dir, outputs);
    const now = await files.writtenAmong(outputs, attempts.find(({ startedAt }) => startedAt)?.startedAt ?? Date.now());
    const earlier = proofsOf(attempts).flatMap((proof) => proof.written ?? []);
    const filled = outputs.filter((output) => !empty.includes(output));
    const written = filled.filter((output) => now.includes(output) || earlier.includes(output));
    const untouched = filled.filter((output) => !written.includes(output));
    // A build may rightly find that its output is up to date.
    if ((spec.run ? filled : written).length > 0) return { problems: [], proof: { written, untouched, empty } };
    const texts = [empty.length > 0 && t.proof.empty(empty), untouched.length > 0 && t.proof.untouched(untouched)];
    return unwritten(texts.filter(Boolean).join(" "));
  }

  private async citations(result: string): Promise<Findings> {
    const { cites, outputs } = this.parts.spec;
    if (!cites) return NOTHING;
    const { problems, citations } = await checkCitations(this.deps.store.db, this.turn, result, outputs);
    return { problems, proof: { citations } };
  }

  private async protection(): Promise<Findings> {
    if (!this.protects) return NOTHING;
    const { dir, signal } = this.turn;
    const protectedFiles = protectedFilesIn(await scanOf(dir, signal), this.protects).length;
    const changedBeside = await this.parts.files.changedBeside(this.protects);
    return { problems: [], proof: { protectedFiles, changedBeside, takenBack: [...this.takenBack] } };
  }

  /** What the task has done to the tests and scripts that check it, or that check other tasks. */
  private async tests(): Promise<Findings> {
    const { spec, files } = this.parts;
    const { store, projectStore } = this.deps;
    const { run, dir, t } = this.turn;
    if (spec.verify.length === 0 && !spec.planHasVerify) return NOTHING;
    const { changes, read } = await files.changes();
    const changed = new Map([...netChanges(changes)].map(([file, own]) => [fromRaw(file), own]));
    const scripts = spec.verify.flatMap(scriptsRunBy).map((file) => path.posix.normalize(file));
    const own = [...new Set(scripts)].filter((file) => changed.has(file) && isNamedAsCheck(file));
    const runsStrictly = spec.verify.some((command) => /sh -\w*e/.test(command));
    const isIdle = ({ name, real }: OutputFile) => {
      const script = orUndefined(() => readText(real)) ?? "false";
      return cannotFail(script) || (name.endsWith(".sh") && !runsStrictly && ignoresFailures(script));
    };
    const idle = own.filter((name) => [...filesOf(dir, name)].some(isIdle));
    if (idle.length > 0)
      return { problems: [{ text: t.proof.checksNothing(idle), advice: prompt("task/real-check") }], proof: {} };
    const ownScripts = own.filter((file) => !changed.get(file)?.[0]?.before);
    if (changes.length === 0) return NOTHING;
    const tasks = await store.read(async (db) =>
      (await projectStore.load(db, run.scopeId)).graph.planned.map(({ task }) => task),
    );
    const weakened = await weakenedFiles(changes, read, new CheckFiles(tasks, spec.outputs));
    return { problems: [], proof: { ownScripts, weakened } };
  }
}
