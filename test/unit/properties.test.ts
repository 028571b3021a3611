import * as fc from "fast-check";
import { expect, test } from "vitest";
import { batchItem } from "../../src/context/inline.ts";
import { callsIn, messagesOf, shrink } from "../../src/context/window.ts";
import { Output } from "../../src/hosts/sandbox/output.ts";
import { replaceOnce } from "../../src/hosts/workspace/edit.ts";
import { estimateTokens } from "../../src/model/prices.ts";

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

test("a shrunken window is smaller, keeps each call with its result, and keeps the brief and corrections", () => {
  const exchange = fc.record({
    mail: fc.constantFrom(undefined, "correction", "result", "note"),
    sizes: fc.array(fc.nat(3000), { maxLength: 3 }),
  });
  return holds(fc.array(exchange, { maxLength: 30, size: "max" }), fc.nat(5000), (exchanges, tokens) => {
    const window = [{ id: "ent_0", kind: "mail", mail: "brief", text: "The brief." }];
    for (const [turn, { mail, sizes }] of exchanges.entries()) {
      const calls = sizes.map((_, index) => ({
        type: "tool-call",
        toolCallId: `${turn}.${index}`,
        toolName: "bash",
        input: {},
      }));
      window.push({ id: `ent_${turn}`, kind: "answer", message: { role: "assistant", content: calls } });
      window.push(
        ...sizes.map((size, index) => ({
          id: "ent_r",
          kind: "result",
          call: `${turn}.${index}`,
          tool: "bash",
          ok: true,
          text: "x".repeat(size),
        })),
      );
      if (mail) window.push({ id: "ent_m", kind: "mail", mail, text: `${mail} ${turn}` });
    }
    const smaller = shrink(window, tokens);
    fc.pre(smaller !== undefined);

    const orders = (entries) => entries.filter(({ mail }) => mail === "brief" || mail === "correction");
    expect(estimateTokens(smaller)).toBeLessThan(estimateTokens(window));
    expect(orders(smaller)).toEqual(orders(window));
    const messages = messagesOf(smaller);
    expect(messages[0].role).toBe("user");
    for (const [index, message] of messages.entries()) {
      const results = messages[index + 1]?.role === "tool" ? messages[index + 1].content : [];
      expect(results.map(({ toolCallId }) => toolCallId)).toEqual(callsIn(message).map(({ id }) => id));
    }
  });
});
