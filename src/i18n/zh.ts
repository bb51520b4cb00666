import { agentInputsZh } from "./agent-inputs.ts";
import { channelsZh } from "./channels.ts";
import { chatsZh } from "./chats.ts";
import { checksZh } from "./checks.ts";
import { clusterZh } from "./cluster.ts";
import { dashboardZh } from "./dashboard.ts";
import { deliveryZh } from "./delivery.ts";
import { dialogueZh } from "./dialogue.ts";
import type { en } from "./en.ts";
import { evalZh } from "./eval.ts";
import { helpZh } from "./help.ts";
import { historyZh } from "./history.ts";
import { homeZh } from "./home.ts";
import { modelZh } from "./model.ts";
import { operationsZh } from "./operations.ts";
import { outageZh } from "./outage.ts";
import { peersZh } from "./peers.ts";
import { bullets, meantZh } from "./phrases.ts";
import { previewZh } from "./preview.ts";
import { projectPageZh } from "./project-page.ts";
import { proofZh } from "./proof.ts";
import { questionCardZh } from "./question-card.ts";
import { sandboxZh } from "./sandbox.ts";
import { setupZh } from "./setup.ts";
import { storeZh } from "./store.ts";
import { talkZh } from "./talk.ts";
import { templatesZh } from "./templates.ts";
import { uploadsZh } from "./uploads.ts";
import { webZh } from "./web.ts";

const list = (items: string[]) => items.join("、");
const KINDS: Record<string, string> = {
  string: "文本",
  number: "数字",
  int: "整数",
  boolean: " true 或 false",
  array: "列表",
};

