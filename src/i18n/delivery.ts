// Delivery to a repository: `pr` and `apply`.

export const deliveryEn = {
  pushed: (branch: string, remote: string, base: string) =>
    `The team's changes are on ${remote}, in the branch ${branch}, to be merged into ${base}:`,
  opened: (url: string) => `Opened the pull request: ${url}`,
  updated: (url: string) => `The pull request is up to date: ${url}`,
  openAt: (url: string) => `To open the pull request: ${url}`,
  openByHand: "The remote is not on the web, so no pull request was opened. Merge the branch there.",
  leftOut: (files: string) => `Left out, as attachments, ignored files or files of another repository: ${files}`,
  commitsLeftOut: (count: number) =>
    `Your own ${count === 1 ? "commit under this work was" : `${count} commits under this work were`} not pushed with it. If the work needs that, push it yourself.`,
  applied: "The team's changes are in your checkout, and are not committed:",
  upToDate: "Your checkout already has the team's changes.",
  notAppliedAgain: (files: string) =>
    `You have edited or removed what was applied earlier to these files, so it was not brought again: ${files}\nThe project's branch has the team's version.`,
  undone: "The changes that were applied are out of your checkout again. The project's branch still has them.",
  next: (apply: string) => `To bring them into your checkout, uncommitted: ${apply}`,
  applyClash: (files: string) =>
    `Nothing was applied, since your changes clash with the team's in:\n${files}\nTake yours out of these files, or commit them and merge the project's branch with git.`,
  needsMerge: (files: string) =>
    `Nothing was applied. These are submodules, Muster's own files, or files that you have also changed on the project's branch:\n${files}\nMerge the branch with git.`,
  prClash: (target: string) => (files: string) =>
    `Nothing was pushed. In these files the team's change cannot be told apart from your own uncommitted or unpushed work, or clashes with ${target}:\n${files}\nPush your part of them there first, or commit these files yourself.`,
  mixed: (files: string) =>
    `Nothing was pushed. While the team worked, you changed the same lines of:\n${files}\nCommit these files yourself.`,
  noCopy: (files: string) =>
    `Nothing was pushed. These are too large for the history, so the team's version is not known:\n${files}\nCommit them yourself, or have git ignore them.`,
  nothingNew: (base: string) =>
    `There is nothing to push: ${base} has the team's changes, or they are all undone, ignored by git or attachments.`,
  noCommits: (branch: string) => `The branch ${branch} is gone, or holds none of the team's work.`,
  branchLost: (branch: string) =>
    `The branch ${branch} is gone, and git no longer has its commits, so there is nothing to go on from. If your checkout has the work, run git branch ${branch} and try again.`,
  inPlace: "This project worked in your directory, so its changes are there already.",
  noRepository: (dir: string) => `${dir} is not in a git repository.`,
  noRemote: "The repository has no remote. Add one with: git remote add origin URL",
  unknownRemote: (name: string, known: string) => `There is no remote ${name}. Choose one with --remote: ${known}`,
  noBase: (remote: string, base: string) =>
    `${remote} has no branch "${base}" to merge into. Push it first, or name another with --base.`,
  unrelated: (base: string) => `The work has no history in common with ${base}. Name another branch with --base.`,
  hung: (program: string, seconds: number) =>
    `${program} did not finish in ${seconds} s. If it waits for a password, sign in from a terminal, and try again.`,
  programFailed: (program: string, cause: string) => `${program} failed: ${cause}`,
  personOnly: "Only a person can push work and open a pull request, and this command was started by an agent.",
  whichProject: "No project of this conversation has changed a file. Give a project's name after the command.",
  body: {
    heading: "Made by a team of agents with Muster. This is what its report says was checked:",
    undone: "Some of this work was undone after these checks.",
    otherBase: "The checks ran on top of local commits that this pull request does not hold.",
  },
};

