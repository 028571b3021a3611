import { renameSync, statfsSync, writeFileSync } from "node:fs";
import { Refusal } from "./errors.ts";

/** What is already under way needs room to end in. */
export const RESERVE_MEGABYTES = 100;

export function freeMegabytesIn(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return Math.floor((bavail * bsize) / 1e6);
}

/** A backup leaves twice the reserve, so that it is never what makes Drover refuse messages. */
export function requireRoomForBackup(folder: string, bytes: number, remedy: string): void {
  const [free, needed] = [freeMegabytesIn(folder), Math.ceil(bytes / 1e6) + 2 * RESERVE_MEGABYTES];
  if (free >= needed) return;
  throw new Refusal(
    "unavailable",
    `There is no room for a backup in ${folder}: ${free} MB are free, and it needs ${needed}. ${remedy}`,
  );
}

export function requireRoom(folder: string): void {
  const free = freeMegabytesIn(folder);
  if (free >= RESERVE_MEGABYTES) return;
  const remedy = `Make room there, and send it again: nothing else is needed`;
  throw new Refusal(
    "unavailable",
    `The disk of Drover's home is full (${free} MB are free), so this was not stored. ${remedy}.`,
  );
}

/** By way of a draft, so that a crash leaves the old file or the new one. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  writeFileSync(`${file}.new`, content, { flush: true });
  renameSync(`${file}.new`, file);
}
