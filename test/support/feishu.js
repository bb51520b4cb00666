// A loopback server that speaks the part of Feishu's API and long connection that Muster uses, with its documented limits.
import protobuf from "protobufjs";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { formOf, isForm, serve } from "./server.js";

export const OWNER = "ou_owner";
export const DIRECT = "oc_direct";
export const GROUP = "oc_group";
export const OTHER = "oc_other";
export const BOT = { open_id: "ou_bot", app_name: "Muster" };
const [APP_ID, APP_SECRET] = ["cli_0123456789abcdef", "the-feishu-secret-0123456789"];
const [ACK_MS, KB, MB] = [3000, 2 ** 10, 2 ** 20];

const Frame = protobuf
  .parse(`syntax = "proto2";
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`)
  .root.lookupType("Frame");

export const refusal = (code, msg, status = 400, headers = {}) => ({ status, headers, body: { code, msg } });
const success = (data) => ({ status: 200, body: { code: 0, msg: "success", data } });

/** What a text or a card says, and its buttons. */
function shownIn(msg_type, content) {
  const elements = msg_type === "interactive" ? content.body.elements : [];
  const buttons = elements.filter(({ tag }) => tag === "button");
  const text = content.text ?? elements[0]?.content ?? elements[0]?.text.content;
  return { text, buttons: buttons.map(({ text, behaviors }) => ({ label: text.content, value: behaviors[0].value })) };
}

function whyNotCard({ schema, body }) {
  const markdown = body.elements.flatMap(({ content }) => content ?? []).join("\n");
  const failure = (reason) => refusal(230099, `Failed to create card content, ext=${reason}`);
  if (schema !== "2.0" || body.elements.some(({ tag }) => !["markdown", "div", "button"].includes(tag)))
    return failure("ErrCode: 200861; ErrMsg: unsupported tag");
  if (markdown.match(/^\| --- /gm)?.length > 3) return failure("ErrCode: 11310; ErrMsg: card table number over limit");
  if (/!\[[^\]]*\]\((?!img_)/.test(markdown))
    return failure("ErrCode: 11310; ErrMsg: the card contains invalid image keys");
}

