// A small process that starts programs for the server. To start one itself, the server must copy its page tables, which
// stops its only thread for 10 ms, and a task runs git some fifty times.
import { type ChildProcess, fork } from "node:child_process";
import { extname, join } from "node:path";
import { log } from "../../core/log.ts";
import { type Execution, execute, type Outcome } from "./execute.ts";
import type { Answer, Launch } from "./main.ts";

const MAIN = join(import.meta.dirname, `main${extname(import.meta.filename)}`);
const NODE_FLAGS = ["--disable-warning=ExperimentalWarning", "--max-semi-space-size=1"];
/** It holds 50 MB, which an idle server gives back. */
const IDLE_MS = 60_000;

export class Launcher {
  readonly #running = new Map<number, (outcome: Outcome) => void>();
  readonly #idle: NodeJS.Timeout;
  #process: ChildProcess | undefined;
  #isReady = false;
  #lastId = 0;

  constructor(idleMs = IDLE_MS) {
    this.#idle = setTimeout(() => this.#running.size === 0 && this.#dismiss("was idle"), idleMs).unref();
  }

  async execute(execution: Execution): Promise<Outcome> {
    this.#idle.refresh();
    this.#process ??= this.#start();
    // Waiting for it would take longer than doing without.
    if (!this.#isReady) return execute(execution);
    const id = ++this.#lastId;
    const { promise, resolve } = Promise.withResolvers<Outcome>();
    this.#process.send({ id, execution } satisfies Launch);
    this.#running.set(id, resolve);
    const outcome = await promise;
    this.#running.delete(id);
    this.#idle.refresh();
    return outcome;
  }

  #start(): ChildProcess {
    // It gets no secret, since each launch brings its own variables. The home tells whose process it is.
    const { DROVER_HOME, MALLOC_MMAP_THRESHOLD_, NODE_COMPILE_CACHE } = process.env;
    // Detached, it gets no Ctrl-C meant for the server, which still needs it while it stops.
    const child = fork(MAIN, {
      cwd: "/",
      env: { DROVER_HOME, MALLOC_MMAP_THRESHOLD_, NODE_COMPILE_CACHE },
      execArgv: NODE_FLAGS,
      detached: true,
      // At its exit, Node resets any terminal that it shares.
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    const isCurrent = (): boolean => this.#process === child;
    return child
      .on("message", (answer: Answer) => isCurrent() && this.#hear(answer))
      .on("error", ({ message }) => isCurrent() && this.#lose(`failed: ${message}`))
      .on("exit", (code, signal) => isCurrent() && this.#lose(`ended with ${signal ?? `exit code ${code}`}`));
  }

  #hear(answer: Answer): void {
    if (answer === "ready") this.#isReady = true;
    else this.#running.get(answer.id)?.(answer.outcome);
  }

  #lose(cause: string): void {
    log.warn(`The process that starts programs ${cause}`);
    // One that could not start keeps its place until a lull, or every program would try again.
    if (this.#isReady) this.#dismiss(cause);
  }

  #dismiss(cause: string): void {
    if (this.#process?.connected) this.#process.disconnect();
    this.#process = undefined;
    this.#isReady = false;
    for (const resolve of this.#running.values()) resolve({ complaint: `the process that starts it ${cause}` });
  }
}
