// Accepted records and protected paths change only by an amendment. Pure.

import { posix } from "node:path";
import { expand } from "brace-expansion";
import ignore from "ignore";

import type { RecordRef } from "../../core/records.ts";
import { citeRecord } from "../../core/records.ts";
import { listed } from "../../core/text.ts";

/** The patterns are those of .gitignore, so the last one that covers a file decides. */
export function guardedAmong(files: string[], records: RecordRef[], patterns: string[]): string[] {
  const rules = patterns.map(ruleOf);
  const isProtected = (file: string): boolean => rules.findLast(({ covers }) => covers(file))?.isException === false;
  return files.flatMap((file) => {
    const record = records.find(({ path }) => path === file);
    if (record) return `the accepted record ${citeRecord(record)}`;
    return isProtected(file) ? `the protected path ${file}` : [];
  });
}

/** Each pattern is matched alone, since git would allow no exception inside a folder that is covered. */
function ruleOf(typed: string): { isException: boolean; covers(file: string): boolean } {
  const isException = typed.startsWith("!");
  // A symbolic link or a submodule is a file to git, and `billing/` must cover that too.
  const pattern = posix.normalize(`/${typed.slice(isException ? 1 : 0).replaceAll("\\", "/")}`).replace(/\/$/, "");
  const isFromTop = /[\\/]./.test(typed);
  const glob = isFromTop ? pattern : `**${pattern}`;
  // Git knows neither `{a,b}` nor `@(a|b)`. The latter is taken as `*`, which protects too much rather than nothing.
  const expanded = expand(isException ? glob : glob.replace(/[@+!?*]\([^/]*\)/g, "*"));
  // A folder may well be named `[id]` or `{{name}}`, so each pattern also stands for itself.
  const lines = [glob, ...expanded].flatMap((each) => [each, each.replace(/[[ ]/g, "\\$&")]);
  const matcher = ignore({ ignoreCase: process.platform === "darwin" }).add(lines);
  return { isException, covers: (file) => matcher.ignores(file) };
}

export function refusalOver(names: string[]): string {
  return (
    `It changes ${listed(names.slice(0, 10))}, which only an amendment may do. Undo that part. ` +
    "If the task cannot be done without it, report `abandoned` and name it: the person can then ask for an amendment."
  );
}
