// Gives a session what its agent has under the present config (models, prompt, tools, directory) and runs the loop.

import fs from "node:fs";
import path from "node:path";
import { asModel } from "../../acp/as-model.ts";
import { runLoop, type Turn } from "../../agent/loop.ts";
import { asNote } from "../../agent/marking.ts";
import { readFirst } from "../../agent/read-first.ts";
import type { Journal } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import type { Config } from "../../config/config.ts";
import { workspaceDir } from "../../config/workspace.ts";
import type { Deps } from "../../deps.ts";
import type { Messages } from "../../i18n/messages.ts";
import { localizeAll, messagesIn, UserError } from "../../i18n/messages.ts";
import { ensureWritable } from "../../input/files.ts";
import type { Caller as ChainCaller, ModelChain } from "../../models/chain.ts";
import { FallbackChain, ModelsUnavailable } from "../../models/chain.ts";
import { outsideModelName } from "../../models/choice.ts";
import type { Model } from "../../models/model.ts";
import type { Deadline } from "../../runtime/deadline.ts";
import type { Tx } from "../../store/store.ts";
import type { Access } from "../../tools/access.ts";
import { accessFor, guardedPaths } from "../../tools/access.ts";
import type { ChangeGuard } from "../../tools/change-guard.ts";
import { withHistory } from "../../tools/foreign-tools.ts";
import type { Offer } from "../../tools/mcp/servers.ts";
import { grantFor, withRefusalNotices } from "../../tools/refusal.ts";
import type { Actor } from "../../tools/shell/confinement.ts";
import { runsCommands } from "../../tools/shell/exec.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import type { Tool } from "../../tools/tool.ts";
import { unlessAborted } from "../../tools/unless-aborted.ts";
import { Briefings } from "../inputs/briefing.ts";
import { secretFoldersOf, sharedFilesOf } from "../inputs/shared-files.ts";
import type { ClaimedRun } from "../run-kind.ts";
import { handlerOf } from "../run-kind.ts";
import {
  fileGrantsOf,
  resolveAgent,
  type SessionSetup,
  serversFor,
  shellUserOf,
  systemPromptFor,
  toolsFor,
} from "../setup/agent-setup.ts";
import { awaitedRuns, belongsToProject } from "../store/runs.ts";
import { addRefused } from "../store/scopes.ts";
import { readSession } from "../store/sessions.ts";
import { networkRunOf } from "./host-answers.ts";
import { MissingSandbox } from "./missing-sandbox.ts";
import type { ObserveTurn, TurnObserver } from "./observer.ts";
import { UNOBSERVED } from "./observer.ts";
import { TurnSecrets } from "./secrets.ts";

export interface TurnInput
  extends ClaimedRun,
    Pick<ChainCaller, "signal" | "meter" | "notice" | "showWait" | "recordUsage"> {
  journal: Journal;
  deadline: Deadline;
}

export type TurnResult = Awaited<ReturnType<typeof runLoop>>;

/** A turn that is ready to run, for a kind of run that wraps the agent's loop. */
export interface OpenTurn extends TurnInput {
  t: Messages;
  dir: string;
  secrets: TurnSecrets;
  /** Runs the loop from where the transcript stands. */
  runAgent(): Promise<TurnResult>;
  /** A shell such as the agent's own, or that of the session `as`. The caller has to close it. */
  openShell(alsoBoundBy: Actor[], as?: SessionSetup): Shell;
}

type OpenChain = { chain: ModelChain; close?(): Promise<void> };

interface Equipment {
  tools: Tool[];
  access: Access;
  guard: ChangeGuard;
  situation: string;
  secrets: TurnSecrets;
  t: Messages;
  observer: TurnObserver;
}

export class TurnRunner {
  /** The answer that each session is being sent. It is not stored, so only this process can show it. */
  readonly drafts = new Map<string, string>();
  private readonly guardedPaths = new WeakMap<Config, ReturnType<typeof guardedPaths>>();
  private readonly missingSandbox: MissingSandbox;
  private readonly briefings = new Briefings();

  constructor(
    private readonly deps: Deps<
      "config" | "store" | "tools" | "models" | "outages" | "shells" | "servers" | "agents" | "runKinds" | "history"
    >,
    private readonly observe: ObserveTurn = (_, run) => run(UNOBSERVED),
  ) {
    this.missingSandbox = new MissingSandbox(deps);
  }

