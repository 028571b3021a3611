// What PGlite lacks when things go wrong: it never notices that PostgreSQL has ended, and it has no room of its own.

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import { freeMegabytesIn, RESERVE_MEGABYTES } from "../core/disk.ts";
import { messageOf, Refusal } from "../core/errors.ts";

/** Of a megabyte each: two segments of the database's log. */
const SPARE_FILES = 32;
const REFILL_EVERY_MS = 10_000;
/** Emscripten's numbers for ENOSPC and EDQUOT. */
const NO_ROOM = [51, 19];
/** The status with which PGlite returns from an ordinary SQL error. */
const AFTER_SQL_ERROR = 100;
/** All that PGlite calls while it answers a query. */
const ENTRIES = ["_PostgresMainLoopOnce", "stackRestore", "_PostgresSendReadyForQueryIfNecessary", "_pgl_pq_flush"];

interface FileOperations {
  node_ops: { mknod(...args: unknown[]): unknown };
  stream_ops: { write(stream: unknown, buffer: unknown, offset: number, length: number, position: number): number };
}

/**
 * PGlite swallows PostgreSQL's panic and calls it again, for ever, on the only thread. Here every query fails from
 * then on. Resolves when that happens.
 */
export function watchForDeath(pglite: PGlite, folder: string): Promise<Refusal> {
  const died = Promise.withResolvers<Refusal>();
  const module = pglite.Module as unknown as Record<string, () => void>;
  const step = module._PostgresMainLoopOnce as () => void;
  module._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      if ((error as { status?: number }).status === AFTER_SQL_ERROR) throw error;
      const refusal = new Refusal(
        "unavailable",
        `The embedded database has stopped (${messageOf(error)}), with ${freeMegabytesIn(dirname(folder))} MB free on its disk. ` +
          "What it had stored is safe. Make room if that disk is full, and start Drover again.",
      );
      const refuse = (): never => {
        throw refusal;
      };
      for (const name of ENTRIES) module[name] = refuse;
      // Closing would write a checkpoint from memory that can no longer be trusted.
      pglite.close = async () => {};
      died.resolve(refusal);
      refuse();
    }
  };
  return died.promise;
}

/** Files beside the database that hold room for it. One is deleted whenever a write of the database's finds none. */
export class SpareRoom {
  readonly #folder: string;

  constructor(database: string) {
    this.#folder = `${database}.spare`;
  }

  /** For the start, whose writes come before `serve` can see them. */
  releaseIfShort(): void {
    if (freeMegabytesIn(dirname(this.#folder)) < SPARE_FILES) rmSync(this.#folder, { recursive: true, force: true });
  }

  serve(pglite: PGlite): void {
    const { node_ops, stream_ops } = (pglite.Module as unknown as { NODEFS: FileOperations }).NODEFS;
    const [{ mknod }, { write }] = [node_ops, stream_ops];
    node_ops.mknod = (...args) => this.#withRoom(() => mknod(...args));
    stream_ops.write = (stream, buffer, offset, length, position) => {
      let done = 0;
      // PostgreSQL takes a short write for a full disk.
      while (done < length)
        done += this.#withRoom(() => write(stream, buffer, offset + done, length - done, position + done));
      return done;
    };
  }

  /** Returns the function that stops it. */
  keepFilled(): () => void {
    const fill = (): Promise<void> => this.#fill().catch(() => {});
    const timer = setInterval(fill, REFILL_EVERY_MS).unref();
    void fill();
    return () => clearInterval(timer);
  }

  async #fill(): Promise<void> {
    const files = Array.from({ length: SPARE_FILES }, (_, index) => join(this.#folder, String(index)));
    for (const file of files.filter((each) => !existsSync(each))) {
      if (freeMegabytesIn(dirname(this.#folder)) <= RESERVE_MEGABYTES + 1) return;
      await mkdir(this.#folder, { recursive: true });
      // Zeros would take no room on a disk that compresses.
      await writeFile(file, randomBytes(2 ** 20));
    }
  }

  #withRoom<Result>(write: () => Result): Result {
    for (;;) {
      try {
        return write();
      } catch (error) {
        const isFull = NO_ROOM.includes((error as { errno: number }).errno);
        const [spare] = isFull && existsSync(this.#folder) ? readdirSync(this.#folder) : [];
        if (!spare) throw error;
        rmSync(join(this.#folder, spare));
      }
    }
  }
}
