// What an outside agent does between two answers: it talks and uses its own tools. This holds those calls to the tool
// policy, and writes them into the transcript.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { asNote } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { runtimeName } from "../config/peers-schema.ts";
import type { Part } from "../models/conversation.ts";
import { headAndTail } from "../tools/long-text.ts";
import type { Connection } from "./connection.ts";
import { answerOf, type Engagement } from "./engagement.ts";
import type { McpBridge } from "./mcp-bridge.ts";
import { amend, inputOf, newCall, type OwnCall, outputOf } from "./own-calls.ts";
import { breachIn, objectionTo } from "./permission.ts";

const MAX_RESULT_CHARS = 30_000;
const MAX_TITLE_CHARS = 200;

export class Activity {
  /** What it has said since its last call. */
  readonly said: Extract<Part, { text: string }>[] = [];
  /** Its permission requests have no field for a reason, so that waits for the next prompt. */
  readonly refusals: string[] = [];
  private readonly calls = new Map<string, OwnCall>();
  private readonly toolNames: string[];

  constructor(
    private readonly engagement: Engagement,
    private readonly connection: Connection,
    private readonly bridge: McpBridge,
  ) {
    this.toolNames = engagement.tools.map(({ name }) => name);
  }

  /** Refuses if the agent has done, unasked, what the policy denies. */
  async hear(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const call = await this.follow(update, update.sessionUpdate === "tool_call");
      if (call.status === "completed" || call.status === "failed") await this.record(call, outputOf(call));
      const denied = breachIn(call, this.toolNames);
      if (denied) throw this.connection.failure((t) => t.outside.unasked(this.titleOf(call), denied));
    } else if (update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk") {
      const type = update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning";
      const [last, text] = [this.said.at(-1), update.content.type === "text" ? update.content.text : ""];
      if (last?.type === type) last.text += text;
      else this.said.push({ type, text });
    }
  }

  async permits(report: ToolCallUpdate): Promise<boolean> {
    const { access, runtime, notice, t } = this.engagement;
    const call = await this.follow(report);
    call.wasChecked = true;
    const reason = this.isBridged(call) ? undefined : objectionTo(call, this.toolNames, access);
    if (!reason) return true;
    const title = this.titleOf(call);
    this.refusals.push(asNote(prompt("outside/refused", { title, reason })));
    await notice(t.outside.refused(runtimeName(runtime), title));
    await this.record({ ...call, status: "failed" }, reason);
    call.isOver = true;
    return false;
  }

  /** An unknown agent may report a call of Muster's tools as a command. One of the calls that are open now is that. */
  hearBridgedCall(): void {
    if (this.connection.dialect.names) return;
    for (const call of this.calls.values()) call.wasChecked = true;
  }

  async recordUnfinished(): Promise<void> {
    for (const call of this.calls.values()) await this.record(call, prompt("outside/unfinished"));
  }

  /** The loop checks and records the calls of Muster's tools itself. */
  private isBridged({ mcpTool }: OwnCall): boolean {
    return mcpTool !== undefined && this.bridge.serves(mcpTool);
  }

  private titleOf({ title }: OwnCall): string {
    return this.engagement.config.secrets.mask(title).slice(0, MAX_TITLE_CHARS);
  }

  /** `begins`: an id that has been used before now means another call. */
  private async follow(report: ToolCallUpdate, begins = false): Promise<OwnCall> {
    const known = this.calls.get(report.toolCallId);
    const hasEnded = known?.isOver || known?.status === "completed" || known?.status === "failed";
    const call = known && !(begins && hasEnded) ? known : newCall();
    const [titleBefore, kindBefore] = [call.title, call.kind];
    amend(call, report);
    // A call that turns out to be of another kind is not the tool that it first seemed.
    if (call.kind !== kindBefore) call.mcpTool = undefined;
    if (!call.wasChecked) call.mcpTool = this.connection.dialect.mcpToolOf(report, call !== known) ?? call.mcpTool;
    this.calls.set(report.toolCallId, call);
    if (call.isOver || this.isBridged(call)) return call;
    if (call !== known) call.preamble = this.said.splice(0);
    if (call.title !== titleBefore) await this.engagement.journal.show(call.kind, this.titleOf(call));
    return call;
  }

  /** A call and its result are stored together, so that the transcript is one which a model could go on from. */
  private async record(call: OwnCall, output: string): Promise<void> {
    if (call.isOver || this.isBridged(call)) return;
    const { journal, config, onOwnCall } = this.engagement;
    const { id, kind: name, startedAt } = call;
    const isError = call.status !== "completed";
    const answer = answerOf(this.engagement, [...call.preamble, { type: "call", id, name, input: inputOf(call) }]);
    const text = headAndTail(config.secrets.mask(output), MAX_RESULT_CHARS);
    Object.assign(call, { isOver: true, content: [], rawOutput: undefined });
    await journal.commit(async () => [
      { ...answer, isOutside: true },
      { role: "tool", callId: id, text, isError, isOutside: true },
    ]);
    onOwnCall({ id, name, startedAt, isError });
  }
}