  /** When this settles, however it does, no process of the turn is left. */
  run(input: TurnInput): Promise<TurnResult> {
    return this.observe(input, (observer) => this.runObserved(input, observer));
  }

  private async runObserved(input: TurnInput, observer: TurnObserver): Promise<TurnResult> {
    const { config: liveConfig, shells, models, runKinds, history } = this.deps;
    const config = liveConfig();
    const { run, session, scope, journal, signal, notice } = input;
    const { forcedTool, environment } = session.settings;
    const t = messagesIn(scope.language ?? config.language);
    const setup = { ...session, scope };
    const { agent, runtime, calledModels, shownModel = "" } = resolveAgent(config, setup);
    const registered = this.deps.tools();
    const { system, skills } = await systemPromptFor(config, registered, setup);
    const dir = environment?.dir ?? scope.dir ?? workspaceDir(config, agent);
    const fullTexts = config.home.fullTextsOf(session.id);
    const shared = sharedFilesOf(session, journal);
    const secrets = new TurnSecrets(liveConfig, [
      ...new Set([dir, scope.dir ?? dir, ...secretFoldersOf(config, shared)]),
    ]);

    const enter = (alsoBoundBy: Actor[], as: SessionSetup = setup) => {
      const { environment } = as.settings;
      if ((!forcedTool || runtime) && !fs.existsSync(dir)) {
        // Made again, a project's directory would lack the files of the tasks that are done.
        if (!forcedTool && belongsToProject(run) && !scope.isolation)
          throw new UserError((t) => t.project.dirGone(dir));
        ensureWritable(dir);
      }
      const skillDirs = skills.map(({ file }) => path.dirname(file));
      const alsoReadable = [fullTexts, ...skillDirs, environment?.alsoReadable ?? [], shared].flat();
      const guarded = this.guardedPaths.get(config) ?? guardedPaths(config);
      this.guardedPaths.set(config, guarded);
      const user = { ...shellUserOf(config, as), alsoBoundBy };
      const access = accessFor(guarded, {
        dir,
        alsoReadable,
        alsoWritable: environment?.alsoWritable,
        chatFolder: as.settings.chatFolder,
        ...fileGrantsOf(user, scope),
        isTaskWorktree: scope.isolation !== undefined,
        isSubagent: session.depth > 0,
        protect: environment?.protect,
        isReadOnly: environment?.isReadOnly,
      });
      const guard = history.guardFor(input, access);
      const shell = shells.open(user, {
        access,
        guard,
        notice: (text) => notice(secrets.recent().mask(text(t))),
        onRefusal: (refusal) => {
          const names = refusal.names.filter((name) => !secrets.recent().areIn(name));
          const remember = (tx: Tx) => addRefused(tx, run.scopeId, grantFor({ ...refusal, names }));
          return this.deps.store.transact(remember, { lock: run.scopeId });
        },
        network: networkRunOf(this.deps.store, input),
        // A command may print an env file and then move it.
        beforeCommand: () => secrets.current(),
      });
      return { access, guard, shell };
    };
    let [offer, chain]: [Offer?, OpenChain?] = [];
    const runAgent = async () => {
      offer ??= await this.mcpToolsFor(input, t);
      const confinement = await this.missingSandbox.confinementOf(input, t);
      const mayRunCommands = confinement !== "withheld";
      const tools = toolsFor(config, [...registered, ...offer.tools], setup)
        .filter((tool) => mayRunCommands || !runsCommands(tool))
        .map(withRefusalNotices)
        .map(withHistory)
        .map(observer.tool);
      const { access, guard, shell } = enter([]);
      const situation = this.briefings.situationFor(config, input, access, confinement);
      chain ??= await this.chainFor(input, { tools, access, guard, situation, secrets, t, observer });
      try {
        const own = (!mayRunCommands && forcedTool?.systemWithoutCommands) || system;
        const rules = await this.briefings.rulesFor(config, input, access, t);
        const loop: Turn = {
          system: rules ? `${own}\n\n${secrets.current().mask(rules)}` : own,
          situation,
          tools,
          absent: offer.absent,
          requiredTool: forcedTool?.tool,
          maxSteps: forcedTool?.tries ?? config.agents.defaults.maxSteps,
          chain: observer.chain(chain.chain, shownModel),
          journal,
          context: {
            ...{ sessionKey: session.key, access, guard, shell, fetch: models.fetch, signal },
            billing: { agent, modelNames: calledModels, meter: input.meter, recordUsage: input.recordUsage },
            // So that a secret which a reload adds is masked at once.
            get config() {
              return secrets.addedTo(liveConfig());
            },
          },
          fullTexts,
          reminder: () => this.childrenReminder(session.key),
          onText: (text) => {
            // An outside agent has read the files unmasked.
            if (text) this.drafts.set(session.key, runtime ? secrets.recent().mask(text) : text);
            else this.drafts.delete(session.key);
          },
          t,
        };
        if (!runtime) await readFirst(loop, session.settings.attempt?.outputs ?? []);
        const result = await runLoop(loop);
        // Processes take a while to end, and a crash meanwhile must not lose the answer.
        if (runtime || shell.background.length > 0) await journal.flush();
        const isAnnounced = run.kind.type === "subagent" && result.status === "success";
        return isAnnounced ? { ...result, files: await guard.filesWritten() } : result;
      } finally {
        this.drafts.delete(session.key);
        await shell.close();
      }
    };
    const openShell: OpenTurn["openShell"] = (...given) => enter(...given).shell;
    const turn = { ...input, t, dir, secrets, runAgent, openShell };
    return (handlerOf(runKinds, run).runTurn?.(turn) ?? runAgent()).finally(() => chain?.close?.());
  }

