import { applyPatch, structuredPatch } from "diff";
import { expect, test } from "vitest";
import { showDiff } from "../../src/changes/diff.ts";
import { interdiff } from "../../src/changes/review/interdiff.ts";
import { splitPatch } from "../../src/core/patches.ts";
import * as fc from "../support/fast-check.ts";

function patchOf(path, before, after, blob = "1111111") {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 3 });
  const rows = hunks.flatMap((h) => [`@@ -${h.oldStart},${h.oldLines} +${h.newStart},${h.newLines} @@`, ...h.lines]);
  return [`diff --git a/${path} b/${path}`, `index ${blob}..2222222 100644`, ...rows].join("\n");
}

test.each([
  ["a/a b/c b/a b/c", "a b/c", "a b/c"],
  ['"a/é \\"x\\"\\t\\001" "b/é \\"x\\"\\t\\001"', 'é "x"\t\x01', 'é "x"\t\x01'],
  ['a/old "b/n\\\\w"\nrename from old\nrename to "n\\\\w"', "n\\w", "old"],
])("the names in %j are read", (names, path, formerPath) => {
  expect(splitPatch(`diff --git ${names}`)).toMatchObject([{ path, formerPath }]);
});

test("a diff is said to be cut only if it is", () => {
  const patch = patchOf("a", "1\nwait…\n", "2\nwait…\n");
  expect(showDiff(patch)).not.toContain("too large");
  expect(showDiff(patch, true)).toContain("too large");
});

test("what has changed since a revision turns that revision's file into the later one", async () => {
  const base = Array.from({ length: 60 }, (_, index) => `line ${index}\n`);
  const edit = fc.tuple(fc.nat(60), fc.nat(3), fc.constantFrom("", "x\n", "y\nz\n"));
  const file = fc
    .array(edit, { maxLength: 4 })
    .map((all) => all.reduce((lines, each) => lines.toSpliced(...each), base).join(""));
  await fc.assert(
    fc.property(file, file, (earlier, later) => {
      fc.pre(earlier !== later && earlier !== base.join(""));
      const [was, is] = [earlier, later].map((text) =>
        text === base.join("") ? "" : patchOf("a", base.join(""), text),
      );
      const [{ body }] = splitPatch(interdiff(was, is).diff);
      expect(applyPatch(earlier, `${body}\n`)).toBe(later);
    }),
  );
});

test("a file whose base has changed is given whole, and a new file that is gone is named", () => {
  const later = patchOf("a", "0\n", "2\n", "3333333");
  const earlier = `${patchOf("a", "1\n", "2\n")}\ndiff --git a/b b/b\nnew file mode 100644\n@@ -0,0 +1 @@\n+b`;
  expect(interdiff(earlier, later)).toEqual({ diff: later, whole: ["a"], undone: ["b"] });
});
