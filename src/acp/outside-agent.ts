// An outside agent, made to look like a model, so that there is still one loop. It "answers" when it calls one of Muster's
// tools and when its turn ends. What it does with its own tools in between goes straight into the transcript.
import { EventEmitter, on } from "node:events";
import type { PromptResponse, SessionUpdate, StopReason, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { asNote } from "../agent/marking.ts";
import { type Journal, messagesOf } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { runtimeName } from "../config/peers-schema.ts";
import { causeOf, type Messages, Refusal } from "../i18n/messages.ts";
import { outsideModelName } from "../models/choice.ts";
import { type Answer, type ModelRequest, type Part, textOf } from "../models/conversation.ts";
import type { Access } from "../tools/access.ts";
import { headAndTail } from "../tools/long-text.ts";
import type { Tool } from "../tools/tool.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import { Connection, type Happening, type Opening } from "./connection.ts";
import { isLent, type LentCall, lendTools } from "./lent-tools.ts";
import { amend, inputOf, newCall, type OwnCall, outputOf } from "./own-calls.ts";
import { objectionTo, outcomeFor } from "./permission.ts";
import { firstPrompt } from "./prompts.ts";

const MAX_RESULT_CHARS = 30_000;
const MAX_REFUSED_TURNS = 10;
/** It has tools of its own for these. */
const OWN_GROUPS: Tool["group"][] = ["fs", "runtime", "web"];
const FINISHES: Partial<Record<StopReason, Answer["finish"]>> = {
  max_tokens: "length",
  max_turn_requests: "length",
  refusal: "filtered",
};
/** A draft part of the protocol, which some agents fill in. */
const counted = z.object({ usage: z.object({ inputTokens: z.int().min(0), outputTokens: z.int().min(0) }) });

export interface Engagement extends Pick<Opening, "config" | "runtime" | "env" | "signal"> {
  tools: Tool[];
  requiredTool: string | undefined;
  access: Access;
  journal: Journal;
  fullTexts: string;
  t: Messages;
  notice(text: string): Promise<void>;
  onOwnCall(call: { id: string; name: string; startedAt: number; isError: boolean }): void;
}

export class OutsideAgent {
  private readonly name: string;
  private readonly lent: Tool[];
  private readonly emitter = new EventEmitter();
  private readonly happenings: AsyncIterator<(Happening | LentCall)[]> = on(this.emitter, "happening");
  private readonly calls = new Map<string, OwnCall>();
  private server: Awaited<ReturnType<typeof lendTools>> | undefined;
  private connection: Connection | undefined;
  /** The call of Muster's tool that it is waiting on. */
  private waiting: LentCall | undefined;
  /** How many of the transcript's entries it knows. */
  private told = 0;
  /** What it has said since its last call. */
  private said: Extract<Part, { text: string }>[] = [];
  /** Its permission requests have no field for a reason, so that waits for the next prompt. */
  private readonly refusals: string[] = [];
  private promptsAfterRefusal = 0;

  constructor(private readonly engagement: Engagement) {
    this.name = runtimeName(engagement.runtime);
    this.lent = engagement.tools.filter(({ group }) => !OWN_GROUPS.includes(group));
  }

  /** Refuses, with the reason, if the agent fails. */
  async ask(request: ModelRequest): Promise<Answer> {
    const { runtime, signal, journal } = this.engagement;
    const connection = this.connection ? this.bringUpToDate(this.connection) : await this.start(request);
    const silent = connection.failure((t) => t.peer.silent(runtime.timeoutSeconds));
    const silence = setTimeout(() => this.tell({ type: "failure", refusal: silent }), runtime.timeoutSeconds * 1000);
    try {
      for (;;) {
        const [happening] = (await unlessAborted(this.happenings.next(), signal)).value;
        silence.refresh();
        const answer = await this.take(happening, connection);
        request.onText?.(textOf({ parts: this.said }));
        if (!answer) continue;
        this.told = journal.entries.length;
        return answer;
      }
    } finally {
      clearTimeout(silence);
    }
  }

  async close(): Promise<void> {
    await this.connection?.close();
    this.server?.close();
    // After a time-out or a pause. A run that has been cancelled can store nothing more.
    await this.recordUnfinished().catch(() => {});
  }

  private readonly tell = (happening: Happening | LentCall): void => void this.emitter.emit("happening", happening);

  private async start({ system, messages }: ModelRequest): Promise<Connection> {
    const { access, requiredTool, fullTexts, notice, t } = this.engagement;
    const unusable = (error: unknown) =>
      Promise.reject(new Refusal((t) => t.outside.failed(this.name, causeOf(error))));
    this.server = this.lent.length > 0 ? await lendTools(this.lent, this.tell).catch(unusable) : undefined;
    const mcpServers = this.server ? [this.server.entry] : [];
    const connection = await Connection.open({
      ...this.engagement,
      cwd: access.dir,
      mcpServers,
      onHappening: this.tell,
    });
    this.connection = connection;

    const { declinedServers } = connection;
    const essential = this.lent.find(({ isEssential }) => isEssential);
    if (declinedServers && essential)
      throw connection.failure((t) => t.outside.needsTool(essential.name, declinedServers));
    if (declinedServers) await notice(t.outside.noTools(this.name));
    const note = declinedServers
      ? requiredTool && prompt("outside-no-tools", { tool: requiredTool })
      : this.server && prompt("outside-tools", { tools: this.lent.map(({ name }) => name).join(", ") });
    connection.prompt(firstPrompt([system, note ? asNote(note) : ""], messages, fullTexts));
    return connection;
  }

  /** What has been stored since its last answer is the result of the call that it waits on, or else its next prompt. */
  private bringUpToDate(connection: Connection): Connection {
    const news = messagesOf(this.engagement.journal.entries.slice(this.told)).filter((one) => one.role !== "assistant");
    const text = [...news.map((one) => one.text), ...this.refusals.splice(0)].join("\n\n");
    if (this.waiting) this.waiting.answer({ text, isError: news.some((one) => one.role === "tool" && one.isError) });
    else connection.prompt(text);
    this.waiting = undefined;
    return connection;
  }

  private async take(happening: Happening | LentCall, connection: Connection): Promise<Answer | undefined> {
    switch (happening.type) {
      case "update":
        return void (await this.hear(happening.update));
      case "permission": {
        const { toolCall, options } = happening.request;
        return void happening.answer(outcomeFor(options, await this.permits(await this.follow(toolCall))));
      }
      case "call": {
        this.waiting = happening;
        const { name, input } = happening;
        return this.answerOf([
          ...this.said.splice(0),
          { type: "call", id: newCall().id, name, input: JSON.stringify(input) },
        ]);
      }
      case "stop":
        await this.recordUnfinished();
        if (this.goesOnAfterRefusal(connection)) return undefined;
        if (happening.response.stopReason === "cancelled") throw connection.failure((t) => t.outside.gaveUp);
        return this.lastAnswerOf(happening.response);
      case "failure":
        await this.recordUnfinished();
        throw happening.refusal;
    }
  }

  /** Agents take a refusal for a person's wish to say something, and end their turn with no answer. */
  private goesOnAfterRefusal(connection: Connection): boolean {
    const { refusals, said } = this;
    if (refusals.length === 0 || textOf({ parts: said }) || this.promptsAfterRefusal++ >= MAX_REFUSED_TURNS)
      return false;
    connection.prompt(refusals.splice(0).join("\n\n"));
    return true;
  }

  private async hear(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const call = await this.follow(update, update.sessionUpdate === "tool_call");
      if (call.status === "completed" || call.status === "failed") await this.record(call, outputOf(call));
    } else if (update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk") {
      const type = update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning";
      const [last, text] = [this.said.at(-1), update.content.type === "text" ? update.content.text : ""];
      if (last?.type === type) last.text += text;
      else this.said.push({ type, text });
    }
  }

  /** `begins`: an id that has been used before now means another call. */
  private async follow(report: ToolCallUpdate, begins = false): Promise<OwnCall> {
    const { journal, config } = this.engagement;
    const known = this.calls.get(report.toolCallId);
    const call = known && !(begins && known.isOver) ? known : newCall();
    const titleBefore = call.title;
    amend(call, report);
    this.calls.set(report.toolCallId, call);
    if (call.isOver || isLent(call, this.lent)) return call;
    if (call !== known) call.preamble = this.said.splice(0);
    if (call.title !== titleBefore) await journal.show(call.kind, config.secrets.mask(call.title));
    return call;
  }

  private async permits(call: OwnCall): Promise<boolean> {
    const { tools, access, notice, config, t } = this.engagement;
    const toolNames = tools.map(({ name }) => name);
    const reason = isLent(call, this.lent) ? undefined : objectionTo(call, toolNames, access);
    if (!reason) return true;
    const title = config.secrets.mask(call.title).slice(0, 200);
    this.refusals.push(asNote(prompt("outside-refused", { title, reason })));
    await notice(t.outside.refused(this.name, title));
    await this.record({ ...call, status: "failed" }, reason);
    call.isOver = true;
    return false;
  }

  /** A call and its result are stored together, so that the transcript is one which a model could go on from. */
  private async record(call: OwnCall, output: string): Promise<void> {
    if (call.isOver || isLent(call, this.lent)) return;
    const { journal, config, onOwnCall } = this.engagement;
    const { id, kind: name, startedAt } = call;
    const isError = call.status !== "completed";
    const answer = this.answerOf([...call.preamble, { type: "call", id, name, input: inputOf(call) }]);
    const text = headAndTail(config.secrets.mask(output), MAX_RESULT_CHARS);
    Object.assign(call, { isOver: true, content: [], rawOutput: undefined });
    await journal.commit(async () => [
      { ...answer, isOutside: true },
      { role: "tool", callId: id, text, isError, isOutside: true },
    ]);
    onOwnCall({ id, name, startedAt, isError });
  }

  private async recordUnfinished(): Promise<void> {
    for (const call of this.calls.values()) await this.record(call, prompt("outside-unfinished"));
  }

  private lastAnswerOf(response: PromptResponse): Answer {
    const answer = this.answerOf(this.said.splice(0));
    const usage = { ...answer.usage, ...counted.safeParse(response).data?.usage };
    return { ...answer, finish: FINISHES[response.stopReason] ?? "stop", usage };
  }

  private answerOf(parts: Part[]): Answer {
    const mask = (text: string) => this.engagement.config.secrets.mask(text);
    return {
      role: "assistant",
      model: outsideModelName(this.engagement.runtime),
      parts: parts.map((part) =>
        part.type === "call" ? { ...part, input: mask(part.input) } : { ...part, text: mask(part.text) },
      ),
      finish: "stop",
      usage: { inputTokens: 0, outputTokens: 0, costUsd: null },
    };
  }
}
