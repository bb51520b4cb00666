// The tool policy applies only while an agent asks for permission, and most agents start in an auto-approving mode.
import * as acp from "@agentclientprotocol/sdk";
import { causeOf, UserError } from "../i18n/messages.ts";
import type { Dialect } from "./dialects/dialect.ts";

/** The protocol gives modes no meaning, so those of an unknown agent are judged by their ids. */
const APPROVING = /auto|yolo|bypass|accept|full.?access|dont.?ask|workspace.?write|unrestricted/i;
const ASKING = /^(default|ask|manual|approve|read.?only)$/i;

type Agent = acp.ClientConnection["agent"];

interface Modes {
  current: string;
  available: string[];
  /** Set if the agent offers its modes as a config option. */
  configId?: string;
}

function modeOption(options: acp.SessionConfigOption[] | null | undefined): Modes | undefined {
  const option = options?.find(({ category }) => category === "mode");
  if (option?.type !== "select") return undefined;
  const values = option.options.flatMap((item) => ("options" in item ? item.options : item));
  return { current: option.currentValue, available: values.map(({ value }) => value), configId: option.id };
}

function modesOf({ modes, configOptions }: acp.NewSessionResponse): Modes | undefined {
  if (!modes) return modeOption(configOptions);
  return { current: modes.currentModeId, available: modes.availableModes.map(({ id }) => id) };
}

/** Throws if the agent cannot be moved out of an auto-approving mode. `now` is the mode that it has switched to. */
export async function enterAskingMode(agent: Agent, session: acp.NewSessionResponse, dialect: Dialect, now?: string) {
  const { askingMode } = dialect;
  const { current: first = "", available = [], configId } = modesOf(session) ?? {};
  const current = now ?? first;
  if (askingMode ? current === askingMode : !APPROVING.test(current)) return;
  const wanted = available.find((id) => (askingMode ? id === askingMode : ASKING.test(id)));
  if (!wanted) throw new UserError((t) => t.outside.noAskingMode(available));
  const { sessionId } = session;
  const change = configId
    ? agent.request(acp.methods.agent.session.setConfigOption, { sessionId, configId, value: wanted })
    : agent.request(acp.methods.agent.session.setMode, { sessionId, modeId: wanted });
  await change.catch((error) => {
    throw new UserError((t) => t.outside.modeRefused(wanted, causeOf(error)));
  });
}

export function approvingModeIn(update: acp.SessionUpdate): string | undefined {
  const mode =
    update.sessionUpdate === "config_option_update"
      ? modeOption(update.configOptions)?.current
      : update.sessionUpdate === "current_mode_update" && update.currentModeId;
  return mode && APPROVING.test(mode) ? mode : undefined;
}
