// Why a model cannot be called, or has not answered.
import { meantEn, meantZh } from "./phrases.ts";

export const modelEn = {
  none: (envFile: string, configFile: string, agents: string[]) =>
    `No model is set. Export a provider's key, such as OPENAI_API_KEY, ANTHROPIC_API_KEY or DEEPSEEK_API_KEY, or put it in ${envFile}.\n` +
    `To choose the model, set MUSTER_MODEL=provider/model, or agents.defaults.model in ${configFile}.` +
    (agents.length > 0
      ? `\nOn your PATH, and able to do the work instead: ${agents.join(", ")}. To use one: muster setup --runtime ${agents[0]}`
      : ""),
  unusable: (name: string, cause: string) => `The model ${name} cannot be used. ${cause}`,
  unknown: "Write it as provider/model, or give it an alias in agents.defaults.models.",
  unknownProvider: (id: string, likely: string | undefined, known: string[]) =>
    `There is no provider "${id}".${meantEn(likely)} Add it to models.providers, or use one of: ${known.join(", ")}.`,
  noKey: (variable: string, envFile: string) => `It has no key. Export ${variable}, or put it in ${envFile}.`,
  badKey: (id: string) => `The key for ${id} has characters that no key has. Copy it again.`,
  badHeader: (key: string) => `${key} has characters that a header cannot hold. Use ASCII only.`,
  badUrl: (id: string) => `Set models.providers.${id}.baseUrl to a URL that begins with http:// or https://.`,
  badProxy: (variable: string) =>
    `${variable} is not a proxy's address. Write it as http://host:port or socks5h://host:port.`,
  silent: (seconds: number) => `no word for ${seconds} s (the provider's timeoutSeconds)`,
  unfinished: (reason: string | undefined) => `the answer broke off (${reason ?? "no finish reason"})`,
  thoughtTooLong: (seconds: number) => `still thinking after ${seconds} s (raise the provider's timeoutSeconds)`,
  refused: (reason: string) => `the provider declined this request (${reason})`,
  windowFull: "the model's context window is full",
  notAnApi: (words: string) => `the address does not answer as a model's API, so check its baseUrl and api: ${words}`,
  redirected: (url: string) => `the address has moved to ${url}, so change its baseUrl`,
  codingPlan: (words: string) =>
    `${words} (A coding plan serves only the coding agents that its seller lists. Use a pay-as-you-go key, or set up one of those agents with the plan and let it do the work with --runtime: see docs/outside-agents.md.)`,
  ignoredTools: (name: string) =>
    `${name} gave its plan as text, not as a tool call. If its server does not support tools, the agents cannot write files: see docs/models.md.`,
};

export const modelZh: typeof modelEn = {
  none: (envFile, configFile, agents) =>
    `还没有设置模型。请导出一个服务商的密钥，例如 DEEPSEEK_API_KEY、DASHSCOPE_API_KEY 或 OPENAI_API_KEY，或把它写入 ${envFile}。\n` +
    `要指定模型，请设置 MUSTER_MODEL=服务商/模型，或在 ${configFile} 中设置 agents.defaults.model。` +
    (agents.length > 0
      ? `\nPATH 中的这些编程智能体也能完成这项工作：${agents.join("、")}。使用方法：muster setup --runtime ${agents[0]}`
      : ""),
  unusable: (name, cause) => `模型 ${name} 无法使用。${cause}`,
  unknown: "请写成“服务商/模型”，或在 agents.defaults.models 中为它设置别名。",
  unknownProvider: (id, likely, known) =>
    `没有“${id}”这个服务商。${meantZh(likely)}请把它加入 models.providers，或改用：${known.join("、")}。`,
  noKey: (variable, envFile) => `缺少密钥。请导出 ${variable}，或把它写入 ${envFile}。`,
  badKey: (id) => `${id} 的密钥含有不该出现的字符，请重新复制。`,
  badHeader: (key) => `${key} 含有请求头不能包含的字符，请只用 ASCII。`,
  badUrl: (id) => `请把 models.providers.${id}.baseUrl 设为以 http:// 或 https:// 开头的地址。`,
  badProxy: (variable) => `${variable} 不是代理地址。请写成 http://主机:端口 或 socks5h://主机:端口。`,
  silent: (seconds) => `${seconds} 秒没有响应（服务商的 timeoutSeconds）`,
  unfinished: (reason) => `回答中断（${reason ?? "没有结束原因"}）`,
  thoughtTooLong: (seconds) => `思考了 ${seconds} 秒仍未结束（可调大服务商的 timeoutSeconds）`,
  refused: (reason) => `服务商拒绝了这个请求（${reason}）`,
  windowFull: "模型的上下文窗口已满",
  notAnApi: (words) => `这个地址返回的不是模型接口的内容，请检查 baseUrl 和 api：${words}`,
  redirected: (url) => `地址已迁移到 ${url}，请修改 baseUrl`,
  codingPlan: (words) =>
    `${words}（编程套餐只供服务商指定的编程智能体使用。请改用按量付费的密钥，或为其中一个智能体配好套餐，再用 --runtime 让它来工作：参见 docs/outside-agents.md。）`,
  ignoredTools: (name) =>
    `${name} 以文本而非工具调用给出了计划。如果它的服务端不支持工具，智能体将无法写文件：参见 docs/models.md。`,
};
