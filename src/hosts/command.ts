// Running things in a sandbox, with limits on time and output. A command that was killed is never a success.
import { Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import { count, lines } from "../core/text.ts";
import { Output } from "./output.ts";
import type { Exit, Invocation, Sandbox } from "./sandbox/sandbox.ts";

const MAX_OUTPUT_MB = 32;
const SCRIPT_TIMEOUT_MS = 10 * 60_000;

// A real pipe keeps both streams in order, and lets scripts open /dev/stderr, which a socket does not.
const MERGING_OUTPUT = 'exec > >(exec cat) 2>&1 </dev/null; exec bash --norc -c "$1"';

export interface Run {
  sandbox: Sandbox;
  signal: AbortSignal;
  /** Called as output comes, with a way to get the latest of it. */
  onProgress(latest: () => string): void;
}

/** A command that a model or the user wrote. */
export async function runCommand(run: Run, command: string, timeoutSeconds: number): Promise<JobResult> {
  const output = new Output();
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(`it timed out after ${timeoutSeconds} s`), timeoutSeconds * 1000);
  const exit = await run.sandbox
    .run({
      script: MERGING_OUTPUT,
      args: [command],
      mayLinger: true,
      signal: AbortSignal.any([run.signal, limit.signal]),
      onOutput(data) {
        output.add(data);
        run.onProgress(() => output.latest());
        if (output.bytes > MAX_OUTPUT_MB * 2 ** 20) {
          limit.abort(`it printed over ${MAX_OUTPUT_MB} MB of output. Filter the output, or send it to a file`);
        }
      },
    })
    .finally(() => clearTimeout(timer));
  const ok = exit.code === 0 && !limit.signal.aborted;
  const ending = limit.signal.aborted ? `Killed: ${limit.signal.reason}.` : describeExit(exit);
  return { ok, text: lines(output.text(), `[${ending}]`) };
}

/** A script of Drover's own. Returns its exact output, or refuses with its complaint. */
export async function runScript(
  run: Run,
  invocation: Pick<Invocation, "script" | "args" | "stdin"> & { maxBytes: number },
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const complaint = new Output();
  const overflow = new AbortController();
  let bytes = 0;
  const exit = await run.sandbox.run({
    ...invocation,
    signal: AbortSignal.any([run.signal, overflow.signal, AbortSignal.timeout(SCRIPT_TIMEOUT_MS)]),
    onOutput(data, stream) {
      if (stream === "stderr") return complaint.add(data);
      bytes += data.length;
      if (bytes > invocation.maxBytes) overflow.abort();
      else chunks.push(data);
    },
  });
  if (overflow.signal.aborted)
    throw new Refusal("too_large", `It is over the limit of ${count(invocation.maxBytes, "byte")}.`);
  if (exit.code !== 0) throw new Refusal("invalid", complaint.latest() || describeExit(exit));
  return Buffer.concat(chunks);
}

function describeExit({ code, signal }: Exit): string {
  return code === null ? `Killed by ${signal}.` : `Exit code ${code}.`;
}
