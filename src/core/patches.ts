// Git's patch, file by file. Pure. The console uses this too.

import { isLockFile, isProse, isTest } from "./paths.ts";

export interface FilePatch {
  path: string;
  /** The same, unless it was moved. */
  formerPath: string;
  /** The lines between its names and its first hunk. */
  head: string[];
  /** Its hunks. Empty if it is binary, empty or only moved. */
  body: string;
  /** All of it, as git wrote it. */
  text: string;
}

/** What matches is read after the source, in this order. */
const LESSER_FILES = [isTest, isProse, isLockFile];
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
const START = "diff --git ";

/** A file that has become a link, or the reverse, comes twice. */
export function splitPatch(patch: string): FilePatch[] {
  return `\n${patch}`
    .split(`\n${START}`)
    .slice(1)
    .map((part) => {
      const hunks = part.indexOf("\n@@ ");
      const [names = "", ...head] = (hunks < 0 ? part : part.slice(0, hunks)).split("\n");
      const moved = (way: string): string | undefined => {
        const name = head.find((row) => row.startsWith(`rename ${way} `))?.slice(`rename ${way} `.length);
        return name && unquote(name);
      };
      // Unless it was moved, the line holds one name twice.
      const path = moved("to") ?? unquote(names.slice((names.length + 1) / 2)).slice("b/".length);
      const body = hunks < 0 ? "" : part.slice(hunks + 1);
      return { path, formerPath: moved("from") ?? path, head, body, text: START + part };
    });
}

export function readingRank(path: string): number {
  return LESSER_FILES.findLastIndex((isOfKind) => isOfKind(path));
}

/** Git quotes a name as C does. Drover has it leave all but ASCII as it is. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

export function linesChangedIn(diff: string): number {
  return diff.replace(/^--- .*\n\+\+\+ .*\n(?=@@)/gm, "").match(/^[+-]/gm)?.length ?? 0;
}

export function hasBinaryFile(diff: string): boolean {
  return /^Binary files /m.test(diff);
}
