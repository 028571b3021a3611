// Git's `--raw -z --no-renames` listing of what has changed.

import { LRUCache } from "lru-cache";
import { git } from "./git.ts";

export const RAW = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

export interface RawChange {
  path: string;
  /** Git's letter: added, deleted, modified, or of another type. */
  status: string;
  formerMode: string;
  mode: string;
  blob: string;
}

/** Several inspections of a commit begin with the same one. */
const listings = new LRUCache<string, string>({
  maxSize: 1e6,
  sizeCalculation: (text, key) => text.length + key.length,
});

/** `from` and `to` are ids of commits or trees, and never names. */
export async function rawDiff(repo: string, from: string, to: string): Promise<RawChange[]> {
  const key = `${repo} ${from} ${to}`;
  const listing = listings.get(key) ?? (await git(repo, ["diff", ...RAW, from, to]));
  listings.set(key, listing);
  return parseRawDiff(listing);
}

export function parseRawDiff(listing: string): RawChange[] {
  return [...listing.matchAll(/:(\d+) (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)].map(
    ([, formerMode = "", mode = "", blob = "", status = "", path = ""]) => ({ path, status, formerMode, mode, blob }),
  );
}
