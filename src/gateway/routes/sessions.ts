import * as z from "zod";
import { chosenLanguage, inLanguage } from "../../config/language.ts";
import type { Engine } from "../../engine.ts";
import { type Messages, UserError } from "../../i18n/messages.ts";
import { flag, numeric } from "../../input/fields.ts";
import { deleteChat, deleteChatIfEmpty } from "../../maintenance/delete-chat.ts";
import { teamSummary } from "../../models/choice.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { attachments, runFields, words } from "../../projects/orders.ts";
import { prepareDir } from "../../projects/work-dir.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import type { Session } from "../../sessions/service.ts";
import { spawnInput } from "../../sessions/tools/spawn.ts";
import { dialogueOf } from "../../sessions/views/summary.ts";
import { delegatedWorkOf } from "../delegated-work.ts";
import { type Call, NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

const isChat = ({ depth, settings }: Session) => depth === 0 && !settings.isClosed;

type Commit = Call<string, unknown>["commit"];

const newMessage = runFields.omit({ concurrency: true }).extend({
  message: words,
  attach: attachments,
  title: words.optional().describe("For a session that is new"),
});

export function sessionRoutes(engine: Engine): Route[] {
  const { store, sessions, sessionViews: views } = engine;

  /** A task and a dispatched project are steered through their project. */
  async function ownSession(key: string): Promise<Session> {
    const session = await views.find(key);
    const { isClosed, label } = session.settings;
    if (isClosed) throw new UserError((t) => t.session.closed(label), "untimely");
    return session;
  }

  async function chatNamed(key: string): Promise<Session> {
    const session = await views.find(key);
    if (!isChat(session)) throw new UserError((t) => t.chats.notAChat);
    return session;
  }

  async function deliver(
    session: Session,
    { message, model, title: _, ...flags }: z.output<typeof newMessage>,
    { commit, t }: { commit: Commit; t: Messages },
  ): Promise<z.output<typeof schemas.sent>> {
    const { attach, ...options } = runOptionsOf(engine.config, flags);
    const language = options.language ?? chosenLanguage(engine.config, t);
    if (isSlashCommand(message)) {
      const answer = { sessionKey: session.key };
      // A project that the command dispatches gets the chat's attachments.
      if (attach) await store.transact((tx) => sessions.attach(tx, session, attach));
      return {
        ...answer,
        reply: await engine.slash(session.key, message, (change) => commit(change, answer), language),
      };
    }
    const scope = { ...options, ...(model && { chatModel: model }), ...(language && { language }) };
    await sessions.preflight(session, scope);
    if (scope.dir) prepareDir(engine.config, scope.dir);
    return commit(async (tx) => ({
      sessionKey: (await sessions.send(tx, session, message, { settings: scope, attach })).sessionKey,
    }));
  }

  /** A chat has one child session for each time that it dispatched or resumed a project. This lists each project once. */
  async function projectsOf(children: Session[]): Promise<z.output<typeof schemas.family>["projects"]> {
    const projects = new Map<string, z.output<typeof schemas.family>["projects"][number]>();
    for (const id of new Set(children.flatMap(({ settings }) => settings.projectId ?? []))) {
      const work = await delegatedWorkOf(engine, id);
      if (!work) continue;
      const keys = children.flatMap(({ key, settings }) => (settings.projectId === id ? key : []));
      projects.set(work.id, { ...work, sessionKeys: [...(projects.get(work.id)?.sessionKeys ?? []), ...keys] });
    }
    return [...projects.values()];
  }

  return [
    route("get", "/v1/agents", "The team")
      .accepts(PAGE)
      .returns(z.array(schemas.agent))
      .handle(async ({ input, t }) =>
        pageOf(teamSummary(inLanguage(engine.config, chosenLanguage(engine.config, t))), input),
      ),

    route("get", "/v1/sessions", "The sessions that are not archived")
      .accepts(PAGE.extend({ conversations: flag.default(false).describe("Only those that a person talks to") }))
      .returns(z.array(schemas.session))
      .handle(({ input }) => views.list(input)),

    route("get", "/v1/sessions/{key}", "A session and its sub-agents")
      .returns(schemas.family)
      .handle(async ({ param }) => {
        const session = await views.find(param("key"));
        const [family, children] = [await views.family(session), await views.children(session)];
        const descendants = await mapYielding(family.descendants, async ({ projectId, ...descendant }) => {
          const project = projectId ? await engine.projectViews.header(projectId) : undefined;
          return { ...descendant, project: project?.request ? undefined : project?.name };
        });
        const archived = children.filter(({ isArchived, settings }) => isArchived && !settings.isClosed);
        const listener = await views.listenerOf(session);
        return {
          ...family,
          descendants,
          archived: archived.map(({ key, settings }) => ({ sessionKey: key, label: settings.label })),
          projects: await projectsOf(children),
          isChat: isChat(session),
          isWritable: !session.isArchived && !session.settings.isClosed,
          focus: listener.key === session.key || listener.isArchived ? undefined : listener.key,
        };
      }),

    route("get", "/v1/sessions/{key}/messages", "The end of a session's transcript. The offset counts from there")
      .accepts(PAGE.extend({ limit: numeric(z.int().min(1)).default(100), includeTools: flag.default(false) }))
      .returns(z.array(schemas.said))
      .handle(async ({ param, input }) => {
        const { entries } = await views.transcript(await views.find(param("key")));
        const transcript = entries.map(({ entry }) => entry);
        return pageOf(dialogueOf(transcript, input.includeTools).reverse(), input).reverse();
      }),

    route(
      "post",
      "/v1/sessions/{key}/messages",
      "Send a message, whose answer comes as an event, or a slash command. A top-level session is made if it is new",
    )
      .accepts(newMessage)
      .returns(schemas.sent, { status: 202 })
      .handle(async ({ param, input, commit, t }) => {
        const ref = { sessionKey: param("key") };
        const isNew = !(await views.exists(ref));
        const session = await sessions.open(ref);
        if (!isNew) return deliver(session, input, { commit, t });
        const { title } = input;
        const commitWithTitle: Commit = (change, answer) =>
          commit(async (tx) => {
            const result = await change(tx);
            if (title) await sessions.rename(tx, session, title);
            return result;
          }, answer);
        const dropIfEmpty = () => store.transact((tx) => deleteChatIfEmpty(engine.config, store, tx, session));
        try {
          const sent = await deliver(session, input, { commit: commitWithTitle, t });
          return sent.reply !== undefined && (await dropIfEmpty()) ? { ...sent, isUnsaved: true as const } : sent;
        } catch (error) {
          await dropIfEmpty();
          throw error;
        }
      }),

    route("post", "/v1/sessions/{key}/rename", "Give a chat a title")
      .accepts(z.object({ title: words }))
      .returns(NOTHING)
      .handle(async ({ param, input, commit }) => {
        const chat = await chatNamed(param("key"));
        return commit((tx) => sessions.rename(tx, chat, input.title).then(() => ({})));
      }),

    route("delete", "/v1/sessions/{key}", "Delete a chat that is at rest, with its sub-agents. Its projects stay")
      .returns(NOTHING)
      .handle(async ({ param, commit }) => {
        const chat = await chatNamed(param("key"));
        return commit((tx) => deleteChat(engine.config, store, tx, chat).then(() => ({})));
      }),

    route("post", "/v1/sessions/{key}/forget-unsent", "Forget the oldest of the messages that a stop has dropped")
      .accepts(z.object({ count: z.int().min(1) }))
      .returns(NOTHING)
      .handle(async ({ param, input, commit }) => {
        const session = await views.find(param("key"));
        return commit((tx) => sessions.forgetUnsent(tx, session, input.count).then(() => ({})));
      }),

    route("post", "/v1/sessions/{key}/spawn", "Spawn a sub-agent of a top-level session, as sessions_spawn does")
      .accepts(spawnInput.extend({ task: words }))
      .returns(z.object({ runId: z.string(), childSessionKey: z.string() }), { status: 202 })
      .handle(async ({ param, input, commit }) => {
        const session = await sessions.open({ sessionKey: param("key") });
        return commit(await sessions.prepareSpawn(session, input));
      }),

    route("post", "/v1/sessions/{key}/steer", "Reach a session before its next model call")
      .accepts(z.object({ message: words }))
      .returns(NOTHING, { status: 202 })
      .handle(async ({ param, input, commit }) => {
        const session = await ownSession(param("key"));
        return commit((tx) => sessions.steer(tx, session, input.message).then(() => ({})));
      }),

    route("post", "/v1/sessions/{key}/kill", "End a sub-agent, or a top-level session's turn, with all descendants")
      .returns(z.object({ stopped: z.number() }))
      .handle(async ({ param, commit }) => {
        const session = await ownSession(param("key"));
        return commit(async (tx) => ({ stopped: await sessions.stop(tx, session) }));
      }),
  ];
}
