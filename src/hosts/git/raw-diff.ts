// Git's `--raw -z --no-renames` listing of what has changed.

export interface RawChange {
  path: string;
  /** Git's letter: added, deleted, modified, or of another type. */
  status: string;
  formerMode: string;
  mode: string;
  blob: string;
}

export function parseRawDiff(listing: string): RawChange[] {
  return [...listing.matchAll(/:(\d+) (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)].map(
    ([, formerMode = "", mode = "", blob = "", status = "", path = ""]) => ({ path, status, formerMode, mode, blob }),
  );
}
