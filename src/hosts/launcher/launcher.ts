// A small process that starts programs for the server. To start one itself, the server must copy its page tables, which
// stops its only thread for 10 ms, and a task runs git some fifty times.
import { type ChildProcess, fork } from "node:child_process";
import { extname, join } from "node:path";
import type { Execution, Outcome } from "./execute.ts";
import type { Answer, Order } from "./main.ts";

const MAIN = join(import.meta.dirname, `main${extname(import.meta.filename)}`);
const NODE_FLAGS = ["--disable-warning=ExperimentalWarning", "--max-semi-space-size=1"];

export class Launcher {
  readonly #running = new Map<number, (outcome: Outcome) => void>();
  #process: ChildProcess | undefined;
  #lastId = 0;

  execute(execution: Execution): Promise<Outcome> {
    const id = ++this.#lastId;
    return new Promise<Outcome>((resolve) => {
      this.#process ??= this.#start();
      this.#running.set(id, resolve);
      this.#process.send({ id, execution } satisfies Order);
    }).finally(() => this.#running.delete(id));
  }

  #start(): ChildProcess {
    // Detached, it gets no Ctrl-C meant for the server, which still needs it while it stops.
    const child = fork(MAIN, {
      cwd: "/",
      env: { ...process.env, NODE_OPTIONS: undefined },
      execArgv: NODE_FLAGS,
      detached: true,
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      serialization: "advanced",
    });
    const giveUp = (cause: string): void => {
      if (this.#process !== child) return;
      this.#process = undefined;
      for (const resolve of this.#running.values()) resolve({ complaint: `the process that starts it ${cause}` });
    };
    return child
      .on("message", ({ id, outcome }: Answer) => this.#running.get(id)?.(outcome))
      .on("error", ({ message }) => giveUp(`failed: ${message}`))
      .on("exit", (code, signal) => giveUp(`ended with ${signal ?? `exit code ${code}`}`));
  }
}
