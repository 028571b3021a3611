// Which tests no longer run. One that was moved or renamed still does. Pure.

import type { TestReport } from "../reports/formats.ts";
import { decode, type Edit, indentOf } from "./edits.ts";

/** A test or a suite, as its file has it. */
interface Declaration {
  title: string;
  /** The line that names it, less the name, and those that are indented under it. */
  lines: string[];
}

const TITLE = /^[^"'`]*?\b(?:def|func|fn|void|class) +(\w+)|^[^"'`]*\( *(["'`])(.+?)\2/;
const MOST_LINES = 2000;

export function lostTests(before: TestReport, after: TestReport | undefined, edits: Edit[]): string[] {
  const [old, now] = [testsIn(before), testsIn(after)];
  const passed = new Set(before.passed);
  const fresh = Map.groupBy(now.difference(old), stemOf);
  const unmoved = [...old.difference(now)].filter((test) => passed.has(test) && !fresh.get(stemOf(test))?.pop());
  if (unmoved.length === 0) return [];

  const [were, are] = [declarationsIn(edits, "before"), declarationsIn(edits, "after")];
  const newcomers = [...fresh].map(([stem, tests]) => ({ tests, lines: new Set(declarationOf(stem, are)?.lines) }));
  return unmoved.filter((test) => {
    const was = declarationOf(stemOf(test), were);
    const renamed =
      was && newcomers.find(({ tests, lines }) => tests.length > 0 && was.lines.every((line) => lines.has(line)));
    return !renamed?.tests.pop();
  });
}

/** Its own name, without its file or suite. */
export function titleOf(test: string): string {
  return test.split(" > ").at(-1) as string;
}

/** Some runners report a suite beside its tests. */
export function withoutSuites(names: string[]): string[] {
  const suites = new Set(names.map((name) => name.split(" > ").slice(0, -1).join(" > ")));
  return names.filter((name) => !suites.has(name));
}

function testsIn(report: TestReport | undefined): Set<string> {
  return new Set(withoutSuites([...(report?.passed ?? []), ...(report?.failed ?? [])]));
}

/** The cases of one test share it. */
function stemOf(test: string): string {
  return titleOf(test).replace(/\[.*\]$|(?<=^Test\w*)\/.*| \(\d+\)$/s, "");
}

/** Some runners put the titles of its suites before a test's own. */
function declarationOf(stem: string, all: Declaration[]): Declaration | undefined {
  return all
    .filter(({ title }) => ` ${stem}`.endsWith(` ${title}`))
    .toSorted((a, b) => b.title.length - a.title.length)[0];
}

function declarationsIn(edits: Edit[], side: "before" | "after"): Declaration[] {
  return edits.flatMap((edit) => {
    const rows = decode(edit[side] ?? "")
      .split("\n")
      .filter((row) => row.trim());
    return rows.flatMap((row, index) => {
      const [, name, , quoted] = TITLE.exec(row.slice(0, 500)) ?? [];
      const title = name ?? quoted;
      if (title === undefined) return [];
      const body: string[] = [];
      for (let next = index + 1; indentOf(rows[next] ?? "") > indentOf(row) && body.length < MOST_LINES; next++)
        body.push(rows[next] as string);
      return { title, lines: [row.replace(title, ""), ...body].map((line) => line.trim()) };
    });
  });
}
