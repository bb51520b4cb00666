// The conversation with one process of an outside agent. A call of one of Muster's tools and the end of a turn each
// count as one model answer.
import { EventEmitter, on } from "node:events";
import type { PromptResponse, StopReason } from "@agentclientprotocol/sdk";
import { contextOf } from "../agent/context.ts";
import { withForcedCall } from "../agent/forced-calls.ts";
import { asNote } from "../agent/marking.ts";
import { messagesOf, situationIfNew, situationMessages } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { AwakeTimeout } from "../awake-time.ts";
import { runtimeName } from "../config/peers-schema.ts";
import { causeOf, type LocalizedText, UserError } from "../i18n/messages.ts";
import { outsideModelName } from "../models/choice.ts";
import { type Answer, callsOf, type ModelRequest, newCallId, textOf } from "../models/conversation.ts";
import type { Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { Activity } from "./activity.ts";
import { type AgentEvent, Connection } from "./connection.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { type BridgedCall, McpBridge } from "./mcp-bridge.ts";
import { outcomeFor, permissionsOf } from "./permission.ts";
import { firstPrompt } from "./prompts.ts";
import { answerOf, type TurnContext } from "./turn-context.ts";

const MAX_DENIED_TURNS = 10;
/** Outside agents have their own tools for these groups. */
const OWN_GROUPS: Tool["group"][] = ["fs", "runtime", "web"];
const FINISHES: Partial<Record<StopReason, Answer["finish"]>> = {
  max_tokens: "length",
  max_turn_requests: "length",
  refusal: "filtered",
};

function bridgedTools({ tools, citesPages }: TurnContext, { readsThroughShell }: Dialect): Tool[] {
  const cannotRead = readsThroughShell && !tools.some(({ name }) => name === "exec");
  const isNeeded = (name: string) => (cannotRead && name === "read") || (citesPages && name === "web_fetch");
  return tools.filter(({ name, group }) => !OWN_GROUPS.includes(group) || isNeeded(name));
}

/** Text does not count, since agents also write their provider's errors as text. */
function showsProgress(event: AgentEvent | BridgedCall): boolean {
  if (event.type !== "update") return event.type === "call";
  const { update } = event;
  return update.sessionUpdate === "usage_update" ? update.used > 0 : update.sessionUpdate === "tool_call";
}

class EventQueue {
  private readonly emitter = new EventEmitter();
  private readonly queue: AsyncIterator<(AgentEvent | BridgedCall)[]> = on(this.emitter, "event");
  readonly push = (event: AgentEvent | BridgedCall): void => void this.emitter.emit("event", event);
  readonly next = async (): Promise<AgentEvent | BridgedCall> => (await this.queue.next()).value[0];
}

export class Conversation {
  private readonly activity: Activity;
  private readonly bridged: Tool[];
  /** The call of a Muster tool whose result the agent is waiting for. */
  private waiting: BridgedCall | undefined;
  /** How many transcript entries the agent has seen. `undefined` before its first answer. */
  private syncedEntries: number | undefined;
  private promptsAfterDenial = 0;
  /** Whether the user has been warned that the agent lacks Muster's tools. */
  private hasWarned = false;

  private constructor(
    private readonly turnContext: TurnContext,
    private readonly connection: Connection,
    private readonly bridge: McpBridge,
    private readonly events: EventQueue,
  ) {
    this.activity = new Activity(turnContext, connection, bridge);
    this.bridged = bridgedTools(turnContext, connection.dialect);
  }

  static async open(turnContext: TurnContext): Promise<Conversation> {
    const { tools, access, runtime } = turnContext;
    const events = new EventQueue();
    const bridge = await McpBridge.open(events.push).catch((error) => {
      throw new UserError((t) => t.outside.failed(runtimeName(runtime), causeOf(error)));
    });
    const connection = await Connection.open({
      ...turnContext,
      cwd: access.dir,
      permissions: permissionsOf(tools.map(({ name }) => name)),
      mcpServersFor: (dialect) => bridge.offer(bridgedTools(turnContext, dialect)),
      onEvent: events.push,
    }).catch((error) => {
      bridge.close();
      throw error;
    });
    return new Conversation(turnContext, connection, bridge, events);
  }

  /** Sends the agent the entries that it has not seen, and waits for its next answer. */
  async nextAnswer({ system, onText }: ModelRequest, onProgress?: () => void): Promise<Answer> {
    const { runtime, signal, journal } = this.turnContext;
    if (this.syncedEntries === undefined) await this.begin(system);
    else this.sendNewEntries(this.syncedEntries);
    const silent = this.connection.failure((t) => t.peer.silent(runtime.timeoutSeconds));
    const giveUp = () => this.events.push({ type: "failure", error: silent });
    const silence = new AwakeTimeout(giveUp, runtime.timeoutSeconds * 1000);
    try {
      for (;;) {
        const event = await unlessAborted(this.events.next(), signal);
        silence.refresh();
        if (showsProgress(event)) onProgress?.();
        const answer = await this.handle(event);
        onText?.(textOf({ parts: this.activity.pendingText }));
        if (!answer) continue;
        this.syncedEntries = journal.entries.length;
        return answer;
      }
    } finally {
      silence.clear();
    }
  }

  /** Ends the process, and stores what no answer includes: unfinished calls, and the usage of an interrupted prompt. */
  async close(): Promise<void> {
    const { runtime, meter, recordUsage } = this.turnContext;
    await this.connection.close();
    this.bridge.close();
    const usage = this.connection.usage.hasSpent && this.connection.usage.take();
    const recording = usage ? [meter.charge(usage), recordUsage(outsideModelName(runtime), usage)] : [];
    // A run that has been cancelled can add nothing to its transcript.
    await Promise.allSettled([...recording, this.activity.recordUnfinished()]);
  }

  private async begin(system: string): Promise<void> {
    const { runtime, requiredTool, situation, journal, fullTexts, notice, t } = this.turnContext;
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
    const messages = [
      ...contextOf(journal.entries, fullTexts),
      ...situationMessages(situationIfNew(situation, journal.entries)),
    ];
    connection.prompt(firstPrompt([system, note ? asNote(note) : ""], messages, fullTexts));
  }

  /** New entries are the result of the pending tool call, or else the agent's next prompt. */
  private sendNewEntries(syncedEntries: number): void {
    const unseen = this.turnContext.journal.entries.slice(syncedEntries);
    const messages = messagesOf(unseen.filter(({ role }) => role !== "assistant"));
    const text = [
      ...messages.flatMap((one) => ("text" in one ? one.text : [])),
      ...this.activity.denials.splice(0),
    ].join("\n\n");
    if (this.waiting)
      this.waiting.answer({ text, isError: messages.some((one) => one.role === "tool" && one.isError) });
    else this.connection.prompt(text);
    this.waiting = undefined;
  }

  private async handle(event: AgentEvent | BridgedCall): Promise<Answer | undefined> {
    const { activity } = this;
    switch (event.type) {
      case "update":
        return void (await activity.onUpdate(event.update));
      case "permission": {
        const { toolCall, options } = event.request;
        return void event.answer(outcomeFor(options, await activity.permits(toolCall)));
      }
      case "call": {
        this.waiting = event;
        activity.onBridgedCall();
        const { name, input } = event;
        const call = { type: "call", id: newCallId(), name, input: JSON.stringify(input) } as const;
        return answerOf(this.turnContext, [...activity.pendingText.splice(0), call]);
      }
      case "stop":
        await activity.recordUnfinished();
        return this.repromptAfterDenial() ? undefined : this.lastAnswer(event.response);
      case "failure":
        throw event.error;
    }
  }

  /** After a denied permission, agents expect the user to speak, and end their turn with no answer. */
  private repromptAfterDenial(): boolean {
    const { denials, pendingText } = this.activity;
    if (denials.length === 0 || textOf({ parts: pendingText }) || this.promptsAfterDenial++ >= MAX_DENIED_TURNS)
      return false;
    this.connection.prompt(denials.splice(0).join("\n\n"));
    return true;
  }

  private async lastAnswer({ stopReason }: PromptResponse): Promise<Answer> {
    if (stopReason === "cancelled") throw this.connection.failure((t) => t.outside.gaveUp);
    const answer = answerOf(this.turnContext, this.activity.pendingText.splice(0));
    await this.checkToolsWereLoaded(answer);
    return { ...answer, finish: FINISHES[stopReason] ?? "stop", usage: this.connection.usage.take() };
  }

  /**
   * A reviewer that could not reject must not count as having approved. Some agents load MCP servers only with the
   * first prompt, so this can be checked only at the end of a turn.
   */
  private async checkToolsWereLoaded(answer: Answer): Promise<void> {
    const { runtime, requiredTool, notice, t } = this.turnContext;
    const { declinedServers, dialect } = this.connection;
    if (this.bridge.isLoaded || this.bridged.length === 0 || declinedServers) return;
    const fix: LocalizedText = dialect.whyNoTools ?? ((t) => t.outside.checkServers);
    const isWrittenOut = callsOf(withForcedCall(answer, { requiredTool, toolNames: [] }, "")).length > 0;
    const needed = this.bridged.find(({ isEssential }) => isEssential)?.name ?? (!isWrittenOut && requiredTool);
    if (needed) throw this.connection.failure((t) => `${t.outside.neverLoaded(needed)} ${fix(t)}`);
    if (!this.hasWarned) await notice(`${t.outside.workedWithout(runtimeName(runtime))} ${fix(t)}`);
    this.hasWarned = true;
  }
}
