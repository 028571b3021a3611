// Rust keeps tests in the file that they test, so such a file's change is taken as two. Pure.

import type { Edit } from "./edits.ts";

const TEST_MODULES = /^#\[cfg\(test\)\]\s+(?:pub )?mod \w+ \{$[\s\S]*?^\}$\n?/gm;

export function mayHoldTests(path: string): boolean {
  return path.endsWith(".rs");
}

export function splitEdit({ path, before, after }: Edit): { source: Pick<Edit, "path" | "undone">[]; tests: Edit[] } {
  const [oldTests, newTests] = [before, after].map((text) => text?.match(TEST_MODULES)?.join(""));
  const [oldCode, newCode] = [before, after].map((text) => text?.replace(TEST_MODULES, "").trimEnd());
  if (oldTests === newTests) return { source: [{ path }], tests: [] };
  const joined = (code?: string, tests = ""): string | undefined =>
    before === undefined || after === undefined ? undefined : `${code}\n\n${tests}`;
  return {
    source: oldCode === newCode ? [] : [{ path, undone: joined(oldCode, newTests) }],
    // A new file stays for the old tests' run, since its source is needed there.
    tests: [
      { path, before: oldTests, after: newTests, undone: before === undefined ? newCode : joined(newCode, oldTests) },
    ],
  };
}

/** `at` lines of the file's new text come before the one in question. */
export function isInInlineTests({ path, after = "" }: Edit, at: number): boolean {
  const linesIn = (text: string): number => text.split("\n").length - 1;
  return (
    mayHoldTests(path) &&
    [...after.matchAll(TEST_MODULES)].some(({ 0: tests, index }) => {
      const start = linesIn(after.slice(0, index));
      return at >= start && at < start + linesIn(tests);
    })
  );
}
