import * as z from "zod";
import { disarm } from "../../agent/marking.ts";
import type { Engine } from "../../engine.ts";
import { UserError } from "../../i18n/messages.ts";
import { flag, numeric } from "../../input/fields.ts";
import { rosterOf } from "../../models/choice.ts";
import { prepareDir } from "../../projects/launch.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { runFields, words } from "../../projects/orders.ts";
import { listProjects } from "../../projects/store.ts";
import { stopSession } from "../../sessions/commands/chat.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import { steerOf } from "../../sessions/commands/subagents.ts";
import { attend, keyOf, openConversation, requireWritable, say } from "../../sessions/service.ts";
import { openRunOf } from "../../sessions/store/runs.ts";
import { findSession, listSessions, type Session } from "../../sessions/store/sessions.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { childSummaries, dialogueOf, summarizeSession, summarizeSessions } from "../../sessions/summary.ts";
import { callerOf } from "../../sessions/tools/define.ts";
import { prepareSpawn, spawnInput } from "../../sessions/tools/spawn.ts";
import type { Db } from "../../store/store.ts";
import { NOTHING, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export async function existingSession({ config, store }: Engine, key: string): Promise<Session> {
  const session =
    (await findSession(store.db, key)) ?? (await findSession(store.db, keyOf(config, { sessionKey: key }).key));
  if (!session) throw new UserError((t) => t.session.unknown(key), "missing");
  return session;
}

/** Each one is followed by its own. */
async function descendantsOf(db: Db, parentKey: string, level = 1): Promise<z.input<typeof schemas.descendant>[]> {
  const found = [];
  for (const card of await childSummaries(db, parentKey)) {
    const { wait } = (await openRunOf(db, card.sessionKey)) ?? {};
    const project = wait?.for === "scope" ? (await listProjects(db)).find(({ id }) => id === wait.scopeId) : undefined;
    found.push({ ...card, level, project: project?.name }, ...(await descendantsOf(db, card.sessionKey, level + 1)));
  }
  return found;
}

export function sessionRoutes(engine: Engine): Route[] {
  const { config, store, turns, lifecycle } = engine;
  const existing = (key: string) => existingSession(engine, key);
  /** A task and a dispatched project are steered through their project. */
  async function ownSession(key: string): Promise<Session> {
    const session = await existing(key);
    const { isClosed, label } = session.settings;
    if (isClosed) throw new UserError((t) => t.session.closed(label), "untimely");
    return session;
  }

  return [
    route(
      { method: "get", path: "/v1/agents", summary: "The team", input: NOTHING, output: z.array(schemas.agent) },
      async () => rosterOf(config),
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions",
        summary: "The sessions that are not archived",
        input: z.object({ conversations: flag.default(false).describe("Only those that a person talks to") }),
        output: z.array(schemas.session),
      },
      ({ input }) =>
        store.read(async (db) => {
          const isWanted = ({ key, depth, settings }: Session) =>
            !input.conversations || (depth === 0 && !settings.isClosed && key.split(":")[2] !== "cron");
          return summarizeSessions(db, (await listSessions(db)).filter(isWanted));
        }),
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions/{key}",
        summary: "A session and its sub-agents",
        input: NOTHING,
        output: schemas.family,
      },
      async ({ param }) => {
        const session = await existing(param("key"));
        return store.read(async (db) => ({
          ...(await summarizeSession(db, session)),
          children: await childSummaries(db, session.key),
          descendants: await descendantsOf(db, session.key),
        }));
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/sessions/{key}/messages",
        summary: "The end of a session's transcript",
        input: z.object({ limit: numeric(z.int().min(1)).default(100), includeTools: flag.default(false) }),
        output: z.array(schemas.said),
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
        input: runFields.omit({ concurrency: true }).extend({ message: words }),
        output: schemas.sent,
        status: 202,
      },
      async ({ param, input: { message, model, ...flags }, commit }) => {
        const session = await openConversation(engine, { sessionKey: param("key") });
        const answer = { sessionKey: session.key };
        if (isSlashCommand(message)) {
          const reply = await engine.slash(session.key, message, (change) => commit(change, answer));
          return { ...answer, reply };
        }
        const scope = { ...runOptionsOf(config, flags), ...(model && { chatModel: model }) };
        await turns.check({ ...session, scope });
        if (scope.dir) prepareDir(config, scope.dir);
        return commit(async (tx) => {
          await attend(engine, tx, session, scope);
          return { sessionKey: await say(engine, tx, session, message) };
        });
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/sessions/{key}/spawn",
        summary: "Spawn a sub-agent of a top-level session, as sessions_spawn does",
        input: spawnInput.extend({ task: words }),
        output: z.object({ runId: z.string(), childSessionKey: z.string() }),
        status: 202,
      },
      async ({ param, input, commit }) => {
        const session = await openConversation(engine, { sessionKey: param("key") });
        if (session.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
        const prepared = await prepareSpawn(engine, await callerOf(engine, session.key), {
          ...input,
          task: config.secrets.mask(input.task),
        });
        return commit(async (tx) => {
          await attend(engine, tx, session, {});
          const { status, error, runId, childSessionKey } =
            typeof prepared === "function" ? await prepared(tx) : prepared;
          if (status !== "accepted")
            throw new UserError(() => String(error), status === "forbidden" ? "untimely" : "invalid");
          return { runId: String(runId), childSessionKey: String(childSessionKey) };
        });
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/sessions/{key}/steer",
        summary: "Reach a session before its next model call",
        input: z.object({ message: words }),
        output: NOTHING,
        status: 202,
      },
      async ({ param, input, commit }) => {
        const session = await ownSession(param("key"));
        return commit(async (tx) => {
          await requireWritable(engine, tx, session);
          await attend(engine, tx, session, {});
          await lifecycle.post(tx, session.key, steerOf(config.secrets.mask(disarm(input.message))));
          return {};
        });
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/sessions/{key}/kill",
        summary: "End a sub-agent, or a top-level session's turn, with all descendants",
        input: NOTHING,
        output: z.object({ stopped: z.number() }),
      },
      async ({ param, commit }) => {
        const session = await ownSession(param("key"));
        return commit(async (tx) => ({ stopped: await stopSession(engine, tx, session) }));
      },
    ),
  ];
}
