// Starts a commit's own server, in a fresh checkout.

import { Refusal } from "../../core/errors.ts";
import { TRY_MINUTES } from "../../core/showing.ts";
import { clipMiddle, lines } from "../../core/text.ts";
import { inFreshCheckout } from "../checks/fresh-checkout.ts";
import { type Run, runCommand } from "../sandbox/command.ts";
import { type Assignment, withBench } from "../workspace/assignment.ts";

const READY_SECONDS = 120;

export interface Server {
  command: string;
  port: number;
}

/** A host that it is refused stays closed, and nobody is asked, since no Worker waits for the answer. */
export function onCommit<Result>(
  assignment: Assignment,
  commit: string,
  use: (run: Run) => Promise<Result>,
): Promise<Result> {
  return withBench({ ...assignment, onBlocked: () => {} }, (bench) =>
    inFreshCheckout(bench, commit, async ({ run, trouble }) => {
      if (trouble) throw new Refusal("unavailable", trouble);
      return use(run);
    }),
  );
}

/** Resolves once it listens. It then runs until its sandbox ends, or until it fails, which `failed` tells with the reason. */
export async function startServer(run: Run, { command, port }: Server): Promise<{ failed: AbortSignal }> {
  const isListening = ["127.0.0.1", "::1"].map((host) => `(: < /dev/tcp/${host}/${port}) 2>/dev/null`).join(" || ");
  // What answers there would be taken for the commit's.
  if ((await runCommand(run, isListening, 10)).ok)
    throw new Refusal("conflict", `Something else listens on port ${port}. Have the Worker choose another.`);

  const failure = new AbortController();
  let output = (): string => "";
  const onProgress: Run["onProgress"] = (latest) => {
    output = latest;
    run.onProgress(latest);
  };
  // One that succeeds may have left its server in the background.
  void runCommand(
    { ...run, onProgress },
    lines(`export PORT=${port}`, command),
    READY_SECONDS + 2 * TRY_MINUTES * 60,
  ).then(
    ({ ok, text }) => ok || failure.abort(new Refusal("unavailable", `Its server ended: ${clipMiddle(text, 2000)}`)),
    (error: unknown) => failure.abort(error),
  );
  const waiting = { ...run, signal: AbortSignal.any([run.signal, failure.signal]) };
  const { ok } = await runCommand(waiting, `until ${isListening}; do sleep 0.1; done`, READY_SECONDS);
  waiting.signal.throwIfAborted();
  if (ok) return { failed: failure.signal };
  const problem = `Nothing listened on port ${port} within ${READY_SECONDS} s.`;
  throw new Refusal("unavailable", lines(problem, clipMiddle(output(), 2000)));
}
