// A loopback server that speaks the part of Discord's REST and gateway protocols (v10) that Muster uses.
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { formOf, isForm, serve } from "./server.js";

export const MEMBER = "900000000000000042";
export const GUILD = "900000000000000001";
export const GENERAL = "900000000000000002";
export const OTHER = "900000000000000003";
export const DIRECT = "900000000000000004";
export const BOT_ROLE = "900000000000000008";
export const BOT = { id: "900000000000000007", username: "muster", discriminator: "0", bot: true };

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, heartbeatAck: 11 };
const MESSAGE_CONTENT_INTENT = 1 << 15;
const user = (id) => ({ id, username: `user${id.slice(-2)}`, discriminator: "0" });
const invalid = [400, { code: 50035, message: "Invalid Form Body" }];

export const rateLimited = (seconds) => [
  429,
  { message: "You are being rate limited.", retry_after: seconds, global: false },
  { "retry-after": String(seconds), "x-ratelimit-scope": "user" },
];

export async function discordServer(token = "the-discord-token.0123456789", host = "127.0.0.1") {
  let serial = 900000000000001000n;
  const nextId = () => String(++serial);
  const channels = new Map([
    ...[GENERAL, OTHER].map((id) => [id, { id, type: 0, guild_id: GUILD, name: "text" }]),
    [DIRECT, { id: DIRECT, type: 1, recipients: [user(MEMBER)] }],
  ]);
  const [history, stored] = [[], new Map()];
  let session;
  const discord = {
    sent: [],
    /** The files that the bot has sent, and the names of those that it has downloaded. */
    files: [],
    downloads: [],
    threads: [],
    acknowledged: [],
    /** `identify` or `resume`, for each connection. */
    signIns: [],
    /** May give `[status, body, headers]` in place of the usual answer, or `"lost"` for one that never arrives. */
    interfere: () => undefined,
  };

  /** What is dispatched while the socket is gone is replayed on a resume. */
  function dispatch(t, d) {
    const event = session && { op: OP.dispatch, t, d, s: session.events.length + 1 };
    session?.events.push(event);
    session?.socket?.send(JSON.stringify(event));
  }
  function create(channel_id, author, content, more) {
    const { guild_id, type } = channels.get(channel_id);
    const message = {
      id: nextId(),
      type: 0,
      channel_id,
      guild_id,
      author,
      content,
      mentions: [],
      attachments: [],
      ...more,
    };
    history.push(message);
    dispatch("MESSAGE_CREATE", { ...message, channel_type: type });
    return message;
  }

  const routes = {
    "GET /gateway/bot": () => {
      const limit = { total: 1000, remaining: 999, reset_after: 1000, max_concurrency: 1 };
      return [200, { url: url.replace("http", "ws"), shards: 1, session_start_limit: limit }];
    },
    "GET /users/@me": () => [200, BOT],
    "POST /users/@me/channels": () => [200, channels.get(DIRECT)],
    "GET /channels/ID": (id) => [200, channels.get(id)],
    /** The oldest ones after the given id, but newest first. */
    "GET /channels/ID/messages": (id, _, query) => {
      const later = history.filter((message) => message.channel_id === id && message.id > query.get("after"));
      return [200, later.slice(0, Number(query.get("limit") ?? 50)).reverse()];
    },
    "GET /channels/ID/messages/ID": (channel, _, __, id) => {
      const message = history.find((one) => one.id === id && one.channel_id === channel);
      return message ? [200, message] : [404, { code: 10008, message: "Unknown Message" }];
    },
    "POST /channels/ID/messages": (id, { "files[0]": file, payload_json, ...json }) => {
      const body = { content: "", components: [], ...(file ? JSON.parse(payload_json) : json) };
      const buttons = body.components.flatMap((row) => row.components);
      if ((!body.content.trim() && !file) || body.content.length > 2000 || body.nonce?.length > 25) return invalid;
      if (body.components.length > 5 || body.components.some((row) => row.components.length > 5)) return invalid;
      if (file?.bytes.length > 10 * 2 ** 20) return [413, { code: 40005, message: "Request entity too large" }];
      if (buttons.some(({ custom_id, label }) => custom_id.length > 100 || label.length > 80)) return invalid;
      const repeated =
        body.enforce_nonce && [...discord.sent, ...discord.files].find(({ nonce }) => nonce === body.nonce);
      if (repeated) return [200, repeated.message];
      const message = create(id, BOT, body.content, { components: body.components });
      (file ? discord.files : discord.sent).push({ ...body, ...file, channel: id, buttons, message, at: Date.now() });
      return [200, message];
    },
    "POST /channels/ID/threads": (id, { name, type }) => {
      if (channels.get(id).type !== 0 || name.length < 1 || name.length > 100) return invalid;
      const thread = { id: nextId(), type, name, guild_id: GUILD, parent_id: id, thread_metadata: { archived: false } };
      channels.set(thread.id, thread);
      discord.threads.push(thread);
      dispatch("THREAD_CREATE", { ...thread, newly_created: true });
      return [201, thread];
    },
  };

  function answer(request) {
    const { pathname, searchParams } = new URL(request.url, url);
    const path = decodeURIComponent(pathname).replace("/api/v10", "");
    const [id, messageId] = path.match(/\d{18}/g) ?? [];
    if (path.startsWith("/interactions/")) return discord.acknowledged.push(id) && [204];
    if (request.headers.authorization !== `Bot ${token}`) return [401, { code: 0, message: "401: Unauthorized" }];
    if (id && !channels.has(id)) return [404, { code: 10003, message: "Unknown Channel" }];
    const route = `${request.method} ${path.replace(/\d{18}/g, "ID")}`;
    const trouble = discord.interfere(route);
    const body = isForm(request) ? formOf(request) : JSON.parse(request.body || "{}");
    const usual = Array.isArray(trouble) ? trouble : routes[route](id, body, searchParams, messageId);
    return trouble === "lost" ? undefined : usual;
  }
  const { port, server } = await serve((request, response) => {
    const file = stored.get(request.url);
    if (file) return discord.downloads.push(file.name) && response.end(file.bytes);
    const [status, body, headers] = answer(request) ?? [];
    if (!status) return response.destroy();
    response.writeHead(status, body && { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });

  const url = `http://${host}:${port}`;

  /** Discord strips a name down to ASCII, and keeps the rest as a title. */
  function attachment(name, content, content_type) {
    const [id, bytes, filename] = [nextId(), Buffer.from(content), name.replace(/[^\w.-]/g, "")];
    stored.set(`/attachments/${id}`, { name, bytes });
    const title = filename === name ? undefined : name.replace(/\.\w+$/, "");
    return { id, filename, title, content_type, size: bytes.length, url: `${url}/attachments/${id}` };
  }

  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    const send = (op, d) => socket.send(JSON.stringify({ op, d }));
    send(OP.hello, { heartbeat_interval: 41_250 });
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(data);
      if (op === OP.heartbeat) return send(OP.heartbeatAck);
      if (d.token !== token) return socket.close(4004);
      if (op === OP.resume && d.session_id !== session?.id) return send(OP.invalidSession, false);
      if (op === OP.identify && discord.lacksIntent && d.intents & MESSAGE_CONTENT_INTENT) return socket.close(4014);
      discord.signIns.push(op === OP.resume ? "resume" : "identify");
      if (op === OP.resume) {
        for (const event of session.events.slice(d.seq)) socket.send(JSON.stringify(event));
        session.socket = socket;
        return dispatch("RESUMED", {});
      }
      session = { id: nextId(), socket, events: [] };
      const resumable = { session_id: session.id, resume_gateway_url: url.replace("http", "ws") };
      dispatch("READY", {
        v: 10,
        user: BOT,
        guilds: [{ id: GUILD, unavailable: true }],
        application: { id: BOT.id, flags: 0 },
        ...resumable,
      });
      discord.afterReady?.();
      const ofType = (wanted) => [...channels.values()].filter(({ type }) => type === wanted);
      dispatch("GUILD_CREATE", {
        id: GUILD,
        name: "guild",
        channels: ofType(0),
        threads: ofType(11),
        roles: [{ id: BOT_ROLE, name: BOT.username, permissions: "0", managed: true, tags: { bot_id: BOT.id } }],
        members: [],
      });
    });
  });
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
  });

  return Object.assign(discord, {
    config: { token, apiRoot: `${url}/api`, allowFrom: [MEMBER] },
    say: (content, { channel = GENERAL, from = MEMBER, ...more } = {}) => create(channel, user(from), content, more),
    sendFile: (name, content, text = "", { type, ...more } = {}) =>
      discord.say(text, { attachments: [attachment(name, content, type)], ...more }),
    reply({ message }, text, more) {
      const { id: message_id, channel_id: channel } = message;
      const reference = { type: 19, message_reference: { type: 0, message_id, channel_id: channel } };
      return discord.say(text, { channel, ...reference, referenced_message: message, ...more });
    },
    press({ channel, buttons, message }, label, from = MEMBER) {
      const { custom_id } = buttons.find((button) => button.label === label);
      const member = { user: user(from), roles: [], permissions: "0" };
      const where = { guild_id: GUILD, channel: channels.get(channel), channel_id: channel, member, message };
      const unused = { app_permissions: "0", entitlements: [], authorizing_integration_owners: {} };
      const data = { custom_id, component_type: 2 };
      dispatch("INTERACTION_CREATE", {
        id: nextId(),
        type: 3,
        token: "t",
        application_id: BOT.id,
        data,
        ...where,
        ...unused,
      });
    },
    /** Closes the socket with a code after which a client is to resume. */
    drop() {
      session.socket.close(4000);
      session.socket = undefined;
    },
    /** Ends the session, so that the client has to identify again and nothing is replayed. */
    expire() {
      session.socket.close(4009);
      session = undefined;
    },
    /** Has `handle` answer the next attempts to open a socket. Gives what ends that. */
    intercept(handle) {
      const [usual] = server.listeners("upgrade");
      server.off("upgrade", usual).on("upgrade", (_, socket) => handle(socket.on("error", () => {})));
      return () => server.removeAllListeners("upgrade").on("upgrade", usual);
    },
    texts: (channel) => discord.sent.filter((one) => !channel || one.channel === channel).map(({ content }) => content),
    async gets(pattern, channel) {
      await expect.poll(() => discord.texts(channel)).toContainEqual(expect.stringMatching(pattern));
      return discord.sent.findLast(({ content }) => pattern.test(content));
    },
  });
}
