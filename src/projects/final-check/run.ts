// Runs the checks that later changes have outdated, on what the project delivers. Each distinct command runs once.
import fs from "node:fs";
import type { Deps } from "../../deps.ts";
import { UserError } from "../../i18n/messages.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import type { Outcome } from "../../tools/tool.ts";
import { itemEnvOf, taskEnvOf } from "../attempts/spec.ts";
import { attemptSetup, timeoutMsOf } from "../attempts/start.ts";
import { agentIdOf } from "../attempts/task-prompt.ts";
import { checkCitations } from "../checks/cites.ts";
import { errorOf, PlanCommands } from "../checks/commands.ts";
import { absentAmong, emptyAmong } from "../checks/outputs.ts";
import type { Problem } from "../checks/proof.ts";
import { Repository } from "../git/repository.ts";
import { type FinalCheckResult, hasLastingChecks } from "../scheduler/final-check.ts";
import type { Node } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { LaterChanges, lastChangeIn } from "./changes.ts";
import { finalCheckOutcomeOf, finalWorktreeOf } from "./start.ts";

type CheckDeps = Deps<"config" | "store" | "worktrees" | "projectStore" | "projectHistory">;

/** An item's commands read `MUSTER_ITEM`, so the same text is another command for each. */
const keyOf = (node: Node, command: string) => JSON.stringify([command, itemEnvOf(node)]);

export async function runFinalCheck(deps: CheckDeps, turn: OpenTurn): Promise<Outcome> {
  const project = await deps.projectStore.loadCopy(deps.store, turn.run.scopeId);
  return finalCheckOutcomeOf(await new FinalCheck(deps, turn, project).run());
}

class FinalCheck {
  private readonly passed = new Set<string>();

  constructor(
    private readonly deps: CheckDeps,
    private readonly turn: OpenTurn,
    private readonly project: Project,
  ) {}

  async run(): Promise<FinalCheckResult> {
    const { id, graph, settings } = this.project;
    const now = await this.presentState();
    const changes = new LaterChanges(graph.listed, (await this.deps.projectHistory.workOf(id)).steps);
    const due: Node[] = [];
    for (const owner of graph.listed.filter(hasLastingChecks)) {
      // The time of the last change leaves out folders such as `node_modules`.
      const lacksOutput = !settings.isolation && absentAmong(this.turn.dir, owner.task.outputs ?? []).length > 0;
      if (lacksOutput || changes.haveOutdated(owner, now)) due.push(owner);
      else for (const command of owner.task.verify ?? []) this.passed.add(keyOf(owner, command));
    }
    if (due.length > 0) await this.openWorktree(due);
    for (const owner of due) {
      const problems = await this.check(owner);
      if (problems.length === 0) continue;
      const error = errorOf(problems);
      const suspects = changes.suspectsFor(owner, error);
      // On a branch, its checks may have passed only with files that did not land.
      const blamed = suspects.length === 0 && settings.isolation ? [owner] : suspects;
      return { error, ownerId: owner.task.id, suspectIds: blamed.map(({ task }) => task.id) };
    }
    return { taskIds: due.map(({ task }) => task.id) };
  }

  private async presentState(): Promise<string | number> {
    const { dir = "", isolation } = this.project.settings;
    if (!fs.existsSync(dir)) throw new UserError((t) => t.project.dirGone(dir));
    if (!isolation) return lastChangeIn(dir, this.turn.signal);
    const repository = await Repository.around(this.deps.config().commandEnv, dir);
    return this.deps.worktrees.exclusively(() => repository.tipOf(isolation), this.turn.signal);
  }

  /** A fresh checkout of the branch. It is set up only if a command is to run. */
  private async openWorktree(due: Node[]): Promise<void> {
    const [config, { id, fields, settings }] = [this.deps.config(), this.project];
    if (!settings.isolation) return;
    const first = due.find(({ task }) => task.verify?.length);
    const worktree = await this.deps.worktrees.of(this.turn, {
      root: finalWorktreeOf(config, id),
      subject: "",
      outputs: [],
    });
    const setUp = async () =>
      first &&
      worktree.install(() => this.asOwner(first, (commands, limitMs) => commands.setUp(fields.setup ?? [], limitMs)));
    await worktree.open({ startsClean: true, setUp }).finally(() => worktree.close());
  }

  private async check(owner: Node): Promise<Problem[]> {
    const { dir, t, notice } = this.turn;
    const { verify = [], outputs = [], cites } = owner.task;
    const left = verify.filter((command) => !this.passed.has(keyOf(owner, command)));
    if (left.length > 0) {
      await notice(t.proof.finalCheck.runs(owner.task.id));
      const { problems } = await this.asOwner(owner, (commands, limitMs) => commands.runAll("verify", left, limitMs));
      if (problems.length > 0) return problems;
      for (const command of left) this.passed.add(keyOf(owner, command));
    }
    const absent = absentAmong(dir, outputs);
    if (absent.length > 0) return [{ text: t.checks.missing(absent) }];
    const emptied = emptyAmong(dir, owner.state.proof?.written ?? []);
    if (emptied.length > 0) return [{ text: t.proof.empty(emptied) }];
    return cites ? (await checkCitations(this.deps.store.db, this.turn, "", outputs)).problems : [];
  }

  /** A task's commands run under that task's policy, sandbox and time limit, whoever runs them. */
  private async asOwner<Result>(owner: Node, work: (commands: PlanCommands, limitMs: number) => Promise<Result>) {
    const config = this.deps.config();
    const setup = attemptSetup(
      config,
      this.project,
      agentIdOf(owner),
      owner.state.onFallback ? undefined : owner.task.model,
    );
    const shared = this.turn.session.settings.environment;
    const environment = { ...shared, env: { ...shared?.env, ...taskEnvOf(this.project, owner) } };
    const commands = new PlanCommands(config, this.turn, { ...setup, settings: { ...setup.settings, environment } });
    return work(commands, timeoutMsOf(config, owner)).finally(() => commands.close());
  }
}
