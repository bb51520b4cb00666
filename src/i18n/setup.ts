// Messages for `setup`, `doctor`, `import` and `service`.

const firstOf = (names: string[], separator: string) =>
  names.slice(0, 20).join(separator) + (names.length > 20 ? " …" : "");

export const setupEn = {
  findings: {
    ok: "ok",
    made: "made",
    changed: "changed",
    imported: "imported",
    kept: "kept",
    off: "off",
    warning: "warning",
    "left-out": "left out",
    failed: "failed",
  },
  setup: {
    purposes: {
      "SOUL.md": "Below this comment: the agent's tone and values.",
      "IDENTITY.md": "Below this comment: who the agent is, beyond its name and role.",
      "USER.md": "Below this comment: what the agent should know about you.",
      "MEMORY.md": "Below this comment: what the agent should remember in every conversation.",
      "HEARTBEAT.md": "Below this comment: what the agent should look at when a scheduled job asks it to.",
      "BOOTSTRAP.md": "Below this comment: what the agent should do when you first talk to it. Empty this afterwards.",
    },
    hasKey: "(has a key)",
    ownServer: "(any OpenAI-compatible server)",
    whichProvider: (usual: string | undefined) => `Which provider? [${usual ?? "Enter skips this"}] `,
    whichUrl: "Its base URL, such as http://127.0.0.1:8080/v1: ",
    whichKey: (file: string) => `Its key (not shown, and kept in ${file}): `,
    whichModel: (usual: string | undefined) => `Which model?${usual ? ` [${usual}]` : ""} `,
    testing: (model: string) => `Calling ${model}…`,
    cannotEdit: (file: string, cause: string) =>
      `${file} cannot be changed with its comments kept (${cause}), so nothing was changed. Write that part as plain JSON.`,
    tryAgain: "Nothing is saved. Try again?",
    replaced: (cause: string) => `no agent uses it any more (${cause})`,
    stillUsed: (cause: string, standIn: string | undefined) =>
      `${cause}\n${standIn ? `Put ${standIn} in its place by hand: the file that names it is not JSON.` : "No model answers, so nothing was changed. Check the keys and the network."}`,
    tally: (written: number, kept: number) =>
      `${written} written, ${kept} left as they were. To check it all: muster doctor`,
  },
  doctor: {
    subjects: {
      config: "config",
      folders: "folders",
      workspaces: "workspaces",
      keys: "keys",
      model: "model",
      search: "search",
      sandbox: "sandbox",
      git: "git",
      channel: "channel",
      mcp: "MCP",
      runtime: "runtime",
      store: "store",
      worker: "worker",
      service: "service",
      work: "work",
    },
    checking: "Checking, with two small calls to each model…",
    noConfig: "there is no muster.json, so the defaults apply",
    noStore: "it is made on first use",
    missing: (folders: string[]) => `${folders.join(", ")}: not there yet. Run muster setup.`,
    agents: (count: number) => `${count} agents`,
    exposed: (file: string) => `Other users can read ${file}. Run chmod 600 on it.`,
    answers: "answers",
    unusable: (name: string, cause: string, ids: string[]) =>
      `${name} cannot be used. ${cause}\nIt is set for ${ids.join(", ")}.`,
    silent: (name: string, cause: string, ids: string[]) =>
      `${name} does not answer: ${cause}\nIt is set for ${ids.join(", ")}. Check its name and its key, or run muster setup --baseline-models.`,
    notCalled: (key: string) => `${key} is set. It is not called, since that would post a message.`,
    unreachable: (key: string, cause: string) => `${key} cannot sign in (${cause}). Check its token and the network.`,
    needsGateway: "Schedules and channels need a gateway, and none is running. Run muster service install.",
    needsNoGateway: "not installed, and nothing needs it",
    overdue: (name: string) =>
      `${name} is past its time-out, and its process does nothing about it. Run muster watch --once.`,
    toDrop: (id: string) => `To give up on it, send the gateway DELETE /v1/outbox/${id}`,
    paused: (name: string) => `${name} is paused. To go on: muster resume`,
    orphaned: (name: string) =>
      `${name} is unfinished, and no process has it. Run muster resume, or start the gateway.`,
    tally: (failures: number, warnings: number) =>
      `${failures === 0 ? "All is well" : `${failures} failed`}${warnings > 0 ? `, with ${warnings} to look at` : ""}.`,
  },
  imported: {
    nothingThere: (dir: string, names: string[]) =>
      `${dir} has neither ${names.join(" nor ")}. Name OpenClaw's directory: muster import DIR`,
    holdsHome: (own: string, dir: string) =>
      `${own} is inside ${dir}, or links to something there, and that is only to be read. Remove the link, or set another MUSTER_HOME.`,
    ownGateway: "Muster has its own address, port and token, so both can run",
    noSuchKeys: (keys: string[]) => `Muster has no such settings or channels: ${keys.join(", ")}`,
    unfitBindings: (ids: string[]) => `those of ${ids.join(", ")} name a channel or a condition that Muster lacks`,
    switchedOff: "set enabled: true there, once it is off in OpenClaw",
    jobIsOff: (keepsTarget: boolean, dropped: string[]) =>
      `switch it on with muster cron enable, once it is off in OpenClaw${keepsTarget ? "" : ". It announces nowhere, since it names no chat on a channel that Muster has"}${dropped.length > 0 ? `. It has lost ${dropped.join(", ")}, which a job here does not have` : ""}`,
    roomsAreOpen:
      "a mention is still needed by default, but a sender in allowFrom is heard in any group, listed or not",
    onlyListedSenders:
      "only the open ids listed there are heard, in groups too. Nobody is admitted by pairing or by an open policy",
    profileWins: "it would override tools.profile, which holds in OpenClaw",
    rest: (names: string[]) => `Muster has no use for these, or no agent names them: ${names.join(", ")}`,
    builtInJob: "the gateway does this by itself",
    copied: (count: number, to: string) => `${count === 1 ? "1 file" : `${count} files`} → ${to}`,
    keptYours: (names: string[]) => `these differ from OpenClaw's, and stay as they are: ${firstOf(names, ", ")}`,
    notCopied: (names: string[]) => `links, packages, history and keys are not copied: ${firstOf(names, ", ")}`,
    noWorkspace: (id: string) => `there is no such folder, so ${id} starts with a new workspace`,
    noSkill: (id: string) => `this skill of ${id} is not in its workspace or in skills/`,
    staysOutside: (id: string) =>
      `the workspace of ${id} is outside the directory. It is not copied, and both programs use it. Run a project file there with muster run --plan`,
    keysStay: (envFile: string) => `sign-ins are not copied. Put the API keys that you need in ${envFile}`,
    subscription:
      "a ChatGPT subscription in OpenClaw, but paid by use with OPENAI_API_KEY here. Set that key, name another model, or run muster setup --baseline-models.",
    orBaseline: "Or run muster setup --baseline-models.",
    dryRun: "This was a dry run. Nothing is written.",
    next: "To check it all: muster doctor. To go on with an unfinished project: muster resume NAME",
  },
  service: {
    installed: (backend: string, file: string) => `The service is installed (${backend}): ${file}`,
    notInstalled: (backend: string) => `No service is installed (${backend}).`,
    isDown: (logs: string) => `The service is installed, but the gateway is not running. To see why: ${logs}`,
    wouldMiss: (names: string[], envFile: string) =>
      `The service would not find ${names.join(", ")}, since it does not start from your shell. Add a line NAME=value for each to ${envFile}.`,
    failed: (command: string, cause: string | undefined) =>
      `${command} failed (${cause ?? "there is no such program"}), so no service is installed. Choose another team.watcher.backend, or have your own supervisor run muster gateway.`,
    linger: "To keep it running while you are logged out: loginctl enable-linger",
  },
};