export async function feishuServer(host = "127.0.0.1") {
  let serial = 0;
  let token = "t-0";
  const [messages, resources, uploads, byUuid, unacknowledged] = [
    new Map(),
    new Map(),
    new Map(),
    new Map(),
    new Map(),
  ];
  const feishu = {
    sent: [],
    /** The files that the bot has sent, and the names of those that it has downloaded. */
    files: [],
    downloads: [],
    /** Each call that counts against the monthly quota. */
    calls: [],
    /** The events that were acknowledged in time. */
    acknowledged: [],
    connections: 0,
    scopes: ["im:message", "im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly", "im:resource"],
    /** May give a refusal in place of the usual answer, or `"lost"` for one that is carried out and never arrives. */
    interfere: () => undefined,
  };

  function create(chat_id, { msg_type, content: json, uuid }, root_id) {
    if (![DIRECT, GROUP, OTHER].includes(chat_id)) return refusal(230002, "Bot/User can NOT be out of the chat.");
    if (uuid?.length > 50) return refusal(99992402, "field validation failed");
    if (Buffer.byteLength(JSON.stringify(json)) > (msg_type === "text" ? 150 : 30) * KB)
      return refusal(230025, "The length of the message content reaches its limit.");
    const content = JSON.parse(json);
    const file = uploads.get(content.file_key);
    const isValid = { text: content.text, interactive: content.body, file }[msg_type];
    if (!isValid) return refusal(230001, "Your request contains an invalid request parameter.");
    if (msg_type === "interactive" && whyNotCard(content)) return whyNotCard(content);
    if (byUuid.has(uuid)) return success({ message_id: byUuid.get(uuid) });
    const message = { message_id: `om_${++serial}`, chat_id, root_id, msg_type, content: json, sender: APP_ID };
    messages.set(message.message_id, message);
    if (uuid) byUuid.set(uuid, message.message_id);
    (file ? feishu.files : feishu.sent).push({ ...message, ...(file ?? shownIn(msg_type, content)), message });
    return success({ message_id: message.message_id });
  }

  const routes = {
    "GET /bot/v3/info": () => ({ status: 200, body: { code: 0, msg: "ok", bot: BOT } }),
    "GET /application/v6/scopes": () =>
      success({ scopes: feishu.scopes.map((scope_name) => ({ scope_name, grant_status: 1 })) }),
    "POST /im/v1/messages": ({ receive_id, ...body }, query) => {
      const type = receive_id.startsWith("ou_") ? "open_id" : "chat_id";
      if (query.get("receive_id_type") !== type) return refusal(230034, "The receive_id is invalid.");
      return create(receive_id === OWNER ? DIRECT : receive_id, body);
    },
    "POST /im/v1/messages/ID/reply": (body, _, id) => {
      const parent = messages.get(id);
      if (!parent) return refusal(230011, "The message is recalled.");
      return create(parent.chat_id, body, body.reply_in_thread ? (parent.root_id ?? id) : undefined);
    },
    "GET /im/v1/messages/ID": (_, query, id) => {
      if (!messages.has(id)) return refusal(230011, "The message is recalled.");
      const { msg_type, content, sender } = messages.get(id);
      const isHidden = msg_type === "interactive" && query.get("card_msg_content_type") !== "user_card_content";
      const body = { content: isHidden ? JSON.stringify({ elements: [[{ text: "Please upgrade" }]] }) : content };
      return success({ items: [{ message_id: id, msg_type, sender: { id: sender }, body }] });
    },
    "GET /im/v1/messages/ID/resources/ID": (_, query, id, key) => {
      const file = resources.get(key);
      if (!messages.get(id)?.content.includes(key) || query.get("type") !== file.type)
        return refusal(234003, "File not in message.");
      feishu.downloads.push(file.name);
      const type = file.type === "image" ? "image/png" : "application/octet-stream";
      return { status: 200, headers: { "content-type": type }, body: file.bytes };
    },
    "POST /im/v1/files": ({ file_type, file_name, file }) => {
      if (!["opus", "mp4", "pdf", "doc", "xls", "ppt", "stream"].includes(file_type) || !file_name || !file)
        return refusal(234001, "Invalid request param.");
      if (file.bytes.length > 30 * MB) return refusal(234006, "The file size exceed the max value.");
      if (file.bytes.length === 0) return refusal(234010, "File's size can't be 0.");
      const file_key = `file_v3_${++serial}`;
      uploads.set(file_key, { name: file_name, bytes: file.bytes });
      return success({ file_key });
    },
  };

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, url);
    const body = isForm(request) ? formOf(request) : JSON.parse(request.body || "{}");
    if (pathname === "/callback/ws/endpoint") {
      if (body.AppID !== APP_ID || body.AppSecret !== APP_SECRET) return refusal(514, "auth failed", 200);
      const ClientConfig = { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };
      return success({ URL: `${url.replace("http", "ws")}/ws/v2?device_id=1&service_id=1`, ClientConfig });
    }
    if (pathname === "/open-apis/auth/v3/tenant_access_token/internal") {
      if (body.app_id !== APP_ID || body.app_secret !== APP_SECRET) return refusal(10014, "app secret invalid", 200);
      return { status: 200, body: { code: 0, msg: "ok", tenant_access_token: token, expire: 7200 } };
    }
    if (request.headers.authorization !== `Bearer ${token}`) return refusal(99991663, "Invalid access token");
    const ID = /(?<=\/)(om|file|img)_\w+/g;
    const route = `${request.method} ${pathname.replace("/open-apis", "").replace(ID, "ID")}`;
    feishu.calls.push(route);
    const trouble = await feishu.interfere(route, body);
    const usual = trouble?.status ? trouble : routes[route](body, searchParams, ...(pathname.match(ID) ?? []));
    return trouble === "lost" ? undefined : usual;
  }
  const { port, server } = await serve(async (request, response) => {
    const { status, headers, body } = (await answer(request)) ?? {};
    if (!status) return response.destroy();
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  const url = `http://${host}:${port}`;

  /** An event goes to one client, in fragments. Until it is acknowledged, each ping brings it again. */
  function push(event) {
    const [socket] = sockets.clients;
    const bytes = Buffer.from(JSON.stringify(event));
    const message_id = event.header.event_id;
    unacknowledged.set(message_id, { event, at: Date.now() });
    for (const [seq, payload] of [bytes.subarray(0, 100), bytes.subarray(100)].entries()) {
      const fields = Object.entries({ type: "event", message_id, sum: 2, seq, trace_id: "t" });
      const headers = fields.map(([key, value]) => ({ key, value: String(value) }));
      socket?.send(Frame.encode({ SeqID: 0, LogID: 0, service: 1, method: 1, headers, payload }).finish());
    }
  }
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    feishu.connections++;
    socket.on("message", (bytes) => {
      const frame = Frame.decode(bytes);
      if (frame.method === 0) {
        socket.send(Frame.encode({ ...frame, headers: [{ key: "type", value: "pong" }] }).finish());
        for (const { event } of unacknowledged.values()) push(event);
        return;
      }
      const { value: id } = frame.headers.find(({ key }) => key === "message_id");
      const { event, at } = unacknowledged.get(id) ?? {};
      if (JSON.parse(frame.payload).code !== 200 || !(Date.now() - at <= ACK_MS)) return;
      unacknowledged.delete(id);
      feishu.acknowledged.push(event);
    });
  });
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
  });

  function emit(event_type, event) {
    const whole = { schema: "2.0", header: { event_id: `e${++serial}`, event_type, app_id: APP_ID }, event };
    push(whole);
    return whole;
  }
  function post(message_type, content, { chat = DIRECT, from = OWNER, thread, parent = thread, mentions } = {}) {
    const message = { message_id: `om_${++serial}`, chat_id: chat, root_id: thread, content: JSON.stringify(content) };
    messages.set(message.message_id, { ...message, msg_type: message_type, sender: from });
    const where = { chat_type: chat === DIRECT ? "p2p" : "group", root_id: thread ?? parent, parent_id: parent };
    const event = emit("im.message.receive_v1", {
      sender: { sender_id: { open_id: from }, sender_type: "user" },
      message: { ...message, ...where, thread_id: thread && `omt_${thread}`, message_type, mentions },
    });
    return { message, event };
  }
  function upload(type, name, content) {
    const key = `${type === "image" ? "img" : "file"}_v3_${++serial}`;
    resources.set(key, { type, name, bytes: Buffer.from(content) });
    return key;
  }

  return Object.assign(feishu, {
    config: { appId: APP_ID, appSecret: APP_SECRET, domain: url, allowFrom: [OWNER] },
    push,
    post,
    upload,
    /** `@Muster` in the text mentions the bot. */
    say(text, where) {
      const mention = { key: "@_user_1", id: { open_id: BOT.open_id }, name: BOT.app_name };
      const keyed = text.replace(`@${BOT.app_name}`, mention.key);
      return post("text", { text: keyed }, { mentions: keyed === text ? undefined : [mention], ...where });
    },
    /** A file has no caption, so words about it are a reply to it. */
    sendFile: (name, content, where) =>
      post("file", { file_key: upload("file", name, content), file_name: name }, where),
    reply: ({ message }, text, where) =>
      feishu.say(text, { chat: message.chat_id, parent: message.message_id, ...where }),
    press({ chat_id, message_id, buttons }, label, from = OWNER) {
      const { value } = buttons.find((button) => button.label === label);
      const context = { open_chat_id: chat_id, open_message_id: message_id };
      return emit("card.action.trigger", { operator: { open_id: from }, action: { tag: "button", value }, context });
    },
    drop: () => [...sockets.clients].map((socket) => socket.terminate()),
    revokeToken() {
      token = `t-${++serial}`;
    },
    texts: () => feishu.sent.map(({ text }) => text),
    async gets(pattern) {
      await expect.poll(feishu.texts).toContainEqual(expect.stringMatching(pattern));
      return feishu.sent.findLast(({ text }) => pattern.test(text));
    },
  });
}
