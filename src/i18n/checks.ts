// The part of the catalogue about checked results: caps, checks, reviews, reruns and worktrees.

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
    goOn: (resume: string) => `Nothing is lost. To go on, give a higher --max-tokens or --max-cost to: ${resume}`,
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
    goOn: (resume) => `进度没有丢失。要继续，请给这条命令加上更高的 --max-tokens 或 --max-cost：${resume}`,
  },
};