export const deliveryZh: typeof deliveryEn = {
  pushed: (branch, remote, base) => `团队的改动已推送到 ${remote} 的分支 ${branch}，待合并到 ${base}：`,
  opened: (url) => `已创建拉取请求：${url}`,
  updated: (url) => `拉取请求已是最新：${url}`,
  openAt: (url) => `创建拉取请求：${url}`,
  openByHand: "远程仓库不是网站，因此没有创建拉取请求。请在那里合并该分支。",
  leftOut: (files) => `以下是附件、被忽略的文件或其他仓库的文件，未包含在内：${files}`,
  commitsLeftOut: (count) => `这项工作之下有你自己的 ${count} 个提交，没有随之推送。如果工作依赖它们，请自行推送。`,
  applied: "团队的改动已写入你的工作区，尚未提交：",
  upToDate: "你的工作区已有团队的改动。",
  notAppliedAgain: (files) =>
    `之前应用到以下文件的改动已被你修改或删除，因此没有再次写入：${files}\n团队的版本仍在项目的分支上。`,
  undone: "已从你的工作区撤回之前应用的改动。项目的分支上仍保留着它们。",
  next: (apply) => `写入工作区（不提交）：${apply}`,
  applyClash: (files) =>
    `没有应用任何改动，因为在以下文件中你的修改与团队的冲突：\n${files}\n请移走你在这些文件中的修改，或先提交，再用 git 合并项目的分支。`,
  needsMerge: (files) =>
    `没有应用任何改动。以下是子模块、Muster 自己的文件，或你也在项目分支上改过的文件：\n${files}\n请用 git 合并该分支。`,
  prClash: (target) => (files) =>
    `没有推送任何内容。在以下文件中，团队的改动无法与你未提交或未推送的修改分开，或与 ${target} 冲突：\n${files}\n请先把你的那部分推送到那里，或自行提交这些文件。`,
  mixed: (files) => `没有推送任何内容。团队工作期间，你修改了以下文件中相同的行：\n${files}\n请自行提交这些文件。`,
  noCopy: (files) =>
    `没有推送任何内容。以下文件太大，历史中没有团队的版本：\n${files}\n请自行提交，或让 git 忽略它们。`,
  nothingNew: (base) => `没有可推送的内容：${base} 已有团队的改动，或这些改动都已撤销、被 git 忽略或属于附件。`,
  noCommits: (branch) => `分支 ${branch} 已不存在，或上面没有团队的工作。`,
  branchLost: (branch) =>
    `分支 ${branch} 已不存在，git 中也没有它的提交了，因此无法继续。如果你的工作区已有这些工作，请运行 git branch ${branch} 后重试。`,
  inPlace: "这个项目直接在你的目录中工作，改动已经在那里了。",
  noRepository: (dir) => `${dir} 不在 git 仓库中。`,
  noRemote: "该仓库没有远程仓库。添加方法：git remote add origin URL",
  unknownRemote: (name, known) => `没有名为 ${name} 的远程仓库。请用 --remote 选择：${known}`,
  noBase: (remote, base) => `${remote} 上没有可供合并的分支“${base}”。请先推送它，或用 --base 指定其他分支。`,
  unrelated: (base) => `这项工作与 ${base} 没有共同的历史。请用 --base 指定其他分支。`,
  hung: (program, seconds) => `${program} 在 ${seconds} 秒内没有结束。如果它在等待密码，请先在终端登录，然后重试。`,
  programFailed: (program, cause) => `${program} 失败：${cause}`,
  personOnly: "只有人才能推送工作并创建拉取请求，而这条命令是由智能体启动的。",
  whichProject: "本对话中还没有项目改动过文件。请在命令后写上项目名称。",
  body: {
    heading: "由 Muster 的智能体团队完成。以下是报告中列出的检查结果：",
    undone: "其中部分工作在这些检查之后已被撤销。",
    otherBase: "检查是在一些本地提交之上运行的，本拉取请求不包含这些提交。",
  },
};
