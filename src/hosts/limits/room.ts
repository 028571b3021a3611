// The disk that workspaces lie on: the reserve that they must leave, and the queue of what waits for room above it.

import { statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { RESERVE_MEGABYTES } from "../../core/disk.ts";
import { messageOf, Refusal } from "../../core/errors.ts";

/** Above the level at which messages are refused, by what a fast writer takes before it is seen. */
const RESERVE = { leastBytes: (RESERVE_MEGABYTES + 50) * 1e6, mostBytes: 500e6, share: 0.02, files: 2000 };
/** What a new workspace is expected to grow by. After a while, its growth shows on the disk itself. */
const GROWTH = { bytes: 64e6, files: 500, withinMs: 60_000 };
/** With less than this, any write may have failed. */
const FULL: Space = { bytes: 4e6, files: 50 };
const LOOK_MS = 250;
const ASK_EVERY_MS = 1000;
const OTHER_DISK_MS = 120_000;

/** Each file and folder takes an inode, of which a disk may run out first. */
export interface Space {
  bytes: number;
  files: number;
}

export const NO_SPACE: Space = { bytes: 0, files: 0 };

/** Something of Drover's own was stopped at the reserve, which says nothing about the repository or the commit. */
export class NoRoom extends Refusal {
  constructor(message: string) {
    super("unavailable", message);
  }
}

function isForWantOfRoom(error: unknown): boolean {
  return error instanceof NoRoom || /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded/.test(messageOf(error));
}

export class Room {
  /** Called again and again while anything waits, with how long it is since anything was let in. */
  onWanted: (stuckMs: number) => void = () => {};
  readonly #folder: string;
  /** Copies that are being made. */
  readonly #claims = new Set<Space>();
  readonly #promises = new Map<string, Space & { until: number }>();
  #fullAt = -Infinity;
  #waiting = 0;
  #stuckSince = 0;
  #askedAt = -Infinity;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get waiting(): number {
    return this.#waiting;
  }

  /** What is free beyond the reserve. Below zero, the reserve is being used. */
  left(): Space {
    const { bavail, blocks, bsize, files, ffree } = statfsSync(this.#folder);
    if (bavail * bsize < FULL.bytes || (files > 0 && ffree < FULL.files)) this.#fullAt = performance.now();
    const reserve = Math.min(Math.max(blocks * bsize * RESERVE.share, RESERVE.leastBytes), RESERVE.mostBytes);
    // Some file systems make inodes as they need them, and count none.
    return { bytes: bavail * bsize - reserve, files: files > 0 ? ffree - RESERVE.files : Infinity };
  }

  /** Programs fail in many ways on a full disk, and not all say why. */
  wasFullSince(time: number): boolean {
    return this.#fullAt >= time;
  }

  /** Whether a copy that nobody needs yet would be in nobody's way. */
  hasPlentyFor({ bytes, files }: Space): boolean {
    return this.#waiting === 0 && this.#fits({ bytes: 10 * bytes, files: 10 * files }, ...this.#promised());
  }

  /** Waits until there is room for what `make` writes. */
  async take<Result>(size: Space, signal: AbortSignal, make: () => Promise<Result>): Promise<Result> {
    const claim = { ...size };
    await this.#until(signal, () => this.#fits(claim) && Boolean(this.#claims.add(claim)));
    return make().finally(() => this.#claims.delete(claim));
  }

  /** Waits until a new workspace fits with room to grow and to be checked, so that work which has begun can end. */
  async admit(name: string, size: Space, signal: AbortSignal, make = async (): Promise<void> => {}): Promise<void> {
    const more = { bytes: Math.max(size.bytes, GROWTH.bytes), files: Math.max(size.files, GROWTH.files) };
    this.release(name);
    await this.#until(signal, () => {
      if (!this.#fits(size, more, ...this.#promised())) return false;
      this.#promises.set(name, { ...more, until: Infinity });
      return true;
    });
    await make().finally(() => this.#promises.set(name, { ...GROWTH, until: performance.now() + GROWTH.withinMs }));
  }

  release(name: string): void {
    this.#promises.delete(name);
  }

  /** For what is safe to repeat. After its second failure it waits for more room than it had, so it never just spins. */
  async outlast<Result>(signal: AbortSignal, attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      const [startedAt, had] = [performance.now(), this.left()];
      try {
        return await attempt();
      } catch (error) {
        this.left();
        if (signal.aborted || !(isForWantOfRoom(error) || this.wasFullSince(startedAt))) throw error;
        const isOutOfFiles = had.files / GROWTH.files < had.bytes / GROWTH.bytes;
        const more = isOutOfFiles ? { bytes: 0, files: had.files * 1.1 } : { bytes: had.bytes * 1.1, files: 0 };
        // Unless it was stopped at the reserve, the full disk may be another one, such as the repository's.
        const dueAt = failures === 0 ? 0 : error instanceof NoRoom ? Infinity : performance.now() + OTHER_DISK_MS;
        await this.#until(signal, () => this.#fits(GROWTH) && (performance.now() >= dueAt || this.#fits(more)));
      }
    }
  }

  #promised(): Space[] {
    return [...this.#promises.values()].filter(({ until }) => until > performance.now());
  }

  #fits(...wanted: Space[]): boolean {
    const [left, all] = [this.left(), [...wanted, ...this.#claims]];
    return (["bytes", "files"] as const).every((unit) => all.reduce((sum, each) => sum + each[unit], 0) <= left[unit]);
  }

  async #until(signal: AbortSignal, tryToEnter: () => boolean): Promise<void> {
    if (tryToEnter()) return;
    if (this.#waiting++ === 0) this.#stuckSince = performance.now();
    try {
      do {
        if (performance.now() - this.#askedAt >= ASK_EVERY_MS) {
          this.#askedAt = performance.now();
          this.onWanted(this.#askedAt - this.#stuckSince);
        }
        await sleep(LOOK_MS, undefined, { signal });
      } while (!tryToEnter());
      this.#stuckSince = performance.now();
    } finally {
      this.#waiting--;
    }
  }
}