export const setupZh: typeof setupEn = {
  findings: {
    ok: "正常",
    made: "已创建",
    changed: "已修改",
    imported: "已导入",
    kept: "已保留",
    off: "未启用",
    warning: "注意",
    "left-out": "未导入",
    failed: "失败",
  },
  setup: {
    purposes: {
      "SOUL.md": "在本注释下方写：智能体的语气和价值观。",
      "IDENTITY.md": "在本注释下方写：除名字和角色之外，智能体是谁。",
      "USER.md": "在本注释下方写：智能体应当了解的关于你的情况。",
      "MEMORY.md": "在本注释下方写：智能体在每次对话中都应记得的事。",
      "HEARTBEAT.md": "在本注释下方写：定时任务要求检查时，智能体应查看什么。",
      "BOOTSTRAP.md": "在本注释下方写：初次对话时智能体应做什么。用完后请清空。",
    },
    hasKey: "（已有密钥）",
    ownServer: "（任何兼容 OpenAI 的服务）",
    whichProvider: (usual) => `使用哪个服务商？[${usual ?? "按回车跳过"}] `,
    whichUrl: "它的基础网址，如 http://127.0.0.1:8080/v1：",
    whichKey: (file) => `它的密钥（输入时不显示，保存在 ${file}）：`,
    whichModel: (usual) => `使用哪个模型？${usual ? `[${usual}] ` : ""}`,
    testing: (model) => `正在调用 ${model}…`,
    cannotEdit: (file, cause) =>
      `无法在保留注释的前提下修改 ${file}（${cause}），因此未做任何修改。请把那一处写成标准 JSON。`,
    tryAgain: "没有保存任何内容。再试一次？",
    replaced: (cause) => `已没有智能体使用它（${cause}）`,
    stillUsed: (cause, standIn) =>
      `${cause}\n${standIn ? `写有它的文件不是 JSON，请手动换成 ${standIn}。` : "没有任何模型响应，因此未做修改。请检查密钥和网络。"}`,
    tally: (written, kept) => `写入 ${written} 项，${kept} 项保持不变。全面检查：muster doctor`,
  },
  doctor: {
    subjects: {
      config: "配置",
      folders: "文件夹",
      workspaces: "工作区",
      keys: "密钥",
      model: "模型",
      search: "搜索",
      sandbox: "沙箱",
      git: "git",
      channel: "渠道",
      mcp: "MCP",
      runtime: "运行时",
      store: "存储",
      worker: "工作进程",
      service: "服务",
      work: "工作",
    },
    checking: "正在检查，每个模型会有两次很小的调用…",
    noConfig: "没有 muster.json，使用默认设置",
    noStore: "首次使用时创建",
    missing: (folders) => `${folders.join("、")} 还不存在。请运行 muster setup。`,
    agents: (count) => `${count} 个智能体`,
    exposed: (file) => `其他用户可以读取 ${file}。请对它运行 chmod 600。`,
    answers: "响应正常",
    unusable: (name, cause, ids) => `${name} 无法使用。${cause}\n使用它的有：${ids.join("、")}。`,
    silent: (name, cause, ids) =>
      `${name} 没有响应：${cause}\n使用它的有：${ids.join("、")}。请检查名称和密钥，或运行 muster setup --baseline-models。`,
    notCalled: (key) => `${key} 已设置。调用它会发出消息，因此没有测试。`,
    unreachable: (key, cause) => `${key} 无法登录（${cause}）。请检查令牌和网络。`,
    needsGateway: "定时任务和渠道需要网关，但网关没有运行。请运行 muster service install。",
    needsNoGateway: "未安装，目前也不需要",
    overdue: (name) => `${name} 已超时，而它的进程没有处理。请运行 muster watch --once。`,
    toDrop: (id) => `如要放弃这条消息，请向网关发送 DELETE /v1/outbox/${id}`,
    paused: (name) => `${name} 已暂停。继续：muster resume`,
    orphaned: (name) => `${name} 尚未完成，也没有进程在处理。请运行 muster resume，或启动网关。`,
    tally: (failures, warnings) =>
      `${failures === 0 ? "一切正常" : `${failures} 项失败`}${warnings > 0 ? `，${warnings} 项需要留意` : ""}。`,
  },
  imported: {
    nothingThere: (dir, names) => `${dir} 中没有 ${names.join(" 或 ")}。请指明 OpenClaw 的目录：muster import DIR`,
    holdsHome: (own, dir) => `${own} 位于或链接到 ${dir} 之内，而这个目录只能读取。请删除链接，或另设 MUSTER_HOME。`,
    ownGateway: "Muster 使用自己的地址、端口和令牌，两者可以同时运行",
    noSuchKeys: (keys) => `Muster 没有这些设置或渠道：${keys.join("、")}`,
    unfitBindings: (ids) => `${ids.join("、")} 的绑定用到了 Muster 没有的渠道或条件`,
    switchedOff: "在 OpenClaw 中停用后，再把这里设为 enabled: true",
    jobIsOff: (keepsTarget, dropped) =>
      `在 OpenClaw 中停用后，再用 muster cron enable 启用${keepsTarget ? "" : "。它没有指明 Muster 所支持渠道上的聊天，结果不会发出"}${dropped.length > 0 ? `。这里的定时任务没有 ${dropped.join("、")}，这些限制已失效` : ""}`,
    onlyListedSenders: "只受理其中列出的 Open ID，群里也一样。配对或开放策略不会放行任何人",
    roomsAreOpen: "默认仍需要 @ 机器人，但 allowFrom 中的人在任何群里发言都会被受理，无论该群是否列出",
    profileWins: "它会覆盖在 OpenClaw 中生效的 tools.profile",
    rest: (names) => `Muster 用不到这些，或没有智能体用到它们：${names.join("、")}`,
    builtInJob: "网关自己会做这件事",
    copied: (count, to) => `${count} 个文件 → ${to}`,
    keptYours: (names) => `这些与 OpenClaw 的不同，保持不变：${firstOf(names, "、")}`,
    notCopied: (names) => `链接、依赖包、历史和密钥不会复制：${firstOf(names, "、")}`,
    noWorkspace: (id) => `没有这个文件夹，${id} 将使用新的工作区`,
    noSkill: (id) => `${id} 的这个技能不在它的工作区或 skills/ 中`,
    staysOutside: (id) =>
      `${id} 的工作区在该目录之外，不会复制，两个程序将共用它。其中的项目文件可用 muster run --plan 运行`,
    keysStay: (envFile) => `登录凭据不会复制。请把需要的 API 密钥写入 ${envFile}`,
    subscription:
      "在 OpenClaw 中走 ChatGPT 订阅，在这里则用 OPENAI_API_KEY 按量付费。请设置该密钥、改用其他模型，或运行 muster setup --baseline-models。",
    orBaseline: "也可以运行 muster setup --baseline-models。",
    dryRun: "这只是试运行，没有写入任何内容。",
    next: "全面检查：muster doctor。继续未完成的项目：muster resume 项目名",
  },
  service: {
    installed: (backend, file) => `服务已安装（${backend}）：${file}`,
    notInstalled: (backend) => `没有安装服务（${backend}）。`,
    isDown: (logs) => `服务已安装，但网关没有运行。查看原因：${logs}`,
    wouldMiss: (names, envFile) =>
      `服务不从你的 shell 启动，因此找不到 ${names.join("、")}。请在 ${envFile} 中为每一个添加一行 NAME=value。`,
    failed: (command, cause) =>
      `${command} 失败（${cause ?? "没有这个程序"}），服务未安装。请改用其他 team.watcher.backend，或用你自己的进程管理工具运行 muster gateway。`,
    linger: "要在退出登录后继续运行：loginctl enable-linger",
  },
};
