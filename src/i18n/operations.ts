// The part of the catalogue for running unattended: the gateway, schedules and channels.

const meantEn = (name: string | undefined) => (name ? ` Did you mean ${name}?` : "");
const meantZh = (name: string | undefined) => (name ? `你是不是想写 ${name}？` : "");

export const operationsEn = {
  gateway: {
    listening: (url: string) => `The gateway is at ${url}`,
    tokenIn: (place: string) => `Requests need the header "Authorization: Bearer TOKEN". The token is in ${place}.`,
    isRunning: (url: string) => `This home has a gateway already, at ${url}. Use that one, or stop it first.`,
    cannotListen: (port: number, cause: string) =>
      `Cannot listen on port ${port} (${cause}). Choose another with --port or gateway.port.`,
    weakToken: (length: number) =>
      `The gateway's token must have at least ${length} characters, all of them ASCII and none a space. Change gateway.auth.token, or take it out to have one made.`,
    reloaded: "The config is reloaded.",
    keptOld: (error: string) => `The changed config cannot be used, so the old one stays. ${error}`,
    portChanged: "gateway.port takes effect when the gateway is restarted.",
    stopping: "The gateway is stopping. Try again once it is back.",
    tookUp: (name: string) => `Taking up ${name}, which no process had.`,
    cannotTakeUp: (name: string, error: string) => `${name} is unfinished, and cannot go on here. ${error}`,
    overdue: (label: string) => `${label} is past its time-out, and is stopped.`,
    watching: (interval: number, grace: number) =>
      `Looking every ${interval} s for work whose process has died, or that is ${grace} s past its time-out.`,
    allQuiet: "No work is stuck.",
    foreign: "The gateway answers only under 127.0.0.1 or localhost, and never to another site's page.",
    unauthorised: 'Send the header "Authorization: Bearer TOKEN" with the gateway\'s token.',
    notFound: "There is no such thing here. The routes are in /openapi.json.",
    notJson: (position: string | undefined) =>
      `The body is not a JSON object in UTF-8${position ? ` (at character ${position})` : ""}.`,
    tooLarge: (megabytes: number) => `The body is over the limit of ${megabytes} MB.`,
    unknownField: (path: string, nearest: string) => `${path}: is not a field here. The nearest is ${nearest}`,
    keyReused: "This Idempotency-Key was used for another request. Give each request its own.",
    requestOrPlan: "Give either request, which may have a template, or plan.",
  },
  cron: {
    oneTiming: "Give exactly one of cron, every and at.",
    oneWork: "Give exactly one of message, request and plan.",
    agentIsForMessage: "Only a message goes to one agent. A request or a plan goes to the team.",
    badEvery: (given: string) => `"${given}" is not an interval. Give one of a second or more, such as 30m, 2h or 1d.`,
    badAt: (given: string) => `"${given}" is not a time. Give one such as 20m (from now), 09:00 or 2030-01-31 09:00.`,
    badCron: (given: string) =>
      `"${given}" is not a cron expression. Give five fields in quotes: minute (0-59), hour (0-23), day, month and weekday, such as "0 9 * * 1-5".`,
    never: (given: string) => `"${given}" never comes, or has passed. Give a time in the future.`,
    needsAnnounce: "--announce and --channel go together, with --to for Discord and Telegram.",
    unknown: (name: string, likely: string | undefined) =>
      `There is no job "${name}".${meantEn(likely)} To list them: muster cron list`,
    nameTaken: (name: string) => `There is a job ${name} already. Remove it, or choose another name.`,
    keptByConfig: "The job daily-summary belongs to the config. Change team.dailySummary there.",
    hasPassed: (name: string) => `The time of ${name} has passed. Run it with muster cron run, or add a new job.`,
    isRunning: (name: string) => `${name} has not finished its last run, and a job never overlaps itself.`,
    noGateway: "No gateway is running, so no job fires. Start one with: muster gateway, or: muster service install",
    once: (time: string) => `once, at ${time}`,
    every: (duration: string) => `every ${duration}`,
    next: (time: string) => `next at ${time}`,
    off: "off",
    changed: {
      add: (name: string) => `${name} is added.`,
      enable: (name: string) => `${name} is on.`,
      disable: (name: string) => `${name} is off.`,
      remove: (name: string) => `${name} is removed.`,
    },
    outcome: {
      running: "running",
      success: "done",
      error: "failed",
      timeout: "timed out",
      killed: "stopped",
      unknown: "needed you",
    },
    noJobs: 'There are no jobs yet. Try: muster cron add --name hello --every 1h --message "say hello"',
    noRuns: (name: string) => `${name} has not run yet.`,
    fired: (name: string) => `The job ${name} has started.`,
    failed: (name: string, error: string) => `The job ${name} failed: ${error}`,
    summary: (count: number) => `Today: ${count === 1 ? "1 project" : `${count} projects`}`,
    quietDay: "Today: no projects.",
    summaryUnheard: "team.dailySummary is on, but goes nowhere. Set team.main.notify or channels.webhook.",
  },
  channel: {
    unknown: (given: string, known: string[]) => `There is no channel "${given}". There are: ${known.join(", ")}.`,
    badTarget: (given: string, form: string) => `"${given}" is not a place to send to. Give ${form}.`,
    forms: {
      discord: "the id of a channel or a thread, or user:ID",
      telegram: "a chat's id or @name, with :topic:N for a topic",
      webhook: "at most 200 characters",
    },
    isOff: (channel: string, accountId?: string) =>
      `The channel ${channel}${accountId ? ` (account ${accountId})` : ""} is not switched on. Set it up under channels.${channel} in the config.`,
    targetIsOff: (channel: string) =>
      `Notifications are to go to ${channel}, but channels.${channel} is not switched on.`,
    foreignBinding: (name: string) =>
      `A binding is for ${name}, and has no effect: only discord and telegram are heard.`,
    notAnId: (key: string, given: string) => `"${given}" in ${key} admits nobody. List each person's numeric user id.`,
    badUrl: (key: string) => `Set ${key} to a URL that begins with http:// or https://.`,
    badToken: (key: string) => `${key} has no token, or one with characters that no token has. Copy it again.`,
    needsDeliver: "--deliver and --reply-channel go together, with --reply-to for Discord and Telegram.",
    nobodyListed: (key: string) =>
      `${key} is empty, so nobody is heard. Write to the bot, and this log shows the id to add there.`,
    stranger: (id: string, key: string) => `A message from ${id} is ignored. To admit them, add "${id}" to ${key}.`,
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
      "Write what you need, and the team sets to work. There are commands too:\n/dispatch REQUEST, /status, /approve, /reject for projects\n/subagents, /agents, /focus, /unfocus, /session for sub-agents\n/stop, /new, /tools for this chat",
    textOnly: "I can read only text. Please write it down.",
    buttons: { approve: "Approve", reject: "Reject" },
    staleButton: "That checkpoint is no longer waiting for this answer.",
    askNote: (project: string, task: string) =>
      `What has to change before ${task} of ${project} can pass? Your next message is the note. /cancel keeps it waiting.`,
    noteDropped: "Nothing is rejected. The checkpoint is still waiting.",
  },
};

