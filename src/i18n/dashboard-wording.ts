// The messages that name a flag, a command or a field of the API, as the dashboard words them. It has buttons and labels for those.

import { type Language, type Messages, messagesIn } from "./messages.ts";
import { meantEn } from "./phrases.ts";

type Rewording<Tree> = {
  [Key in keyof Tree]?: Tree[Key] extends string | ((...args: never[]) => unknown) ? Tree[Key] : Rewording<Tree[Key]>;
};

const bullets = (lines: string[]) => lines.map((line) => `\n• ${line}`).join("");

/** The label of the field at a path such as `tasks[2].verify[0]`. */
const labelIn = (labels: Record<string, string>, path: string): string | undefined =>
  new Map(Object.entries(labels)).get(/(\w+)(\[\d+\])*$/.exec(path)?.[1] ?? "");

const LABELS_EN = {
  dir: "Directory",
  maxTokens: "Cap on tokens",
  maxCost: "Cap on cost",
  project: "Project name",
  name: "Name",
  model: "Model",
  tz: "Time zone",
  attach: "Attachments",
  description: "What to do",
  run: "Command",
  outputs: "Files that must exist",
  verify: "Commands that must pass",
  criteria: "What the result has to meet",
};

const LABELS_ZH: typeof LABELS_EN = {
  dir: "目录",
  maxTokens: "token 上限",
  maxCost: "费用上限",
  project: "项目名称",
  name: "名称",
  model: "模型",
  tz: "时区",
  attach: "附件",
  description: "任务内容",
  run: "命令",
  outputs: "必须存在的文件",
  verify: "必须通过的命令",
  criteria: "验收标准",
};

const en: Rewording<Messages> = {
  input: { inField: (path, problem) => `${labelIn(LABELS_EN, path) ?? "What you entered"}: ${problem}` },
  gateway: {
    notFound: "This is no longer here. It may have been discarded or removed.",
    tooLarge: (mb) => `That is more than the ${mb} MB that can be sent at once.`,
    unknownField: () => "This page is older than Muster. Reload it.",
  },
  model: {
    none: () => "No model is set. Choose one under Projects.",
    noKey: (variable, envFile) => `It has no key. Put ${variable} in ${envFile}.`,
  },
  plan: {
    invalid: (_, errors) => `This plan cannot start yet:${bullets(errors)}`,
    notAPlan: "It needs at least one task.",
    badName: (name) => `A project's name cannot hold / or \\, and "${name}" does.`,
    noRun: "It needs a command.",
  },
  planInputs: { missing: (name, description) => `Fill in "${description ?? name}".` },
  project: {
    unknown: (name, likely) => `There is no project "${name}".${meantEn(likely)}`,
    forbiddenDir: (dir) =>
      `Agents may not work in ${dir}: it holds Muster's own data or your credentials. Choose another directory.`,
    dirGone: (dir) => `The project's directory ${dir} is gone. Put it back, and try again.`,
  },
  request: { noPlan: (name) => `${name} has not started, so it has no tasks yet. It is listed under Projects.` },
  questions: { needsAnswer: (id) => `${id} has asked a question. Answer it, or skip the task.` },
  followUps: {
    isOpen: (name) => `${name} has a follow-up that has not started. Start or discard that one first.`,
    notAtRest: (name) => `${name} has work going on, or work that was interrupted. Let that end first.`,
    hasQuestion: (name) => `${name} waits for an answer. Give that first.`,
  },
  rerun: { cancelled: (name) => `${name} is cancelled, so nothing of it can run again.` },
  caps: {
    noPrice: (model) =>
      `A cap on cost cannot hold for ${model}, which has no known price. Give a cap on tokens, and "off" as the cap on cost.`,
    otherOwner: () => "Another process is working on this conversation, so the cap could not hold. Wait for it.",
  },
  worktree: {
    noRepository: (dir) => `This plan needs a git repository, and ${dir} is not in one. Choose another directory.`,
    ignored: (folder) => `Git ignores ${folder}, so no work there could be committed. Choose another directory.`,
  },
  limits: {
    network: (hosts) =>
      `Commands run in a sandbox, with no network${hosts.length > 0 ? ` but ${hosts.join(", ")}` : ""}.`,
    noSearch: "The team cannot search the web, since its models have no search and no search service is set.",
    sandboxOff: "Commands run without a sandbox.",
  },
  agentInputs: { notAFile: (file) => `${file} is not a file, so it cannot be attached.` },
  view: { waitingOn: { resume: "waits until the project is resumed" } },
  history: {
    homeDir: (dir) =>
      `Agents cannot work in ${dir}, since all of your home would be open to them. Choose a folder inside it.`,
    large: {
      readOnly: (files, { fileMb, totalGb }) =>
        `Too large to keep for undo (over ${fileMb} MB a file, or ${totalGb} GB in all), so the team can only read them: ${files}`,
      allowed: (files) => `Too large to keep for undo, so a change to them cannot be taken back: ${files}`,
    },
    clash: {
      undo: (files) => `Nothing was undone, since later changes clash with the work in:\n${files}`,
      redo: (files) => `Nothing was brought back, since later changes clash with the work in:\n${files}`,
    },
    uncertain: (files) =>
      `These were edited after a crash, and stay as they are. The command that was cut off may have changed them too: ${files}`,
  },
  delivery: {
    unknownRemote: (name, known) => `There is no remote ${name}. There are: ${known}`,
    noBase: (remote, base) => `${remote} has no branch "${base}" to merge into. Push it first.`,
    unrelated: (base) => `The work has no history in common with ${base}.`,
  },
  templates: { exists: (name) => `There is a template "${name}" already. Choose another name.` },
  session: { unknown: () => "This conversation is no longer here." },
  slash: { isProject: (label) => `"${label}" is a project. To stop it, open it and cancel it there.` },
  cron: {
    unknown: (name) => `There is no schedule "${name}".`,
    hasPassed: (name) => `The time of ${name} has passed. Run it now, or add a new schedule.`,
  },
};

