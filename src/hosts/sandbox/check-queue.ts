// Thirty test suites at once would all be slow, and some would time out. But many suites mostly wait, so more may start while there is room.
import { availableParallelism, cpus, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";

const ALWAYS_AT_ONCE = Math.max(4, availableParallelism());
const LOOK_MS = 250;
const ROOM = { processor: 0.4, memory: 0.5 };

export class CheckQueue {
  readonly #queue = new PQueue({ concurrency: ALWAYS_AT_ONCE });
  readonly #extras = new PQueue({ concurrency: ALWAYS_AT_ONCE });
  readonly #hasRoom: () => Promise<boolean>;
  #isWatching = false;

  constructor(hasRoom = watchForRoom) {
    this.#hasRoom = hasRoom;
  }

  add<Result>(check: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const result = this.#queue.add(check, { signal });
    if (!this.#isWatching) void this.#letMoreIn();
    return result;
  }

  /** It takes no check's place, and does not start while a check waits for one. */
  addExtra<Result>(run: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const inTurn = async (): Promise<Result> => {
      await this.#queue.onEmpty();
      signal.throwIfAborted();
      return run();
    };
    return this.#extras.add(inTurn, { signal });
  }

  get hasPlace(): boolean {
    return [this.#queue, this.#extras].every(({ pending }) => pending < ALWAYS_AT_ONCE);
  }

  /** One at a time, so that each shows its appetite before the next starts. */
  async #letMoreIn(): Promise<void> {
    this.#isWatching = true;
    while (this.#queue.size > 0) {
      if (!(await this.#hasRoom())) continue;
      this.#queue.concurrency = Math.max(this.#queue.pending + 1, ALWAYS_AT_ONCE);
      this.#queue.concurrency = ALWAYS_AT_ONCE;
    }
    this.#isWatching = false;
  }
}

async function watchForRoom(): Promise<boolean> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);
  const [idleBefore, startedAt] = [idleMs(), performance.now()];
  await sleep(LOOK_MS);
  const idle = (idleMs() - idleBefore) / (performance.now() - startedAt) / cpus().length;
  // In a container, the processors that look idle may be somebody else's.
  const ownsAll = availableParallelism() === cpus().length;
  return ownsAll && idle > ROOM.processor && process.availableMemory() > ROOM.memory * totalmem();
}
