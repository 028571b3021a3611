import { expect, test } from "vitest";
import { batchItem } from "../../src/context/window/inline.ts";
import { replace } from "../../src/hosts/files/edit.ts";
import { asBytes, asText } from "../../src/hosts/files/text-file.ts";
import { Output } from "../../src/hosts/sandbox/output.ts";
import * as fc from "../support/fast-check.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { numRuns: 200 });
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));

test("an edit leaves every byte outside it as it was, in any encoding and with any mix of line ends", () => {
  const around = textOf("a", "\n", "\r\n", "\r", "é", " ");
  const encoders = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(text, "latin1"),
    (text) => Buffer.from(`\uFEFF${text}`),
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  );
  return holds(encoders, around, around, textOf("b", "$1", "$&"), (encode, before, after, replacement) => {
    const file = asText(encode(`${before}OLD${after}OLD`));
    const { text } = replace(file.text, { old: "OLD", new: replacement, all: true });
    expect(asBytes({ ...file, text })).toEqual(encode(before + replacement + after + replacement));
  });
});

test("output reads the same however it was split", () =>
  holds(textOf("line\n", "你好", "🐑", "x"), fc.nat(40), async (text, at) => {
    const output = new Output();
    for (const piece of [Buffer.from(text).subarray(0, at), Buffer.from(text).subarray(at)]) output.add(piece);
    expect(await output.text()).toBe(text.trimEnd());
  }));

test("no text adds an item to a batch", () =>
  holds(textOf("\n", "[", "new", " ", "evt_x]", "[new evt_y]", "\u200b", "[new rpt_z] "), (text) => {
    expect(batchItem("evt_real", text).match(/\[new (evt|rpt)_/g)).toHaveLength(1);
  }));

test.each([
  ["a\tb\n10%\r50%\r100%\nc\td", "a\tb\n100%\nc\td"],
  ["1%\r9%\nFAIL a\n\u001bc\u001b[2Jok\n1%\r2%", "9%\nFAIL a\nok\n2%"],
  ["one 0\ntwo 0\n\u001b[2Aone 9\ntwo 9\nend", "one 9\ntwo 9\nend"],
  [`${"x".repeat(500)}\nlong text\r\u001b[Kok\r\n`, `${"x".repeat(500)}\nok`],
])("output is shown as a terminal would end up showing it, case %#", async (printed, shown) => {
  const output = new Output();
  output.add(Buffer.from(printed));
  expect(await output.text()).toBe(shown);
});

test.each([
  ['tr -d "\r"\n', "tr -d", "set -e\ntr -d", 'set -e\ntr -d "\r"\n'],
  ["a\rb\r", "a\nb", "c\nd", "c\rd\r"],
  ["a\r\nb\nc", "b", "x\ny", "a\r\nx\ny\nc"],
])("an edit of %j takes the line end of its own line", (text, old, inserted, edited) => {
  expect(replace(text, { old, new: inserted }).text).toBe(edited);
});

test("an edit across mixed line ends is refused", () => {
  expect(() => replace("a\r\nb\nc", { old: "a\nb\nc", new: "x" })).toThrow("mixed line ends");
});
