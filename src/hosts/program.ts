// Programs that Drover runs outside the sandbox.
import { execa } from "execa";
import { awakeTimeout } from "../core/awake.ts";
import { Refusal } from "../core/errors.ts";
import { clip, printable } from "../core/text.ts";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const DEFAULT_TIMEOUT_SECONDS = 30 * 60;

export interface ProgramOptions {
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutSeconds?: number;
  /** Exit codes other than 0 that are an answer and not a failure. */
  alsoFine?: number[];
}

/** Returns its output, or refuses with its complaint. */
export async function runProgram(program: string, args: string[], options: ProgramOptions = {}): Promise<string> {
  const { env = process.env, input = "", timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, alsoFine = [] } = options;
  const timeout = awakeTimeout(timeoutSeconds * 1000);
  const result = await execa(program, args, {
    // From the root folder, so that no project's own settings apply by accident.
    cwd: "/",
    env,
    extendEnv: false,
    input,
    // With no terminal, a program that wants a password fails instead of waiting for it in the server's window.
    detached: true,
    cancelSignal: timeout.signal,
    maxBuffer: MAX_OUTPUT_BYTES,
    reject: false,
  }).finally(timeout.clear);
  if (!result.failed || alsoFine.includes(result.exitCode ?? 0)) return result.stdout.trimEnd();
  const complaint = result.isCanceled
    ? `no answer in ${timeoutSeconds} s`
    : result.stderr.trim() || result.originalMessage || `exit code ${result.exitCode}`;
  throw new Refusal(
    "conflict",
    `${program} failed: ${clip(printable(complaint).replace(/(?<=:\/\/)[^/\s]*@/g, ""), 1000)}`,
  );
}

/** For questions that a program answers by failing. */
export function orNothing<Answer>(answer: Promise<Answer>): Promise<Answer | undefined> {
  return answer.catch(() => undefined);
}

export function splitAtNul(listing: string): string[] {
  return listing.split("\0").filter(Boolean);
}
