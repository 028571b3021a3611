// What one sandbox takes of the disk and of the memory.

import { lstatSync, readdirSync, statfsSync, statSync } from "node:fs";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { orNothing, runProgram, splitAtNul } from "../system/program.ts";
import { type Process, readAbout, unlessGone } from "./processes.ts";
import type { Space } from "./room.ts";

const BLOCK_BYTES = 512;
const LOOKED_AT_ONCE = 1000;

export interface Written extends Space {
  largest?: { path: string; bytes: number; madeAt: number };
}

/** The files that have changed since then, however they were written, and those that are deleted but still open. */
export async function writtenSince(since: number, folders: string[], processes: Process[]): Promise<Written> {
  const written: Written = { bytes: heldOpen(folders, processes), files: 0 };
  if (folders.length === 0) return written;
  const minutes = Math.ceil((Date.now() - since) / 60_000) + 1;
  const found = await orNothing(runProgram("find", [...folders, "-cmin", `-${minutes}`, "-print0"], { alsoFine: [1] }));
  // There were too many to list.
  if (found === undefined) return { ...written, files: Number.MAX_SAFE_INTEGER };
  for (const [index, path] of splitAtNul(found).entries()) {
    if (index % LOOKED_AT_ONCE === 0) await yieldToEventLoop();
    const info = unlessGone(() => lstatSync(path));
    if (!info || info.ctimeMs < since) continue;
    const bytes = info.blocks * BLOCK_BYTES;
    written.bytes += bytes;
    written.files++;
    if (info.isFile() && bytes > (written.largest?.bytes ?? 0))
      written.largest = { path, bytes, madeAt: info.birthtimeMs };
  }
  return written;
}

function heldOpen(folders: string[], processes: Process[]): number {
  const sizes = new Map<string, number>();
  for (const { pid } of folders.length > 0 ? processes : []) {
    const inMemory = memoryFoldersOf(pid).map((folder) => unlessGone(() => statSync(folder).dev));
    for (const descriptor of unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const info = unlessGone(() => statSync(`/proc/${pid}/fd/${descriptor}`));
      if (info?.isFile() && info.nlink === 0 && !inMemory.includes(info.dev))
        sizes.set(`${info.dev} ${info.ino}`, info.blocks * BLOCK_BYTES);
    }
  }
  return sum([...sizes.values()]);
}

/** A sandbox's /tmp, /dev/shm and the empty folders that hide the user's all lie in memory. */
export function memoryFoldersOf(pid: number): string[] {
  const mountsOf = (each: number | "self"): string[][] =>
    readAbout(each, "mountinfo")
      .split("\n")
      .filter((line) => line.includes(" - tmpfs "))
      .map((line) => line.split(" "));
  const machines = new Set(mountsOf("self").map(([, , device]) => device));
  const own = mountsOf(pid).filter(([, , device]) => !machines.has(device));
  return [...new Set(own.map(([, , , , folder]) => `/proc/${pid}/root${folder}`))];
}

export function bytesInFolders(folders: string[]): number {
  const disks = folders.flatMap((folder) => unlessGone(() => statfsSync(folder)) ?? []);
  return sum(disks.map(({ blocks, bfree, bsize }) => (blocks - bfree) * bsize));
}

/** Its share of the pages that the kernel cannot just drop. Slower to read than `residentBytes`. */
export async function memoryOf(processes: Process[]): Promise<number> {
  let bytes = 0;
  for (const { pid, residentBytes } of processes) {
    const shares = [...readAbout(pid, "smaps_rollup").matchAll(/^Pss_(?:Anon|Shmem): +(\d+)/gm)];
    bytes += shares.length > 0 ? sum(shares.map(([, kilobytes]) => Number(kilobytes) * 1024)) : residentBytes;
    await yieldToEventLoop();
  }
  return bytes;
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
