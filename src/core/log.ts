import { createConsola, LogLevels } from "consola/basic";
import { redact } from "./secrets.ts";

const logger = createConsola({ level: LogLevels.info });

export const log = {
  info: (message: string): void => logger.info(redact(message)),
  warn: (message: string): void => logger.warn(redact(message)),
  /** For faults that nobody expected, so the stack is worth showing. */
  error: (doing: string, error: unknown): void =>
    logger.error(redact(`${doing}: ${error instanceof Error ? error.stack : String(error)}`)),
};