  private async childrenReminder(sessionKey: string): Promise<string | undefined> {
    const { db } = this.deps.store;
    const children = await Promise.all(
      (await awaitedRuns(db, sessionKey)).map((run) => readSession(db, run.sessionKey)),
    );
    const listed = children.map(({ key, settings }) => `- ${JSON.stringify(settings.label)} (${key})`);
    return listed.length > 0 ? asNote(prompt("agent/children-at-work", { children: listed.join("\n") })) : undefined;
  }

  private async mcpToolsFor({ session, scope, deadline, signal, notice }: TurnInput, t: Messages): Promise<Offer> {
    const wanted = serversFor(this.deps.config(), { ...session, scope });
    if (wanted.length === 0) return { tools: [], absent: [] };
    const offer = await deadline.stoppedWhile(() => unlessAborted(this.deps.servers.offer(wanted), signal));
    for (const { why, toldScopeIds } of offer.absent) {
      if (toldScopeIds.has(session.scopeId)) continue;
      toldScopeIds.add(session.scopeId);
      await notice(`${why(t)}\n${t.mcp.goesOnWithout}`);
    }
    return offer;
  }

  private async chainFor(input: TurnInput, { observer, secrets, ...given }: Equipment): Promise<OpenChain> {
    const { outages, agents } = this.deps;
    const config = this.deps.config();
    const { session, scope } = input;
    const { t } = given;
    const { agent, modelNames, thinking, runtime } = resolveAgent(config, { ...session, scope });
    const chainOf = (models: Model[], misconfigured: string[] = []) => {
      const outageMs = config.models.outageMinutes * 60_000;
      const limits = { outageMs, contextTokens: config.agents.defaults.contextTokens };
      const caller = { ...input, thinking, t, cacheKey: session.id };
      return new FallbackChain({ models, misconfigured, ...limits }, outages, caller);
    };
    if (!runtime) {
      const { usable, unusable } = await this.deps.models.resolve(agent, modelNames).catch((error) => {
        throw error instanceof UserError ? new ModelsUnavailable("unusable", error.text(t)) : error;
      });
      return { chain: chainOf(usable, localizeAll(unusable, t)) };
    }
    agents.checkOutside({ ...session, scope }, runtime);
    const { forcedTool, environment } = session.settings;
    const { OutsideAgent } = await import("../../acp/outside-agent.ts");
    const fullTexts = config.home.fullTextsOf(session.id);
    const rest = {
      config: secrets.addedTo(config),
      runtime,
      env: environment?.env,
      requiredTool: forcedTool?.tool,
      citesPages: session.settings.attempt?.cites ?? false,
      fullTexts,
    };
    const outside = new OutsideAgent({ ...input, ...given, ...rest, onOwnCall: observer.ownCall });
    return { chain: chainOf([asModel(outside, outsideModelName(runtime))]), close: () => outside.close() };
  }
}
