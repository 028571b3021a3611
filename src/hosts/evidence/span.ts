// A change as two commits, and what lies between them.

import { git } from "../git/git.ts";
import { readBytes } from "../git/three-way.ts";
import { splitAtNul } from "../system/program.ts";
import type { Edit } from "./edits.ts";

export interface Span {
  base: string;
  commit: string;
  files: string[];
}

type Ends = Omit<Span, "files">;

/** `from` is where the base has the file. */
export async function readEdit(results: string, { base, commit }: Ends, path: string, from = path): Promise<Edit> {
  const [before, after] = await Promise.all([readBytes(results, base, from), readBytes(results, commit, path)]);
  return { path, before, after };
}

/** Those in which an added or a removed line matches this POSIX pattern, in any case. */
export async function filesWithChanged(results: string, { base, commit }: Ends, pattern: string): Promise<string[]> {
  return splitAtNul(
    await git(results, ["diff", "--name-only", "--no-renames", "-z", "-i", `-G${pattern}`, base, commit]),
  );
}
