// The log of a gateway or a worker: one JSON object a line, with no secret in it.
import { type LoggerOptions, pino } from "pino";
import type { LiveConfig } from "../config/config.ts";
import { type Log, messagesIn } from "../i18n/messages.ts";

export function structuredLog(config: LiveConfig, stream: NodeJS.WritableStream): Log {
  const options: LoggerOptions = {
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    hooks: { streamWrite: (line) => config().secrets.mask(line) },
  };
  const logger = pino(options, stream);
  return {
    info: (fields, text) => logger.info(fields, text(messagesIn(config().language))),
    warn: (fields, text) => logger.warn(fields, text(messagesIn(config().language))),
  };
}
