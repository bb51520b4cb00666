// Messages for PostgreSQL and workers.

export const clusterEn = {
  badUrl:
    "store.url or MUSTER_STORE_URL has to look like postgres://user:password@host:5432/database. In the password, write / as %2F, # as %23 and ? as %3F.",
  unreachable: (location: string, cause: string) =>
    `Cannot open the store ${location} (${cause}). Check store.url or MUSTER_STORE_URL, and that the server is up.`,
  needsUrl:
    "A worker needs a PostgreSQL store. Set store.url or MUSTER_STORE_URL. On one machine, no worker is needed.",
  down: (cause: string) => `The database does not answer (${cause}). Waiting for it.`,
  back: "The database is back.",
  ready: (slots: number, location: string) =>
    `Taking work from ${location}, with ${slots} ${slots === 1 ? "slot" : "slots"}.`,
  tookOver: "Taking over a run from a worker that has gone.",
  draining: (turns: number, seconds: number) =>
    `Taking no more work. Turns under way: ${turns}. After ${seconds} s they go to other workers.`,
  noWorkers: "No worker is running, so work will wait. Start one with: muster worker",
  goesOn: "Stopped following. The workers go on: see muster status, or stop a project with muster cancel.",
  following: (name: string) => `The workers have ${name}. Following it.`,
  urlChanged: "A change of the store takes effect only after a restart.",
  cannotRun: (agentId: string, cause: string) => `Work for ${agentId} will fail on this worker. ${cause}`,
  workers: "Workers:",
  up: (busy: number, slots: number) => `${busy} of ${slots} slots busy`,
  silent: (since: string) => `silent since ${since}`,
  inUse: "A process is at work in this home. Stop it, and the gateway too, and copy then.",
  notEmpty: (location: string) => `${location} has Muster's data already, so nothing was copied. Use a new database.`,
  copied: (projects: number, sessions: number, location: string) =>
    `Copied to ${location}. Projects: ${projects}. Sessions: ${sessions}.\nNow set store.url or MUSTER_STORE_URL, and start: muster worker`,
  noCustomTools: "In a cluster the workers do the work, and they cannot call this program's tools. Use an MCP server.",
  notPushed: (remote: string) =>
    `The commit that the work would start from is not on the git remote ${remote}, where the workers look for it. Push it first.`,
  moved: "The task has moved to a machine that does not have its files. Its worktree is new, so do its work again.",
};

export const clusterZh: typeof clusterEn = {
  badUrl:
    "store.url 或 MUSTER_STORE_URL 应形如 postgres://user:password@host:5432/database。密码中的 / 写作 %2F，# 写作 %23，? 写作 %3F。",
  unreachable: (location, cause) =>
    `无法打开存储 ${location}（${cause}）。请检查 store.url 或 MUSTER_STORE_URL，并确认服务器已启动。`,
  needsUrl: "工作进程需要 PostgreSQL 存储。请设置 store.url 或 MUSTER_STORE_URL。单机运行不需要工作进程。",
  down: (cause) => `数据库没有响应（${cause}），正在等待。`,
  back: "数据库已恢复。",
  ready: (slots, location) => `正在从 ${location} 领取工作，共 ${slots} 个槽位。`,
  tookOver: "正在接手一个已失联的工作进程留下的运行。",
  draining: (turns, seconds) => `不再领取新工作。进行中的轮次：${turns}。${seconds} 秒后将转交给其他工作进程。`,
  noWorkers: "没有工作进程在运行，工作会一直等待。启动方法：muster worker",
  goesOn: "已停止跟踪，工作进程会继续。可用 muster status 查看，或用 muster cancel 取消项目。",
  following: (name) => `${name} 正由工作进程执行，开始跟踪。`,
  urlChanged: "存储的更改要重启后才生效。",
  cannotRun: (agentId, cause) => `${agentId} 的工作在此工作进程上会失败。${cause}`,
  workers: "工作进程：",
  up: (busy, slots) => `${slots} 个槽位中 ${busy} 个在忙`,
  silent: (since) => `自 ${since} 起失联`,
  inUse: "此主目录中有进程正在工作。请先停止它和网关，再复制。",
  notEmpty: (location) => `${location} 中已有 Muster 的数据，未复制任何内容。请使用新的数据库。`,
  copied: (projects, sessions, location) =>
    `已复制到 ${location}：${projects} 个项目，${sessions} 个会话。\n现在请设置 store.url 或 MUSTER_STORE_URL，然后运行：muster worker`,
  noCustomTools: "集群中的工作由工作进程完成，它们无法调用本程序的工具。请改用 MCP 服务器。",
  notPushed: (remote) => `工作的起始提交不在 git 远程仓库 ${remote} 上，工作进程无法取得。请先推送。`,
  moved: "任务已转到另一台机器，那里没有它的文件。工作树是新建的，请重做这项工作。",
};
