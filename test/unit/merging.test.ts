// Conflicts are made by git itself, so that these tests see hunks as they really come.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mergeTexts } from "../../src/hosts/git/three-way.ts";
import { containedHunks, keepsVersions } from "../../src/hosts/merging/containment.ts";
import { MARKER_SIZE, readHunks, sideOf, withHunks, withUsualMarkers } from "../../src/hosts/merging/hunks.ts";
import { recall, remember } from "../../src/hosts/merging/remembered.ts";
import { resolveRoutinely } from "../../src/hosts/merging/routine.ts";
import { readPlainFile } from "../../src/hosts/system/folders.ts";
import * as fc from "../support/fast-check.ts";
import { temporaryFolder } from "../support/temporary.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { numRuns: 300 });
const merged = (base, target, change) =>
  mergeTexts(temporaryFolder(), [target, base, change], ["--diff3", `--marker-size=${MARKER_SIZE}`]);
const conflictOf = async (...sides) => readHunks(await merged(...sides));
/** Lines are parted by "|". */
const text = (short, end = "\n") => short.replaceAll("|", end);

describe("containment", () => {
  const ADDED = ["a|z|", "a|t|z|", "a|c|z|"];
  const AT_END = ["a|", "a|t", "a|c"];
  test.each([
    ["both, in either order", ADDED, "a|c|t|z|", true],
    ["a blank line between them", ADDED, "a|t||c|z|", true],
    ["one side only", ADDED, "a|t|z|", false],
    ["a line twice", ADDED, "a|t|c|c|z|", false],
    ["a line indented", ADDED, "a|t| c|z|", false],
    ["a line moved out of its hunk", ADDED, "a|t|z|c|", false],
    ["a line added at the end", ADDED, "a|t|c|z|y|", false],
    ["the final newline taken away outside the hunk", ADDED, "a|t|c|z", false],
    ["no final newline, as on both sides", AT_END, "a|t|c", true],
    ["a final newline after the hunk", AT_END, "a|t|c|", true],
    ["two lines run together", AT_END, "a|tc", false],
    ["a line that both added, once", ["a|z|", "a|s|t|z|", "a|s|c|z|"], "a|s|t|c|z|", true],
    ["a line that one side removed, left out", ["a|b|z|", "a|z|", "a|b|c|z|"], "a|c|z|", true],
    ["a line that one side removed, brought back", ["a|b|z|", "a|z|", "a|b|c|z|"], "a|b|c|z|", false],
    ["two edits of a line, blended", ["a|f()|", "a|f(t)|", "a|f(c)|"], "a|f(t, c)|", false],
  ])("%s", async (_, sides, resolved, isContained) => {
    for (const end of ["\n", "\r\n"]) {
      const file = await conflictOf(...sides.map((side) => text(side, end)));
      expect([end, containedHunks("f", file, text(resolved, end)) !== undefined]).toEqual([end, isContained]);
    }
  });

  test("other line ends are a change", async () => {
    const file = await conflictOf(...ADDED.map((side) => text(side)));
    for (const resolved of ["a\r\nt\r\nc\r\nz\r\n", "a\nt\r\nc\nz\n", "a\r\nt\nc\nz\n"])
      expect(containedHunks("run.sh", file, resolved)).toBeUndefined();
  });

  test("a comma is free only in JSON", async () => {
    const file = await conflictOf("[\n]\n", "[\n1\n]\n", "[\n2\n]\n");
    const isContained = (path) => containedHunks(path, file, "[\n1,\n2\n]\n") !== undefined;
    expect(["a.json", "a.py"].map(isContained)).toEqual([true, false]);
  });

  test.each([7, 41, 80])("an underline of %i characters is no marker", async (length) => {
    const rule = "=".repeat(length);
    const sides = ["old", "target", "change"].map((name) => `${name}\n${rule}\n${name}.\n\n1\n2\n3\nEnd\n${rule}\n`);
    const file = await conflictOf(...sides);
    expect(["base", "target", "change"].map((side) => sideOf(file, side))).toEqual(sides);
    expect(withUsualMarkers(await merged(...sides))).toContain(`End\n${rule}\n`);
  });

  test("no line that is added, dropped or changed ever counts as contained", () => {
    const sizes = fc.array(fc.tuple(fc.nat(2), fc.nat(2), fc.nat(2), fc.nat(2)), { minLength: 1, maxLength: 3 });
    const ends = fc.constantFrom("\n", "\r\n");
    return holds(sizes, ends, fc.nat(), fc.nat(), (shape, end, at, other) => {
      let next = 0;
      const fresh = (length) => Array.from({ length }, () => `line ${next++}${end}`);
      const file = {
        hunks: shape.map(([base, target, change]) => ({
          base: fresh(base),
          target: fresh(target),
          change: fresh(change + 1),
        })),
        around: [...shape.map((size) => fresh(size[3] + 1)), fresh(1)],
      };
      const both = file.hunks.map(({ target, change }) => [...target, ...change]);
      expect(containedHunks("f", file, withHunks(file, both))).toEqual(both);
      const lines = withHunks(file, both).split(/(?<=\n)/);
      const place = at % lines.length;
      const spoilt = [
        lines.toSpliced(place, 1),
        lines.toSpliced(place, 0, `new${end}`),
        lines.toSpliced(place, 0, `line ${other % next}${end}`),
        lines.with(place, ` ${lines[place]}`),
        lines.with(place, lines[place].replace(end, `;${end}`)),
      ];
      for (const each of spoilt) expect(containedHunks("f", file, each.join(""))).toBeUndefined();
    });
  });

  const entry = (name, version = "1.0") =>
    `[[package]]\nname = "${name}"\nversion = "${name} ${version}"\nsum = "${name}"\n`;
  const lock = (...entries) => [entry("a"), ...entries].join("\n");
  test.each([
    ["has both sides' packages", lock(entry("b"), entry("c")), true],
    ["lacks a side's package", lock(entry("b")), false],
    ["has a third package", lock(entry("b"), entry("c"), entry("d")), false],
    ["has a newer version", lock(entry("b"), entry("c", "1.1")), false],
    ["has lost an old package's checksum", lock(entry("b"), entry("c")).replace('sum = "a"\n', ""), false],
  ])("a lock file that %s", async (_, remade, keeps) => {
    expect(keepsVersions(await conflictOf(lock(), lock(entry("b")), lock(entry("c"))), remade)).toBe(keeps);
  });
});

