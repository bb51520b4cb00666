// What a person reads of the channels: in a chat, in the log, and when setting one up.

const FEISHU_PERMISSIONS =
  "im:message:send_as_bot, im:message:readonly, im:message.p2p_msg:readonly, im:message.group_at_msg:readonly, im:resource";

export const channelsEn = {
  unknown: (given: string, known: string[]) => `There is no channel "${given}". There are: ${known.join(", ")}.`,
  badTarget: (given: string, form: string) => `"${given}" is not a place to send to. Give ${form}.`,
  forms: {
    discord: "the id of a channel or a thread, or user:ID",
    telegram: "a chat's id or @name, with :topic:N for a topic",
    feishu: "a chat's id (oc_…), with :topic:om_… for a thread, or a person's open id (ou_…)",
    webhook: "at most 200 characters",
  },
  userIds: { discord: "numeric user id", telegram: "numeric user id", feishu: "open id, which begins with ou_" },
  isOff: (channel: string, accountId?: string) =>
    `The channel ${channel}${accountId ? ` (account ${accountId})` : ""} is not switched on. Set it up under channels.${channel} in the config.`,
  targetIsOff: (channel: string) =>
    `Notifications are to go to ${channel}, but channels.${channel} is not switched on.`,
  foreignBinding: (name: string, known: string[]) =>
    `A binding is for ${name}, and has no effect: only ${known.join(", ")} are heard.`,
  shadowedBindings: (first: string, others: string[]) =>
    `The bindings of ${others.join(", ")} have no effect: ${first} has an earlier one for the same chats, and a chat has one agent.`,
  notAnId: (key: string, given: string, form: string) =>
    `"${given}" in ${key} admits nobody. List each person's ${form}.`,
  badUrl: (key: string) => `Set ${key} to a URL that begins with http:// or https://.`,
  badServer: (key: string, given: string) =>
    `${key} names "${given}" as its server, which is neither a known name nor a URL.`,
  badAppId: (key: string) => `${key} has to be the App ID from the developer console: cli_ and 16 hex digits.`,
  badToken: (key: string) => `${key} has no token, or one with characters that no token has. Copy it again.`,
  needsDeliver: "--deliver and --reply-channel go together, with --reply-to for any channel but the webhook.",
  nobodyListed: (key: string) =>
    `${key} is empty, so nobody is heard. Write to the bot, and this log shows the id to add there.`,
  stranger: (id: string, key: string) => `A message from ${id} is ignored. To admit them, add "${id}" to ${key}.`,
  closedGroup: (id: string, key: string) =>
    `A message in the group ${id} is ignored. To admit that group, see groupPolicy, groupAllowFrom and groups in ${key}.`,
  noDirectChats: (key: string) => `A direct message is ignored, since ${key}.dmPolicy is disabled.`,
  connected: (channel: string, bot: string) => `Connected to ${channel} as ${bot}.`,
  disconnected: (channel: string, cause: string, seconds: number) =>
    `No connection to ${channel} (${cause}). Trying again in ${seconds} s.`,
  undelivered: {
    overdue: (place: string, cause: string) =>
      `A message to ${place} has not gone out yet (${cause}). It is kept, and the gateway goes on trying.`,
    refused: (place: string, cause: string) =>
      `A message to ${place} was refused (${cause}). Check the id, and that the bot may write there.`,
  },
  noThread: (name: string, cause: string) =>
    `No thread could be opened for ${name} (${cause}). Its result will come here.`,
  welcome:
    "Write what you need, and the team sets to work. There are commands too:\n/dispatch REQUEST, /follow-up, /answer, /status, /approve, /reject, /cancel, /template for projects\n/subagents, /agents, /focus, /unfocus, /session for sub-agents\n/diff, /undo, /redo, /apply, /pr for the files that were changed\n/stop, /new, /tools for this chat",
  unsupported: {
    audio: "I cannot listen to voice notes or audio. Please write it down.",
    video: "I cannot watch video. Please send a screenshot, or write it down.",
    other: "I cannot read that kind of message. Please send text, pictures or documents.",
  },
  quoteUnread: (cause: string) => `I could not read the message that you replied to (${cause}).`,
  notPassedOn: "So nothing has been passed on. Please send it again, with or without that part.",
  files: {
    notTaken: (name: string, reason: string) => `I could not take ${name}: ${reason}.`,
    notSent: (name: string, reason: string) => `${name} was not sent: ${reason}.`,
    overLimit: (maxMb: number) =>
      maxMb > 0 ? `it is larger than the ${maxMb} MB that this channel allows` : "this channel takes no files",
    ofStranger: "it is from someone whom I do not work for. Send it yourself if I should read it",
    isEmpty: "it is empty",
    holdsSecret: "it holds a key or a password",
    cannotBeSearched:
      "it cannot be searched for keys: it is damaged, encrypted or too large, has files embedded, or is an archive other than zip, gzip or tar",
    copyIsGone: "its copy in the outbox is gone",
    more: (count: number) =>
      `${count === 1 ? "1 more file is" : `${count} more files are`} with the project, and not sent here.`,
  },
  whatForFiles: "I have it. To say what should be done with it, reply to the report.",
  overtaken: (names: string[]) => `Dropped, since it was still arriving when you stopped: ${names.join("; ")}`,
  replyNotTaken: (reason: string) => `Your reply was not passed on. ${reason}`,
  toAnswer: (command: string) => `To answer, reply to this message, or send ${command}`,
  replyHint: "To ask for more, reply to this message.",
  chosen: (option: string, asker: string) => `“${option}” is passed on to ${asker}.`,
  buttons: { approve: "Approve", reject: "Reject" },
  staleButton: "That checkpoint is no longer waiting for this answer.",
  askNote: (project: string, task: string) =>
    `What has to change before ${task} of ${project} can pass? Your next message is the note. /cancel keeps it waiting.`,
  noteDropped: "Nothing is rejected. The checkpoint is still waiting.",
  lacksPermissions: (key: string, names: string[]) =>
    `${key} lacks ${names.join(", ")}. Add that under Permissions in the developer console, and publish a version.`,
  permissionsUnknown: (key: string, cause: string) => `The permissions of ${key} could not be listed (${cause}).`,
  setup: {
    before: {
      discord: (_server: string) =>
        "In Discord's developer portal, make an application with a bot, and switch on the Message Content intent.\nInvite it with the permissions to read history, send messages, attach files, and create and write in public threads.",
      telegram: (_server: string) =>
        "In Telegram, send /newbot to @BotFather. To read group messages, the bot needs privacy mode off.",
      feishu: (server: string) =>
        `At ${server}/app:\n  1. Create a custom app, and add the Bot feature.\n  2. Under Permissions, add: ${FEISHU_PERMISSIONS}, and for groups im:message.group_msg\n  3. Publish a version. The App ID and the App Secret are under Credentials.`,
    },
    ask: (variable: string, isSet: boolean) => `${variable}${isSet ? " [Enter keeps it]" : ""}: `,
    needsVariables: (names: string[], file: string) => `Put ${names.join(" and ")} in ${file}, and run this again.`,
    after: (channel: string, file: string) =>
      [
        "Next, start muster gateway.",
        ...(channel === "feishu"
          ? [
              `While it runs, open Events & Callbacks in the developer console. Choose the persistent connection for both, add the event im.message.receive_v1 and the callback card.action.trigger, and publish again.`,
            ]
          : []),
        `Then write to the bot. The gateway's log shows your id: add it to channels.${channel}.allowFrom in ${file}.`,
      ].join("\n"),
  },
};

