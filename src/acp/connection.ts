// One process of an outside agent, with one session in it, over the Agent Client Protocol.
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { packageVersion } from "../assets.ts";
import { AwakeTimeout } from "../awake-time.ts";
import type { Config } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { type Runtime, runtimeName } from "../config/peers-schema.ts";
import { causeOf, type LocalizedText, UserError } from "../i18n/messages.ts";
import { isMap } from "../input/fields.ts";
import { launchOf, type Peer, startPeer } from "../tools/peer.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";
import type { Dialect, Permissions } from "./dialects/dialect.ts";
import { dialectNamed, dialectOf } from "./dialects/known.ts";
import { type AgentError, AUTH_REQUIRED, type FaultKind, faultKindOf, OutsideFault } from "./errors.ts";
import { approvingModeIn, enterAskingMode } from "./modes.ts";
import { TurnWatch } from "./turn-watch.ts";
import { UsageTracker } from "./usage.ts";

const MAX_START_SECONDS = 120;
/** The time an agent gets to end a cancelled turn and report that turn's usage. */
const CANCEL_MS = 2000;
const MAX_CAUSE_CHARS = 600;
const MAX_MODE_CHANGES = 5;

export type AgentEvent =
  | { type: "update"; update: acp.SessionUpdate }
  | { type: "permission"; request: acp.RequestPermissionRequest; answer(outcome: acp.RequestPermissionOutcome): void }
  | { type: "stop"; response: acp.PromptResponse }
  | { type: "failure"; error: UserError };

export interface ConnectOptions {
  config: Config;
  runtime: Runtime;
  cwd: string;
  env?: Environment | undefined;
  permissions: Permissions;
  mcpServersFor(dialect: Dialect): acp.McpServer[];
  signal: AbortSignal;
  onEvent(event: AgentEvent): void;
}

const CANCELLED = { outcome: "cancelled" } as const;

function detailsOf(error: acp.RequestError): string {
  const data = typeof error.data === "string" ? error.data : (JSON.stringify(error.data) ?? "");
  return `${error.message} ${data === "{}" ? "" : data}`.trim();
}

/** The SDK dereferences a result unchecked, at a point where its exception cannot be caught. */
function ensureObjectResult(message: acp.AnyMessage, next: TransformStreamDefaultController<acp.AnyMessage>): void {
  next.enqueue(isMap(message) && "result" in message && !isMap(message.result) ? { ...message, result: {} } : message);
}

function required<Value>(value: Value | undefined, field: string): Value {
  if (value === undefined || value === null) throw new UserError((t) => t.outside.lacks(field));
  return value;
}

export class Connection {
  /** The agent's error, if it rejected Muster's MCP server. */
  declinedServers: string | undefined;
  readonly usage: UsageTracker;
  private readonly client: acp.ClientConnection;
  private readonly unanswered = new Set<(outcome: acp.RequestPermissionOutcome) => void>();
  private session: acp.ActiveSession | undefined;
  private turn: Promise<unknown> | undefined;
  private modeChanges = 0;