describe("conflicts that need no judgement", () => {
  async function resolved(path, ...sides) {
    const file = await conflictOf(...sides);
    expect(file.hunks).not.toEqual([]);
    const hunks = file.hunks.map((hunk) => resolveRoutinely(path, hunk));
    if (hunks.includes(undefined)) return undefined;
    expect(containedHunks(path, file, withHunks(file, hunks))).toBeDefined();
    return withHunks(file, hunks);
  }

  const MD = (top) => `# Changelog||${top}## 1.0||- First|`;
  const RST = (top) => `${top}Version 8.1|-----------||-   First|`;
  const NEXT = "Version 8.2|-----------||";
  test.each([
    ["CHANGELOG.md", MD, "## Next||- t||", "## Next||- c||", "## Next||- t|- c||"],
    ["CHANGELOG.md", MD, "### Added||- t||", "### Fixed||- c||", "### Added||- t||### Fixed||- c||"],
    [
      "CHANGELOG.md",
      MD,
      "### Added||- t||### Fixed||- f||",
      "### Added||- c||",
      "### Added||- t|- c||### Fixed||- f||",
    ],
    ["CHANGELOG.md", MD, "### Added||- t||### Fixed||- f||", "### Added||- c||### Gone||- g||", undefined],
    // An entry does not slip into a release that was made without it.
    ["CHANGELOG.md", (top) => `## Next||${top}- Old|`, "## 1.1||", "- c|", "- c||## 1.1||"],
    ["CHANGES.rst", RST, `${NEXT}-   t||`, `${NEXT}-   c||`, `${NEXT}-   t|-   c||`],
    ["CHANGES.rst", RST, `${NEXT}-   t|    more||`, `${NEXT}-   c||`, `${NEXT}-   t|    more||-   c||`],
    ["CHANGES.rst", RST, "===|8.3|===||t||", "===|8.2|===||c||", "===|8.3|===||t||===|8.2|===||c||"],
    ["docs/.gitignore", (more) => `dist|${more}`, "*.log|", ".env|", "*.log|.env|"],
    ["src/history.py", MD, "t|", "c|", undefined],
  ])("%s, case %#", async (path, around, target, change, both) => {
    for (const end of ["\n", "\r\n"]) {
      const whole = (part) => text(around(part), end);
      expect(await resolved(path, ...["", target, change].map(whole))).toBe(both && whole(both));
    }
  });

  test("a changelog's entry that both have reworded needs judgement", async () => {
    expect(await resolved("CHANGELOG.md", "- a\n", "- b\n", "- c\n")).toBeUndefined();
  });

  const manifest = (dependencies) => `${JSON.stringify({ name: "shop", dependencies }, null, 2)}\n`;
  test.each([
    [{ z: "1" }, { b: "1", z: "1" }, { a: "1", z: "1" }, { a: "1", b: "1", z: "1" }],
    [{ a: "1" }, { a: "1", c: "1" }, { a: "1", b: "1" }, { a: "1", b: "1", c: "1" }],
    [{}, { b: "1" }, { a: "1" }, { a: "1", b: "1" }],
    [undefined, { b: "1" }, { a: "1" }, { a: "1", b: "1" }],
    [{ a: "1" }, { a: "1", b: "1" }, { a: "1", b: "2" }, undefined],
    [{ a: "1" }, { a: "2" }, { a: "1", b: "1" }, undefined],
    [{ a: "1", z: "1" }, { z: "1" }, { a: "2", z: "1" }, undefined],
  ])("package.json with %j, then %j and %j", async (base, target, change, both) => {
    expect(await resolved("package.json", ...[base, target, change].map(manifest))).toBe(both && manifest(both));
  });

  test("go.sum has each line once, in Go's order", async () => {
    const sums = (...modules) => modules.map((each) => `x.org/${each} h1:A=\nx.org/${each}/go.mod h1:B=\n`).join("");
    const [early, late] = [
      ["a v1.9.0-rc.1", "a v1.9.0", "a/b v1.0.0"],
      ["a v1.10.0", "a-b v1.0.0", "a/b v1.0.0"],
    ];
    expect(await resolved("go.sum", "", sums(...late), sums(...early))).toBe(
      sums("a v1.9.0-rc.1", "a v1.9.0", "a v1.10.0", "a-b v1.0.0", "a/b v1.0.0"),
    );
  });
});