const zh: Rewording<Messages> = {
  input: { inField: (path, problem) => `${labelIn(LABELS_ZH, path) ?? "你填写的内容"}：${problem}` },
  gateway: {
    notFound: "这里的内容已不存在，可能已被放弃或删除。",
    tooLarge: (mb) => `内容超过了一次可发送的上限 ${mb} MB。`,
    unknownField: () => "这个页面比 Muster 的版本旧，请刷新。",
  },
  model: {
    none: () => "还没有设置模型。请在“项目”页选择一个。",
    noKey: (variable, envFile) => `它没有密钥。请把 ${variable} 写入 ${envFile}。`,
  },
  plan: {
    invalid: (_, errors) => `这个计划还不能开始：${bullets(errors)}`,
    notAPlan: "至少需要一个任务。",
    badName: (name) => `项目名称“${name}”不能含有 / 或 \\。`,
    noRun: "需要填写命令。",
    noDescription: "需要填写任务内容。",
  },
  planInputs: { missing: (name, description) => `请填写“${description ?? name}”。` },
  project: {
    unknown: (name, likely) => `没有名为“${name}”的项目。${likely ? `是不是想找 ${likely}？` : ""}`,
    forbiddenDir: (dir) => `智能体不能在 ${dir} 中工作：那里有 Muster 自己的数据或你的凭据。请换一个目录。`,
    dirGone: (dir) => `项目目录 ${dir} 已不存在。请把它放回原处后重试。`,
  },
  request: { noPlan: (name) => `${name} 尚未开始，还没有任务。可以在“项目”页找到它。` },
  questions: { needsAnswer: (id) => `${id} 提了一个问题。请回答，或跳过这个任务。` },
  followUps: {
    isOpen: (name) => `${name} 还有一个尚未开始的后续需求。请先开始或放弃它。`,
    notAtRest: (name) => `${name} 还有正在进行或被中断的工作，请先等它结束。`,
    hasQuestion: (name) => `${name} 在等你回答问题，请先回答。`,
  },
  rerun: { cancelled: (name) => `${name} 已取消，不能再重做。` },
  caps: {
    noPrice: (model) => `${model} 的价格未知，无法按费用设上限。请填写 token 上限，并把费用上限填为“off”。`,
    otherOwner: () => "另一个进程正在处理这个会话，上限无法生效。请等它结束。",
  },
  worktree: {
    noRepository: (dir) => `这个计划需要 git 仓库，而 ${dir} 不在仓库中。请换一个目录。`,
    ignored: (folder) => `git 忽略了 ${folder}，那里的工作无法提交。请换一个目录。`,
  },
  limits: {
    network: (hosts) => `命令在沙箱中运行，${hosts.length > 0 ? `只能访问 ${hosts.join("、")}` : "不能联网"}。`,
    noSearch: "团队无法搜索网页：所用模型不带搜索，也没有设置搜索服务。",
    sandboxOff: "命令不在沙箱中运行。",
  },
  agentInputs: { notAFile: (file) => `${file} 不是文件，无法作为附件。` },
  view: { waitingOn: { resume: "等待项目继续" } },
  history: {
    homeDir: (dir) => `智能体不能在 ${dir} 中工作，否则你的整个主目录都会对它们开放。请选择其中的一个文件夹。`,
    large: {
      readOnly: (files, { fileMb, totalGb }) =>
        `以下文件太大（单个超过 ${fileMb} MB，或合计超过 ${totalGb} GB），无法留作撤销之用，团队只能读取：${files}`,
      allowed: (files) => `以下文件太大，无法留作撤销之用，改动后不能恢复：${files}`,
    },
    clash: {
      undo: (files) => `没有撤销任何内容，因为这些文件后来的改动与团队的工作冲突：\n${files}`,
      redo: (files) => `没有恢复任何内容，因为这些文件后来的改动与团队的工作冲突：\n${files}`,
    },
    uncertain: (files) => `这些文件在崩溃后被编辑过，保持原样。被中断的命令也可能改过它们：${files}`,
  },
  delivery: {
    unknownRemote: (name, known) => `没有名为 ${name} 的远程仓库。现有：${known}`,
    noBase: (remote, base) => `${remote} 上没有可供合并的分支“${base}”，请先推送它。`,
    unrelated: (base) => `这些工作与 ${base} 没有共同的历史。`,
  },
  templates: { exists: (name) => `已有名为“${name}”的模板，请换一个名称。` },
  session: { unknown: () => "这个会话已不存在。" },
  slash: { isProject: (label) => `“${label}”是一个项目。要停止它，请打开项目并取消。` },
  cron: {
    unknown: (name) => `没有名为“${name}”的定时任务。`,
    hasPassed: (name) => `${name} 的时间已过。可以立即运行，或新建一个定时任务。`,
  },
};

function reworded<Tree extends object>(tree: Tree, changes: object): Tree {
  const entries = Object.entries(changes).map(([key, change]) => [
    key,
    typeof change === "object" ? reworded(Reflect.get(tree, key) as object, change) : change,
  ]);
  return { ...tree, ...Object.fromEntries(entries) };
}

const CATALOGUES = { en: reworded(messagesIn("en"), en), zh: reworded(messagesIn("zh"), zh) };

export const dashboardMessagesIn = (language: Language = "en"): Messages => CATALOGUES[language];
