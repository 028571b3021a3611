// A copy of the embedded database, taken while it is in use, as PostgreSQL's own base backups are. The files are from
// different moments, and opening the copy replays the log over them, from a checkpoint that is older than them all.

import { randomBytes } from "node:crypto";
import { constants, copyFileSync } from "node:fs";
import { copyFile, mkdir, readdir, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { requireRoomForBackup } from "../core/disk.ts";
import type { InTurn } from "./backend.ts";
import type { Query } from "./dump.ts";

/** It names the last checkpoint. */
const CONTROL = "global/pg_control";
const LOG = "pg_wal/";
const SLOTS = "pg_replslot/";

/** A slot that a killed backup has left would keep the log for ever. */
export const DROP_SLOTS = "select pg_drop_replication_slot(slot_name) from pg_replication_slots";

export async function withLiveCopy(
  folder: string,
  query: Query,
  inTurn: InTurn,
  use: (copy: string) => Promise<void>,
): Promise<void> {
  const remedy = "Make room there, or stop Drover and back up to another disk.";
  requireRoomForBackup(dirname(folder), await bytesIn(folder), remedy);
  const slot = randomBytes(8).toString("hex");
  const copy = `${folder}.copy-${slot}`;
  // It keeps the log from the last checkpoint on. A temporary one would go with the first statement that fails.
  await inTurn(() => query("select pg_create_physical_replication_slot($1, true)", [slot]));
  try {
    try {
      await mkdir(dirname(join(copy, CONTROL)), { recursive: true, mode: 0o700 });
      // The database computes on this thread, so it cannot write the file meanwhile.
      copyFileSync(join(folder, CONTROL), join(copy, CONTROL));
      await copyFiles(folder, copy, (path) => path !== CONTROL && !path.startsWith(LOG) && !path.startsWith(SLOTS));
      await copyFiles(folder, copy, (path) => path.startsWith(LOG));
    } finally {
      await inTurn(() => query("select pg_drop_replication_slot($1)", [slot]));
    }
    await use(copy);
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}

async function copyFiles(from: string, to: string, isWanted: (path: string) => boolean): Promise<void> {
  for (const { path, isFolder } of await entriesIn(from)) {
    if (!isWanted(path)) continue;
    if (isFolder) await mkdir(join(to, path), { recursive: true, mode: 0o700 });
    else await copyFile(join(from, path), join(to, path), constants.COPYFILE_FICLONE).catch(unlessRemoved);
  }
}

async function bytesIn(folder: string): Promise<number> {
  let bytes = 0;
  for (const { path } of await entriesIn(folder))
    bytes += (await stat(join(folder, path)).catch(unlessRemoved))?.size ?? 0;
  return bytes;
}

/** A folder comes before its files, and the log's files are in their order. */
async function entriesIn(folder: string): Promise<{ path: string; isFolder: boolean }[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .map((entry) => ({ path: relative(folder, join(entry.parentPath, entry.name)), isFolder: entry.isDirectory() }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function unlessRemoved(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