test("a resolution is remembered for either order of the sides, without its words, and for no other conflict", () => {
  const source = { folder: temporaryFolder() };
  const hunk = { base: [], target: ["secret\n"], change: ["other\n"] };
  remember(source, hunk, ["invented\n"]);
  expect([recall(source, hunk), existsSync(join(source.folder, "resolutions"))]).toEqual([undefined, false]);
  const resolved = ["other\n", "\n", "secret\n"];
  remember(source, hunk, resolved);
  const alike = [hunk, { ...hunk, target: hunk.change, change: hunk.target }];
  const unlike = [
    { ...hunk, base: ["old\n"] },
    { ...hunk, change: ["other \n"] },
  ];
  expect([...alike, ...unlike].map((each) => recall(source, each))).toEqual([resolved, resolved, undefined, undefined]);
  const [name] = readdirSync(join(source.folder, "resolutions"));
  expect(readFileSync(join(source.folder, "resolutions", name), "utf8")).not.toMatch(/secret|other/);
});

test("another clone's file is read only if it is small and plain, with no link on the way", async () => {
  const root = temporaryFolder();
  mkdirSync(join(root, "real"));
  writeFileSync(join(root, "real/file"), "text");
  writeFileSync(join(root, "large"), "too much text");
  symlinkSync("real", join(root, "folder-link"));
  symlinkSync("real/file", join(root, "file-link"));
  expect(String(await readPlainFile(root, "real/file", 10))).toBe("text");
  for (const path of ["folder-link/file", "file-link", "real", "large", "missing"])
    expect([path, await readPlainFile(root, path, 10)]).toEqual([path, undefined]);
});
