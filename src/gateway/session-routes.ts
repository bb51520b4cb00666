import * as z from "zod";
import { prepareDir } from "../dispatch/launch.ts";
import { runOptionsOf } from "../dispatch/options.ts";
import { Refusal } from "../i18n/messages.ts";
import { flag, numeric } from "../input/fields.ts";
import { rosterOf } from "../models/choice.ts";
import type { Muster } from "../muster.ts";
import { listDeliveries, removeDelivery } from "../outbox/outbox.ts";
import { boardOf, cardOf, cardsOf, dialogueOf } from "../sessions/board.ts";
import { attend, keyOf, openConversation, say } from "../sessions/conversation.ts";
import { readTranscript } from "../sessions/journal.ts";
import { callerOf } from "../sessions/session-tool.ts";
import { findSession, listSessions } from "../sessions/sessions.ts";
import { isSlashCommand } from "../sessions/slash.ts";
import { prepareSpawn, spawnInput } from "../sessions/spawn.ts";
import { runFields } from "./project-routes.ts";
import { NOTHING, type Route, route } from "./route.ts";
import * as shapes from "./shapes.ts";

export function sessionRoutes(muster: Muster): Route[] {
  const { config, store, turns } = muster;
  async function existing(key: string) {
    const session =
      (await findSession(store.db, key)) ?? (await findSession(store.db, keyOf(config, { sessionKey: key }).key));
    if (!session) throw new Refusal((t) => t.session.unknown(key), "missing");
    return session;
  }

  return [
    route(
      { method: "get", path: "/v1/agents", summary: "The team", input: NOTHING, output: z.array(shapes.agent) },
      async () => rosterOf(config),
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions",
        summary: "The sessions that are not archived",
        input: NOTHING,
        output: z.array(shapes.session),
      },
      () => store.read(async (db) => cardsOf(db, await listSessions(db))),
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions/{key}",
        summary: "A session and its sub-agents",
        input: NOTHING,
        output: shapes.session.extend({ children: z.array(shapes.session) }),
      },
      async ({ param }) => {
        const session = await existing(param("key"));
        return store.read(async (db) => ({ ...(await cardOf(db, session)), children: await boardOf(db, session.key) }));
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions/{key}/messages",
        summary: "The end of a session's transcript",
        input: z.object({ limit: numeric(z.int().min(1)).default(100), includeTools: flag.default(false) }),
        output: z.array(shapes.said),
      },
      async ({ param, input }) => {
        const lines = await readTranscript(store.db, (await existing(param("key"))).id);
        return dialogueOf(
          lines.map(({ entry }) => entry),
          input.includeTools,
        ).slice(-input.limit);
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/sessions/{key}/messages",
        summary:
          "Send a message, whose answer comes as an event, or a slash command. A top-level session is made if it is new",
        input: runFields.omit({ concurrency: true }).extend({ message: z.string().trim().min(1) }),
        output: z.object({ sessionKey: z.string(), reply: z.string().optional().describe("To a slash command") }),
        status: 202,
      },
      async ({ param, input: { message, model, ...flags }, commit }) => {
        const session = await openConversation(muster, { sessionKey: param("key") });
        const answer = { sessionKey: session.key };
        if (isSlashCommand(message)) {
          const reply = await muster.slash(session.key, message, (change) => commit(change, answer));
          return { ...answer, reply };
        }
        const scope = { ...runOptionsOf(config, flags), ...(model && { chatModel: model }) };
        await turns.check({ ...session, scope });
        if (scope.dir) prepareDir(config, scope.dir);
        return commit(async (tx) => {
          await attend(muster, tx, session, scope);
          return { sessionKey: await say(muster, tx, session, message) };
        });
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/sessions/{key}/spawn",
        summary: "Spawn a sub-agent of a top-level session, as sessions_spawn does",
        input: spawnInput.extend({ task: z.string().trim().min(1) }),
        output: z.object({ runId: z.string(), childSessionKey: z.string() }),
        status: 202,
      },
      async ({ param, input, commit }) => {
        const session = await openConversation(muster, { sessionKey: param("key") });
        if (session.depth > 0) throw new Refusal((t) => t.slash.topLevelOnly);
        const prepared = await prepareSpawn(muster, await callerOf(muster, session.key), {
          ...input,
          task: config.secrets.mask(input.task),
        });
        return commit(async (tx) => {
          await attend(muster, tx, session, {});
          const { status, error, runId, childSessionKey } =
            typeof prepared === "function" ? await prepared(tx) : prepared;
          if (status !== "accepted")
            throw new Refusal(() => String(error), status === "forbidden" ? "untimely" : "invalid");
          return { runId: String(runId), childSessionKey: String(childSessionKey) };
        });
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/outbox",
        summary: "The messages that have not reached their channel",
        input: NOTHING,
        output: z.array(shapes.delivery),
      },
      async () =>
        (await listDeliveries(store.db)).map(({ id, place, parcel, state, tries, error, createdAt }) => ({
          ...{ id, channel: place.channel, accountId: place.accountId, to: place.to, state, tries, error },
          text: "text" in parcel ? parcel.text : parcel.threadName,
          createdAt: new Date(createdAt).toISOString(),
        })),
    ),

    route(
      { method: "delete", path: "/v1/outbox/{id}", summary: "Give up on a message", input: NOTHING, output: NOTHING },
      ({ param, commit }) => commit((tx) => removeDelivery(tx, param("id")).then(() => ({}))),
    ),
  ];
}
