import type { Journal } from "../agent/transcript.ts";
import type { Messages } from "../i18n/messages.ts";
import type { Caller } from "../models/chain.ts";
import { outsideModelName } from "../models/choice.ts";
import type { Answer, Part } from "../models/conversation.ts";
import { NO_USAGE } from "../models/usage.ts";
import type { Access } from "../tools/access.ts";
import type { ChangeGuard } from "../tools/change-guard.ts";
import type { Tool } from "../tools/tool.ts";
import type { ConnectOptions } from "./connection.ts";

/** All that an outside agent is given for one turn of a run. */
export interface TurnContext
  extends Pick<ConnectOptions, "config" | "runtime" | "env" | "signal">,
    Pick<Caller, "meter" | "recordUsage"> {
  tools: Tool[];
  requiredTool: string | undefined;
  /** Its citations are checked, so it needs Muster's `web_fetch`, which stores the pages. */
  citesPages: boolean;
  access: Access;
  guard: ChangeGuard;
  situation: string;
  journal: Journal;
  fullTexts: string;
  t: Messages;
  notice(text: string): Promise<void>;
  onOwnCall(call: { id: string; name: string; startedAt: number; isError: boolean }): void;
}

/** The answer has no usage: an agent reports usage once for a prompt, and the prompt's last answer carries it. */
export function answerOf({ config, runtime }: TurnContext, parts: Part[]): Answer {
  const { secrets } = config;
  const masked = parts.map((part) =>
    part.type === "call" ? { ...part, input: secrets.mask(part.input) } : { ...part, text: secrets.mask(part.text) },
  );
  return { role: "assistant", model: outsideModelName(runtime), parts: masked, finish: "stop", usage: NO_USAGE };
}
