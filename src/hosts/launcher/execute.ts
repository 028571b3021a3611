// Runs one program to its end. The launcher's process loads this, so it imports next to nothing.
import { type ChildProcess, spawn } from "node:child_process";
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
  const { promise: ending, resolve, reject } = Promise.withResolvers<number | null>();
  timeout.signal.onabort = () => reject(new Error(`no answer in ${timeoutSeconds} s`));
  let child: ChildProcess | undefined;
  try {
    // From the root folder, so that no project's own settings apply by accident.
    // With no terminal, a program that wants a password fails instead of waiting for it in the server's window.
    child = spawn(program, args, { cwd: "/", env, detached: true, stdio: [input ? "pipe" : "ignore", "pipe", "pipe"] });
    child.on("error", reject).on("close", resolve);
    // It may end without reading.
    child.stdin?.on("error", () => {}).end(input);
    const [output, errors] = [collect(child.stdout, reject), collect(child.stderr, reject)];
    const code = await ending;
    if (code !== null && (code === 0 || alsoFine.includes(code))) return { output: output().trimEnd() };
    return { complaint: errors().trim() || `exit code ${code}` };
  } catch (error) {
    if (child?.pid) child.kill("SIGKILL");
    return { complaint: (error as Error).message };
  } finally {
    timeout.clear();
  }
}

/** A child that could not start may have no streams. Listening costs half as much as iterating. */
function collect(stream: Readable | null | undefined, onFailure: (error: Error) => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on("error", onFailure).on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) stream.destroy(new Error("it printed over 64 MB"));
  });
  return () => Buffer.concat(chunks).toString();
}
