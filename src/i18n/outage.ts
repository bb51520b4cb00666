// Waiting for a provider, falling back to another model, and work that is blocked.
import { durationText, timeText } from "./figures.ts";

export interface Wait {
  models: { model: string; cause: string }[];
  nextTryAt?: string | undefined;
}

const namesIn = ({ models }: Wait) => models.map(({ model }) => model);
const causesIn = ({ models }: Wait) => [...new Set(models.map(({ cause }) => cause))];
const isAhead = (time: string | undefined): time is string => time !== undefined && Date.parse(time) > Date.now();
const clockText = (time: string) => timeText(Date.parse(time)).slice(-8);

export const outageEn = {
  retrying: (name: string, cause: string, ms: number) => `${name}: ${cause}. Trying again in ${durationText(ms)}.`,
  fallingBack: (name: string, cause: string, next: string) => `${name}: ${cause}. Going on with ${next}.`,
  allFailed: (causes: string[]) => `No model answered. ${causes.join("; ")}`,
  tooLong: (ms: number, causes: string[]) => `No model has answered for ${durationText(ms)}. ${causes.join("; ")}`,
  neverReached: (cause: string) =>
    `${cause}. Nothing at this address has ever answered Muster, so check the baseUrl, the network and any proxy`,
  afterToolCall: (cause: string) => `it made a tool call, but then failed on the result: ${cause}`,
  callsNoTools: (name: string) =>
    `${name} answers, but made no tool call when asked to. If it or its server does not support tools, agents cannot read or write files: see docs/models.md.`,
  waiting: (wait: Wait) =>
    `waits for ${namesIn(wait).join(" or ")}, ${isAhead(wait.nextTryAt) ? `next try at ${clockText(wait.nextTryAt)}` : "trying again"}: ${causesIn(wait).join("; ")}`,
  resumed: (name: string) => `A model answers again, so ${name} goes on.`,
  goesOnByItself: "Nothing is lost. Muster tries to go on when a model answers. You can also write again.",
  remedies: {
    cap: (resume: string) => `Nothing is lost. To go on, give a higher --max-tokens or --max-cost to: ${resume}`,
    "turn-limit": (resume: string) => `Nothing is lost. To go on, write again, or run: ${resume}`,
    outage: (resume: string) =>
      `Nothing is lost. A gateway tries to go on when a model answers. To go on yourself, run: ${resume}`,
    unusable: (resume: string) => `Nothing is lost. Mend the cause, or choose another --model, and run: ${resume}`,
  },
};

export const outageZh: typeof outageEn = {
  retrying: (name, cause, ms) => `${name}：${cause}。${durationText(ms)} 后重试。`,
  fallingBack: (name, cause, next) => `${name}：${cause}。改用 ${next}。`,
  allFailed: (causes) => `所有模型都没有给出回答。${causes.join("；")}`,
  tooLong: (ms, causes) => `已有 ${durationText(ms)} 没有任何模型给出回答。${causes.join("；")}`,
  neverReached: (cause) => `${cause}。这个地址从未响应过 Muster，请检查 baseUrl、网络和代理`,
  afterToolCall: (cause) => `它发出了工具调用，但收到结果后失败了：${cause}`,
  callsNoTools: (name) =>
    `${name} 能回答，但没有按要求调用工具。如果它或它的服务端不支持工具，智能体将无法读写文件：参见 docs/models.md。`,
  waiting: (wait) =>
    `等待 ${namesIn(wait).join(" 或 ")}，${isAhead(wait.nextTryAt) ? `${clockText(wait.nextTryAt)} 重试` : "正在重试"}：${causesIn(wait).join("；")}`,
  resumed: (name) => `模型已恢复，${name} 继续进行。`,
  goesOnByItself: "进度没有丢失。模型恢复后会尝试自动继续，你也可以再发一条消息。",
  remedies: {
    cap: (resume) => `进度没有丢失。要继续，请给这条命令加上更高的 --max-tokens 或 --max-cost：${resume}`,
    "turn-limit": (resume) => `进度没有丢失。要继续，请再发一条消息，或运行：${resume}`,
    outage: (resume) => `进度没有丢失。模型恢复后，网关会尝试自动继续。要手动继续，请运行：${resume}`,
    unusable: (resume) => `进度没有丢失。请排除原因或用 --model 换一个模型，然后运行：${resume}`,
  },
};
