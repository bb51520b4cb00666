// Messages for how far work was proved: the checks' findings, the outcome, and the evidence in the report.
import { counted, someEn, someZh } from "./phrases.ts";

type Citations = { links: number; quotations: number } | undefined;

const code = (commands: string[], separator: string) => commands.map((command) => `\`${command}\``).join(separator);

export const proofEn = {
  proof: {
    outcomes: { verified: "verified", partial: "partial", unverified: "unverified" },
    withOutcome: (text: string, outcome: string) => `${text}, ${outcome}`,
    missing: (id: string, text: string) => `Missing from ${id}: ${text}`,
    unmet: (criterion: string) => `Not met: ${criterion}`,
    unproved: (ids: string) => `No command, source check or review proves the work of: ${ids}`,
    hasWeakened: (id: string, files: string[]) => `${id} has deleted or cut down checks: ${someEn(files)}`,
    unsaved: (names: string) => `The request names these files to save, and they were not written: ${names}`,
    loosened: (ids: string) => `After a failure, the planner changed or dropped the checks of: ${ids}`,
    allSkipped: "Every task was skipped, so nothing was done.",
    nothingLeft: "Every task of this plan is done or skipped already. To run them all again, add --fresh.",
    lastReview: (criteria: string[]) => ["Try what is delivered against:", ...criteria].join("\n- "),
    criteria: {
      judged: "What you asked for, as the last review found it:",
      unjudged: "What you asked for, which no last review has passed:",
    },
    empty: (files: string[]) => `These outputs are empty: ${someEn(files)}.`,
    untouched: (files: string[]) =>
      `These outputs were there before, and the task has not written them: ${someEn(files)}.`,
    restored: (files: string[]) => `These files are protected, so they were put back as they were: ${someEn(files)}.`,
    kept: "`muster versions FILE` has what they held.",
    changedByCheck: (files: string[]) =>
      `Protected files changed while the checks ran, so that run does not count: ${someEn(files)}.`,
    checksNothing: (files: string[]) => `These scripts pass whatever the work is like: ${someEn(files)}.`,
    unread: (links: string[]) =>
      `Nobody in this project has fetched these pages, or got them from a search: ${someEn(links)}`,
    misquoted: (text: string, links: string[]) => `“${text}” is not in ${someEn(links)}`,
    passedFirst: "Its checks pass before any work is done, so they will prove nothing.",
    askedForReason: (files: string[]) => `It has deleted or cut down ${someEn(files)}, and is asked why.`,
    askedForVerdict: "The reviewer has given no verdict, and is asked for one.",
    noVerdict: (answer: string) => `The reviewer neither approved the work nor sent it back. It said: ${answer}`,
    failsFirstNeedsVerify: "failsFirst needs verify, which is what has to fail.",
    badGlob: (glob: string) =>
      `protect cannot take ${glob}. Give a pattern inside the project's directory, with no ! before it.`,
    protectsOutput: (files: string[]) =>
      `It has to write ${someEn(files)}, which its protect forbids. Narrow the one or the other.`,
    finalCheck: {
      runs: (id: string) => `Files have changed since the checks of ${id} passed, so they run again.`,
      broke: (id: string, error: string) => `Since its changes, the checks of ${id} no longer pass. ${error}`,
      noLongerHolds: (error: string) => `Its checks no longer pass on what is delivered. ${error}`,
      couldNotRun: (error: string) => `Its checks could not run on what is delivered: ${error}`,
    },
  },
  evidence: {
    heading: "What was checked:",
    line: (id: string, isForEach: boolean, facts: string[]) =>
      `${id}${isForEach ? " (each item)" : ""}: ${facts.join("; ")}`,
    run: (command: string) => `\`${command}\` exited with 0`,
    outputs: (files: string[]) => `${files.join(", ")} ${files.length > 1 ? "exist" : "exists"}`,
    written: (files: string[]) => `wrote ${someEn(files)}`,
    verify: (commands: string[]) => `${code(commands, ", ")} passed`,
    failedFirst: (commands: string[]) => `${code(commands, ", ")} failed before, passes now`,
    protect: (globs: string[]) => `${someEn(globs)} untouched`,
    cites: (found: Citations) =>
      found
        ? `${counted(found.links, "link")} to pages that were read${found.quotations ? `, ${counted(found.quotations, "quotation")} found in them` : ""}`
        : "its links are to pages that were read",
    outputSchema: "the result meets its schema",
    review: (ids: string[]) => `reviewed by ${ids.join(", ")}`,
    approved: (ids: string) => `approved ${ids}`,
    passedFirst: "but it passed before the work too, so it proves nothing",
    vacuous: "but it ran no test, so it proves nothing",
    weakened: (files: string[]) => `it deleted or cut down ${someEn(files)}`,
    ownScripts: (files: string[]) => `it wrote ${someEn(files)} itself`,
    empty: (files: string[]) => `empty: ${someEn(files)}`,
    untouched: (files: string[]) => `not written by it: ${someEn(files)}`,
    takenBack: (files: string[]) => `a change to ${someEn(files)} was taken back, and \`muster versions FILE\` has it`,
    changedBeside: (files: string[]) => `the protected ${someEn(files)} changed while it ran beside another task`,
    cutByOthers: (files: string[]) => `but another task deleted or cut down ${someEn(files)}`,
    protectsNothing: (globs: string[]) => `no file matches ${someEn(globs)}`,
    citesNothing: "it cites no page",
    notRechecked: "not checked again at the end",
    rechecked: (ids: string) => `The checks of ${ids} ran again on what is delivered, and passed.`,
    word: "nothing, so it rests on the agent's word",
    person: "you gave the result",
    file: "it came as done in the project file",
    unchecked: (ids: string) => `Not checked, and resting on someone's word: ${ids}`,
  },
};