export const zh: typeof en = {
  help: helpZh,
  ui: dashboardZh,
  cluster: clusterZh,
  ...talkZh,
  ...chatsZh,
  ...checksZh,
  ...questionCardZh,
  ...proofZh,
  ...uploadsZh,
  projectPage: projectPageZh,
  ...agentInputsZh,
  ...operationsZh,
  channel: channelsZh,
  ...setupZh,
  ...homeZh,
  ...peersZh,
  ...previewZh,
  eval: evalZh,
  ...dialogueZh,
  ...templatesZh,
  usage: {
    unknownCommand: (name) => `没有“${name}”这个命令。`,
    unknownOption: (name) => `没有 ${name} 这个选项。`,
    missing: (name) => `缺少 ${name}。`,
    needsValue: (name) => `${name} 需要一个值。`,
    tooMany: "参数太多。含空格的名称请加引号。",
    see: (problem, likely, help) => `${problem}${meantZh(likely)}参见：${help}`,
  },
  input: {
    missing: (file) => `${file} 不存在，请检查路径。`,
    unreadable: (file, cause) => `无法读取 ${file}（${cause}）。请检查路径和权限。`,
    unwritable: (path, cause) => `无法写入 ${path}（${cause}）。请排除原因，或换一个位置。`,
    causes: {
      EACCES: "没有权限",
      EPERM: "没有权限",
      EROFS: "磁盘只读",
      ENOSPC: "磁盘已满",
      EISDIR: "这是一个目录",
      EEXIST: "这是文件而不是目录",
      ENOTDIR: "路径中有一段是文件",
    },
    tooLarge: (file, megabytes) => `${file} 超过了 ${megabytes} MB 的上限，请拆分。`,
    yamlTooLarge: (file) =>
      `${file} 太大，无法按 YAML 读取：上限约为 50,000 个任务，每个 7 个字段。请拆分，或改用 JSON。`,
    more: (count) => `……另有 ${count} 条`,
    tooManyErrors: "有误的值太多，无法全部计数",
    tooDeep: (levels) => `列表和对象的嵌套超过了 ${levels} 层，请减少层数。`,
    notUtf8: (file) => `${file} 不是 UTF-8 文本，请用 UTF-8 编码重新保存。`,
    syntax: (file, format, cause) => `${file} 不是有效的 ${format}：${cause}。请修改该处。`,
    inField: (path, problem) => `${path}: ${problem}`,
    givenTwice: (key) => `${key}: 以两种写法出现了两次，请只保留一个`,
    required: "不能缺少",
    wrongType: (kind) => `必须是${KINDS[kind] ?? "由键和值组成的对象"}`,
    notOneOf: (given, options) => `${given} 不在可选值之内：${options}`,
    empty: "不能为空",
    atLeast: (limit) => `不能小于 ${limit}`,
    above: (limit) => `必须大于 ${limit}`,
    atMost: (limit) => `不能大于 ${limit}`,
    tooLong: (limit) => `不能超过 ${limit} 个字符`,
    malformed: "含有不允许的字符，请使用文字、数字、- 和 _",
    badZone: (name) => `“${name}”不是时区。请写成 Asia/Shanghai 或 Europe/Berlin 这样的形式`,
    quoteId: "必须是带引号的 ID。不加引号，长数字的末几位会丢失",
    notAbsolute: "必须是以 / 或 ~ 开头的完整路径",
  },
  config: {
    invalid: (file, errors) => `请修改 ${file} 中的以下设置：${bullets(errors)}`,
    unknownKey: (key, nearest) => `无法识别配置项 ${key}，已忽略。最接近的配置项是 ${nearest}。`,
    unknownTools: (names) => `配置中提到了此版本没有的工具：${list(names)}。`,
    unsetVariable: (name) => `环境变量 ${name} 未设置。请导出它，或写入 Muster 主目录下的 .env 文件。`,
    includeCycle: (chain) => `配置文件循环引用：${chain}。请去掉其中一个 $include。`,
    repeatedAgent: (id) => `agents: 智能体 ${id} 定义了两次，请只保留一个`,
    unknownAgent: (id, likely, ids) => `没有“${id}”这个智能体。${meantZh(likely)}团队成员有：${list(ids)}。`,
    missingSkill: (agentId, skill, folders) =>
      `在 ${folders.join(" 或 ")} 中找不到 ${agentId} 的技能“${skill}”的 SKILL.md。请补上，或从它的 skills 中去掉。`,
  },
  store: storeZh,
  web: webZh,
  model: modelZh,
  outage: outageZh,
  history: historyZh,
  delivery: deliveryZh,
  sandbox: sandboxZh,
  run: {
    timedOut: (seconds) => `运行 ${seconds} 秒后超时。`,
    maxSteps: (steps) => `调用模型 ${steps} 次后仍未完成（agents.defaults.maxSteps）。`,
    circles: (tools, times) => `原地打转：同样的 ${tools.join("、")} 调用连续 ${times} 次得到相同结果。`,
    unexpected: (cause) => `Muster 遇到意外错误：${cause}`,
    pausedByError: (cause) => `Muster 遇到意外错误，已暂停这项工作：${cause}。继续运行：muster resume`,
    cutOff: (times) => `连续被中断 ${times} 次，其间没有任何进展。`,
    stopped: "已停止。",
    flaws: {
      empty: "模型一再给出空回答。",
      length: "模型的回答一再因长度上限（maxTokens）被截断。",
      filtered: "回答一再被服务商的内容过滤拦截。",
      malformed: "模型反复写出服务端无法解析的工具调用。",
      "call-as-text": "模型一再把工具调用写成普通文本。请确认其服务端支持工具调用。",
      "no-call": "模型一再用文字作答，没有调用工具。",
    },
  },
  plan: {
    invalid: (file, errors) => `${file} 无法运行，请修改：${bullets(errors)}`,
    rejected: (errors) => `计划无效。请修改以下问题，再重新提交完整的计划：${bullets(errors)}`,
    candidatesNeedVerify: "candidates 需要 verify 来决定采用哪一个，且不能与 reviews 同用。",
    candidatesNeedGit: (id) =>
      `${id} 的 candidates 需要工作树。请用 --dir 指定已有提交的 git 仓库中的目录（当前目录即 --dir .），且计划中不能有 isolation: none。`,
    nobodyWrites: (id, file) => `${id} 要运行 ${file}，但该文件不存在。请先安排智能体的任务写出它。`,
    copiedExample: (id) => `${id} 是说明中的示例。请为用户自己的需求制定计划。`,
    renamedFile: (name, standIn) =>
      `请求中提到了 ${name}，但没有任务写它。请在某个任务的 outputs 和 description 中原样使用 ${name}；如果不该由任务来写，请在 assumptions 中写出这个名称${standIn ? `和 ${standIn}（写在同一句里）` : ""}并说明原因。`,
    isDone: (id) => `${id} 已完成，不能再改。请给后续工作一个新的 id。`,
    notAPlan: '计划应是带任务列表的对象，例如 { "tasks": [{ "id": "a", "description": "…" }] }。',
    tooManyTasks: (count, limit) => `共有 ${count} 个任务，上限是 ${limit} 个。请拆成几个项目。`,
    badName: (name) => `project: “${name}”含有路径分隔符。请只写名称，目录用 --dir 指定。`,
    repeatedId: (id) => `有多个任务使用了 id“${id}”，请各用各的。`,
    unknownDependency: (id, other, likely) => `任务“${id}”依赖“${other}”，但没有这个 id 的任务。${meantZh(likely)}`,
    cycle: (path) => `这些任务互相等待：${path}。请去掉其中一个依赖。`,
    ownDependency: (path) => `任务在等待它自己：${path}。dependsOn 只能写其他任务。`,
    inTask: (id, error) => `任务“${id}”：${error}`,
    noDescription: "缺少 description。",
    noRun: "命令任务缺少 run。",
    misplaced: (field, type) => `${type} 类型的任务不能有 ${field}。请去掉它，或修改 type。`,
    unknownReference: (field, other, likely) => `${field} 指向“${other}”，但没有这个 id 的任务。${meantZh(likely)}`,
    ownReference: (field) => `${field} 指向了任务自身。请去掉它，或改为前面的任务。`,
    notUpstream: (field, other) => `${field} 指向“${other}”，但它不是上游任务。请把它加入 dependsOn。`,
    reviewsPerson: (other) => `reviews 指向检查点“${other}”，智能体无法重做检查点。`,
    itemId: (id, parent) => `id“${id}”留给“${parent}”的子任务使用，请换一个。`,
    outputOutside: (path) => `输出 ${path} 不在项目目录之内，请写相对路径。`,
    badSchema: (cause) => `outputSchema 不是有效的 JSON Schema：${cause}`,
    oddSchema: (oddities) => `outputSchema 中有一部分不起作用：${oddities.join("；")}`,
    itemInCommand: '{{item}} 不会被填入命令，请在命令中写 "$MUSTER_ITEM"。',
    unfilled: (text) => `${text} 不会被替换。只有带 forEach 的任务才有 {{item}}，而且它代表整个条目。`,
    oddOutput: (path) => `输出“${path}”会被当作一个文件名。请逐个列出文件，不要用通配符。`,
    otherPlace: (key, place) => `字段 ${key} 写在这里不起作用。${place}`,
    places: {
      task: "请写在需要它的任务上。",
      project: "请与 tasks 并列。",
      flag: "请改用 --max-tokens 或 --max-cost。",
    },
    setupUnused: 'setup 用于准备工作树，没有 isolation: "worktree" 时不会运行。',
    likelyTypo: (key, nearest) => `字段 ${key} 会被保留，但不起作用。${meantZh(nearest)}`,
    unknownTemplate: (name, likely, names) => `没有“${name}”这个模板。${meantZh(likely)}现有模板：${list(names)}。`,
    phaseCheckpoint: "请先检查第一阶段的成果，后续工作将以它为基础。",
  },
  project: {
    unknown: (name, likely) => `没有“${name}”这个项目。${meantZh(likely)}查看所有项目：muster status`,
    unknownTask: (id, likely, ids) => `没有“${id}”这个任务。${meantZh(likely)}项目的任务包括：${list(ids)}。`,
    nameTaken: (name, file) => `已有名为 ${name} 的项目，${file} 需要换个名字。请改名，或用 muster run --plan 运行它。`,
    forbiddenDir: (dir) => `智能体不能在 ${dir} 中工作：那里存放着 Muster 自己的数据或你的凭据。请用 --dir 另选目录。`,
    dirGone: (dir) => `项目目录 ${dir} 不见了。请放回原处，或用 muster resume 项目 --dir 目录 指明新位置。`,
    rolesPlayed: (ids) =>
      `main 无权派生 ${list(ids)}（subagents.allowAgents），因此由它按各角色的职责说明亲自完成这些任务。`,
    mirrorFailed: (cause) => `无法写入 tasks/ 中的项目文件（${cause}）。数据库中的内容完好。`,
    nothingToReject: (id) => `检查点 ${id} 之前没有可以退回的任务。请批准它，或取消项目。`,
    cannot: {
      approve: (id, status) => `只能批准等待中的检查点，${id} 不是（状态：${status}）。`,
      reject: (id, status) => `只能驳回等待中的检查点，${id} 不是（状态：${status}）。`,
      provide: (id, status) => `只能为等待中或失败的任务提供结果，${id} 的状态是${status}。`,
      retry: (id, status) => `只能重试失败的任务，${id} 不是（状态：${status}）。`,
      skip: (id, status) => `只能跳过等待中或失败的任务，${id} 的状态是${status}。`,
    },
  },
  status: {
    pending: "未开始",
    queued: "排队中",
    "in-progress": "进行中",
    waiting: "等待中",
    done: "已完成",
    failed: "失败",
    skipped: "已跳过",
    cancelled: "已取消",
  },
  request: {
    planning: (name) => `正在为 ${name} 制定计划。如需停止：muster cancel ${name}`,
    paused: (name) => `${name} 的计划制定已中断。继续运行：muster resume ${name}`,
    "awaiting-approval": (name) =>
      `${name} 的计划等待批准。查看：muster status ${name}\n  muster approve ${name}\n  muster reject ${name} --note "…"\n  muster cancel ${name}`,
    "awaiting-terminal": (name) => `${name} 的计划正在提出请求的终端上等待批准。放弃：muster cancel ${name}`,
    cancelled: (name) => `${name} 已取消。`,
    noPlan: (name) => `${name} 是尚未开始的请求，还没有任务。查看：muster status ${name}`,
  },
  projectStatus: {
    planning: "制定计划中",
    "awaiting-approval": "计划已就绪",
    failed: "已失败",
    active: "进行中",
    completed: "已完成",
    blocked: "已阻塞",
    cancelled: "已取消",
    running: "运行中",
    paused: "已暂停",
    waiting: "等你处理",
  },
  events: {
    task: (task, news, detail) => `${task} ${news}${detail ? `：${detail}` : ""}`,
    news: {
      started: "已开始",
      done: "已完成",
      retrying: "失败，即将重试",
      failed: "失败",
      skipped: "已跳过",
      "awaits-approval": "等待批准",
      "awaits-result": "等你提供结果",
      asks: "提问",
      answered: "已得到回答",
      reopened: "被退回",
      outdated: "因上游重做，将重新执行",
      replanning: "失败，交给规划者重新规划",
    },
    planned: "计划已就绪，等待查看",
    progress: (finished, total) => `进度：${finished}/${total} 个任务`,
    project: (status) => `项目${status}`,
  },
  view: {
    person: "你",
    command: "$ 命令",
    forEach: (source) => `对 ${source} 的每一项`,
    reviews: (ids) => `审查 ${list(ids)}`,
    thinking: "思考中",
    tasks: (count) => `${count} 个任务`,
    tokens: (count) => `${count} token`,
    attempt: (number, candidate) => `第 ${number} 次尝试${candidate ? `，候选 ${candidate}` : ""}`,
    candidates: (count) => `${count} 个候选`,
    step: (number, doing) => `第 ${number} 步：${doing}`,
    after: (ids) => `在 ${list(ids)} 之后`,
    waitingOn: {
      slot: "等待空闲名额",
      blocked: "项目已阻塞，暂不开始",
      approval: "等你批准",
      answer: "等待你的回答",
      result: "等你提供结果",
      resume: "等待 muster resume",
      planner: "已失败，等待新的计划",
      cap: "等待提高上限",
    },
  },
  report: {
    outcome: {
      completed: (name, tally) => `项目 ${name} 已完成：${tally}。`,
      blocked: (name, tally) => `项目 ${name} 已阻塞：${tally}。`,
      cancelled: (name, tally) => `项目 ${name} 已取消：${tally}。`,
      active: (name, tally) => `项目 ${name} 等你处理：${tally}。`,
    },
    tally: (done, total) => `${total} 个任务完成 ${done} 个`,
    blockedBy: (id, error) => `${id} 失败：${error}`,
    skipped: (id, error) => `${id} 已跳过${error ? `：${error}` : "。"}`,
    checkpoint: (id, description) => `${id} 等你批准${description ? `：${description}` : "。"}`,
    files: (dir) => `${dir} 中的文件：`,
    noFiles: "没有新增或改动的文件。",
    open: (command) => `打开方式：${command}`,
    more: (count) => `……还有 ${count} 项`,
    tokens: (input, output, cachedPercent) =>
      `输入 ${input} token${cachedPercent === undefined ? "" : `（${cachedPercent}% 命中缓存）`}，输出 ${output} token`,
    unknownCost: "费用未知",
    noSearch: "所用模型没有可用的搜索，也未设置搜索服务，团队无法联网搜索。",
    scripted: "本次使用的是脚本模型。",
  },
  limits: {
    dir: (dir) => `目录：${dir}`,
    noSearch:
      "团队无法联网搜索。如需开启，请直接使用 OpenAI、Anthropic、Google、OpenRouter、阿里云百炼、智谱或月之暗面的模型，或设置 BRAVE_API_KEY、TAVILY_API_KEY 或 SEARXNG_BASE_URL。",
    network: (hosts) =>
      `命令在沙箱中运行，${hosts.length > 0 ? `只能访问 ${list(hosts)}` : "不能联网"}。访问其他主机前会先询问你（--allow-net）。`,
    openNetwork: "命令在沙箱中运行，可以访问任何主机。",
    sandboxOff: "命令在沙箱之外运行（sandbox.mode）。",
  },
  logs: {
    message: "消息",
    toolResult: "工具结果",
    toolError: "工具错误",
    compaction: "此前步骤的摘要",
    reasoning: (text) => `（推理）${text}`,
  },
  cli: {
    warning: (text) => `警告：${text}`,
    planning: "正在制定计划……",
    noPlan: (cause) => `未能制定出计划，没有启动任何任务。\n${cause}\n请重试，或用 --template 跳过规划。`,
    declined: "没有启动任何任务。",
    requestOrFile: (flag) => `请给出带引号的需求，或单独使用 ${flag} 文件，二者选一。需求要写在 --allow-net 之前。`,
    resultOrFile: "请用 --result 文本 或 --file 文件 给出结果，二者选一。",
    requestIsFile: (file, flag) =>
      `${file} 是文件，不是请求。如果它是计划，请在前面加上 ${flag}；否则请说明要对它做什么。`,
    checkWritesNothing: "--check 只做校验，不能与 --out 同用。",
    needsProject: (flag) => `${flag} 只适用于单个项目，请先写项目名：muster resume 项目 ${flag} …`,
    messageOrFile: "请用 -m 文本 或 --message-file 文件 给出消息，二者选一。",
    badTimeout: (given, limit) => `--timeout 的值是“${given}”，请给出不超过 ${limit} 的秒数。`,
    followingSession: (key) => `${key} 正由另一个进程按它自己的选项处理，这里跟随它的进度。`,
    noSessions: "还没有会话。试试：muster chat",
    blankValue: "有一个值是空的，请填写内容。",
    badConcurrency: (given, limit) => `--concurrency 的值是“${given}”，请给出 1 到 ${limit} 的整数。`,
    badDomain: (given) => `--allow-net 后面应是域名，“${given}”不是。需求要写在 --allow-net 之前。`,
    planIsValid: (file, tasks) => `${file} 有效：${tasks}。`,
    planWritten: (file) => `计划已写入 ${file}，可用 muster run --plan 运行。`,
    following: (name) => `另一个进程正在推进 ${name}，这里跟随它的进度。`,
    recorded: (name) => `已记录，正在推进 ${name} 的进程会随即处理。`,
    nothingToResume: "没有需要继续的工作。",
    noProjects: "还没有项目。试试：muster demo",
    goOnWith: (command) => `目前没有进程在推进它。继续：${command}`,
    paused: "已停止。如有未完成的工作，可用 muster resume 继续。",
    crashed: (cause) =>
      `Muster 不得不停止：${cause}\n已完成的步骤都已保存。排除原因后运行 muster resume。设置 MUSTER_DEBUG=1 可查看详情。`,
  },
  demo: {
    scripted: "还没有设置模型，本次演示使用脚本模型。调度、文件和测试都是真实的。",
    setModel: "使用真实模型：export DEEPSEEK_API_KEY=…（或 DASHSCOPE_API_KEY、MOONSHOT_API_KEY、OPENAI_API_KEY）",
    written: (file, command) => `演示计划已写入 ${file}。运行：${command}`,
  },
};
