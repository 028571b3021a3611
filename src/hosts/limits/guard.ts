// Watches every sandbox from outside, and ends the one that takes the disk's reserve, the memory or too many processes.
// An ordinary user has no quotas and often no cgroup, so it measures. Ending a whole sandbox also frees what its
// background processes, its deleted files and its /tmp hold.

import { rm } from "node:fs/promises";
import { availableParallelism, release } from "node:os";
import { relative } from "node:path";
import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Resource } from "../../core/hosts.ts";
import { log } from "../../core/log.ts";
import { clip, printable } from "../../core/text.ts";
import { memoryOfMachine } from "./pressure.ts";
import { type Process, readProcesses, signalAll, unlessGone } from "./processes.ts";
import { NO_SPACE, type Room, type Space } from "./room.ts";
import { bytesInFolders, memoryFoldersOf, memoryOf, sum, type Written, writtenSince } from "./usage.ts";

/** The disk is looked at more often as it fills, so that the fastest writer is seen in time. */
const LOOK = { leastMs: 20, mostMs: 1000, fastestBytesPerMs: 4e6, fastestFilesPerMs: 200 };
/** What may still be written within the reserve, so that a Worker can clean up and its changes can be saved. */
const SLACK: Space = { bytes: 4e6, files: 200 };
/** How far a file's time of change may lie before the look that first saw its effect. */
const EARLIER_MS = 2000;
const RUNAWAY_FILE_BYTES = 32e6;
const SERVER_BYTES = 700e6;

export interface Limits {
  /** For all sandboxes together. */
  memoryMegabytes?: number;
  /** Processes and threads, for each sandbox. */
  processes?: number;
}

export interface Overuse {
  resource: Resource;
  /** For its Worker: what happened, and what to do. */
  text: string;
}

export interface Guarded {
  pid: number;
  /** Where it can write on the disk. */
  folders: string[];
  isOpen(): boolean;
  /** Resolves once it has ended. `explain` is called after that. */
  end(resource: Resource, explain: () => Promise<string>): Promise<void>;
}

interface Watched extends Guarded {
  startedAt: number;
  memoryFolders?: string[];
}

export class Guard {
  readonly #room: Room;
  readonly #memoryBytes: number;
  readonly #processes: number;
  readonly #watched = new Set<Watched>();
  /** How far into the reserve the disk was when it was last in order, and when that was. */
  #level = { ...NO_SPACE, at: Date.now() };
  #look: Promise<void> | undefined;
  #isWatching = false;

  constructor(room: Room, { memoryMegabytes, processes }: Limits) {
    const all = memoryOfMachine();
    this.#room = room;
    this.#memoryBytes = memoryMegabytes ? memoryMegabytes * 1e6 : Math.max(all / 2, all * 0.9 - SERVER_BYTES);
    this.#processes = processes ?? Math.max(4096, 256 * availableParallelism());
  }

  /**
   * For the shell in a sandbox's own user namespace. It holds a fork loop until the next look. Before Linux 5.14, the
   * limit would count all of the user's processes.
   */
  get processLimit(): string {
    const isPerSandbox = process.platform === "linux" && release().localeCompare("5.14", "en", { numeric: true }) >= 0;
    return isPerSandbox ? `ulimit -u ${Math.ceil(this.#processes * 1.25)} 2>/dev/null; ` : "";
  }