  private constructor(
    private readonly connectOptions: ConnectOptions,
    readonly dialect: Dialect,
    private readonly peer: Peer,
  ) {
    this.usage = new UsageTracker(dialect);
    const { readable, writable } = acp.ndJsonStream(Writable.toWeb(peer.input), ReadableStream.from(peer.output));
    this.client = acp
      .client({ name: "muster" })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.askPermission(params))
      .connect({ readable: readable.pipeThrough(new TransformStream({ transform: ensureObjectResult })), writable });
    peer.ended.then(() => this.client.close());
  }

  /** Returns a session in a mode that asks for permission. If it throws, no process is left. */
  static async open(connectOptions: ConnectOptions, dialect = dialectOf(connectOptions.runtime)): Promise<Connection> {
    const { config, runtime, cwd, env, permissions } = connectOptions;
    const launch = launchOf(config, runtime, cwd, env);
    const peer = await startPeer(config, dialect.launch?.(launch, permissions, config.home) ?? launch);
    const connection = new Connection(connectOptions, dialect, peer);
    const named = dialectNamed(await connection.withStartTimeout(connection.initialize()));
    // A known agent behind a wrapper script is recognised only now, and has to be restarted with its own dialect.
    if (named && !dialect.names) {
      await connection.close();
      return Connection.open(connectOptions, named);
    }
    await connection.withStartTimeout(connection.startSession());
    return connection;
  }

  /** Begins a turn, which ends with a `stop` or a `failure`. */
  prompt(text: string): void {
    this.turn =
      this.session &&
      this.runPrompt(this.session, text)
        .catch(async (error) => ({ type: "failure", error: await this.failureFor(error) }) as const)
        .then((end) => {
          this.turn = undefined;
          this.connectOptions.onEvent(end);
        });
  }

  failure(cause: LocalizedText): UserError {
    const name = runtimeName(this.connectOptions.runtime);
    return new UserError((t) => t.outside.failed(name, this.peer.explain(cause(t), t)));
  }

  /** Cancels the running turn, and ends all the agent's processes. */
  async close(): Promise<void> {
    if (this.turn && this.session) {
      const { sessionId } = this.session;
      this.client.agent.notify(acp.methods.agent.session.cancel, { sessionId }).catch(() => {});
      for (const answer of this.unanswered) answer(CANCELLED);
      await Promise.race([this.turn, sleep(CANCEL_MS, undefined, { ref: false })]);
    }
    await this.peer.end();
    await this.turn;
  }

  /** Ends the process if a start-up step fails or times out. */
  private async withStartTimeout<Result>(step: Promise<Result>): Promise<Result> {
    const { runtime, signal } = this.connectOptions;
    const seconds = Math.min(MAX_START_SECONDS, runtime.timeoutSeconds);
    const deadline = new AbortController();
    const timeout = new AwakeTimeout(() => deadline.abort(), seconds * 1000);
    try {
      return await unlessAborted(unlessAborted(step, deadline.signal), signal);
    } catch (error) {
      const timedOut = deadline.signal.aborted;
      const failure = timedOut ? this.failure((t) => t.peer.silent(seconds)) : await this.failureFor(error);
      await this.close();
      signal.throwIfAborted();
      throw failure;
    } finally {
      timeout.clear();
    }
  }

  /** Returns the name that the agent reports. */
  private async initialize(): Promise<string> {
    const { protocolVersion, agentInfo } = await this.client.agent.request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: "muster", version: packageVersion() },
    });
    if (required(protocolVersion, "protocolVersion") !== acp.PROTOCOL_VERSION)
      throw new UserError((t) => t.outside.version(protocolVersion));
    return agentInfo?.name ?? "";
  }

  private async startSession(): Promise<void> {
    const { agent } = this.client;
    const { cwd, permissions, mcpServersFor } = this.connectOptions;
    const _meta = this.dialect.sessionMeta?.(permissions);
    const start = (mcpServers: acp.McpServer[]) =>
      agent.buildSession({ cwd, mcpServers, ...(_meta && { _meta }) }).start();
    // The protocol obliges an agent to take MCP servers, but `openclaw acp` does not.
    this.session = await start(mcpServersFor(this.dialect)).catch(async (error) => {
      if (!(error instanceof acp.RequestError && /mcp/i.test(detailsOf(error)))) throw error;
      this.declinedServers = detailsOf(error).slice(0, MAX_CAUSE_CHARS);
      return start([]);
    });
    required(this.session.sessionId, "sessionId");
    await enterAskingMode(agent, this.session.newSessionResponse, this.dialect);
  }

  private async runPrompt(session: acp.ActiveSession, text: string): Promise<AgentEvent> {
    const watch = new TurnWatch(this.dialect);
    let response: acp.PromptResponse | undefined;
    session.prompt(text);
    try {
      while (!response) {
        const next = await session.nextUpdate();
        if (next.kind === "stop") response = next.response;
        else this.onUpdate(this.dialect.translate?.(next.update) ?? next.update, watch, session);
      }
    } finally {
      this.usage.endPrompt(response);
    }
    required(response.stopReason, "stopReason");
    if (watch.error === undefined) return { type: "stop", response };
    return { type: "failure", error: this.failureIn({ message: watch.error }) };
  }

  private onUpdate(update: acp.SessionUpdate, watch: TurnWatch, session: acp.ActiveSession): void {
    const { onEvent } = this.connectOptions;
    const fail = (error: UserError) => onEvent({ type: "failure", error });
    this.usage.onUpdate(update);
    onEvent({ type: "update", update });
    const outage = watch.outageIn(update);
    if (outage) fail(this.fault("transient", outage));
    // An agent may switch by itself, as when it leaves plan mode. The update may also predate Muster's own switch.
    const mode = approvingModeIn(update);
    if (!mode) return;
    const onError = async (error: unknown) => fail(await this.failureFor(error));
    if (++this.modeChanges > MAX_MODE_CHANGES) fail(this.failure((t) => t.outside.leftAskingMode(mode)));
    else enterAskingMode(this.client.agent, session.newSessionResponse, this.dialect, mode).catch(onError);
  }

  private async askPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    // Lets the earlier updates, which describe this tool call, be delivered first.
    await setImmediate();
    const outcome = await new Promise<acp.RequestPermissionOutcome>((resolve) => {
      const answer = (given: acp.RequestPermissionOutcome) => {
        this.unanswered.delete(answer);
        resolve(given);
      };
      this.unanswered.add(answer);
      this.connectOptions.onEvent({ type: "permission", request, answer });
    });
    return { outcome };
  }

  private async failureFor(error: unknown): Promise<UserError> {
    if (error instanceof UserError) return this.failure(error.text);
    if (error instanceof acp.RequestError)
      return this.failureIn({ code: error.code, data: error.data, message: detailsOf(error) });
    if (error instanceof acp.MessageTooLargeError || !this.client.signal.aborted)
      return this.failure(() => causeOf(error));
    await this.peer.end();
    return this.failure(await this.peer.ended);
  }

  private failureIn(error: AgentError): UserError {
    const kind = faultKindOf(error);
    if (kind) return this.fault(kind, error.message, error.code === AUTH_REQUIRED);
    return this.failure(() => this.sanitize(error.message));
  }

  /** Leaves out the process's output, which would bury a cause that is already known. */
  private fault(kind: FaultKind, message: string, isSignedOut = false): OutsideFault {
    const said = this.sanitize(message);
    const cause: LocalizedText = (t) => (isSignedOut ? `${t.outside.signedOut} (${said})` : said);
    return new OutsideFault(runtimeName(this.connectOptions.runtime), { kind, cause });
  }

  private sanitize(message: string): string {
    return this.connectOptions.config.secrets.mask(message).trim().slice(0, MAX_CAUSE_CHARS);
  }
}
