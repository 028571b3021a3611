// The Markdown that goes in and out. Gitea's is handled by the same code.

import { expect, test } from "vitest";
import { describe, redescribe } from "../../src/channels/forges/description.ts";
import { hear } from "../../src/channels/forges/incoming-text.ts";
import { marked } from "../../src/channels/forges/marker.ts";
import { postsOf } from "../../src/channels/forges/outgoing-text.ts";
import { rendered } from "./forge-rendering.ts";

test.each(["@drover go", "Please, @Drover.", "/drover go", "> quoted\n@drover go", "- a\n    - @drover go"])(
  "%j calls on Drover",
  (body) => expect(hear(body, ["drover"]).isAddressed).toBe(true),
);

test.each([
  "> @drover go",
  "`@drover go`",
  "```\n@drover go",
  "    @drover go",
  "<!-- @drover go -->",
  "mail@drover.dev",
  "@drover-fan",
  "@drover/team",
  "see /drover",
])("%j does not call on Drover", (body) => expect(hear(body, ["drover"]).isAddressed).toBe(false));

test.each([
  "@acme/team",
  "&commat;someone",
  "`a\n@someone`",
  "<div>\n`@someone`\n</div>",
  "![a](https://example.com/a.png)",
  "![a][b]\n\n[b]: https://example.com/a.png",
  '<img src="https://example.com/a.png">',
  "```\nleft open",
  "<!-- left open",
])("%j pings nobody, loads nothing, and leaves the marker hidden", (text) => {
  const [post] = postsOf({ text });
  expect(rendered(marked(post, "key"))).toMatchObject({
    pings: [],
    images: 0,
    html: [expect.stringMatching(/^<!-- drover:\w+ -->$/)],
  });
});

test("code is posted as it was written", () => {
  const text = "Use `@Input() a<b>`:\n\n```ts\n@Component() class A<T> {}\n```";
  expect(postsOf({ text })).toEqual([text]);
});

test("a file is folded under the text, and pings nobody", () => {
  const [post] = postsOf({ text: "In short", file: { name: "plan.md", content: "Ask @someone" } });
  expect(post).toMatch(/^In short\n\n<details><summary>plan.md<\/summary>\n\nAsk .*someone\n\n<\/details>$/);
  expect(rendered(post).pings).toEqual([]);
});

test.each([
  ["Fix it (full text: evt_xhtwznhwbp): it breaks.", "Fix it: it breaks."],
  ["As in thr_c148fa670058, and evt_xhtwznhwbp.", "As in a thread, and a message."],
  ["See https://example.com/work/wrk_ghkrmw85c7, `evt_xhtwznhwbp`, evt_loop and evt_dispatcher.c"],
])("the ids in %j are left out, unless they are in code or a link", (text, posted = text) => {
  expect(postsOf({ text })).toEqual([posted]);
});

const CODE = "```\n@one. @two.\n```";
test.each([
  ["adds to a line", "One. Two.\n\nOld.", "One. Two. Mine.\n\nOld.", "One. Two.\n\nNew.", "One. Two. Mine.\n\nNew."],
  ["rewords a sentence", "One. Old.", "One, surely. Old.", "One. New.", "One, surely. New."],
  ["deletes a sentence", "One. Two.\n\nOld.", "Two.\n\nOld.", "New.\n\nTwo. One.", "New.\n\nTwo."],
  ["rewords what Drover changes", "It passed.", "It passed for me.", "It FAILS.", "It FAILS.\n\nIt passed for me."],
  ["adds to what Drover removes", "# A\n\nOld.", "# A\n\nOld. Mine.", "# A", "# A\n\nMine."],
  ["says what Drover then says", "One.\n\nTwo.", "One. Same.\n\nTwo.", "One.\n\nTwo. Same.", "One. Same.\n\nTwo."],
  ["deletes code that Drover changes", `A.\n\n${CODE.replace("two", "2")}`, "A.", `A.\n\n${CODE}`, `A.\n\n${CODE}`],
])("in a description, a person %s", (_, old, edited, fresh, merged) => {
  const textOf = (body) => body.replace(/<!--.*-->/g, "").trim();
  const once = redescribe(describe(old, "1").replace(old, edited), old, fresh, "2");
  expect(textOf(once)).toBe(merged);
  expect(
    textOf(redescribe(once, fresh, `${fresh}\n\nLater.`, "3"))
      .split("\n\n")
      .sort(),
  ).toEqual([...merged.split("\n\n"), "Later."].sort());
});

test("a description that is too long loses only Drover's words", () => {
  const mine = "m".repeat(30_000);
  const edited = describe("One.", "1").replace("One.", `One.\n\n${mine}`);
  const body = redescribe(edited, "One.", `One.\n\n${`${"o".repeat(1000)}\n\n`.repeat(50)}`, "2");
  expect([body.includes(mine), body.includes("too long to show"), body.length < 65_536]).toEqual([true, true, true]);
});
