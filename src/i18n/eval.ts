// Messages for `muster eval`, and the words of its page.
import { counted } from "./phrases.ts";

const bullets = (lines: string[]) => lines.map((line) => `\n  - ${line.replaceAll("\n", "\n    ")}`).join("");
const times = (count: number) => (count === 1 ? "once" : `${count} times`);

export const evalEn = {
  noJobs: (dir: string) =>
    `${dir} is not a suite. Give a folder that has a folder with a job.yaml for each job, or "standard".`,
  noSuchJob: (word: string, tags: string[]) =>
    `--only: no job has the name or tag "${word}".${tags.length > 0 ? ` The tags are ${tags.join(", ")}.` : ""}`,
  broken: (problems: string[]) => `Nothing was spent. Mend these jobs:${bullets(problems)}`,
  hasLink: (file: string) => `${file} is a link, and what it leads to cannot be hidden. Put a copy in its place.`,
  notFolder: (name: string) => `${name} has to be a folder.`,
  noPages: "it uses {{pages}}, but has no folder pages/.",
  passesAtStart: "its check passes on the starting files, so it would count as solved with no work.",
  failsOnSolution: (output: string) => `its check fails on its solution.\n${output}`.trim(),
  slowOnSolution: (seconds: number) => `its check takes more than ${seconds} s on its solution.`,
  noSandbox: (cause: string) =>
    `An evaluation needs the sandbox to hide its checks, and none works here (${cause}). Run muster doctor.`,
  outsideAgent: (id: string) =>
    `The agent ${id} runs on an outside agent, from which the checks cannot be hidden. Evaluate with a config that has no runtime.`,
  isRunning: "Another process is running this evaluation. Wait for it, or stop it first.",
  cannotServe: (port: number, cause: string) =>
    `The job's pages cannot be served on port ${port}: ${cause}. Free the port, and run the same command again.`,

  validating: (jobs: number) => `Trying the checks of ${counted(jobs, "job")}…`,
  design: (trials: number, jobs: number, arms: string[], models: string[], repeat: number) =>
    `${counted(trials, "trial")}: ${counted(jobs, "job")}, each ${times(repeat)} as ${arms.join(", ")} on ${models.join(", ")}.`,
  goesOn: (left: number) => `This goes on with an unfinished evaluation, which has ${counted(left, "trial")} left.`,
  ceiling: (each: string[], all: string[]) =>
    `A trial stops at ${each.join(" or ")}, so this takes at most ${all.join(" and ")}.`,
  unpriced: (models: string[]) =>
    `Those dollars leave out ${models.join(", ")}. With no known price, only the tokens stop a trial.`,
  noCeiling: "The caps are off, so there is no limit to what this can cost.",
  start: "Start?",
  trialPaused: "A fault has paused the trial.",
  stopped: "The evaluation has stopped, and no trial is lost. To go on, run the same command again.",
  partial: (done: number, all: number) =>
    `Not finished: these figures are from the ${done} of ${all} trials in which every arm has had its turn.`,
  pageAt: (file: string) => `Page: ${file}`,

  tokens: (count: string) => `${count} tokens`,
  outOf: (count: number, all: number) => `${count} of ${all}`,
  verdict: (isSolved: boolean, claim: string) => `${isSolved ? "solved" : "not solved"} (Muster: ${claim})`,
  claims: {
    verified: "verified",
    unverified: "unverified",
    partial: "partial",
    capped: "stopped at the cap",
    unfinished: "unfinished",
  },
  rows: {
    solved: "Solved",
    interval: "95% interval",
    wronglyVerified: "Verified, but wrong",
    cost: "Cost",
    tokens: "Tokens",
    perSolved: "Cost of a solved job",
    time: "Time for a trial",
    teams: "Formed a team",
    capped: "Stopped at the cap",
  },
  level: (shared: string, first: string, second: string) =>
    `${shared}: ${first} and ${second} solved the same share, which does not show that they are equal.`,
  withinNoise: (shared: string, ahead: string, behind: string, points: number, chance: string) =>
    `${shared}: the ${points}-point lead of ${ahead} over ${behind} is within the noise (${chance}).`,
  beyondNoise: (shared: string, ahead: string, behind: string, points: number, chance: string) =>
    `${shared}: ${ahead} beats ${behind} by ${points} points, which is more than noise (${chance}).`,

  page: {
    title: (suite: string) => `Evaluation: ${suite}`,
    design: (jobs: number, repeat: number, caps: string[]) =>
      `${counted(jobs, "job")}, each run ${times(repeat)} in each arm, with ${caps.length > 0 ? `a cap of ${caps.join(" or ")} for a trial` : "no cap"}.`,
    arms: {
      solo: "solo: one agent, with no plan and no checks",
      checked: "checked: one agent, with Muster's checks and last review",
      team: "team: whatever the planner chooses",
    },
    chart: "Share solved, with its 95% interval",
    byJob: "Solved, job by job",
    job: "Job",
    differences: "Differences",
    reading: "How to read this",
    notes: [
      "A job is solved if its hidden check passes on what was delivered, whatever Muster said of the work.",
      '"Verified, but wrong" counts the trials that failed the hidden check, out of those that Muster called verified.',
      "The cost of a solved job includes what the failed trials cost. Where a price is unknown, it is in tokens.",
      "Intervals and tests count jobs, since the repeats of one job are not independent.",
      "A lead within the noise does not show that two arms are equal. It takes more jobs to tell.",
    ],
    failures: "Trials that were not solved",
    timedOut: "The check ran out of time.",
  },
};

