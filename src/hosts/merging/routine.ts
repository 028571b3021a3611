// Conflicts that need no judgement. Pure.

import { posix } from "node:path";
import type { Hunk } from "./hunks.ts";

const LIST_OF_ENTRIES =
  /^((change(s|log)|history|news|release[-_]?notes|releases|authors|contributors)(\.(md|rst|txt|adoc))?|\.gitignore)$/i;
const HEADING = /^#+ /;
const RULE = /^([-=~^])\1{2,}\s*$/;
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
  if (name === "package.json") return joinLists(hunk);
  if (hunk.base.length > 0) return undefined;
  if (name === "go.sum") return [...new Set([...hunk.target, ...hunk.change])].sort(inGoOrder);
  return LIST_OF_ENTRIES.test(name) ? joinEntries(hunk) : undefined;
}

/** By module, and then by version, with a pre-release before its release. */
function inGoOrder(first: string, second: string): number {
  const keyOf = (line: string): string => {
    const [module, version = ""] = line.split(" ");
    const padded = version.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
    return `${module} ${padded.replace(/^v[\d.]+(?![\d.-])/, "$&~")}`;
  };
  return keyOf(first) < keyOf(second) ? -1 : 1;
}

/** Headings that both sides begin with stand once, and each entry stays under the heading that it was written under. */
function joinEntries({ target, change }: Hunk): string[] | undefined {
  const isBlank = (line: string): boolean => !line.trim();
  const isHeading = (line: string, index: number, lines: string[]): boolean =>
    !isBlank(line) && (HEADING.test(line) || RULE.test(line) || RULE.test(lines[index + 1] ?? ""));
  let shared = 0;
  const isShared = (line = ""): boolean =>
    line === target[shared] && (isBlank(line) || isHeading(line, shared, change));
  while (isShared(change[shared])) shared++;
  // A rule that stands above a title belongs to it.
  if (RULE.test(change[shared - 1] ?? "") && isBlank(change[shared - 2] ?? "")) shared--;
  const [start, ours, theirs] = [target.slice(0, shared), target.slice(shared), change.slice(shared)];
  const [ourHeading, theirHeading] = [ours.findIndex(isHeading), theirs.findIndex(isHeading)];
  const beginsWithHeading = theirHeading >= 0 && theirs.slice(0, theirHeading).every(isBlank);
  if (beginsWithHeading) return [...target, ...theirs];
  if (ourHeading >= 0 && theirHeading >= 0) return undefined;

  const entries = ourHeading < 0 ? ours : ours.slice(0, ourHeading);
  const later = ours.slice(entries.length);
  const isOfOneLineEach = [entries, theirs].every((lines) => lines.filter((line) => !isBlank(line)).length === 1);
  const endsBlank = isBlank(theirs.at(-1) ?? "");
  const end = isOfOneLineEach && endsBlank ? entries.findLastIndex((line) => !isBlank(line)) + 1 : entries.length;
  const gap = later.length > 0 && !endsBlank ? [target[0]?.endsWith("\r\n") ? "\r\n" : "\n"] : [];
  return [...start, ...entries.slice(0, end), ...theirs, ...gap, ...later];
}

/** Both sides may have begun the same list, whose braces are then in the hunk too. */
function joinLists(hunk: Hunk): string[] | undefined {
  const { base, target, change } = hunk;
  const from = target.findIndex((line) => /: *\{\s*$/.test(line)) + 1;
  if (from === 0) return joinDependencies(hunk);
  const to = target.findIndex((line, index) => index >= from && /^\s*\}/.test(line));
  const [head, tail] = [target.slice(0, from), to < 0 ? [] : target.slice(to)];
  const inner = (lines: string[]): string[] => lines.slice(from, lines.length - tail.length);
  const isAlike = [...head, ...inner(change), ...tail].join("") === change.join("");
  const isNew = base.every((line) => /\{\},?\s*$/.test(line) || [...head, ...tail].map(bare).includes(bare(line)));
  const joined = isAlike && isNew && joinDependencies({ base: [], target: inner(target), change: inner(change) });
  return joined ? [...head, ...joined, ...tail] : undefined;
}

function bare(line: string): string {
  return line.replace(/,?\s*$/, "");
}

/** Each side has only added entries of its own. */
function joinDependencies({ base, target, change }: Hunk): string[] | undefined {
  const [before, ours, theirs] = [base.map(bare), target.map(bare), change.map(bare)];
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
