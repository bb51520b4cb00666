// Messages for conversations and their slash commands.
import { meantEn, meantZh } from "./phrases.ts";

export const talkEn = {
  standing: {
    idle: "idle",
    queued: "queued",
    running: "running",
    waiting: "waiting",
    capped: "at its cap",
    blocked: "blocked",
    success: "succeeded",
    error: "failed",
    timeout: "timed out",
    killed: "killed",
    unknown: "needed you",
  },
  session: {
    unknown: (key: string) => `There is no session "${key}". To list them: muster sessions`,
    otherAgent: (key: string, agent: string) => `The session ${key} is not ${agent}'s. Leave out --agent.`,
    archived: (label: string) => `"${label}" is archived, and takes no messages. Spawn a new sub-agent.`,
    closed: (label: string) => `"${label}" belongs to a project, and takes no messages. See /status.`,
    full: (label: string) =>
      `"${label}" cannot start while so many sub-agents are unfinished (maxChildrenPerAgent). Wait for one, or kill one.`,
  },
  chat: {
    welcome: (key: string) => `${key} · /subagents shows the sub-agents, /stop stops the work, /exit or Ctrl-D leaves.`,
    finishing: "Waiting for the work that is going on. Ctrl-C pauses it instead.",
  },
  slash: {
    unknown: (typed: string, likely: string | undefined, names: string[]) =>
      `There is no command ${typed.trim()}.${meantEn(likely)} There are: ${names.join(", ")}`,
    usage: (form: string) => `Write it as: ${form}`,
    noChildren: "This session has no sub-agents.",
    noSuchChild: (typed: string, board: string) =>
      `No sub-agent matches "${typed}". Give its number, its name or its run id.\n${board}`,
    ambiguous: (typed: string, matches: string) =>
      `"${typed}" matches several sub-agents. Give the number of one:\n${matches}`,
    info: (key: string, runId: string, transcript: string) =>
      `Session: ${key}\nRun: ${runId}\nTranscript: ${transcript}`,
    roles: { user: "message", assistant: "agent", tool: "tool" },
    emptyLog: "It has not started yet.",
    killed: (count: number) => (count === 1 ? "Killed 1 sub-agent." : `Killed ${count} sub-agents.`),
    hasEnded: (label: string) => `"${label}" has already ended.`,
    isProject: (label: string) => `"${label}" is a project. To stop it, use muster cancel.`,
    sent: (label: string) => `Sent to "${label}".`,
    spawned: (agentId: string, runId: string) => `Spawned ${agentId}, as run ${runId}.`,
    cannotSpawn: (agentId: string) =>
      `${agentId} cannot be spawned here. It has to be in subagents.allowAgents, be sandboxed if this session is, and fit within maxChildrenPerAgent.`,
    topLevelOnly: "This command works only in a top-level session.",
    focused: (name: string) => `Your messages go to ${name}.`,
    notFocused: "This chat is not bound to a session. Use /focus first.",
    bindingsOff: "Binding is switched off. Set session.threadBindings.enabled to true.",
    badDuration: (typed: string) => `"${typed}" is not a duration. Write it like 90m, 24h or 7d, or off.`,
    lapses: {
      idle_ms: (time: string | undefined) =>
        time ? `The binding lapses after ${time} with no message.` : "The binding does not lapse when it is idle.",
      max_age_ms: (time: string | undefined) =>
        time ? `The binding lapses at the age of ${time}.` : "The binding does not lapse with age.",
    },
    noTools: "This session has no tools.",
    stopped: (count: number): string => (count === 0 ? "Nothing was running." : "Stopped the turn and its sub-agents."),
    fresh: "This is a fresh transcript. Sub-agents that are still at work will report to it.",
    dispatched: "The request is being planned. The project will report back here.",
    whichCheckpoint: (waiting: string[]) =>
      waiting.length > 0
        ? `Name the project and the checkpoint, and then any note. These wait:\n${waiting.join("\n")}`
        : "No checkpoint is waiting.",
    decided: {
      approve: (project: string, task: string) => `Approved ${task} of ${project}.`,
      reject: (project: string, task: string) => `Sent the work before ${task} of ${project} back.`,
    },
  },
};

