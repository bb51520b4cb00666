// Messages for caps, checks, reviews, reruns and worktrees.
import { someEn, someZh } from "./phrases.ts";

export const checksEn = {
  caps: {
    malformed: (given: string) =>
      `"${given}" is not a cap. Give an amount above 0, such as 500k for tokens or 2.50 for US dollars, or off`,
    noPrice: (model: string) =>
      `A cost cap cannot hold for ${model}, which has no known price. Give it a cost under models.providers, or use --max-tokens with --max-cost off.`,
    otherOwner: (key: string) =>
      `Another process has ${key}, so this cap could not hold. Wait for it, or use another --session-key.`,
    tokens: (spent: string, cap: string) => `${spent} of ${cap} tokens`,
    cost: (spent: string, cap: number) => `$${spent} of $${cap}`,
    reached: (spent: string[]) => `The next model call would not fit under the cap: ${spent.join(" and ")} are used.`,
    defaultReached: (spent: string) => `The default cap on spending is reached: ${spent} are used.`,
    turnLimit: (turns: number) => `Paused after ${turns} turns with no word from a person.`,
    writeAgain: "Nothing is lost. Write again to go on with a new budget.",
  },
  checks: {
    missing: (files: string[]) => `These files do not exist: ${files.join(", ")}.`,
    exited: (command: string, code: number) => `\`${command}\` exited with ${code}.`,
    notStarted: (command: string, cause: string) => `\`${command}\` could not be started: ${cause}`,
    hung: (command: string, seconds: number) => `Timed out after ${seconds} s, while \`${command}\` was running.`,
    misshapen: (errors: string[]) =>
      errors.length > 0
        ? `The result does not meet its schema: ${errors.join("; ")}`
        : "The result is not one JSON value.",
    cutOff: (command: string) =>
      `\`${command}\` was cut off, so its outcome is unknown. Look whether it is safe to run again. With repeatable: true, Muster does not ask.`,
    ofCandidate: (number: number, text: string) => `Candidate ${number}: ${text}`,
    wonFirst: (number: number) => `Candidate ${number} is the first to pass, so the others are stopped.`,
    handedBack: (problems: string) => `A check failed, so the work goes back to the agent. ${problems}`,
    mayNotExec: (agentId: string) =>
      `The plan has commands (verify, run or setup) that ${agentId} answers for, and ${agentId} may not use exec. Take them out, or allow it in the tool policy.`,
  },
  forEach: {
    noArray: (id: string, field: string, start: string) =>
      `The result of ${id} ${field ? `has no JSON array at "${field}"` : "is not a JSON array"}. It begins: ${start}`,
    tooMany: (id: string, count: number, limit: number) =>
      `${id} gave ${count} items, and forEach takes ${limit} at most.`,
    tooLong: (id: string, limit: number) =>
      `${id} gave an item of over ${limit} KB. Have it write files, and list their names.`,
    skipped: (id: string) => `${id}, which was to give its items, was skipped.`,
  },
  review: {
    usedUp: (rounds: number, asked: string[]) =>
      `It still asks for changes, and its rounds are used up (maxReviewRounds is ${rounds}). ${asked.join("\n")}`,
  },
  replan: {
    failed: (cause: string) => `No new plan could be made: ${cause}`,
    dropped: (ids: string) => `After a failure, the planner took these out of the plan: ${ids}`,
    oneAgent: (spent: string) => `First one agent, which failed its checks: ${spent}`,
    escalated: (spent: string) => `Then the planner again, and what it planned: ${spent}`,
  },
  rerun: {
    taskOrPlan: "Say what to redo: a task, or --plan FILE with the edited plan.",
    cancelled: (name: string) =>
      `${name} is cancelled. To go on from its results, give its file in tasks/done/ to muster run --plan.`,
    isolationChanged:
      "A project keeps the isolation that it began with. Put that back, or start a new one with muster run --plan.",
    goalChanged: "The goal has changed. That reopens no task: name one to redo it.",
    due: (ids: string[], count: number) =>
      `To run: ${ids.join(", ")}${count > ids.length ? ` … (${count} in all)` : ""}`,
    nothing: "No task has to run again.",
  },
  worktree: {
    noRepository: (dir: string, cause: string) =>
      `Worktrees need a git repository, and ${dir} is not in one${cause ? ` (${cause})` : ""}. Give one with --dir, or take isolation out of the plan.`,
    noCommit: "Worktrees start from a commit, and the repository has none. Make a first commit.",
    ignored: (folder: string) => `Git ignores ${folder}, so no work there could be committed. Choose another --dir.`,
    branchInTheWay:
      "The repository has a branch named muster, so git allows none named muster/…. Rename it: git branch -m muster NAME",
    checkedOut: (branch: string) =>
      `The branch ${branch} is checked out, so Muster will not move it. Switch to another branch first.`,
    uncommitted: "The repository has uncommitted work. It is left alone, and the agents do not see it.",
    gitFailed: (verb: string, cause: string) => `git ${verb} failed: ${cause}`,
    filterConfined: "A git filter has failed in the sandbox. If it needs a file in your home, add --allow-read PATH.",
    conflicts: (files: string[]) => `Work that was merged first conflicts with this task's in: ${files.join(", ")}.`,
    nested: (folders: string[]) =>
      `These folders are git repositories of their own, and cannot be committed: ${folders.join(", ")}. Remove the .git in each.`,
    inSubmodule: (folder: string, files: string[], worktree: string) =>
      `${folder} is a submodule, so these changes cannot go on the branch: ${someEn(files)}. Make them in the submodule's own repository. The task's files are in ${worktree}.`,
    unpublished: (folder: string, worktree: string) =>
      `The submodule ${folder} is at a commit that is on no branch of its remote, so the project's branch cannot point to it. Push that commit first. The task's files are in ${worktree}.`,
    lost: "The task's worktree is gone, and its files with it.",
    leftOut: (paths: string[]) =>
      `These are ignored or look generated, so they are not on the branch: ${someEn(paths)}. To keep one, name it in outputs.`,
    notRemoved: (folder: string, cause: string) => `The worktrees in ${folder} could not be removed (${cause}).`,
    planned: (branch: string) => `Each task works in its own worktree, and the work goes to the branch ${branch}.`,
    files: (branch: string) => `Files on the branch ${branch}:`,
    take: (diff: string, merge: string) => `To see them: ${diff}\nTo take them: ${merge}`,
  },
};