export const operationsZh: typeof operationsEn = {
  gateway: {
    listening: (url) => `网关地址：${url}`,
    tokenIn: (place) => `请求需带上请求头 "Authorization: Bearer TOKEN"。令牌在 ${place} 中。`,
    isRunning: (url) => `这个主目录已有网关在运行：${url}。请直接使用，或先停止它。`,
    cannotListen: (port, cause) => `无法监听端口 ${port}（${cause}）。请用 --port 或 gateway.port 换一个。`,
    weakToken: (length) =>
      `网关令牌至少要有 ${length} 个字符，只能用 ASCII 且不含空格。请修改 gateway.auth.token，或删掉它以自动生成。`,
    reloaded: "配置已重新加载。",
    keptOld: (error) => `修改后的配置无法使用，仍沿用旧配置。${error}`,
    portChanged: "gateway.port 在网关重启后生效。",
    stopping: "网关正在停止，请在它恢复后重试。",
    tookUp: (name) => `${name} 没有进程在处理，现已接手。`,
    cannotTakeUp: (name, error) => `${name} 尚未完成，但无法在这里继续。${error}`,
    overdue: (label) => `${label} 已超时，现已停止。`,
    watching: (interval, grace) => `每 ${interval} 秒检查一次：进程已退出的工作，以及超时 ${grace} 秒以上的工作。`,
    allQuiet: "没有卡住的工作。",
    foreign: "网关只响应 127.0.0.1 或 localhost，且不响应其他网站的页面。",
    unauthorised: '请带上请求头 "Authorization: Bearer TOKEN"，TOKEN 为网关令牌。',
    notFound: "这里没有这项内容。所有路由见 /openapi.json。",
    notJson: (position) => `请求体不是 UTF-8 编码的 JSON 对象${position ? `（第 ${position} 个字符处）` : ""}。`,
    tooLarge: (megabytes) => `请求体超过了 ${megabytes} MB 的上限。`,
    unknownField: (path, nearest) => `${path}: 这里没有这个字段，最接近的是 ${nearest}`,
    keyReused: "这个 Idempotency-Key 已用于另一个请求。每个请求请用不同的键。",
    requestOrPlan: "request（可带 template）和 plan 只能给出其中一个。",
  },
  cron: {
    oneTiming: "cron、every、at 必须给出且只给出一个。",
    oneWork: "message、request、plan 必须给出且只给出一个。",
    agentIsForMessage: "只有消息才发给单个智能体，需求和计划由整个团队处理。",
    badEvery: (given) => `“${given}”不是时间间隔。至少为 1 秒，如 30m、2h 或 1d。`,
    badAt: (given) => `“${given}”不是时间。请写成 20m（从现在起）、09:00 或 2030-01-31 09:00 这样的形式。`,
    badCron: (given) =>
      `“${given}”不是 cron 表达式。请用引号括起五个字段：分（0-59）、时（0-23）、日、月、星期，如 "0 9 * * 1-5"。`,
    never: (given) => `“${given}”已经过去或永远不会到来。请给出将来的时间。`,
    needsAnnounce: "--announce 和 --channel 要一起使用，Discord 和 Telegram 还需要 --to。",
    unknown: (name, likely) => `没有名为“${name}”的定时任务。${meantZh(likely)}查看全部：muster cron list`,
    nameTaken: (name) => `定时任务 ${name} 已存在。请先删除它，或换一个名字。`,
    keptByConfig: "定时任务 daily-summary 由配置管理，请修改配置中的 team.dailySummary。",
    hasPassed: (name) => `${name} 的时间已过。可用 muster cron run 运行它，或添加新的定时任务。`,
    isRunning: (name) => `${name} 的上一次运行还没结束，同一个定时任务不会重叠运行。`,
    noGateway: "网关没有运行，定时任务不会触发。请运行 muster gateway 或 muster service install。",
    once: (time) => `${time} 运行一次`,
    every: (duration) => `每 ${duration}`,
    next: (time) => `下次 ${time}`,
    off: "已停用",
    changed: {
      add: (name) => `已添加 ${name}。`,
      enable: (name) => `已启用 ${name}。`,
      disable: (name) => `已停用 ${name}。`,
      remove: (name) => `已删除 ${name}。`,
    },
    outcome: {
      running: "运行中",
      success: "完成",
      error: "失败",
      timeout: "超时",
      killed: "已停止",
      unknown: "需你处理",
    },
    noJobs: '还没有定时任务。试试：muster cron add --name hello --every 1h --message "打个招呼"',
    noRuns: (name) => `${name} 还没有运行过。`,
    fired: (name) => `定时任务 ${name} 已开始。`,
    failed: (name, error) => `定时任务 ${name} 失败：${error}`,
    summary: (count) => `今日汇总：${count} 个项目`,
    quietDay: "今日汇总：没有项目。",
    summaryUnheard: "team.dailySummary 已启用，但没有接收方。请设置 team.main.notify 或 channels.webhook。",
  },
  channel: {
    unknown: (given, known) => `没有名为“${given}”的渠道。可用的有：${known.join("、")}。`,
    badTarget: (given, form) => `“${given}”不是可发送的目标。请给出${form}。`,
    forms: {
      discord: "频道或子区的 ID，或 user:ID",
      telegram: "聊天的 ID 或 @名称，话题再加 :topic:N",
      webhook: "不超过 200 个字符的文字",
    },
    isOff: (channel, accountId) =>
      `渠道 ${channel}${accountId ? `（账号 ${accountId}）` : ""} 没有启用。请在配置的 channels.${channel} 中设置。`,
    targetIsOff: (channel) => `通知要发往 ${channel}，但 channels.${channel} 没有启用。`,
    foreignBinding: (name) => `有一条绑定针对 ${name}，不会生效：只接收 discord 和 telegram 的消息。`,
    notAnId: (key, given) => `${key} 中的“${given}”不会放行任何人。请列出每个人的数字用户 ID。`,
    badUrl: (key) => `请把 ${key} 设为以 http:// 或 https:// 开头的网址。`,
    badToken: (key) => `${key} 没有令牌，或令牌含有不该有的字符。请重新复制。`,
    needsDeliver: "--deliver 和 --reply-channel 要一起使用，Discord 和 Telegram 还需要 --reply-to。",
    nobodyListed: (key) => `${key} 为空，不会理会任何人。给机器人发一条消息，本日志就会显示要添加的 ID。`,
    stranger: (id, key) => `已忽略来自 ${id} 的消息。如需放行，请把 "${id}" 加入 ${key}。`,
    connected: (channel, bot) => `已作为 ${bot} 连接到 ${channel}。`,
    disconnected: (channel, cause, seconds) => `无法连接 ${channel}（${cause}），${seconds} 秒后重试。`,
    undelivered: {
      overdue: (place, cause) => `发往 ${place} 的消息尚未送出（${cause}）。消息已保留，网关会继续尝试。`,
      refused: (place, cause) => `发往 ${place} 的消息被拒收（${cause}）。请检查 ID，以及机器人能否在那里发言。`,
    },
    noThread: (name, cause) => `无法为 ${name} 创建子区（${cause}），它的结果会发到这里。`,
    welcome:
      "写下你的需求，团队就会开始工作。也可以使用命令：\n项目：/dispatch 需求、/status、/approve、/reject\n子智能体：/subagents、/agents、/focus、/unfocus、/session\n本次对话：/stop、/new、/tools",
    textOnly: "我只能阅读文字，请用文字发送。",
    buttons: { approve: "批准", reject: "驳回" },
    staleButton: "这个检查点已不再等待这项答复。",
    askNote: (project, task) =>
      `${project} 的 ${task} 需要修改什么？你的下一条消息会作为备注。发送 /cancel 则继续等待。`,
    noteDropped: "没有驳回，检查点仍在等待。",
  },
};
