import { appendFileSync, renameSync, statSync } from "node:fs";
import { type ConsolaReporter, createConsola, LogLevels } from "consola/basic";
import type { LoggedError } from "./errors.ts";
import { Interruption, messageOf } from "./errors.ts";
import { redactError } from "./secrets.ts";
import { forTerminal } from "./text.ts";

const LONGEST_FILE_BYTES = 5_000_000;
const ERRORS_KEPT = 200;
const REPEAT_WARNING_MS = 60_000;

const FIELDS: Record<string, string> = {
  agt: "agent",
  dec: "decision",
  evt: "event",
  job: "job",
  ntc: "notice",
  rpt: "report",
  wrk: "work",
};

const logger = createConsola({ level: LogLevels.info, throttle: 0 });
const errors: LoggedError[] = [];
/** When each recent warning was written, oldest first. */
const warned = new Map<string, number>();

export const log = {
  /** The course of things, object by object. Only a log in JSON has it. */
  trace(message: string): void {
    if (logger.level > LogLevels.info) logger.debug(message);
  },
  info: (message: string): void => logger.info(cleaned(message)),
  /** The same words are written once a minute at most. */
  warn(message: string): void {
    const now = performance.now();
    for (const [earlier, at] of warned) {
      if (now - at < REPEAT_WARNING_MS) break;
      warned.delete(earlier);
    }
    if (warned.has(message)) return;
    warned.set(message, now);
    logger.warn(cleaned(message));
  },
  /** For faults that nobody expected, so the stack is worth showing. A repeat is only counted. */
  error(doing: string, error: unknown, isRepeat = false): void {
    if (error instanceof Interruption) {
      log.warn(`${doing}: ${error.message}`);
      return;
    }
    errors.push({ at: Date.now(), doing, message: messageOf(error) });
    if (errors.length > ERRORS_KEPT) errors.shift();
    if (!isRepeat) logger.error(cleaned(`${doing}: ${error instanceof Error ? error.stack : String(error)}`));
  },
};

function cleaned(message: string): string {
  return forTerminal(redactError(message));
}

export function errorsSince(time: number): LoggedError[] {
  return errors.filter(({ at }) => at >= time);
}

/** From now on each line on standard output is an object, with a field for each kind of id that its message holds. */
export function logAsJson(node: string): void {
  const reporter: ConsolaReporter = {
    log({ date, type, args }) {
      const message = args.join(" ");
      const ids = [...message.matchAll(/\b([a-z]{3})_[a-z0-9]+/g)].flatMap(([id, prefix = ""]) =>
        Object.hasOwn(FIELDS, prefix) ? [[FIELDS[prefix], id]] : [],
      );
      console.log(JSON.stringify({ time: date, level: type, node, message, ...Object.fromEntries(ids.reverse()) }));
    },
  };
  logger.setReporters([reporter]);
  logger.level = LogLevels.debug;
}

/** From now on the log goes there too. */
export function keepLogIn(file: string): void {
  appendTo(file, `${new Date().toISOString()} info Drover is starting.`);
  logger.addReporter({
    log({ date, type, args }) {
      if (type !== "debug") appendTo(file, `${date.toISOString()} ${type} ${args.join(" ")}`);
    },
  });
}

/** A file that has grown long becomes FILE.old. */
export function appendTo(file: string, line: string): void {
  try {
    appendFileSync(file, `${line}\n`, { mode: 0o600 });
    if (statSync(file).size > LONGEST_FILE_BYTES) renameSync(file, `${file}.old`);
  } catch {
    // The disk may be the very thing that is wrong.
  }
}
