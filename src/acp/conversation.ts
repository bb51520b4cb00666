// The conversation with one process of an outside agent. It "answers" when it calls one of Muster's tools and when its
// turn ends.
import { EventEmitter, on } from "node:events";
import type { PromptResponse, StopReason } from "@agentclientprotocol/sdk";
import { withRequiredCall } from "../agent/answers.ts";
import { contextOf } from "../agent/context.ts";
import { asNote } from "../agent/marking.ts";
import { messagesOf } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { AwakeTimeout } from "../awake-time.ts";
import { runtimeName } from "../config/peers-schema.ts";
import { causeOf, type LocalizedText, UserError } from "../i18n/messages.ts";
import { outsideModelName } from "../models/choice.ts";
import { type Answer, callsOf, type ModelRequest, textOf } from "../models/conversation.ts";
import type { Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { Activity } from "./activity.ts";
import { Connection, type Happening } from "./connection.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { answerOf, type Engagement } from "./engagement.ts";
import { type BridgedCall, McpBridge } from "./mcp-bridge.ts";
import { newCallId } from "./own-calls.ts";
import { outcomeFor, rightsOf } from "./permission.ts";
import { firstPrompt } from "./prompts.ts";

const MAX_REFUSED_TURNS = 10;
/** It has tools of its own for these. */
const OWN_GROUPS: Tool["group"][] = ["fs", "runtime", "web"];
const FINISHES: Partial<Record<StopReason, Answer["finish"]>> = {
  max_tokens: "length",
  max_turn_requests: "length",
  refusal: "filtered",
};

/** The tools that the agent gets from Muster. */
function bridgedTools(tools: Tool[], { readsThroughShell }: Dialect): Tool[] {
  const cannotRead = readsThroughShell && !tools.some(({ name }) => name === "exec");
  return tools.filter(({ name, group }) => !OWN_GROUPS.includes(group) || (cannotRead && name === "read"));
}

/** Text is no such sign, since agents write their provider's errors as text too. */
function showsModelAtWork(happening: Happening | BridgedCall): boolean {
  if (happening.type !== "update") return happening.type === "call";
  const { update } = happening;
  return update.sessionUpdate === "usage_update" ? update.used > 0 : update.sessionUpdate === "tool_call";
}

/** What the agent does, in order, until the conversation reads it. */
class Happenings {
  private readonly emitter = new EventEmitter();
  private readonly queue: AsyncIterator<(Happening | BridgedCall)[]> = on(this.emitter, "happening");
  readonly push = (happening: Happening | BridgedCall): void => void this.emitter.emit("happening", happening);
  readonly next = async (): Promise<Happening | BridgedCall> => (await this.queue.next()).value[0];
}

export class Conversation {
  private readonly activity: Activity;
  private readonly bridged: Tool[];
  /** The call of Muster's tool that it is waiting on. */
  private waiting: BridgedCall | undefined;
  /** How many of the transcript's entries it knows. `undefined` before its first answer. */
  private told: number | undefined;
  private promptsAfterRefusal = 0;
  /** Whether people have been told that it has none of Muster's tools. */
  private hasWarned = false;

  private constructor(
    private readonly engagement: Engagement,
    private readonly connection: Connection,
    private readonly bridge: McpBridge,
    private readonly happenings: Happenings,
  ) {
    this.activity = new Activity(engagement, connection, bridge);
    this.bridged = bridgedTools(engagement.tools, connection.dialect);
  }

  static async open(engagement: Engagement): Promise<Conversation> {
    const { tools, access, runtime } = engagement;
    const happenings = new Happenings();
    const bridge = await McpBridge.open(happenings.push).catch((error) => {
      throw new UserError((t) => t.outside.failed(runtimeName(runtime), causeOf(error)));
    });
    const connection = await Connection.open({
      ...engagement,
      cwd: access.dir,
      rights: rightsOf(tools.map(({ name }) => name)),
      mcpServersFor: (dialect) => bridge.offer(bridgedTools(tools, dialect)),
      onHappening: happenings.push,
    }).catch((error) => {
      bridge.close();
      throw error;
    });
    return new Conversation(engagement, connection, bridge, happenings);
  }

  /** Tells the agent what it does not know yet, and waits for its next answer. */
  async nextAnswer({ system, onText }: ModelRequest, onProgress?: () => void): Promise<Answer> {
    const { runtime, signal, journal } = this.engagement;
    if (this.told === undefined) await this.begin(system);
    else this.bringUpToDate(this.told);
    const silent = this.connection.failure((t) => t.peer.silent(runtime.timeoutSeconds));
    const giveUp = () => this.happenings.push({ type: "failure", refusal: silent });
    const silence = new AwakeTimeout(giveUp, runtime.timeoutSeconds * 1000);
    try {
      for (;;) {
        const happening = await unlessAborted(this.happenings.next(), signal);
        silence.refresh();
        if (showsModelAtWork(happening)) onProgress?.();
        const answer = await this.handle(happening);
        onText?.(textOf({ parts: this.activity.said }));
        if (!answer) continue;
        this.told = journal.entries.length;
        return answer;
      }
    } finally {
      silence.clear();
    }
  }

  /** Ends the process, and stores what no answer has carried: its unfinished calls, and the usage of a cut-off prompt. */
  async close(): Promise<void> {
    const { runtime, meter, bookFailure } = this.engagement;
    await this.connection.close();
    this.bridge.close();
    const usage = this.connection.usage.hasSpent && this.connection.usage.take();
    const booking = usage ? [meter.charge(usage), bookFailure(outsideModelName(runtime), usage)] : [];
    // A run that has been cancelled can add nothing to its transcript.
    await Promise.allSettled([...booking, this.activity.recordUnfinished()]);
  }

  private async begin(system: string): Promise<void> {
    const { runtime, requiredTool, journal, fullTexts, notice, t } = this.engagement;
    const { connection, bridged } = this;
    const { declinedServers } = connection;
    const essential = bridged.find(({ isEssential }) => isEssential);
    if (declinedServers && essential)
      throw connection.failure((t) => t.outside.needsTool(essential.name, declinedServers));
    if (declinedServers) await notice(t.outside.noTools(runtimeName(runtime)));
    const note = declinedServers
      ? requiredTool && prompt("outside/no-tools", { tool: requiredTool })
      : bridged.length > 0 && prompt("outside/tools", { tools: bridged.map(({ name }) => name).join(", ") });
    // Not the request's messages: a process that failed on this request may have added to the transcript since.
    connection.prompt(
      firstPrompt([system, note ? asNote(note) : ""], contextOf(journal.entries, fullTexts), fullTexts),
    );
  }

  /** What has been stored since its last answer is the result of the call that it waits on, or else its next prompt. */
  private bringUpToDate(told: number): void {
    const news = messagesOf(this.engagement.journal.entries.slice(told)).filter((one) => one.role !== "assistant");
    const text = [...news.map((one) => one.text), ...this.activity.refusals.splice(0)].join("\n\n");
    if (this.waiting) this.waiting.answer({ text, isError: news.some((one) => one.role === "tool" && one.isError) });
    else this.connection.prompt(text);
    this.waiting = undefined;
  }

  private async handle(happening: Happening | BridgedCall): Promise<Answer | undefined> {
    const { activity } = this;
    switch (happening.type) {
      case "update":
        return void (await activity.hear(happening.update));
      case "permission": {
        const { toolCall, options } = happening.request;
        return void happening.answer(outcomeFor(options, await activity.permits(toolCall)));
      }
      case "call": {
        this.waiting = happening;
        activity.hearBridgedCall();
        const { name, input } = happening;
        const call = { type: "call", id: newCallId(), name, input: JSON.stringify(input) } as const;
        return answerOf(this.engagement, [...activity.said.splice(0), call]);
      }
      case "stop":
        await activity.recordUnfinished();
        return this.goesOnAfterRefusal() ? undefined : this.lastAnswer(happening.response);
      case "failure":
        throw happening.refusal;
    }
  }

  /** Agents take a refusal for a person's wish to say something, and end their turn with no answer. */
  private goesOnAfterRefusal(): boolean {
    const { refusals, said } = this.activity;
    if (refusals.length === 0 || textOf({ parts: said }) || this.promptsAfterRefusal++ >= MAX_REFUSED_TURNS)
      return false;
    this.connection.prompt(refusals.splice(0).join("\n\n"));
    return true;
  }

  private async lastAnswer({ stopReason }: PromptResponse): Promise<Answer> {
    if (stopReason === "cancelled") throw this.connection.failure((t) => t.outside.gaveUp);
    const answer = answerOf(this.engagement, this.activity.said.splice(0));
    await this.checkToolsWereLoaded(answer);
    return { ...answer, finish: FINISHES[stopReason] ?? "stop", usage: this.connection.usage.take() };
  }

  /**
   * A reviewer that could not reject must not pass for one that approved. Agents load MCP servers at times of their
   * own, some only with the first prompt, so this is not known before the end of a turn.
   */
  private async checkToolsWereLoaded(answer: Answer): Promise<void> {
    const { runtime, requiredTool, notice, t } = this.engagement;
    const { declinedServers, dialect } = this.connection;
    if (this.bridge.isLoaded || this.bridged.length === 0 || declinedServers) return;
    const fix: LocalizedText = dialect.whyNoTools ?? ((t) => t.outside.checkServers);
    const isWrittenOut = callsOf(withRequiredCall(answer, requiredTool, "")).length > 0;
    const needed = this.bridged.find(({ isEssential }) => isEssential)?.name ?? (!isWrittenOut && requiredTool);
    if (needed) throw this.connection.failure((t) => `${t.outside.neverLoaded(needed)} ${fix(t)}`);
    if (!this.hasWarned) await notice(`${t.outside.workedWithout(runtimeName(runtime))} ${fix(t)}`);
    this.hasWarned = true;
  }
}
