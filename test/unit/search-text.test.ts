import { expect, test } from "vitest";
import { periodsIn } from "../../src/context/search/periods.ts";
import { postingsOf } from "../../src/context/search/postings.ts";
import { snippetOf } from "../../src/context/search/snippet.ts";
import * as fc from "../support/fast-check.ts";

const NOW = new Date("2026-03-10T09:00:00Z");
const dayOf = (minute) => new Date(minute * 60_000).toISOString().slice(0, 10);

test.each([
  ["on 8 May, 2023", "2023-05-08 2023-05-09"],
  ["May 8th 2023", "2023-05-08 2023-05-09"],
  ["2023-05-08", "2023-05-08 2023-05-09"],
  ["2023年5月8日的会", "2023-05-08 2023-05-09"],
  ["Dec 2024", "2024-12-01 2025-01-01"],
  ["in 2022", "2022-01-01 2023-01-01"],
  ["in May", "2026-05-01 2026-06-01"],
  ["十一月的决定", "2026-11-01 2026-12-01"],
  ["yesterday", "2026-03-09 2026-03-10"],
  ["we may march on port 2048, Jan", undefined],
])("the date in %j is %s", (text, expected) => {
  const [period] = periodsIn(text, NOW).periods;
  expect(period && `${dayOf(period.from)} ${dayOf(period.to)}`).toBe(expected);
});

test.each([
  ["GitHub", "github"],
  ["e-mail", "email"],
  ["Café", "cafe"],
  ["ＡＰＩ", "api"],
  ["调用parseConfig失败", "parse_config"],
  ["config.retryLimit", "retryLimit"],
  ["https://example.com/docs/setup.md", "setup.md"],
  ["3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39", "3f2a9c1"],
  ["see setup#proxy", "setup"],
  ["retries++", "retry"],
  ["react@19.3.1", "19.3.1"],
])("%j shares a term with %j", (text, query) => {
  const held = postingsOf(text).weights;
  expect([...postingsOf(query).weights.keys()].some((term) => held.has(term))).toBe(true);
});

test("a huge text keeps a bounded number of short terms, and words before numbers", () => {
  const numbers = Array.from({ length: 7000 }, (_, index) => index).join(" ");
  const terms = [
    ...postingsOf(`${numbers} segfault ${"a/".repeat(9000)} ${numbers.replaceAll(" ", "0 ")}`).weights.keys(),
  ];
  expect(terms).toHaveLength(2000);
  expect(terms).toContain("segfault");
  expect(Math.max(...terms.map((term) => term.length))).toBeLessThanOrEqual(80);
});

test("a snippet is the stretch with most of the words", () => {
  const filler = "nothing to see here ".repeat(20);
  const text = `A retry. ${filler}We chose\nretries with backoff because of load. ${filler}`;
  expect(snippetOf(text, "retry backoff", 60)).toMatch(/^….*We chose retries with backoff because.*…$/);
  expect(snippetOf(text, "absent", 20)).toBe("A retry. nothing…");
  expect(snippetOf(`${"今天天气很好".repeat(40)}重试逻辑改了${"明天下雨".repeat(40)}`, "重试", 20)).toContain(
    "重试逻辑",
  );
});

test("a snippet fits its length and splits no character", async () => {
  const texts = fc.array(fc.constantFrom("retry", " ", "😀", "重试", "\n", "x".repeat(30)), { size: "medium" });
  const property = fc.property(texts, fc.nat(60), (parts, length) => {
    const snippet = snippetOf(parts.join(""), "retry 重试", length);
    expect(snippet.length).toBeLessThanOrEqual(length);
    expect(snippet.isWellFormed()).toBe(true);
  });
  await fc.assert(property, { seed: 7 });
});
