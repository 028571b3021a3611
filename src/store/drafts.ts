// A file that is being written is locked by its writer. The kernel holds the lock, so a draft without one is a leftover.

import { closeSync, openSync } from "node:fs";
import { open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { tryLock } from "fs-native-extensions";

const SUFFIX = ".drover-partial";
/** Earlier versions ended their drafts so. */
const OLD_DRAFT = /^(daily|before-upgrade|download)-.*\.gz\.partial$/;

/** A new, empty draft of `file`, which only its owner can read. */
export function claimDraft(file: string): { draft: string; release(): Promise<void> } {
  const draft = `${file}.${crypto.randomUUID().slice(0, 8)}${SUFFIX}`;
  const descriptor = openSync(draft, "wx", 0o600);
  isLockable(descriptor);
  return { draft, release: () => rm(draft, { force: true }).finally(() => closeSync(descriptor)) };
}

export async function removeDeadDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    if (!name.endsWith(SUFFIX) && !OLD_DRAFT.test(name)) continue;
    // It may be finished by now, or another user's.
    const draft = await open(join(folder, name), "r+").catch(() => undefined);
    if (draft && isLockable(draft.fd)) await rm(join(folder, name), { force: true }).catch(() => {});
    await draft?.close();
  }
}

/** Takes the lock. Some network file systems have none, and their drafts are left alone. */
function isLockable(descriptor: number): boolean {
  try {
    return tryLock(descriptor);
  } catch {
    return false;
  }
}
