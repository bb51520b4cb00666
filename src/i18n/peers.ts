// Messages for MCP servers and clients, outside agents, OpenClaw and telemetry collectors.

export const peersEn = {
  peer: {
    notFound: (command: string) =>
      `The program "${command}" was not found. Install it, or give its whole path as command and its arguments as args.`,
    exited: (code: number) => `It exited with ${code}.`,
    silent: (seconds: number) => `It did not answer within ${seconds} s.`,
    flooded: "It printed text without end, and was stopped.",
    stray: (line: string) => `It printed what is not the protocol: ${line}`,
    lastWords: (text: string) => `Its last words: ${text}`,
  },
  mcp: {
    commandOrUrl: "give either command or url",
    badUrl: "Its url has to start with http:// or https://.",
    failed: (name: string, cause: string) => `The MCP server ${name} failed. ${cause}`,
    replaced: "Its entry in the config has changed. It is back in the next turn.",
    goesOnWithout: "The work goes on without its tools.",
    tools: (name: string, count: number) => `${name} has ${count} ${count === 1 ? "tool" : "tools"}`,
    unused: (name: string) =>
      `No agent may use ${name}. Give one the full profile, or add "${name}__*" to its tools.alsoAllow.`,
    postOnly: "This MCP server keeps no sessions. Use POST.",
  },
  outside: {
    needsCommand: 'give the command that starts the agent, as in { type: "acp", command: "opencode", args: ["acp"] }',
    limits: (name: string) =>
      `Work on the outside agent ${name} is beyond Muster's sandbox, and caps stop it only between its turns. After a crash or a pause it starts again, from the files and the transcript.`,
    unconfined: (agentId: string, name: string) =>
      `${agentId} has to work in the sandbox, which cannot hold for the outside agent ${name}. Set its sandbox.mode to "off", or take its runtime away.`,
    fromSandbox: (agentId: string, name: string) =>
      `This work came from a sandboxed session, so it cannot go to ${agentId}, which runs on the outside agent ${name}. Start it with muster run.`,
    failed: (name: string, cause: string) => `The outside agent ${name} failed. ${cause}`,
    signedOut: "It is not signed in. Start it once by itself, and sign in there.",
    version: (version: number) => `It speaks version ${version} of the Agent Client Protocol, and Muster speaks 1.`,
    lacks: (field: string) => `Its answer has no ${field}, which the protocol demands.`,
    gaveUp: "It cancelled its own turn.",
    noTools: (name: string) => `${name} takes no MCP servers, so it works without Muster's tools.`,
    needsTool: (tool: string, cause: string) =>
      `It takes no MCP servers, and this work needs ${tool}. It said: ${cause}`,
    neverLoaded: (tool: string) => `It never loaded Muster's tools, and this work needs ${tool}.`,
    workedWithout: (name: string) => `${name} never loaded Muster's tools, and works without them.`,
    cannotReview: (name: string) =>
      `${name} does not load Muster's tools, so it cannot review, spawn or give up on a task. See that its settings allow an MCP server named muster.`,
    checkServers: "See that its settings allow an MCP server named muster.",
    untrusted:
      'Gemini CLI loads them only in a trusted folder, and Muster does not vouch for one with a .gemini, .agents or .env of its own. If you trust these, set GEMINI_CLI_TRUST_WORKSPACE: "true" in runtime.env.',
    noAskingMode: (modes: string[]) =>
      `It has no mode that asks for permission, so the tool policy would not hold. Its modes: ${modes.join(", ") || "none"}. Update it, or give it args that make it ask.`,
    modeRefused: (mode: string, cause: string) =>
      `It would not go into the mode "${mode}", which asks for permission, so the tool policy would not hold. It said: ${cause}`,
    leftAskingMode: (mode: string) =>
      `It kept going back into the mode "${mode}", which approves by itself, and was stopped.`,
    unasked: (title: string, tool: string) =>
      `It did this without asking, though the tool policy denies ${tool}, and was stopped: ${title}\nSet it to ask for permission, or allow ${tool}.`,
    folderServers: (file: string) =>
      `Codex would start the MCP servers in ${file}, though the tool policy denies exec. Write each as a table of its own, as in [mcp_servers.docs], with no escapes in the file, so that Muster can switch it off.`,
    notJson: (variable: string) => `${variable} has to be a JSON object.`,
    refused: (name: string, title: string) => `The tool policy refused ${name} this: ${title}`,
    answers: (name: string, ids: string[]) => `${name} answers, for ${ids.join(", ")}`,
    unknown: (name: string, known: string[]) =>
      `There is no runtime "${name}". Use one of: ${known.join(", ")}. For any other, write runtime: { type: "acp", command, args } under agents.defaults.`,
    install: (command: string, how: string) => `${command} is not on your PATH. Install it first: ${how}`,
    teamIsOn: (name: string) => `the team runs on ${name}`,
    builtIn: "the built-in loop",
    keepOwn: (ids: string[]) => `These keep the runtime of their own entries: ${ids.join(", ")}.`,
  },
  openclaw: {
    ownServer: "it is Muster itself",
    filtered: (name: string) =>
      `Muster has no toolFilter. Name what to keep from agents in tools.deny, as "${name}__TOOL", and set enabled to true.`,
    inTheWay: "something else is there. Move it away, and run this again",
    addEntry: (file: string) => `Add this to ${file}, and start a new session there:`,
    wouldMiss: (names: string[], envFile: string) =>
      `OpenClaw will start Muster without ${names.join(", ")}. Put ${names.length === 1 ? "it" : "them"} in ${envFile}.`,
  },
  telemetry: {
    unusable: (variable: string, wanted: string[]) =>
      `No spans are sent: ${variable} has to be ${wanted.join(" or ")}.`,
  },
  library: {
    badToolName: (name: string) =>
      `"${name}" cannot name a tool. Use up to 64 ASCII letters, digits, "_" and "-", starting with a letter.`,
    toolTaken: (name: string) => `There is a tool "${name}" already.`,
    badParameters: (name: string, cause: string) =>
      `The parameters of ${name} have to be the JSON Schema of an object. ${cause}`.trim(),
    closed: "The home has been closed. Unfinished work is paused until it is resumed.",
  },
};

