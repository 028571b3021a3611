// Runs one program to its end. The launcher's process loads this, so it imports next to nothing.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { awakeTimeout } from "../../core/awake.ts";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export interface Execution {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  input: string;
  timeoutSeconds: number;
  /** Exit codes other than 0 that are an answer and not a failure. */
  alsoFine: number[];
}

export type Outcome = { output: string } | { complaint: string };

export async function execute({ program, args, env, input, timeoutSeconds, alsoFine }: Execution): Promise<Outcome> {
  const timeout = awakeTimeout(timeoutSeconds * 1000);
  let child: ChildProcessWithoutNullStreams | undefined;
  try {
    // From the root folder, so that no project's own settings apply by accident.
    // With no terminal, a program that wants a password fails instead of waiting for it in the server's window.
    child = spawn(program, args, { cwd: "/", env, detached: true, signal: timeout.signal });
    // A child that could not start may have no streams.
    await once(child, "spawn");
    // It may end without reading.
    child.stdin.on("error", () => {}).end(input);
    const [output, errors, [code]] = await Promise.all([
      textOf(child.stdout),
      textOf(child.stderr),
      once(child, "exit"),
    ]);
    if (code === 0 || alsoFine.includes(code)) return { output: output.trimEnd() };
    return { complaint: errors.trim() || `exit code ${code}` };
  } catch (error) {
    if (child?.pid) child.kill("SIGKILL");
    return { complaint: timeout.signal.aborted ? `no answer in ${timeoutSeconds} s` : (error as Error).message };
  } finally {
    timeout.clear();
  }
}

async function textOf(stream: Readable): Promise<string> {
  let text = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_OUTPUT_BYTES) throw new Error("it printed over 64 MB");
  }
  return text;
}
