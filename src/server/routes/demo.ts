// In a checkout, the demo runs as a Drover of its own, so that nothing scripted ever enters this one's data.
import { type ChildProcess, fork } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../core/errors.ts";

const SCRIPT = join(import.meta.dirname, "../../../demo/console.ts");

export const HAS_DEMO = existsSync(SCRIPT);

let demo: ChildProcess | undefined;

/** Starts it if it is not running, and returns a link that signs in to it. It ends when this process does. */
export function openDemo(wayBack: string): Promise<string> {
  if (!HAS_DEMO) throw new Refusal("not_found", "The demo is only in a clone of Drover's repository.");
  if (!demo?.connected) demo = fork(SCRIPT, [wayBack], { cwd: "/" });
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  demo
    .once("message", resolve)
    .once("exit", () => reject(new Refusal("unavailable", "The demo did not start; the server's log says why.")));
  demo.send("link");
  return promise;
}