export const checksZh: typeof checksEn = {
  caps: {
    malformed: (given) => `“${given}”不是有效的上限。请给出大于 0 的数量（token 如 500k，美元如 2.50），或写 off`,
    noPrice: (model) =>
      `${model} 的价格未知，无法保证费用上限。请在 models.providers 中为它设置 cost，或改用 --max-tokens 并加上 --max-cost off。`,
    otherOwner: (key) => `${key} 正由另一个进程处理，无法保证这个上限。请等它结束，或换一个 --session-key。`,
    tokens: (spent, cap) => `${spent}/${cap} token`,
    cost: (spent, cap) => `$${spent}/$${cap}`,
    reached: (spent) => `下一次模型调用会超出上限：已用 ${spent.join("，")}。`,
    defaultReached: (spent) => `已达到默认的花费上限：已用 ${spent}。`,
    turnLimit: (turns) => `已连续 ${turns} 轮没有人发言，对话已暂停。`,
    writeAgain: "进度没有丢失。再发一条消息，就会以新的预算继续。",
  },
  checks: {
    missing: (files) => `以下文件不存在：${files.join("、")}。`,
    exited: (command, code) => `\`${command}\` 的退出码是 ${code}。`,
    notStarted: (command, cause) => `无法启动 \`${command}\`：${cause}`,
    hung: (command, seconds) => `运行 ${seconds} 秒后超时，当时正在执行 \`${command}\`。`,
    misshapen: (errors) => (errors.length > 0 ? `结果不符合 schema：${errors.join("；")}` : "结果不是一个 JSON 值。"),
    cutOff: (command) =>
      `\`${command}\` 被中断，结果未知。请确认能否安全地再次运行。设置 repeatable: true 后不再询问。`,
    ofCandidate: (number, text) => `候选 ${number}：${text}`,
    wonFirst: (number) => `候选 ${number} 最先通过检查，其余候选已停止。`,
    handedBack: (problems) => `检查未通过，已退回智能体。${problems}`,
    mayNotExec: (agentId) =>
      `计划中的命令（verify、run 或 setup）受 ${agentId} 的权限约束，而它不能使用 exec。请去掉这些命令，或在工具策略中允许。`,
  },
  forEach: {
    noArray: (id, field, start) =>
      `${id} 的结果${field ? `在“${field}”处没有` : "不是"} JSON 数组。它的开头是：${start}`,
    tooMany: (id, count, limit) => `${id} 给出了 ${count} 项，forEach 最多接受 ${limit} 项。`,
    tooLong: (id, limit) => `${id} 给出的某一项超过了 ${limit} KB。请让它把内容写入文件，只列出文件名。`,
    skipped: (id) => `为它提供列表的 ${id} 已被跳过。`,
  },
  review: {
    usedUp: (rounds, asked) => `仍要求修改，但审查轮数已用完（maxReviewRounds 为 ${rounds}）。${asked.join("\n")}`,
  },
  replan: {
    failed: (cause) => `未能制定新的计划：${cause}`,
    dropped: (ids) => `失败后，规划者从计划中去掉了这些任务：${ids}`,
    oneAgent: (spent) => `先由一个智能体尝试，未通过校验：${spent}`,
    escalated: (spent) => `随后重新规划并执行：${spent}`,
  },
  rerun: {
    taskOrPlan: "请指明要重做什么：一个任务，或用 --plan 文件 给出修改后的计划。",
    cancelled: (name) => `${name} 已取消。要在已有成果上继续，请用 muster run --plan 运行它在 tasks/done/ 中的文件。`,
    isolationChanged: "项目的 isolation 在开始后不能更改。请改回去，或用 muster run --plan 新建项目。",
    goalChanged: "goal 已更改，但这不会重做任何任务；如需重做，请指明任务。",
    due: (ids, count) => `将要运行：${ids.join("、")}${count > ids.length ? `……（共 ${count} 个）` : ""}`,
    nothing: "没有任务需要重做。",
  },
  worktree: {
    noRepository: (dir, cause) =>
      `工作树需要 git 仓库，而 ${dir} 不在仓库中${cause ? `（${cause}）` : ""}。请用 --dir 指定仓库，或去掉计划中的 isolation。`,
    noCommit: "工作树要从一个提交开始，而仓库还没有提交。请先提交一次。",
    ignored: (folder) => `${folder} 被 git 忽略，其中的成果无法提交。请用 --dir 另选目录。`,
    branchInTheWay: "仓库中已有名为 muster 的分支，git 因此不允许 muster/… 分支。请改名：git branch -m muster 新名称",
    checkedOut: (branch) => `分支 ${branch} 正被检出，Muster 不会移动它。请先切换到别的分支。`,
    uncommitted: "仓库中有未提交的改动。它们不会被触碰，智能体也看不到。",
    gitFailed: (verb, cause) => `git ${verb} 失败：${cause}`,
    filterConfined: "一个 git 过滤器在沙箱中失败了。如果它需要主目录中的文件，请加上 --allow-read 路径。",
    conflicts: (files) => `先合并的成果与本任务在这些文件中冲突：${files.join("、")}。`,
    nested: (folders) => `这些目录本身是 git 仓库，无法提交：${folders.join("、")}。请删除其中的 .git。`,
    inSubmodule: (folder, files, worktree) =>
      `${folder} 是子模块，这些改动无法进入分支：${someZh(files)}。请到子模块自己的仓库中修改。任务的文件在 ${worktree}。`,
    unpublished: (folder, worktree) =>
      `子模块 ${folder} 当前的提交不在其远程仓库的任何分支上，项目分支无法指向它。请先推送该提交。任务的文件在 ${worktree}。`,
    lost: "任务的工作树已被删除，其中的文件也随之丢失。",
    leftOut: (paths) => `以下内容被忽略或像是生成的，没有进入分支：${someZh(paths)}。如需保留，请写进 outputs。`,
    notRemoved: (folder, cause) => `无法删除 ${folder} 中的工作树（${cause}）。`,
    planned: (branch) => `每个任务在自己的工作树中进行，成果汇入分支 ${branch}。`,
    files: (branch) => `分支 ${branch} 上的文件：`,
    take: (diff, merge) => `查看：${diff}\n合并：${merge}`,
  },
};