export const channelsZh: typeof channelsEn = {
  unknown: (given, known) => `没有名为“${given}”的渠道。可用的有：${known.join("、")}。`,
  badTarget: (given, form) => `“${given}”不是可发送的目标。请给出${form}。`,
  forms: {
    discord: "频道或子区的 ID，或 user:ID",
    telegram: "聊天的 ID 或 @名称，话题再加 :topic:N",
    feishu: "会话 ID（oc_…），话题再加 :topic:om_…，或某人的 Open ID（ou_…）",
    webhook: "不超过 200 个字符的文字",
  },
  userIds: { discord: "数字用户 ID", telegram: "数字用户 ID", feishu: " Open ID（以 ou_ 开头）" },
  isOff: (channel, accountId) =>
    `渠道 ${channel}${accountId ? `（账号 ${accountId}）` : ""} 没有启用。请在配置的 channels.${channel} 中设置。`,
  targetIsOff: (channel) => `通知要发往 ${channel}，但 channels.${channel} 没有启用。`,
  foreignBinding: (name, known) => `有一条绑定针对 ${name}，不会生效：只接收 ${known.join("、")} 的消息。`,
  shadowedBindings: (first, others) =>
    `${others.join("、")} 的绑定不会生效：${first} 对同样的会话有一条更靠前的绑定，而一个会话只由一个智能体接待。`,
  notAnId: (key, given, form) => `${key} 中的“${given}”不会放行任何人。请列出每个人的${form}。`,
  badUrl: (key) => `请把 ${key} 设为以 http:// 或 https:// 开头的网址。`,
  badServer: (key, given) => `${key} 的服务器是“${given}”，它既不是已知的名称，也不是网址。`,
  badAppId: (key) => `${key} 应为开发者后台中的 App ID：cli_ 加 16 位十六进制字符。`,
  badToken: (key) => `${key} 没有令牌，或令牌含有不该有的字符。请重新复制。`,
  needsDeliver: "--deliver 和 --reply-channel 要一起使用，除 webhook 外还需要 --reply-to。",
  nobodyListed: (key) => `${key} 为空，不会理会任何人。给机器人发一条消息，本日志就会显示要添加的 ID。`,
  stranger: (id, key) => `已忽略来自 ${id} 的消息。如需放行，请把 "${id}" 加入 ${key}。`,
  closedGroup: (id, key) =>
    `已忽略群 ${id} 中的消息。如需放行该群，请查看 ${key} 的 groupPolicy、groupAllowFrom 和 groups。`,
  noDirectChats: (key) => `已忽略一条私聊消息，因为 ${key}.dmPolicy 是 disabled。`,
  connected: (channel, bot) => `已作为 ${bot} 连接到 ${channel}。`,
  disconnected: (channel, cause, seconds) => `无法连接 ${channel}（${cause}），${seconds} 秒后重试。`,
  undelivered: {
    overdue: (place, cause) => `发往 ${place} 的消息尚未送出（${cause}）。消息已保留，网关会继续尝试。`,
    refused: (place, cause) => `发往 ${place} 的消息被拒收（${cause}）。请检查 ID，以及机器人能否在那里发言。`,
  },
  noThread: (name, cause) => `无法为 ${name} 创建子区（${cause}），它的结果会发到这里。`,
  welcome:
    "写下你的需求，团队就会开始工作。也可以使用命令：\n项目：/dispatch 需求、/follow-up、/answer、/status、/approve、/reject、/cancel、/template\n子智能体：/subagents、/agents、/focus、/unfocus、/session\n改动的文件：/diff、/undo、/redo、/apply、/pr\n本次对话：/stop、/new、/tools",
  unsupported: {
    audio: "我听不了语音或音频，请用文字发送。",
    video: "我看不了视频，请发送截图或文字。",
    other: "我读不了这种消息，请发送文字、图片或文档。",
  },
  quoteUnread: (cause) => `我没能读取你回复的那条消息（${cause}）。`,
  notPassedOn: "因此这条消息没有转交。请补上或去掉这一部分后重新发送。",
  files: {
    notTaken: (name, reason) => `没能接收 ${name}：${reason}。`,
    notSent: (name, reason) => `没有发送 ${name}：${reason}。`,
    overLimit: (maxMb) => (maxMb > 0 ? `它超过了此渠道 ${maxMb} MB 的上限` : "此渠道不收发文件"),
    ofStranger: "发送它的人不在我的服务名单中。如果需要我读，请你自己发送",
    isEmpty: "它是空文件",
    holdsSecret: "它含有密钥或密码",
    cannotBeSearched: "无法检查其中是否有密钥：它已损坏、已加密、过大、内嵌了文件，或是 zip、gzip 和 tar 以外的压缩包",
    copyIsGone: "它在发件箱中的副本已丢失",
    more: (count) => `项目中还有 ${count} 个文件，没有发到这里。`,
  },
  whatForFiles: "已收到。请回复那份报告，说明要用它做什么。",
  overtaken: (names) => `你停止时这些消息还在接收中，已放弃：${names.join("；")}`,
  replyNotTaken: (reason) => `你的回复没有转交。${reason}`,
  toAnswer: (command) => `回复这条消息即可作答，也可以发送 ${command}`,
  replyHint: "如需追加要求，请回复这条消息。",
  chosen: (option, asker) => `已把“${option}”转告 ${asker}。`,
  buttons: { approve: "批准", reject: "驳回" },
  staleButton: "这个检查点已不再等待这项答复。",
  askNote: (project, task) => `${project} 的 ${task} 需要修改什么？你的下一条消息会作为备注。发送 /cancel 则继续等待。`,
  noteDropped: "没有驳回，检查点仍在等待。",
  lacksPermissions: (key, names) => `${key} 缺少 ${names.join("、")}。请在开发者后台的“权限管理”中添加，并发布新版本。`,
  permissionsUnknown: (key, cause) => `无法列出 ${key} 的权限（${cause}）。`,
  setup: {
    before: {
      discord: () =>
        "在 Discord 开发者后台创建带机器人的应用，并打开 Message Content intent。\n邀请它时，授予读取历史、发送消息、上传文件、创建公开子区并在其中发言的权限。",
      telegram: () => "在 Telegram 中向 @BotFather 发送 /newbot。机器人要读取群消息，需关闭隐私模式。",
      feishu: (server) =>
        `在 ${server}/app：\n  1. 创建企业自建应用，并添加“机器人”能力。\n  2. 在“权限管理”中添加：${FEISHU_PERMISSIONS}；要在群里使用，再加 im:message.group_msg\n  3. 发布版本。App ID 和 App Secret 在“凭证与基础信息”中。`,
    },
    ask: (variable, isSet) => `${variable}${isSet ? "［回车保持不变］" : ""}：`,
    needsVariables: (names, file) => `请把 ${names.join(" 和 ")} 写入 ${file}，再运行一次。`,
    after: (channel, file) =>
      [
        "接下来，启动 muster gateway。",
        ...(channel === "feishu"
          ? [
              "在它运行时，打开开发者后台的“事件与回调”，两者都选“使用长连接”，添加事件 im.message.receive_v1 和回调 card.action.trigger，再发布一次。",
            ]
          : []),
        `然后给机器人发一条消息。网关日志会显示你的 ID，把它加入 ${file} 的 channels.${channel}.allowFrom。`,
      ].join("\n"),
  },
};
