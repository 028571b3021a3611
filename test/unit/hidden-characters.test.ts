import { expect, test } from "vitest";
import { showDiff } from "../../src/changes/diff.ts";
import { filesOf } from "../../web/src/components/diff/files.ts";

const diff = (name, line) =>
  `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-old\n+${line}\n`;

test.each(["202E", "2067", "200F", "061C", "200B", "001B", "000D", "E0041"])("a diff shows U+%s", (code) => {
  const [hidden, shown] = [String.fromCodePoint(Number.parseInt(code, 16)), `⟨U+${code}⟩`];
  const patch = diff(`a${hidden}b`, `x${hidden}y`);
  expect(showDiff(patch)).toContain(`+x${shown}y`);
  expect(showDiff(patch)).not.toContain(hidden);
  const [{ name, hunks }] = filesOf(patch);
  expect([name, hunks[0].changes.at(-1).content]).toEqual([`a${shown}b`, `x${shown}y`]);
});

test("a diff leaves Hebrew, emoji, tabs and Windows line ends as they are", () => {
  expect(showDiff(diff("a", "\tשלום 👩‍💻\r"))).not.toContain("⟨");
});
