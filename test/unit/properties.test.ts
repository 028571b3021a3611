import * as fc from "fast-check";
import { expect, test } from "vitest";
import { batchItem } from "../../src/context/window/inline.ts";
import { Output } from "../../src/hosts/sandbox/output.ts";
import { replaceOnce } from "../../src/hosts/workspace/edit.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 200 });
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));

test("an edit leaves every byte outside it as it was, in any encoding and with any mix of line endings", () => {
  const bytes = textOf("a", "\n", "\r\n", "\xe9", "\xff\xfe", " ").map((text) => Buffer.from(text, "latin1"));
  return holds(bytes, bytes, textOf("b", "é", "$1", "$&"), (before, after, replacement) => {
    const edited = replaceOnce(Buffer.concat([before, Buffer.from("OLD"), after]), "OLD", replacement);
    expect(edited).toEqual(Buffer.concat([before, Buffer.from(replacement), after]));
  });
});

test("output reads the same however it was split", () =>
  holds(textOf("line\n", "你好", "🐑", "x"), fc.nat(40), (text, at) => {
    const output = new Output();
    for (const piece of [Buffer.from(text).subarray(0, at), Buffer.from(text).subarray(at)]) output.add(piece);
    expect(output.text()).toBe(text.trimEnd());
  }));

test("no text adds an item to a batch", () =>
  holds(textOf("\n", "[", "new", " ", "evt_x]", "[new evt_y]", "\u200b", "[new rpt_z] "), (text) => {
    expect(batchItem("evt_real", text).match(/\[new (evt|rpt)_/g)).toHaveLength(1);
  }));