  watch(sandbox: Guarded): void {
    this.#watched.add({ ...sandbox, startedAt: Date.now() });
    if (this.#isWatching) return;
    this.#isWatching = true;
    this.#settleAt(this.#room.left());
    void Promise.all([
      this.#repeat(
        () => this.lookAtDisk(),
        () => this.#msUntilFull(),
      ),
      this.#repeat(
        () => this.#lookAtProcesses(),
        () => LOOK.mostMs,
      ),
    ]);
  }

  /** Also for the end of a command, which may have filled the disk between two looks. */
  lookAtDisk(): Promise<void> {
    this.#look ??= this.#checkDisk().finally(() => {
      this.#look = undefined;
    });
    return this.#look;
  }

  wasFullSince(time: number): boolean {
    return this.#room.wasFullSince(time);
  }

  stop(): void {
    this.#isWatching = false;
  }

  async #repeat(look: () => Promise<void>, pauseMs: () => number): Promise<void> {
    let hasFailed = false;
    while (this.#isWatching) {
      await look().catch((error: unknown) => {
        log.error("Watching the sandboxes", error, hasFailed);
        hasFailed = true;
      });
      await sleep(pauseMs(), undefined, { ref: false });
    }
  }

  #open(): Watched[] {
    for (const each of this.#watched) if (!each.isOpen()) this.#watched.delete(each);
    return [...this.#watched];
  }

  #msUntilFull(): number {
    const { bytes, files } = unlessGone(() => this.#room.left()) ?? { bytes: Infinity, files: Infinity };
    const ms = Math.min(bytes / LOOK.fastestBytesPerMs, files / LOOK.fastestFilesPerMs, LOOK.mostMs);
    return Math.max(ms, LOOK.leastMs);
  }

  #settleAt({ bytes, files }: Space): void {
    this.#level = { bytes: Math.min(bytes, 0), files: Math.min(files, 0), at: Date.now() };
  }

  async #checkDisk(): Promise<void> {
    const left = unlessGone(() => this.#room.left());
    if (!left) return;
    const level = this.#level;
    const unit = (["bytes", "files"] as const).find((each) => left[each] < level[each] - SLACK[each]);
    if (unit) await this.#stopWriter(unit);
    if (unit || (left.bytes >= level.bytes && left.files >= level.files)) this.#settleAt(this.#room.left());
  }

  /** All sandboxes stand still while the writer is sought. If it is some other program, they all go on. */
  async #stopWriter(unit: keyof Space): Promise<void> {
    const sandboxes = this.#open();
    if (sandboxes.length === 0) return;
    const below = await readProcesses();
    const all = sandboxes.flatMap(({ pid }) => below(pid));
    signalAll(all, "SIGSTOP");
    try {
      const suspects: { sandbox: Watched; written: Written }[] = [];
      for (const sandbox of sandboxes) {
        const since = Math.max(this.#level.at - EARLIER_MS, sandbox.startedAt);
        suspects.push({ sandbox, written: await writtenSince(since, sandbox.folders, below(sandbox.pid)) });
      }
      const [worst] = suspects.sort((one, other) => other.written[unit] - one.written[unit]);
      if (!worst || worst.written[unit] < SLACK[unit] / 2) return;
      const { sandbox, written } = worst;
      await end(sandbox, below(sandbox.pid), "disk", async () =>
        unit === "files"
          ? "The disk has almost no inodes left, and this was making the most files. Delete those that you do not need."
          : `The disk is nearly full, and this was writing the most. ${await takeBack(sandbox, written)}`,
      );
    } finally {
      signalAll(all, "SIGCONT");
    }
  }

  async #lookAtProcesses(): Promise<void> {
    if (this.#open().length === 0) return;
    const below = await readProcesses();
    const uses: { sandbox: Watched; processes: Process[]; inFolders: number; bytes: number }[] = [];
    for (const sandbox of this.#open()) {
      const processes = below(sandbox.pid);
      if (sum(processes.map(({ threads }) => threads)) > this.#processes) {
        const cause = `It had over ${this.#processes} processes and threads. Run fewer at once.`;
        await end(sandbox, processes, "processes", async () => cause);
        continue;
      }
      sandbox.memoryFolders ??= processes[0] && memoryFoldersOf(processes[0].pid);
      const inFolders = bytesInFolders(sandbox.memoryFolders ?? []);
      uses.push({ sandbox, processes, inFolders, bytes: inFolders + sum(processes.map((each) => each.residentBytes)) });
      await yieldToEventLoop();
    }
    const isOver = (): boolean => sum(uses.map(({ bytes }) => bytes)) > this.#memoryBytes;
    if (!isOver()) return;
    for (const use of uses) use.bytes = use.inFolders + (await memoryOf(use.processes));
    const [worst] = uses.sort((one, other) => other.bytes - one.bytes);
    if (!worst || !isOver()) return;
    const cause =
      `Sandboxes may have ${megabytes(this.#memoryBytes)} of memory together, and this had the most: ${megabytes(worst.bytes)}, ` +
      `of which ${megabytes(worst.inFolders)} were files in /tmp and the like. Use less at once, and keep large files in $TMPDIR.`;
    await end(worst.sandbox, worst.processes, "memory", async () => cause);
  }
}

async function end(sandbox: Watched, processes: Process[], resource: Resource, explain: () => Promise<string>) {
  const ended = sandbox.end(resource, explain);
  signalAll(processes, "SIGKILL");
  await ended;
}

/** Only a file that this very sandbox has made is deleted. One that is older, or git's, may hold more than the excess. */
async function takeBack({ folders, startedAt }: Watched, { largest }: Written): Promise<string> {
  const advice = "Delete what you do not need, and write less.";
  if (!largest || largest.bytes < RUNAWAY_FILE_BYTES) return advice;
  const path = relative(folders.find((folder) => largest.path.startsWith(folder)) ?? "/", largest.path);
  const file = `${clip(printable(path.replace(/^files\//, "")), 200)} (${megabytes(largest.bytes)})`;
  if (largest.madeAt < startedAt || path.split("/").includes(".git")) return `The largest file is ${file}. ${advice}`;
  await rm(largest.path, { force: true });
  return `Its new file ${file} has been deleted. ${advice}`;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}
