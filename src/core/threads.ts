// What computes for long, and cannot be cut into slices, runs on a thread of its own.

import { extname, join } from "node:path";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { messageOf, Refusal } from "./errors.ts";

type Outcome<Result> = { result: Result } | { message: string; code?: Refusal["code"] };

/** Runs a module that calls `answerWith`, and ends its thread. scripts/bundle.ts must list that module. */
export async function inThread<Result>(folder: string, name: string, input: unknown): Promise<Result> {
  const thread = new Worker(join(folder, name + extname(import.meta.filename)), {
    workerData: input,
    execArgv: ["--disable-warning=ExperimentalWarning"],
  });
  const outcome = await new Promise<Outcome<Result>>((resolve, reject) => {
    thread.on("message", resolve).on("error", reject);
    thread.on("exit", (code) => reject(new Error(`The thread ${name} ended with code ${code}, and gave no answer`)));
  }).finally(() => thread.terminate());
  if ("result" in outcome) return outcome.result;
  throw outcome.code ? new Refusal(outcome.code, outcome.message) : new Error(outcome.message);
}

export async function answerWith<Input, Result>(task: (input: Input) => Promise<Result>): Promise<void> {
  const outcome: Outcome<Result> = await task(workerData).then(
    (result) => ({ result }),
    (error: unknown) => ({ message: messageOf(error), code: error instanceof Refusal ? error.code : undefined }),
  );
  parentPort?.postMessage(outcome);
}
