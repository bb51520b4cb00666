// Waiting for a provider, and falling back to another model.

export const outageEn = {
  resting: (seconds: number) => `429, and it asked for a rest of ${seconds} s`,
  retrying: (name: string, cause: string, seconds: number) =>
    `${name}: ${cause}. Trying again in ${seconds.toFixed(1)} s.`,
  fallingBack: (name: string, cause: string, next: string) => `${name}: ${cause}. Going on with ${next}.`,
  allFailed: (causes: string[]) => `No model answered. ${causes.join("; ")}`,
};

export const outageZh: typeof outageEn = {
  resting: (seconds) => `429，要求等待 ${seconds} 秒`,
  retrying: (name, cause, seconds) => `${name}：${cause}。${seconds.toFixed(1)} 秒后重试。`,
  fallingBack: (name, cause, next) => `${name}：${cause}。改用 ${next}。`,
  allFailed: (causes) => `所有模型都没有给出回答。${causes.join("；")}`,
};