export const peersZh: typeof peersEn = {
  peer: {
    notFound: (command) => `找不到程序“${command}”。请先安装，或在 command 中写完整路径、在 args 中写参数。`,
    exited: (code) => `它已退出，退出码 ${code}。`,
    silent: (seconds) => `它在 ${seconds} 秒内没有响应。`,
    flooded: "它不停地输出文本，已被终止。",
    stray: (line) => `它输出了不属于协议的内容：${line}`,
    lastWords: (text) => `它最后的输出：${text}`,
  },
  mcp: {
    commandOrUrl: "command 和 url 必须且只能给出一个",
    badUrl: "它的 url 必须以 http:// 或 https:// 开头。",
    failed: (name, cause) => `MCP 服务器 ${name} 出错。${cause}`,
    replaced: "它的配置已更改，下一轮即可再用。",
    goesOnWithout: "工作将在没有其工具的情况下继续。",
    tools: (name, count) => `${name} 有 ${count} 个工具`,
    unused: (name) =>
      `没有智能体可以使用 ${name}。请给某个智能体 full 配置，或在其 tools.alsoAllow 中加入 "${name}__*"。`,
    postOnly: "此 MCP 服务器不保留会话，请使用 POST。",
  },
  outside: {
    needsCommand: '请给出启动该智能体的命令，例如 { type: "acp", command: "opencode", args: ["acp"] }',
    limits: (name) =>
      `在外部智能体 ${name} 上的工作不受 Muster 的沙箱约束，用量上限也只能在它的两轮之间生效。崩溃或暂停之后，它会依据现有文件和对话记录重新开始。`,
    unconfined: (agentId, name) =>
      `${agentId} 必须在沙箱中工作，而沙箱无法约束外部智能体 ${name}。请把它的 sandbox.mode 设为 "off"，或去掉它的 runtime。`,
    fromSandbox: (agentId, name) =>
      `这项工作来自沙箱中的会话，不能交给运行在外部智能体 ${name} 上的 ${agentId}。请用 muster run 启动。`,
    failed: (name, cause) => `外部智能体 ${name} 出错。${cause}`,
    signedOut: "它尚未登录。请先单独启动它并登录。",
    version: (version) => `它使用第 ${version} 版 Agent Client Protocol，而 Muster 使用第 1 版。`,
    lacks: (field) => `它的答复缺少协议要求的 ${field}。`,
    gaveUp: "它自行取消了这一轮。",
    noTools: (name) => `${name} 不接受 MCP 服务器，因此它将在没有 Muster 工具的情况下工作。`,
    needsTool: (tool, cause) => `它不接受 MCP 服务器，而这项工作需要 ${tool}。它的答复：${cause}`,
    neverLoaded: (tool) => `它始终没有加载 Muster 的工具，而这项工作需要 ${tool}。`,
    workedWithout: (name) => `${name} 始终没有加载 Muster 的工具，只能在没有这些工具的情况下工作。`,
    cannotReview: (name) =>
      `${name} 不加载 Muster 的工具，因此无法评审、派生子智能体或放弃任务。请确认它的设置允许名为 muster 的 MCP 服务器。`,
    checkServers: "请确认它的设置允许名为 muster 的 MCP 服务器。",
    untrusted:
      'Gemini CLI 只在受信任的文件夹中加载这些工具，而 Muster 不会替自带 .gemini、.agents 或 .env 的文件夹担保。如果你信任这些内容，请在 runtime.env 中设置 GEMINI_CLI_TRUST_WORKSPACE: "true"。',
    noAskingMode: (modes) =>
      `它没有会请求许可的模式，工具策略将无法生效。它的模式：${modes.join("、") || "无"}。请升级它，或在 args 中加上让它请求许可的参数。`,
    modeRefused: (mode, cause) => `它拒绝进入会请求许可的“${mode}”模式，工具策略将无法生效。它的答复：${cause}`,
    leftAskingMode: (mode) => `它反复进入自行批准操作的“${mode}”模式，已被终止。`,
    unasked: (title, tool) =>
      `工具策略禁用了 ${tool}，它却未经许可执行了以下操作，已被终止：${title}\n请把它设为先请求许可，或允许 ${tool}。`,
    folderServers: (file) =>
      `工具策略禁用了 exec，但 Codex 仍会启动 ${file} 中的 MCP 服务器。请把每个服务器写成单独的表，例如 [mcp_servers.docs]，且文件中不要使用转义，以便 Muster 将其关闭。`,
    notJson: (variable) => `${variable} 必须是 JSON 对象。`,
    refused: (name, title) => `工具策略拒绝了 ${name} 的请求：${title}`,
    answers: (name, ids) => `${name} 可以正常应答，供 ${ids.join("、")} 使用`,
    unknown: (name, known) =>
      `没有名为“${name}”的运行时。可用的有：${known.join("、")}。其他智能体请在 agents.defaults 下写 runtime: { type: "acp", command, args }。`,
    install: (command, how) => `PATH 中没有 ${command}。请先安装：${how}`,
    teamIsOn: (name) => `团队运行在 ${name} 上`,
    builtIn: "内置循环",
    keepOwn: (ids) => `以下智能体仍使用各自条目中的 runtime：${ids.join("、")}。`,
  },
  openclaw: {
    ownServer: "它就是 Muster 自己",
    filtered: (name) =>
      `Muster 没有 toolFilter。请在 tools.deny 中以 "${name}__工具名" 列出要禁用的工具，再把 enabled 设为 true。`,
    inTheWay: "该位置已有其他内容。请先移走，再重新运行",
    addEntry: (file) => `请把以下内容加入 ${file}，然后在 OpenClaw 中开始新会话：`,
    wouldMiss: (names, envFile) => `OpenClaw 启动 Muster 时不会带上 ${names.join("、")}。请写入 ${envFile}。`,
  },
  telemetry: {
    unusable: (variable, wanted) => `不会发送追踪数据：${variable} 必须是 ${wanted.join(" 或 ")}。`,
  },
  library: {
    badToolName: (name) => `“${name}”不能用作工具名。请使用至多 64 个 ASCII 字母、数字、“_”和“-”，并以字母开头。`,
    toolTaken: (name) => `已有名为“${name}”的工具。`,
    badParameters: (name, cause) => `${name} 的 parameters 必须是描述对象的 JSON Schema。${cause}`,
    closed: "主目录已关闭。未完成的工作已暂停，恢复后继续。",
  },
};
