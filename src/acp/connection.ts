// One process of an outside agent, with one session in it, over the Agent Client Protocol.
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import { packageVersion } from "../assets.ts";
import type { Config } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { type Runtime, runtimeName } from "../config/peers-schema.ts";
import { causeOf, Refusal, type Text } from "../i18n/messages.ts";
import { isMap } from "../input/fields.ts";
import { launchOf, type Peer, startPeer } from "../tools/peer.ts";
import { unlessAborted } from "../tools/unless-aborted.ts";

const MAX_START_SECONDS = 120;
/** How long it has to wind up a turn that is cancelled. */
const CANCEL_MS = 500;
const MAX_CAUSE_CHARS = 600;
const AUTH_REQUIRED = -32000;

/** What the agent does during a turn, in order. */
export type Happening =
  | { type: "update"; update: acp.SessionUpdate }
  | { type: "permission"; request: acp.RequestPermissionRequest; answer(outcome: acp.RequestPermissionOutcome): void }
  | { type: "stop"; response: acp.PromptResponse }
  | { type: "failure"; refusal: Refusal };

export interface Opening {
  config: Config;
  runtime: Runtime;
  cwd: string;
  env?: Environment | undefined;
  mcpServers: acp.McpServer[];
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
  if (value === undefined || value === null) throw new Refusal((t) => t.outside.lacks(field));
  return value;
}

export class Connection {
  /** What it said when it turned Muster's MCP server down, if it did. */
  declinedServers: string | undefined;
  private readonly link: acp.ClientConnection;
  private readonly unanswered = new Set<(outcome: acp.RequestPermissionOutcome) => void>();
  private session: acp.ActiveSession | undefined;
  private turn: Promise<unknown> | undefined;

  private constructor(
    private readonly opening: Opening,
    private readonly peer: Peer,
  ) {
    const { readable, writable } = acp.ndJsonStream(Writable.toWeb(peer.input), ReadableStream.from(peer.output));
    this.link = acp
      .client({ name: "muster" })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.askPermission(params))
      .connect({ readable: readable.pipeThrough(withObjectResults()), writable });
    peer.ended.then(() => this.link.close());
  }

  /** Refuses, with the reason, if the agent gives no session. No process is left then. */
  static async open(opening: Opening): Promise<Connection> {
    const { config, runtime, cwd, env, signal } = opening;
    const connection = new Connection(opening, await startPeer(config, launchOf(config, runtime, cwd, env)));
    const seconds = Math.min(MAX_START_SECONDS, runtime.timeoutSeconds);
    const patience = AbortSignal.timeout(Math.ceil(seconds * 1000));
    try {
      await unlessAborted(unlessAborted(connection.shakeHands(), patience), signal);
      return connection;
    } catch (error) {
      const isLate = patience.aborted;
      const refusal = isLate ? connection.failure((t) => t.peer.silent(seconds)) : await connection.failureFor(error);
      await connection.close();
      signal.throwIfAborted();
      throw refusal;
    }
  }

  /** Begins a turn, which ends with a `stop` or a `failure`. */
  prompt(text: string): void {
    const { session, opening } = this;
    const follow = async (active: acp.ActiveSession) => {
      active.prompt(text);
      for (;;) {
        const next = await active.nextUpdate();
        if (next.kind === "stop") {
          required(next.response.stopReason, "stopReason");
          return { type: "stop", response: next.response } as const;
        }
        opening.onHappening({ type: "update", update: next.update });
      }
    };
    this.turn =
      session &&
      follow(session)
        .catch(async (error) => ({ type: "failure", refusal: await this.failureFor(error) }) as const)
        .then((end) => {
          this.turn = undefined;
          opening.onHappening(end);
        });
  }

  failure(cause: Text): Refusal {
    return new Refusal((t) => t.outside.failed(runtimeName(this.opening.runtime), this.peer.explain(cause(t), t)));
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
  }

  private async shakeHands(): Promise<void> {
    const { agent } = this.link;
    const { cwd, mcpServers } = this.opening;
    const { protocolVersion } = await agent.request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: "muster", version: packageVersion() },
    });
    if (required(protocolVersion, "protocolVersion") !== acp.PROTOCOL_VERSION)
      throw new Refusal((t) => t.outside.version(protocolVersion));
    this.session = await agent
      .buildSession({ cwd, mcpServers })
      .start()
      // The protocol obliges an agent to take them, but `openclaw acp` does not.
      .catch(async (error) => {
        if (!(error instanceof acp.RequestError && /mcp/i.test(detailsOf(error)))) throw error;
        this.declinedServers = detailsOf(error).slice(0, MAX_CAUSE_CHARS);
        return agent.buildSession(cwd).start();
      });
    required(this.session.sessionId, "sessionId");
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

  private async failureFor(error: unknown): Promise<Refusal> {
    if (error instanceof Refusal) return this.failure(error.text);
    if (error instanceof acp.RequestError) {
      const said = this.opening.config.secrets.mask(detailsOf(error)).slice(0, MAX_CAUSE_CHARS);
      return this.failure((t) => (error.code === AUTH_REQUIRED ? `${t.outside.signedOut} (${said})` : said));
    }
    if (error instanceof acp.MessageTooLargeError || !this.link.signal.aborted)
      return this.failure(() => causeOf(error));
    await this.peer.end();
    return this.failure(await this.peer.ended);
  }
}