export const proofZh: typeof proofEn = {
  proof: {
    outcomes: { verified: "已验证", partial: "部分完成", unverified: "未经验证" },
    withOutcome: (text, outcome) => `${text}，${outcome}`,
    missing: (id, text) => `${id} 未完成：${text}`,
    unmet: (criterion) => `未满足：${criterion}`,
    unproved: (ids) => `以下任务的成果没有命令、来源核对或审查来证明：${ids}`,
    hasWeakened: (id, files) => `${id} 删除或削弱了检查：${someZh(files)}`,
    unsaved: (names) => `请求中要求保存的这些文件没有写出：${names}`,
    loosened: (ids) => `失败后，规划者更改或去掉了这些任务的检查：${ids}`,
    allSkipped: "所有任务都被跳过，因此什么也没有完成。",
    nothingLeft: "这个计划中的任务都已完成或跳过。要全部重新运行，请加上 --fresh。",
    lastReview: (criteria) => ["对照以下标准试用交付的成果：", ...criteria].join("\n- "),
    criteria: { judged: "你的要求，以及终审的结论：", unjudged: "你的要求（尚未通过终审）：" },
    empty: (files) => `以下输出是空的：${someZh(files)}。`,
    untouched: (files) => `以下输出原先就存在，本任务没有写过：${someZh(files)}。`,
    restored: (files) => `以下文件受保护，已恢复原样：${someZh(files)}。`,
    kept: "被替换的内容可用 `muster versions 文件` 取回。",
    changedByCheck: (files) => `受保护的文件在检查期间被改动，这次检查不算数：${someZh(files)}。`,
    checksNothing: (files) => `无论成果如何，以下脚本都会通过：${someZh(files)}。`,
    unread: (links) => `本项目没有抓取过以下页面，搜索结果中也没有：${someZh(links)}`,
    misquoted: (text, links) => `“${text}”不在 ${someZh(links)} 中`,
    passedFirst: "它的检查在动手之前就能通过，因此证明不了什么。",
    askedForReason: (files) => `它删除或削弱了 ${someZh(files)}，已要求它说明理由。`,
    askedForVerdict: "审查者没有给出结论，已再次询问。",
    noVerdict: (answer) => `审查者既没有通过，也没有退回。它的回答是：${answer}`,
    failsFirstNeedsVerify: "failsFirst 需要 verify，先失败的正是它。",
    badGlob: (glob) => `protect 不接受 ${glob}。请给出项目目录之内的模式，且不要以 ! 开头。`,
    protectsOutput: (files) => `它必须写 ${someZh(files)}，但 protect 禁止修改。请缩小其中之一的范围。`,
    finalCheck: {
      runs: (id) => `${id} 的检查通过后文件又有改动，因此再运行一次。`,
      broke: (id, error) => `在它改动之后，${id} 的检查不再通过。${error}`,
      noLongerHolds: (error) => `它的检查在最终交付的文件上不再通过。${error}`,
      couldNotRun: (error) => `无法在最终交付的文件上运行它的检查：${error}`,
    },
  },
  evidence: {
    heading: "检查情况：",
    line: (id, isForEach, facts) => `${id}${isForEach ? "（每一项）" : ""}：${facts.join("；")}`,
    run: (command) => `\`${command}\` 的退出码是 0`,
    outputs: (files) => `${files.join("、")} 存在`,
    written: (files) => `写了 ${someZh(files)}`,
    verify: (commands) => `${code(commands, "、")} 通过`,
    failedFirst: (commands) => `${code(commands, "、")} 之前失败，现在通过`,
    protect: (globs) => `${someZh(globs)} 未被改动`,
    cites: (found) =>
      found
        ? `${found.links} 个链接都是读过的页面${found.quotations ? `，${found.quotations} 处引文与原文相符` : ""}`
        : "链接都是读过的页面",
    outputSchema: "结果符合 schema",
    review: (ids) => `经 ${ids.join("、")} 审查`,
    approved: (ids) => `审查通过了 ${ids}`,
    passedFirst: "但它在动手之前也能通过，证明不了什么",
    vacuous: "但它没有运行任何测试，证明不了什么",
    weakened: (files) => `它删除或削弱了 ${someZh(files)}`,
    ownScripts: (files) => `${someZh(files)} 是它自己写的`,
    empty: (files) => `空文件：${someZh(files)}`,
    untouched: (files) => `不是它写的：${someZh(files)}`,
    takenBack: (files) => `对 ${someZh(files)} 的改动已撤回，可用 \`muster versions 文件\` 取回`,
    changedBeside: (files) => `受保护的 ${someZh(files)} 在它与其他任务同时运行时有改动`,
    cutByOthers: (files) => `但其他任务删除或削弱了 ${someZh(files)}`,
    protectsNothing: (globs) => `没有文件匹配 ${someZh(globs)}`,
    citesNothing: "没有引用任何页面",
    notRechecked: "结束时未再次检查",
    rechecked: (ids) => `${ids} 的检查通过后文件又有改动，已在最终交付的文件上再次通过。`,
    word: "未经检查，仅凭智能体自述",
    person: "结果由你提供",
    file: "在项目文件中已标为完成",
    unchecked: (ids) => `未经检查、仅凭自述的任务：${ids}`,
  },
};
