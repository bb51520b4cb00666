// The long connection. The SDK acknowledges an event when its handler returns, and has it sent again if that throws.
import { once } from "node:events";
import { EventDispatcher, LoggerLevel, type RawMessageEvent, WSClient } from "@larksuiteoapi/node-sdk";
import type { Environment } from "../../config/home.ts";
import type { InboundListener } from "../adapter.ts";
import { WebSocketAgent } from "../websocket-agent.ts";
import { type App, SILENT } from "./client.ts";
import { type Bot, inboundOf, pressOf } from "./inbound.ts";

/** Feishu sends an event again if it is not acknowledged within 3 s. */
const FILES_WAIT_MS = 1500;
const HANDSHAKE_MS = 15_000;
const PONG_SECONDS = 30;

/** The SDK's list of events leaves out callbacks. */
type CardHandles = { "card.action.trigger"(event: unknown): Promise<void> };

export async function listen(app: App, bot: Bot, env: Environment, listener: InboundListener, signal: AbortSignal) {
  const failure = new AbortController();
  const ended = AbortSignal.any([signal, failure.signal]);
  const fail = (error: unknown) => failure.abort(error);
  /** An event that could not be stored must not be acknowledged. */
  const orFail =
    <Event>(handle: (event: Event) => Promise<void>) =>
    (event: Event) =>
      handle(event).catch((error) => {
        fail(error);
        throw error;
      });
  const eventDispatcher = new EventDispatcher({ logger: SILENT }).register<CardHandles>({
    "im.message.receive_v1": orFail(async (event) => {
      const until = Date.now() + FILES_WAIT_MS;
      const inbound = await inboundOf(event as RawMessageEvent, bot);
      if (inbound) await listener.onInbound(inbound);
      await listener.filesStored(until - Date.now());
    }),
    "card.action.trigger": orFail(async (event: unknown) => {
      const press = pressOf(event);
      if (press) await listener.onInbound(press);
    }),
  });
  // The SDK would try again by itself, minutes apart, and tell only its log why. So that is left to Muster.
  const onLogged = (words: unknown[]) => {
    if (client.getConnectionStatus().state !== "connected") fail(new Error(String(words.at(-1))));
  };
  const client = new WSClient({
    ...app,
    agent: new WebSocketAgent(env),
    handshakeTimeoutMs: HANDSHAKE_MS,
    wsConfig: { pingTimeout: PONG_SECONDS },
    loggerLevel: LoggerLevel.error,
    logger: { ...SILENT, error: onLogged },
    onReady: () => listener.connected(bot.name),
    onReconnecting: () => fail(new Error("WebSocket closed")),
    onError: fail,
  });
  await client.start({ eventDispatcher });
  if (!ended.aborted) await once(ended, "abort");
  client.close({ force: true });
  if (!signal.aborted) failure.signal.throwIfAborted();
}
