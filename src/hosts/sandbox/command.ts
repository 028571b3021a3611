// Running things in a sandbox, with limits on time and output. A command that was killed is never a success.

import { availableParallelism } from "node:os";
import { awakeTimeout } from "../../core/awake.ts";
import { Refusal } from "../../core/errors.ts";
import type { JobResult } from "../../core/jobs.ts";
import { count, lines } from "../../core/text.ts";
import type { Overuse } from "../limits/guard.ts";
import { NoRoom } from "../limits/room.ts";
import { CheckQueue } from "./check-queue.ts";
import { Output } from "./output.ts";
import type { Exit, Invocation, Sandbox } from "./sandbox.ts";

const MAX_OUTPUT_MB = 32;
const SCRIPT_TIMEOUT_MS = 10 * 60_000;
const CHECK_TIMEOUT_SECONDS = 30 * 60;
const SETUP_TIMEOUT_SECONDS = 30 * 60;

/** With more commands at normal priority, the server would have to queue behind them. */
const MOST_AWAITED = Math.max(2, availableParallelism());

const checks = new CheckQueue();
let awaited = 0;

/** In a sandbox's home. It holds the libraries that are linked there, and the variables that point tools at them. */
export const LINKS = "linked-libraries";

const AS_A_COMMAND = `
# As an argument, it would be that of the helpers below too, and a command's own pgrep would find them.
IFS= read -r -d '' typed
# Linux may share the processor by session, whatever nice says. It takes one change of a session's share per 100 ms.
if [ "$1" != 0 ] && [ -w /proc/self/autogroup ]; then
  (for _ in {1..100}; do echo 19 > /proc/self/autogroup && break; sleep 0.2; kill -0 $$ || break; done &) &>/dev/null
fi
# Linux lets scripts open /dev/stderr if it is a pipe, but not a socket. Where /dev/fd is closed, the socket has to do.
{ exec > >(exec cat); } 2>/dev/null
# One stream keeps both in order.
exec 2>&1
# On a busy machine, that cat may be far behind when the command exits.
({ read -r; printf '\\001end of output\\001'; } <&0 &)
[ ! -f "$HOME/${LINKS}/.variables" ] || . "$HOME/${LINKS}/.variables"
exec nice -n "$1" bash --norc -c "$typed" </dev/null`;
const END_MARK = "\x01end of output\x01";

export interface Run {
  sandbox: Sandbox;
  signal: AbortSignal;
  /** Called as output comes, with a way to get the latest of it. */
  onProgress(latest: () => string): void;
  /** It only gathers evidence, so no check waits for it. */
  isExtra?: boolean;
  /** Tasks can do nothing until it ends, so it does not give way to the machine's other programs. */
  isAwaited?: boolean;
}

export interface CommandResult extends JobResult<never> {
  /** It was killed, or some of its output is not in its text. */
  isCutShort: boolean;
  isKilled: boolean;
  /** The shell could not find or start its program. */
  isMissing: boolean;
  /** Its sandbox was ended for this. */
  overuse?: Overuse;
  wasDiskFull?: boolean;
}

/** A command that a model or the user wrote. */
export async function runCommand(run: Run, command: string, timeoutSeconds: number): Promise<CommandResult> {
  const output = new Output();
  const limit = new AbortController();
  const timeout = awakeTimeout(timeoutSeconds * 1000, `it timed out after ${timeoutSeconds} s`);
  const limits = AbortSignal.any([limit.signal, timeout.signal]);
  const keepsPriority = run.isAwaited && awaited < MOST_AWAITED;
  if (keepsPriority) awaited++;
  const exit = await run.sandbox
    .runGuarded({
      script: AS_A_COMMAND,
      args: [keepsPriority ? "0" : "15"],
      stdin: Buffer.from(`${command}\0`),
      mayLinger: true,
      endMark: END_MARK,
      signal: AbortSignal.any([run.signal, limits]),
      onOutput(data) {
        output.add(data);
        run.onProgress(() => output.latest());
        if (output.bytes > MAX_OUTPUT_MB * 2 ** 20) {
          limit.abort(`it printed over ${MAX_OUTPUT_MB} MB of output. Filter the output, or send it to a file`);
        }
      },
    })
    .finally(() => {
      timeout.clear();
      if (keepsPriority) awaited--;
    });
  const { overuse, wasDiskFull } = exit;
  const isKilled = exit.code === null || limits.aborted || overuse !== undefined;
  const ending = overuse
    ? `Killed. ${overuse.text}`
    : limits.aborted
      ? `Killed: ${limits.reason}.`
      : describeExit(exit);
  return {
    ok: exit.code === 0 && !isKilled,
    ...(overuse && { overuse }),
    ...(wasDiskFull && { wasDiskFull }),
    text: lines(await output.text(), `[${ending}]`),
    isMissing: exit.code === 126 || exit.code === 127,
    isKilled,
    isCutShort: isKilled || !output.isWhole,
  };
}

export function runSetupCommand(run: Run, command: string): Promise<CommandResult> {
  return runCommand({ ...run, isAwaited: !run.isExtra }, command, SETUP_TIMEOUT_SECONDS).then(
    unlessOutOfRoom("The repository's setup"),
  );
}

export function runCheckCommand(run: Run, command: string): Promise<CommandResult> {
  const check = (): Promise<CommandResult> => runCommand(run, command, CHECK_TIMEOUT_SECONDS);
  return checks[run.isExtra ? "addExtra" : "add"](check, run.signal).then(unlessOutOfRoom("A check"));
}

export function hasPlaceForCheck(): boolean {
  return checks.hasPlace;
}

/** A full disk must not be kept as a failure of the setup or of a commit. */
function unlessOutOfRoom(what: string): (result: CommandResult) => CommandResult {
  return (result) => {
    if (result.overuse?.resource === "disk") throw new NoRoom(`${what} was stopped. ${result.overuse.text}`);
    if (result.wasDiskFull && !result.ok) throw new NoRoom(`${what} failed while the disk was full. Try again.`);
    return result;
  };
}

/** A script of Drover's own. Returns its exact output, or refuses with its complaint. */
export async function runScript(
  run: Run,
  invocation: Pick<Invocation, "script" | "args" | "stdin"> & { maxBytes: number },
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const complaint = new Output();
  const overflow = new AbortController();
  const timeout = awakeTimeout(SCRIPT_TIMEOUT_MS);
  let bytes = 0;
  const exit = await run.sandbox
    .run({
      ...invocation,
      signal: AbortSignal.any([run.signal, overflow.signal, timeout.signal]),
      onOutput(data, stream) {
        if (stream === "stderr") return complaint.add(data);
        bytes += data.length;
        if (bytes > invocation.maxBytes) overflow.abort();
        else chunks.push(data);
      },
    })
    .finally(timeout.clear);
  if (overflow.signal.aborted)
    throw new Refusal("too_large", `It is over the limit of ${count(invocation.maxBytes, "byte")}.`);
  if (exit.code !== 0) throw new Refusal("invalid", complaint.latest() || describeExit(exit));
  return Buffer.concat(chunks);
}

function describeExit({ code, signal }: Exit): string {
  return code === null ? `Killed by ${signal}.` : `Exit code ${code}.`;
}
