import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { stayConnected } from "../../src/channels/common/connection.ts";
import { readLimited } from "../../src/channels/common/download.ts";
import { requiredSecret } from "../../src/channels/common/env.ts";
import { parseMarkdown, plainText, tableText } from "../../src/channels/common/markdown.ts";
import { splitMarkdown } from "../../src/channels/common/split.ts";
import { loadOptional } from "../../src/core/optional.ts";
import { redact } from "../../src/core/secrets.ts";
import * as fc from "../support/fast-check.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { until } from "../support/until.ts";

describe("splitting", () => {
  test("a code block that is cut is closed, and opened again with its language", () => {
    const code = ["const first = 1;", "const second = 2;", "const third = 3;"];
    expect(splitMarkdown(["Look:", "```ts", ...code, "```", "Done."].join("\n"), 50)).toEqual([
      "Look:\n```ts\nconst first = 1;\nconst second = 2;\n```",
      "```ts\nconst third = 3;\n```\nDone.",
    ]);
  });

  test("a long line is cut between words, or else between characters", () => {
    expect(splitMarkdown("one two three four five six", 20)).toEqual(["one two three four ", "five six"]);
    expect(splitMarkdown("👩‍🌾".repeat(5), 17)).toEqual(["👩‍🌾".repeat(3), "👩‍🌾".repeat(2)]);
  });

  test("any text fits, as the platform measures it, and keeps every character", () => {
    const unit = fc.constantFrom("a", "word ", "&", "羊", "🐑", "\n", "\n```\n", "\n````\n", "\u0301", "x".repeat(70));
    const measure = (part) => part.replaceAll("&", "&amp;").length;
    const content = (text) => text.replace(/[\s`]/g, "");
    return fc.assert(
      fc.property(
        fc.string({ unit, maxLength: 200, size: "max" }),
        fc.integer({ min: 80, max: 200 }),
        (text, limit) => {
          const parts = splitMarkdown(text, limit, measure);
          expect(parts.filter((part) => measure(part) > limit || !part.isWellFormed())).toEqual([]);
          expect(content(parts.join(""))).toBe(content(text));
        },
      ),
    );
  });
});

test("HTML and link definitions in Markdown stay text, and a table lines up", () => {
  const [html, definition, table] = parseMarkdown(
    "<b>x</b>\n\n[a]: b\n\n|k|v|\n|-|-|\n|long|[1](http://a.b)|",
  ).children;
  expect([html.type, plainText(html), plainText(definition)]).toEqual(["paragraph", "<b>x</b>", "[a]: b"]);
  expect(tableText(table)).toBe("k     v\nlong  1 (http://a.b)");
});

test("an outage is told once it persists, once, and is cleared when it ends", async () => {
  const inbox = new MemoryInbox();
  const stop = new AbortController();
  let attempts = 0;
  stayConnected("Chat", inbox, stop.signal, async (working) => {
    if (++attempts <= 3) throw new Error(`Fault ${attempts}.`);
    working();
    stop.abort();
  });
  await until("the connection", () => inbox.isWell);
  expect(inbox.problems).toEqual(["Drover gets no news from Chat, and keeps trying. Fault 3."]);
  expect(attempts).toBe(4);
});

test("a missing variable is named, and a token is kept secret", () => {
  expect(() => requiredSecret({ TOKEN: " " }, "TOKEN", "the token")).toThrow("TOKEN is not set. Set it to the token.");
  expect(redact(requiredSecret({ TOKEN: "a-long-enough-token\n" }, "TOKEN", "the token"))).toBe("[secret withheld]");
});

test("a file of more than 10 MB is refused", async () => {
  const megabytes = (amount) => Readable.from(Array(amount).fill(Buffer.alloc(1024 * 1024)));
  expect((await readLimited(megabytes(10))).length).toBe(10 * 1024 * 1024);
  await expect(readLimited(megabytes(11))).rejects.toMatchObject({ code: "too_large" });
});

test("a missing package gives the command that installs it", async () => {
  const missing = "not-installed";
  await expect(loadOptional("Chat", "chat-sdk@1", () => import(missing))).rejects.toThrow("npm install chat-sdk@1");
});
