// Which tests no longer run. One that was moved or renamed still does. Pure.

import type { TestReport } from "../reports/formats.ts";
import { decode, type Edit, indentOf, rowsOf, wordsOf } from "./edits.ts";

/** A test or a suite, as its file has it. */
interface Declaration {
  title: string;
  /** Those of the lines that are indented under its title. */
  words: Set<string>;
}

const TITLE = /^[^"'`]*?\b(?:def|func|fn|void|class) +(\w+)|^[^"'`]*\( *(["'`])(.+?)\2/;
const MOST_LINES = 2000;
/** Of its words, a renamed test keeps this share. */
const KEPT_BY_A_RENAME = 0.7;
/** Beyond so many, looking for renames would take too long. */
const MOST_RENAMES = 300;

export function lostTests(before: TestReport, after: TestReport | undefined, edits: Edit[]): string[] {
  const [old, now] = [testsIn(before), testsIn(after)];
  // In a run that was cut short, a failure may stand for a whole file.
  const known = before.isIncomplete ? old.intersection(new Set(before.passed)) : old;
  const fresh = Map.groupBy(now.difference(old), stemOf);
  const unmoved = [...known.difference(now)].filter((test) => !fresh.get(stemOf(test))?.pop());
  if (unmoved.length === 0 || unmoved.length > MOST_RENAMES) return unmoved;

  const [were, are] = [declarationsIn(edits, "before"), declarationsIn(edits, "after")];
  const newcomers = [...fresh].map(([stem, tests]) => ({ tests, words: declarationOf(stem, are)?.words ?? new Set() }));
  return unmoved.filter((test) => {
    const was = declarationOf(stemOf(test), were)?.words;
    // One that still stands there has been switched off.
    if (!was?.size || declarationOf(stemOf(test), are)) return true;
    const isAlike = (words: Set<unknown>): boolean => was.intersection(words).size >= was.size * KEPT_BY_A_RENAME;
    return !newcomers.find(({ tests, words }) => tests.length > 0 && isAlike(words))?.tests.pop();
  });
}

/** Those of these tests whose own lines the edits add, alter or remove. */
export function editedAmong(tests: string[], edits: Edit[]): string[] {
  const sides = [declarationsIn(edits, "before"), declarationsIn(edits, "after")];
  return tests.filter((test) => {
    const [was, is] = sides.map((all) => declarationOf(stemOf(test), all)?.words ?? new Set()) as [
      Set<string>,
      Set<string>,
    ];
    return was.symmetricDifference(is).size > 0;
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
  return titleOf(test).replace(/\[.*\]$|(?<=^Test\w*)\/.*| \(\d+\)$|(?<=^\w+)\(.*\)$/s, "");
}

/** Some runners put the titles of its suites before a test's own. */
function declarationOf(stem: string, all: Map<string, Declaration>): Declaration | undefined {
  const endings = stem.split(" ").map((_, index, words) => words.slice(index).join(" "));
  return endings.map((ending) => all.get(ending)).find(Boolean);
}

function declarationsIn(edits: Edit[], side: "before" | "after"): Map<string, Declaration> {
  const all = edits.flatMap((edit) => {
    const rows = rowsOf(edit[side]).map(decode);
    return rows.flatMap((row, index) => {
      const [, name, , quoted] = TITLE.exec(row.slice(0, 500)) ?? [];
      const title = name ?? quoted;
      if (title === undefined) return [];
      const body: string[] = [];
      for (let next = index + 1; indentOf(rows[next] ?? "") > indentOf(row) && body.length < MOST_LINES; next++)
        body.push(rows[next] as string);
      return { title, words: wordsOf(body.join("\n") || row.replace(title, "")) };
    });
  });
  return new Map(all.map((each) => [each.title, each]));
}
