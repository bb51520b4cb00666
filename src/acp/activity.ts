// Tracks an outside agent's text and its calls of its own tools. Checks those calls against the tool policy, and writes
// them to the transcript.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { asNote } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { runtimeName } from "../config/peers-schema.ts";
import type { Part } from "../models/conversation.ts";
import { headAndTail } from "../tools/long-text.ts";
import { noticeOn } from "../tools/refusal.ts";
import type { Connection } from "./connection.ts";
import type { McpBridge } from "./mcp-bridge.ts";
import { applyUpdate, hasFinished, inputOf, newCall, type OwnCall, outputOf } from "./own-calls.ts";
import { denialReason, violationIn } from "./permission.ts";
import { answerOf, type TurnContext } from "./turn-context.ts";

const MAX_RESULT_CHARS = 30_000;
const MAX_TITLE_CHARS = 200;

export class Activity {
  /** The agent's text since its last tool call. */
  readonly pendingText: Extract<Part, { text: string }>[] = [];
  /** A permission response has no field for a reason, so the reasons are sent with the next prompt. */
  readonly denials: string[] = [];
  private readonly calls = new Map<string, OwnCall>();
  private readonly toolNames: string[];

  constructor(
    private readonly turnContext: TurnContext,
    private readonly connection: Connection,
    private readonly bridge: McpBridge,
  ) {
    this.toolNames = turnContext.tools.map(({ name }) => name);
  }

  /** Throws if the agent has done, without asking, what the policy denies. */
  async onUpdate(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const call = await this.track(update, update.sessionUpdate === "tool_call");
      if (hasFinished(call)) await this.record(call, outputOf(call));
      const denied = violationIn(call, this.toolNames);
      if (denied) throw this.connection.failure((t) => t.outside.unasked(this.titleOf(call), denied));
    } else if (update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk") {
      const type = update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning";
      const [last, text] = [this.pendingText.at(-1), update.content.type === "text" ? update.content.text : ""];
      if (last?.type === type) last.text += text;
      else this.pendingText.push({ type, text });
    }
  }

  async permits(report: ToolCallUpdate): Promise<boolean> {
    const { access, runtime, notice, t } = this.turnContext;
    const call = await this.track(report);
    call.wasChecked = true;
    const denial = this.isBridged(call) ? undefined : denialReason(call, this.toolNames, access);
    if (!denial) return true;
    const [reason, remedy] = typeof denial === "string" ? [denial] : [denial.message, noticeOn(denial.refusal)];
    const title = this.titleOf(call);
    this.denials.push(asNote(prompt("outside/refused", { title, reason })));
    await notice(t.outside.refused(runtimeName(runtime), title));
    if (remedy) await notice(remedy(t));
    await this.record({ ...call, status: "failed" }, reason);
    call.isRecorded = true;
    return false;
  }

  /** An unknown agent may report a call of Muster's tools as a command, so no open call may count as a violation. */
  onBridgedCall(): void {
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
    return this.turnContext.config.secrets.mask(title).slice(0, MAX_TITLE_CHARS);
  }

  /** `begins`: the report starts a new call, even if it reuses an id. */
  private async track(report: ToolCallUpdate, begins = false): Promise<OwnCall> {
    const known = this.calls.get(report.toolCallId);
    const hasEnded = known && (known.isRecorded || hasFinished(known));
    const call = known && !(begins && hasEnded) ? known : newCall();
    const [titleBefore, kindBefore] = [call.title, call.kind];
    applyUpdate(call, report);
    // A call whose kind changes is not the MCP tool that it first seemed to be.
    if (call.kind !== kindBefore) call.mcpTool = undefined;
    if (!call.wasChecked) call.mcpTool = this.connection.dialect.mcpToolOf(report, call !== known) ?? call.mcpTool;
    this.calls.set(report.toolCallId, call);
    if (call.isRecorded || this.isBridged(call)) return call;
    if (call !== known) call.preamble = this.pendingText.splice(0);
    if (call.title !== titleBefore) await this.turnContext.journal.show(call.kind, this.titleOf(call));
    return call;
  }

  /** A call and its result are stored together, so that a model can always continue from the transcript. */
  private async record(call: OwnCall, output: string): Promise<void> {
    if (call.isRecorded || this.isBridged(call)) return;
    const { journal, config, onOwnCall } = this.turnContext;
    const { id, kind: name, startedAt } = call;
    const isError = call.status !== "completed";
    const answer = answerOf(this.turnContext, [...call.preamble, { type: "call", id, name, input: inputOf(call) }]);
    const text = headAndTail(config.secrets.mask(output), MAX_RESULT_CHARS);
    Object.assign(call, { isRecorded: true, content: [], rawOutput: undefined });
    await journal.commit(async () => [
      { ...answer, isOutside: true },
      { role: "tool", callId: id, text, isError, isOutside: true },
    ]);
    onOwnCall({ id, name, startedAt, isError });
  }
}
