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
import type { Dialect, Rights } from "./dialects/dialect.ts";
import { dialectNamed, dialectOf } from "./dialects/known.ts";
import { type AgentError, AUTH_REQUIRED, faultKindOf } from "./errors.ts";
import { OutsideFault } from "./fault.ts";
import { approvingModeIn, enterAskingMode } from "./modes.ts";
import { TurnWatch } from "./turn-watch.ts";
import { UsageLedger } from "./usage.ts";

const MAX_START_SECONDS = 120;
/** How long it has to wind up a turn that is cancelled, and so to say what that turn has spent. */
const CANCEL_MS = 2000;
const MAX_CAUSE_CHARS = 600;
const MAX_MODE_CHANGES = 5;

/** What the agent does during a turn, in order. */
export type Happening =
  | { type: "update"; update: acp.SessionUpdate }
  | { type: "permission"; request: acp.RequestPermissionRequest; answer(outcome: acp.RequestPermissionOutcome): void }
  | { type: "stop"; response: acp.PromptResponse }
  | { type: "failure"; refusal: UserError };

export interface Opening {
  config: Config;
  runtime: Runtime;
  cwd: string;
  env?: Environment | undefined;
  rights: Rights;
  mcpServersFor(dialect: Dialect): acp.McpServer[];
  signal: AbortSignal;
  onHappening(happening: Happening): void;
}

const CANCELLED = { outcome: "cancelled" } as const;

function detailsOf(error: acp.RequestError): string {
  const data = typeof error.data === "string" ? error.data : (JSON.stringify(error.data) ?? "");
  return `${error.message} ${data === "{}" ? "" : data}`.trim();
}

/** The SDK reads a result's fields unchecked, where what it throws cannot be caught. */
const withObjectResults = () =>
  new TransformStream<acp.AnyMessage, acp.AnyMessage>({
    transform: (message, next) =>
      next.enqueue(
        isMap(message) && "result" in message && !isMap(message.result) ? { ...message, result: {} } : message,
      ),
  });

function required<Value>(value: Value | undefined, field: string): Value {
  if (value === undefined || value === null) throw new UserError((t) => t.outside.lacks(field));
  return value;
}

export class Connection {
  /** What it said when it turned Muster's MCP server down, if it did. */
  declinedServers: string | undefined;
  readonly usage: UsageLedger;
  private readonly link: acp.ClientConnection;
  private readonly unanswered = new Set<(outcome: acp.RequestPermissionOutcome) => void>();
  private session: acp.ActiveSession | undefined;
  private turn: Promise<unknown> | undefined;
  private modeChanges = 0;

