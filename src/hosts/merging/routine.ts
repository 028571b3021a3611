// Conflicts that need no judgement. Pure.

import { posix } from "node:path";
import type { Hunk } from "./hunks.ts";

const LIST_OF_ENTRIES =
  /^((change(s|log)|history|news|release[-_]?notes|releases|authors|contributors)(\.(md|rst|txt|adoc))?|\.gitignore)$/i;
const BLANK_OR_HEADING = /^(\s*|#+ .*\s*|([-=~^])\2{2,}\s*)$/;
const DEPENDENCY = /^\s*"([^"]+)": *"[^"]*"$/;

/** How a package manager makes a lock file again. With `readsMarkers`, it keeps the versions of both sides. */
export interface LockFile {
  command: string;
  readsMarkers?: boolean;
}

const LOCK_FILES = new Map<string, LockFile>([
  ["package-lock.json", { command: "npm install --package-lock-only --ignore-scripts --no-audit", readsMarkers: true }],
  [
    "pnpm-lock.yaml",
    {
      command:
        "$(command -v pnpm || echo npx --yes pnpm) install --lockfile-only --no-frozen-lockfile --ignore-scripts",
      readsMarkers: true,
    },
  ],
  [
    "yarn.lock",
    {
      command: "YARN_ENABLE_IMMUTABLE_INSTALLS=false $(command -v yarn || echo npx --yes yarn) install",
      readsMarkers: true,
    },
  ],
  ["Cargo.lock", { command: "cargo update --workspace" }],
  ["uv.lock", { command: "uv lock" }],
  ["poetry.lock", { command: "poetry lock" }],
  ["Gemfile.lock", { command: "bundle lock" }],
]);

export function lockFileAt(path: string): LockFile | undefined {
  return LOCK_FILES.get(posix.basename(path));
}

export function resolveRoutinely(path: string, hunk: Hunk): string[] | undefined {
  const name = posix.basename(path);
  if (name === "package.json") return joinDependencies(hunk);
  if (hunk.base.length > 0) return undefined;
  if (name === "go.sum") return [...new Set([...hunk.target, ...hunk.change])].sort();
  return LIST_OF_ENTRIES.test(name) ? joinEntries(hunk) : undefined;
}

/** Headings that both sides begin with, and blank lines that both end with, stand once. */
function joinEntries({ target, change }: Hunk): string[] {
  const isHeading = (index: number): boolean =>
    BLANK_OR_HEADING.test(change[index] ?? "") || /^[-=~^]{3}/.test(change[index + 1] ?? "");
  let shared = 0;
  while (shared < change.length && change[shared] === target[shared] && isHeading(shared)) shared++;
  const isOfOneLineEach = [target, change].every(
    (lines) => lines.slice(shared).filter((line) => line.trim()).length === 1,
  );
  const end =
    isOfOneLineEach && !change.at(-1)?.trim() ? target.findLastIndex((line) => line.trim()) + 1 : target.length;
  return [...target.slice(0, end), ...change.slice(shared)];
}

/** Each side has only added entries of its own. */
function joinDependencies({ base, target, change }: Hunk): string[] | undefined {
  const bare = (lines: string[]): string[] => lines.map((line) => line.replace(/,?\s*$/, ""));
  const [before, ours, theirs] = [bare(base), bare(target), bare(change)];
  const all = [...new Set([...ours, ...theirs])];
  const nameOf = (line: string): string => DEPENDENCY.exec(line)?.[1] ?? "";
  const names = new Set(all.map(nameOf));
  if (names.has("") || names.size < all.length) return undefined;
  if (!before.every((line) => ours.includes(line) && theirs.includes(line))) return undefined;
  const sorted = (lines: string[]): string[] => lines.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "en"));
  const isSorted = [ours, theirs].every((lines) => sorted(lines).join() === lines.join());
  const [, lastComma, lineEnd] = /(,?)[ \t]*(\r?\n)$/.exec(target.at(-1) ?? "") ?? [];
  if (!lineEnd) return undefined;
  return (isSorted ? sorted(all) : all).map(
    (line, index) => `${line}${index < all.length - 1 ? "," : lastComma}${lineEnd}`,
  );
}
