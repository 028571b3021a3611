// Drover's end of one running sandbox. Whatever comes out of it is data, and is validated.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { problemWithAddress } from "../../core/network-hosts.ts";
import { clip } from "../../core/text.ts";
import type { Guard, Overuse } from "../limits/guard.ts";
import type { Instruction, News } from "./supervisor.ts";

const LOOPBACK = /^(localhost|127\.0\.0\.1):(\d+)$/;

/** When memory runs out, Linux then kills any process in a sandbox before it kills Drover. */
const DIES_FIRST = "{ echo 1000 > /proc/self/oom_score_adj; } 2>/dev/null";
const ALL_ENDED = "Every process in the sandbox was ended, and its /tmp was emptied.";

const newsSchema: z.ZodType<News> = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("ready") }),
  z.object({ kind: z.literal("output"), id: z.int(), stream: z.enum(["stdout", "stderr"]), data: z.string() }),
  z.object({ kind: z.literal("exit"), id: z.int(), code: z.int().nullable(), signal: z.string().nullable() }),
]);

export interface Launch {
  /** A shell command that starts the supervisor, confined. */
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Whether it has a loopback of its own. */
  hasOwnNetwork: boolean;
  allow(hosts: string[]): void;
  release(): void;
  limits?: {
    guard: Guard;
    /** Where it can write on the disk. */
    folders: string[];
    /** It `isTold` if a command was running, whose result says why. */
    onOveruse(overuse: Overuse, isTold: boolean): void;
  };
}

export interface Invocation {
  script: string;
  /** `$1` and on. Text from a model goes here or in `stdin`, never into the script. */
  args?: string[];
  stdin?: Buffer;
  /** Ends when the script does, even if something that it started still holds its output open. */
  mayLinger?: boolean;
  /** Its input closes when it exits, and it then has this written behind its output. Nothing before that is lost. */
  endMark?: string;
  signal: AbortSignal;
  onOutput(data: Buffer, stream: "stdout" | "stderr"): void;
}

export interface Exit {
  code: number | null;
  signal: string | null;
}

export class Sandbox {
  readonly #launch: Launch;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #running = new Map<number, Pick<Invocation, "onOutput"> & { end(exit: Exit): void }>();
  readonly #relayed = new Set<string>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #closed = Promise.withResolvers<void>();
  #overuse: Promise<Overuse> | undefined;
  #commands = 0;
  #lastId = 0;
  #complaints = "";
  isOpen = true;

  static async start(launch: Launch): Promise<Sandbox> {
    const sandbox = new Sandbox(launch);
    await sandbox.#ready.promise;
    sandbox.#beGuarded();
    return sandbox;
  }

  private constructor(launch: Launch) {
    this.#launch = launch;
    // `exec` makes the sandbox our own child, so that it dies with us. Detached, it gets no Ctrl-C meant for us.
    this.#process = spawn(`${DIES_FIRST}; exec ${launch.command}`, {
      shell: true,
      cwd: launch.cwd,
      env: launch.env,
      detached: true,
    });
    const complain = (text: unknown): void => {
      this.#complaints = clip(`${this.#complaints}${text}`, 1000);
    };
    this.#process.on("error", complain).on("close", () => this.#onClose());
    this.#process.stdin.on("error", complain);
    this.#process.stderr.on("data", complain);
    createInterface({ input: this.#process.stdout }).on("line", (line) => this.#hear(line));
  }

  /** For a program that goes on reading its input. */
  converse(invocation: Omit<Invocation, "stdin">): { write(data: Uint8Array): void; exit: Promise<Exit> } {
    const exit = this.run({ ...invocation, mayLinger: true }, true);
    const id = this.#lastId;
    return { exit, write: (data) => this.#send({ kind: "input", id, data: Buffer.from(data).toString("base64") }) };
  }

  async run(
    { script, args = [], stdin, mayLinger = false, endMark, signal, onOutput }: Invocation,
    keepsInput = false,
  ): Promise<Exit> {
    if (signal.aborted || !this.isOpen) return { code: null, signal: "SIGKILL" };
    if (args.some((arg) => arg.includes("\0"))) throw new Refusal("invalid", "Commands and paths cannot hold NUL.");
    const id = ++this.#lastId;
    const { promise, resolve } = Promise.withResolvers<Exit>();
    // Not waiting for the exit means that a command which has frozen the supervisor still ends.
    const kill = (): void => {
      this.#send({ kind: "kill", id });
      resolve({ code: null, signal: "SIGKILL" });
    };
    this.#running.set(id, { onOutput, end: resolve });
    signal.addEventListener("abort", kill);
    this.#send({ kind: "run", id, script, args, stdin: stdin?.toString("base64"), mayLinger, keepsInput, endMark });
    const exit = await promise;
    signal.removeEventListener("abort", kill);
    this.#running.delete(id);
    return exit;
  }

  /** For a command whose result must say so if the sandbox was ended for what it took. */
  async runGuarded(invocation: Invocation): Promise<Exit & { overuse?: Overuse; wasDiskFull?: boolean }> {
    const [guard, startedAt] = [this.#launch.limits?.guard, performance.now()];
    this.#commands++;
    try {
      const exit = await this.run(invocation);
      await guard?.lookAtDisk();
      return { ...exit, overuse: await this.#overuse, wasDiskFull: guard?.wasFullSince(startedAt) };
    } finally {
      this.#commands--;
    }
  }

  allow(hosts: string[]): void {
    if (!this.isOpen) return;
    // The proxy refuses a whole list for one such entry, which a registry's address or an old grant may be.
    this.#launch.allow(hosts.filter((host) => problemWithAddress(host) === undefined));
    for (const address of hosts) {
      const [, host, port] = LOOPBACK.exec(address) ?? [];
      if (!host || !this.#launch.hasOwnNetwork || this.#relayed.has(address)) continue;
      this.#relayed.add(address);
      this.#send({ kind: "relay", host, port: Number(port) });
    }
  }

  async close(): Promise<void> {
    this.isOpen = false;
    this.#process.stdin.end();
    const force = setTimeout(() => this.#process.kill("SIGKILL"), 1000);
    await this.#closed.promise;
    clearTimeout(force);
  }

  #beGuarded(): void {
    const [{ limits }, { pid }] = [this.#launch, this.#process];
    if (!limits || pid === undefined) return;
    limits.guard.watch({
      pid,
      folders: limits.folders,
      isOpen: () => this.isOpen,
      end: async (resource, explain) => {
        if (this.#overuse) return;
        const isTold = this.#commands > 0;
        this.#overuse = this.close().then(async () => ({ resource, text: `${await explain()} ${ALL_ENDED}` }));
        limits.onOveruse(await this.#overuse, isTold);
      },
    });
  }

  #send(instruction: Instruction): void {
    if (this.isOpen) this.#process.stdin.write(`${JSON.stringify(instruction)}\n`);
  }

  #hear(line: string): void {
    const news = parseNews(line);
    if (!news) this.#process.kill("SIGKILL");
    else if (news.kind === "ready") this.#ready.resolve();
    else if (news.kind === "exit") this.#running.get(news.id)?.end(news);
    else this.#running.get(news.id)?.onOutput(Buffer.from(news.data, "base64"), news.stream);
  }

  #onClose(): void {
    this.isOpen = false;
    this.#launch.release();
    this.#ready.reject(new Refusal("unavailable", this.#complaints.trim() || "it ended at once"));
    for (const { end } of this.#running.values()) end({ code: null, signal: "the end of its sandbox" });
    this.#closed.resolve();
  }
}

function parseNews(line: string): News | undefined {
  try {
    return newsSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