  private constructor(
    private readonly opening: Opening,
    readonly dialect: Dialect,
    private readonly peer: Peer,
  ) {
    this.usage = new UsageLedger(dialect);
    const { readable, writable } = acp.ndJsonStream(Writable.toWeb(peer.input), ReadableStream.from(peer.output));
    this.link = acp
      .client({ name: "muster" })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.askPermission(params))
      .connect({ readable: readable.pipeThrough(withObjectResults()), writable });
    peer.ended.then(() => this.link.close());
  }

  /** Gives a session in a mode that asks, or refuses with the reason. No process is left then. */
  static async open(opening: Opening, dialect = dialectOf(opening.runtime)): Promise<Connection> {
    const { config, runtime, cwd, env, rights } = opening;
    const launch = launchOf(config, runtime, cwd, env);
    const peer = await startPeer(config, dialect.launch?.(launch, rights, config.home) ?? launch);
    const connection = new Connection(opening, dialect, peer);
    const named = dialectNamed(await connection.inTime(connection.initialize()));
    // A known agent behind a script of the user's shows itself only now, and has to be started in its own way.
    if (named && !dialect.names) {
      await connection.close();
      return Connection.open(opening, named);
    }
    await connection.inTime(connection.startSession());
    return connection;
  }

  /** Begins a turn, which ends with a `stop` or a `failure`. */
  prompt(text: string): void {
    this.turn =
      this.session &&
      this.follow(this.session, text)
        .catch(async (error) => ({ type: "failure", refusal: await this.failureFor(error) }) as const)
        .then((end) => {
          this.turn = undefined;
          this.opening.onHappening(end);
        });
  }

  failure(cause: LocalizedText): UserError {
    return new UserError((t) => t.outside.failed(runtimeName(this.opening.runtime), this.peer.explain(cause(t), t)));
  }

  /** Cancels a turn that is going on, and ends all the agent's processes. */
  async close(): Promise<void> {
    if (this.turn && this.session) {
      const { sessionId } = this.session;
      this.link.agent.notify(acp.methods.agent.session.cancel, { sessionId }).catch(() => {});
      for (const answer of this.unanswered) answer(CANCELLED);
      await Promise.race([this.turn, sleep(CANCEL_MS, undefined, { ref: false })]);
    }
    await this.peer.end();
    await this.turn;
  }

  /** Waits for a step of the start. If that fails or takes too long, the process is ended. */
  private async inTime<Result>(step: Promise<Result>): Promise<Result> {
    const { runtime, signal } = this.opening;
    const seconds = Math.min(MAX_START_SECONDS, runtime.timeoutSeconds);
    const patience = new AbortController();
    const timeout = new AwakeTimeout(() => patience.abort(), seconds * 1000);
    try {
      return await unlessAborted(unlessAborted(step, patience.signal), signal);
    } catch (error) {
      const isLate = patience.signal.aborted;
      const refusal = isLate ? this.failure((t) => t.peer.silent(seconds)) : await this.failureFor(error);
      await this.close();
      signal.throwIfAborted();
      throw refusal;
    } finally {
      timeout.clear();
    }
  }

  /** Gives the name that the agent has for itself. */
  private async initialize(): Promise<string> {
    const { protocolVersion, agentInfo } = await this.link.agent.request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: "muster", version: packageVersion() },
    });
    if (required(protocolVersion, "protocolVersion") !== acp.PROTOCOL_VERSION)
      throw new UserError((t) => t.outside.version(protocolVersion));
    return agentInfo?.name ?? "";
  }

  private async startSession(): Promise<void> {
    const { agent } = this.link;
    const { cwd, rights, mcpServersFor } = this.opening;
    const _meta = this.dialect.sessionMeta?.(rights);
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

  private async follow(session: acp.ActiveSession, text: string): Promise<Happening> {
    const watch = new TurnWatch(this.dialect);
    let response: acp.PromptResponse | undefined;
    session.prompt(text);
    try {
      while (!response) {
        const next = await session.nextUpdate();
        if (next.kind === "stop") response = next.response;
        else this.hear(this.dialect.translate?.(next.update) ?? next.update, watch, session);
      }
    } finally {
      this.usage.endPrompt(response);
    }
    required(response.stopReason, "stopReason");
    if (watch.error === undefined) return { type: "stop", response };
    return { type: "failure", refusal: this.failureIn({ words: watch.error }) };
  }

  private hear(update: acp.SessionUpdate, watch: TurnWatch, session: acp.ActiveSession): void {
    const { onHappening } = this.opening;
    const fail = (refusal: UserError) => onHappening({ type: "failure", refusal });
    this.usage.hear(update);
    onHappening({ type: "update", update });
    const outage = watch.outageIn(update);
    if (outage) fail(this.fault("transient", outage));
    // As when it leaves its plan mode. The news may also be older than Muster's own change of mode.
    const mode = approvingModeIn(update);
    if (!mode) return;
    if (++this.modeChanges > MAX_MODE_CHANGES) fail(this.failure((t) => t.outside.leftAskingMode(mode)));
    else
      enterAskingMode(this.link.agent, session.newSessionResponse, this.dialect, mode).catch(async (error) =>
        fail(await this.failureFor(error)),
      );
  }

  private async askPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    // The updates that came before it, and that describe its call, are passed on first.
    await setImmediate();
    const outcome = await new Promise<acp.RequestPermissionOutcome>((resolve) => {
      const answer = (given: acp.RequestPermissionOutcome) => {
        this.unanswered.delete(answer);
        resolve(given);
      };
      this.unanswered.add(answer);
      this.opening.onHappening({ type: "permission", request, answer });
    });
    return { outcome };
  }

  private async failureFor(error: unknown): Promise<UserError> {
    if (error instanceof UserError) return this.failure(error.text);
    if (error instanceof acp.RequestError)
      return this.failureIn({ code: error.code, data: error.data, words: detailsOf(error) });
    if (error instanceof acp.MessageTooLargeError || !this.link.signal.aborted)
      return this.failure(() => causeOf(error));
    await this.peer.end();
    return this.failure(await this.peer.ended);
  }

  private failureIn(error: AgentError): UserError {
    const kind = faultKindOf(error);
    return kind
      ? this.fault(kind, error.words, error.code === AUTH_REQUIRED)
      : this.failure(() => this.shown(error.words));
  }

  /** The cause is known, so what the process has printed would only bury it. */
  private fault(kind: OutsideFault["fault"]["kind"], words: string, isSignedOut = false): OutsideFault {
    const said = this.shown(words);
    const cause: LocalizedText = (t) => (isSignedOut ? `${t.outside.signedOut} (${said})` : said);
    return new OutsideFault((t) => t.outside.failed(runtimeName(this.opening.runtime), cause(t)), { kind, cause });
  }

  private shown(words: string): string {
    return this.opening.config.secrets.mask(words).trim().slice(0, MAX_CAUSE_CHARS);
  }
}