const PLACEHOLDERS_ZH: Record<string, string> = {
  ...{ TARGET: "子智能体", MESSAGE: "消息", COUNT: "条数", AGENT: "智能体", TASK: "任务" },
  ...{ MODEL: "模型", PROJECT: "项目", REQUEST: "需求", NOTE: "说明", NAME: "名称", VALUE: "值" },
};

export const talkZh: typeof talkEn = {
  standing: {
    idle: "空闲",
    queued: "排队中",
    running: "运行中",
    waiting: "等待中",
    capped: "已达上限",
    blocked: "已受阻",
    success: "成功",
    error: "失败",
    timeout: "超时",
    killed: "已终止",
    unknown: "曾需你处理",
  },
  session: {
    unknown: (key) => `没有“${key}”这个会话。查看所有会话：muster sessions`,
    otherAgent: (key, agent) => `会话 ${key} 不属于 ${agent}，请去掉 --agent。`,
    archived: (label) => `“${label}”已归档，不再接收消息。请另行派生一个子智能体。`,
    closed: (label) => `“${label}”属于某个项目，不接收消息。参见 /status。`,
    full: (label) => `未完成的子智能体已达上限（maxChildrenPerAgent），“${label}”无法开始。请等待或终止其中一个。`,
  },
  chat: {
    welcome: (key) => `${key} · /subagents 查看子智能体，/stop 停止工作，/exit 或 Ctrl-D 退出。`,
    finishing: "正在等待进行中的工作。按 Ctrl-C 可改为暂停。",
  },
  slash: {
    unknown: (typed, likely, names) =>
      `没有 ${typed.trim()} 这个命令。${meantZh(likely)}可用的命令：${names.join("、")}`,
    usage: (form) => `用法：${form.replace(/\b[A-Z]{4,}\b/g, (word) => PLACEHOLDERS_ZH[word] ?? word)}`,
    noChildren: "这个会话没有子智能体。",
    noSuchChild: (typed, board) => `没有与“${typed}”匹配的子智能体。请给出序号、名称或运行 id。\n${board}`,
    ambiguous: (typed, matches) => `“${typed}”匹配多个子智能体，请给出其中一个的序号：\n${matches}`,
    info: (key, runId, transcript) => `会话：${key}\n运行：${runId}\n对话记录：${transcript}`,
    roles: { user: "消息", assistant: "智能体", tool: "工具" },
    emptyLog: "它还没有开始。",
    killed: (count) => `已终止 ${count} 个子智能体。`,
    hasEnded: (label) => `“${label}”已经结束。`,
    isProject: (label) => `“${label}”是一个项目，请用 muster cancel 停止它。`,
    sent: (label) => `已发送给“${label}”。`,
    spawned: (agentId, runId) => `已派生 ${agentId}，运行 id 为 ${runId}。`,
    cannotSpawn: (agentId) =>
      `这里无法派生 ${agentId}。它必须在 subagents.allowAgents 之内，在本会话使用沙箱时同样使用沙箱，并且不超过 maxChildrenPerAgent。`,
    topLevelOnly: "这个命令只能在顶层会话中使用。",
    focused: (name) => `你的消息将发给 ${name}。`,
    notFocused: "当前对话没有绑定会话，请先使用 /focus。",
    bindingsOff: "绑定功能已关闭，请把 session.threadBindings.enabled 设为 true。",
    badDuration: (typed) => `“${typed}”不是时长。请写成 90m、24h、7d 或 off。`,
    lapses: {
      idle_ms: (time) => (time ? `${time} 没有消息后，绑定失效。` : "绑定不会因空闲而失效。"),
      max_age_ms: (time) => (time ? `绑定满 ${time} 后失效。` : "绑定没有最长期限。"),
    },
    noTools: "这个会话没有任何工具。",
    stopped: (count) => (count === 0 ? "没有正在运行的工作。" : "已停止本轮及其子智能体。"),
    fresh: "已开始新的对话记录。仍在工作的子智能体会向这里汇报。",
    dispatched: "正在为需求制定计划，项目会向这里汇报。",
    whichCheckpoint: (waiting) =>
      waiting.length > 0
        ? `请写明项目和检查点，备注写在其后。正在等待的有：\n${waiting.join("\n")}`
        : "没有等待中的检查点。",
    decided: {
      approve: (project, task) => `已批准 ${project} 的 ${task}。`,
      reject: (project, task) => `已退回 ${project} 中 ${task} 之前的工作。`,
    },
  },
};