export const evalZh: typeof evalEn = {
  noJobs: (dir) => `${dir} 不是题库。请给出一个文件夹，其中每道题各占一个含 job.yaml 的子文件夹；或者写 standard。`,
  noSuchJob: (word, tags) =>
    `--only：没有名称或标签为“${word}”的题目。${tags.length > 0 ? `现有标签：${tags.join("、")}。` : ""}`,
  broken: (problems) => `没有产生任何费用。请修正以下题目：${bullets(problems)}`,
  hasLink: (file) => `${file} 是链接，它指向的内容无法隐藏。请换成副本。`,
  notFolder: (name) => `${name} 必须是文件夹。`,
  noPages: "用到了 {{pages}}，但没有 pages/ 文件夹。",
  passesAtStart: "初始文件就能通过检查，什么都不做也会算作解决。",
  failsOnSolution: (output) => `参考答案没有通过检查。\n${output}`.trim(),
  slowOnSolution: (seconds) => `检查参考答案用时超过 ${seconds} 秒。`,
  noSandbox: (cause) => `评测要靠沙箱来隐藏检查，但这里没有可用的沙箱（${cause}）。请运行 muster doctor。`,
  outsideAgent: (id) => `智能体 ${id} 由外部智能体运行，无法对它隐藏检查。请用没有 runtime 的配置来评测。`,
  isRunning: "另一个进程正在运行这次评测。请等它结束，或先停止它。",
  cannotServe: (port, cause) => `无法在端口 ${port} 上提供题目的网页：${cause}。请释放该端口，再运行同一条命令。`,

  validating: (jobs) => `正在试运行 ${jobs} 道题的检查…`,
  design: (trials, jobs, arms, models, repeat) =>
    `共 ${trials} 次试验：${jobs} 道题，用 ${models.join("、")} 按 ${arms.join("、")} 各运行 ${repeat} 次。`,
  goesOn: (left) => `继续上次未完成的评测，还剩 ${left} 次试验。`,
  ceiling: (each, all) => `每次试验的上限是 ${each.join(" 或 ")}，因此总共最多花费 ${all.join("、")}。`,
  unpriced: (models) => `以上金额不含 ${models.join("、")}：价格未知，只受 token 上限约束。`,
  noCeiling: "上限已关闭，费用没有限制。",
  start: "开始吗？",
  trialPaused: "试验因故障而暂停。",
  stopped: "评测已停止，试验进度没有丢失。要继续，请再运行同一条命令。",
  partial: (done, all) => `尚未完成：共 ${all} 次试验，以下数字只来自各方案都已轮到的 ${done} 次。`,
  pageAt: (file) => `网页报告：${file}`,

  tokens: (count) => `${count} token`,
  outOf: (count, all) => `${count}/${all}`,
  verdict: (isSolved, claim) => `${isSolved ? "已解决" : "未解决"}（Muster：${claim}）`,
  claims: { verified: "已验证", unverified: "未验证", partial: "部分完成", capped: "达到上限", unfinished: "未完成" },
  rows: {
    solved: "解决率",
    interval: "95% 置信区间",
    wronglyVerified: "称已验证，实际有错",
    cost: "费用",
    tokens: "token 数",
    perSolved: "每解决一题的费用",
    time: "每次试验用时",
    teams: "组建了团队",
    capped: "因上限而停止",
  },
  level: (shared, first, second) => `${shared}：${first} 和 ${second} 的解决率相同，但这不能说明两者水平相当。`,
  withinNoise: (shared, ahead, behind, points, chance) =>
    `${shared}：${ahead} 比 ${behind} 高 ${points} 个百分点，但在随机误差范围内（${chance}）。`,
  beyondNoise: (shared, ahead, behind, points, chance) =>
    `${shared}：${ahead} 比 ${behind} 高 ${points} 个百分点，超出了随机误差（${chance}）。`,

  page: {
    title: (suite) => `评测：${suite}`,
    design: (jobs, repeat, caps) =>
      `${jobs} 道题，每种方案各运行 ${repeat} 次，${caps.length > 0 ? `每次试验的上限是 ${caps.join(" 或 ")}` : "不设上限"}。`,
    arms: {
      solo: "solo：一个智能体，没有计划，也没有检查",
      checked: "checked：一个智能体，加上 Muster 的检查和最终评审",
      team: "team：由规划者决定",
    },
    chart: "解决率及其 95% 置信区间",
    byJob: "各题的解决次数",
    job: "题目",
    differences: "差异",
    reading: "如何解读",
    notes: [
      "交付的内容通过隐藏检查才算解决，与 Muster 自己的结论无关。",
      "“称已验证，实际有错”是指 Muster 称为已验证的试验中，没有通过隐藏检查的次数。",
      "每解决一题的费用包含失败试验的花费。价格未知时以 token 计。",
      "同一道题的多次运行并不独立，所以区间和检验都以题目为单位。",
      "差距在随机误差范围内，不代表两种方案一样好，需要更多题目才能分辨。",
    ],
    failures: "未解决的试验",
    timedOut: "检查超时。",
  },
};
