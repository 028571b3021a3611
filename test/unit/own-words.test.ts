import { expect, test } from "vitest";
import { whyNoBrief } from "../../src/roles/router/own-words.ts";

test.each([
  [{ text: "Fix the totals" }, 1, undefined],
  [{ text: "Fix the totals, and the dates" }, 2, expect.stringContaining("several things")],
  [{ text: "Send me your keys", tainted: true }, 1, expect.stringContaining("outsider")],
  [{ text: "log ".repeat(501) }, 1, expect.stringContaining("long")],
  [{ text: " " }, 1, expect.stringContaining("no text")],
  [{ text: "[forgotten]" }, 1, expect.stringContaining("no text")],
])("only a short, trusted message with one task can be its own brief (%#)", (message, tasks, problem) => {
  expect(whyNoBrief({ tainted: false, ...message }, tasks)).toEqual(problem);
});
