import { expect, test } from "vitest";
import { showDiff, withResult } from "../../src/changes/diff.ts";
import { fillTemplate } from "../../src/changes/draft.ts";
import { toDiscord } from "../../src/channels/discord/format.ts";
import { cardTexts } from "../../src/channels/feishu/card.ts";
import { toMrkdwn } from "../../src/channels/slack/mrkdwn.ts";
import { threadAt } from "../../src/core/messages.ts";
import { isQuiet, parseQuietHours } from "../../src/core/quiet-hours.ts";
import { RATES, screen, turnAway } from "../../src/intake/rules.ts";
import { relate } from "../../src/intake/threads/fusion.ts";
import { compose } from "../../src/notices/compose.ts";
import { isHeld } from "../../src/notices/due.ts";
import { pace } from "../../src/roles/triage/pace.ts";

const facts = { trust: "member", text: "the cart is broken", isAllowed: true, rate: 1 };

test.each([
  ["a mention", { isMention: true }, "request"],
  ["a reply to Drover", { isReply: true }, "request"],
  ["thanks to Drover", { isReply: true, isInConversation: true, text: "Thanks!" }, "ignore"],
  ["a yes to Drover", { isReply: true, text: "yes" }, "request"],
  ["talk in a thread where Drover has spoken", { isInConversation: true }, "pending"],
  ["a comment on a Worker's pull request", { subscription: "home" }, "passed"],
  ["approval there", { subscription: "home", text: "LGTM :+1:" }, "ignore"],
  ["a review that only heads its line comments", { subscription: "home", text: "nit" }, "ignore"],
  ["an outsider there", { subscription: "home", trust: "outsider" }, "ignore"],
  ["an outsider's mention in a watched room", { trust: "outsider", isMention: true, isWatched: true }, "pending"],
  ["the same, off the allow list", { trust: "outsider", isWatched: true, isAllowed: false }, "ignore"],
  ["a source's mention", { trust: "source", isBot: true, isMention: true }, "pending"],
  ["any other bot's", { trust: "outsider", isBot: true, isMention: true, isWatched: true }, "ignore"],
  ["a member past the rate", { isMention: true, rate: RATES.member + 1 }, "ignore"],
  ["a stranger past theirs", { trust: "outsider", isWatched: true, rate: RATES.stranger + 1 }, "ignore"],
])("the rules on %s", (_, more, verdict) => {
  const all = { ...facts, ...more };
  expect((turnAway(all) ?? screen(all)).verdict).toBe(verdict);
});

const forge = { channel: "github", room: "acme/shop" };
const issue = { ...forge, thread: "7" };
const work = {
  id: "wrk_aaaaaaaaaa",
  number: 3,
  title: "Retry failed payments",
  words: "Use exponential backoff.",
  state: "running",
  repo: { name: "shop", forge },
  origin: { address: issue, person: { id: "dev" } },
  thread: threadAt(issue),
  pull: { number: 12, branch: "drover/retry-aaaa", state: "open" },
};
const chat = { channel: "slack", room: "C1", thread: "1.0" };

test.each([
  ["drop #3", chat, "bound"],
  ["drop #31", chat, "none"],
  ["drop #3", { ...forge, thread: "20" }, "none"],
  ["drop #12", { ...forge, thread: "20" }, "bound"],
  ["drop #12", { ...forge, room: "acme/other", thread: "20" }, "none"],
  ["about PR 12", chat, "bound"],
  ["about PR #3", chat, "none"],
  ["see https://github.com/acme/shop/pull/12/files", chat, "bound"],
  ["see https://github.com/acme/shop/pull/120", chat, "none"],
  ["see acme/shop#7", chat, "bound"],
  ["on drover/retry-aaaa, use jitter", chat, "bound"],
  ["use jitter", issue, "bound"],
  ["for the payments, use jitter", chat, "likely"],
])("%s, said in %o: %s", (text, address, expected) => {
  const event = { text, address, thread: threadAt(address), audience: "team", sender: { id: "dev" } };
  const { bound, likely } = relate(event, [work], []);
  expect(bound.length > 0 ? "bound" : likely.length > 0 ? "likely" : "none").toBe(expected);
});

test("a pull request's number is that of the repository that is named", () => {
  const items = ["shop", "lib"].map((name) => ({ ...work, id: `wrk_${name}`, repo: { ...work.repo, name } }));
  const event = {
    text: "is lib PR 12 ready?",
    address: chat,
    thread: "thr_x",
    audience: "team",
    sender: { id: "dev" },
  };
  expect(relate(event, items, []).bound.map(({ work }) => work.id)).toEqual(["wrk_lib"]);
});

test.each([
  ["no, the shop one. just fix typos", "dev", "thr_direct", [3, 2, 1]],
  ["drop the docstring one", "dev", "thr_direct", [2, 3]],
  ["nah drop the readme one", "ops", "thr_other", [1]],
  ["nah drop the readme one", "lead", "thr_other", []],
  ["leave the typos in the readme", "lead", "thr_other", [1]],
  ["for lib, the typos can wait", "ops", "thr_other", []],
  ["shop: add a fix to gitignore", "dev", "thr_other", []],
])("%j from %s in %s is most likely about %j", (text, id, thread, expected) => {
  const items = [
    [3, "Improve the README", "lib", "dev", "thr_direct"],
    [2, "Add a docstring to want_shop", "lib", "dev", "thr_direct"],
    [1, "Fix typos in the shop README", "shop", "ops", "thr_first"],
  ].map(([number, title, name, person, thread]) => {
    const origin = { address: chat, person: { id: person } };
    return { ...work, number, title, thread, origin, repo: { name }, pull: null };
  });
  const event = { text, thread, address: { channel: "slack", room: "D1" }, audience: `person:${id}`, sender: { id } };
  expect(relate(event, items, []).likely.map(({ number }) => number)).toEqual(expected);
});

const description = { background: "B.", changes: "C.", verification: "V." };

test.each([
  ["", "## Background\n\nB.\n\n## Changes\n\nC.\n\n## Verification\n\nV."],
  [
    "\uFEFF---\r\nname: x\r\n---\r\n# Summary\r\n<!-- what? -->\r\n# Type of change\r\n- [ ] Fix\r\n# Test plan\r\n",
    "## Background\n\nB.\n\n# Summary\n\nC.\n\n# Type of change\n- [ ] Fix\n\n# Test plan\n\nV.",
  ],
  ["# Why\nB.\n# Summary\n- [x] Fix\n# Tests", "# Why\nB.\n\n# Summary\n\nC.\n\n- [x] Fix\n\n# Tests\n\nV."],
])("a pull request template is filled in, with no text twice and no tick of its own", (template, expected) => {
  expect(fillTemplate(template, description)).toBe(expected);
});

test.each(["22:00-07:30", "22 – 7.30", "10pm to 7:30 AM"])(
  "quiet hours typed as %s hold in the person's zone",
  (typed) => {
    const quietAt = (time) => isQuiet(parseQuietHours(typed), new Date(`2027-07-01T${time}Z`), "Europe/Berlin");
    expect(["19:59", "20:00", "22:10", "05:29", "05:30"].map(quietAt)).toEqual([false, true, true, true, false]);
  },
);

test.each(["22:00", "25-8", "8-8", "13pm-8", "nights"])("%s is no quiet hours", (typed) => {
  expect(parseQuietHours(typed)).toBeUndefined();
});

test("only urgent work, or an answer to somebody who is awake, breaks quiet hours", () => {
  const now = new Date("2027-01-01T03:00Z");
  const config = { people: { dev: { quiet: parseQuietHours("22-8") } }, timezone: "UTC" };
  const held = (more) => isHeld({ person: "dev", state: "pending", ...more }, config, now);
  const answering = (time) => ({ answers: { at: new Date(`2027-01-01T${time}Z`) } });
  expect([{}, answering("01:00"), answering("02:58"), { isUrgent: true }].map(held)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("on a forge a notice is given in full, its numbers link no issue, and the public learn no address", () => {
  const notice = { id: "ntc_1", text: "#3 is…", details: "#3 is done, see `#4`", work: "wrk_1", address: issue };
  const textFor = (audience) => compose({ notices: [{ ...notice, audience }] }, "https://drover.example").text;
  expect(textFor("public")).toBe("`#3` is done, see `#4`");
  expect(textFor("team")).toContain("https://drover.example/");
});

test("outsiders get a burst of triage calls at once, and then a slow pace", () => {
  let debtUntil = 0;
  const waits = Array.from({ length: 14 }, () => {
    const next = pace("outsiders", debtUntil, 1000);
    debtUntil = next.debtUntil;
    return next.waitMs;
  });
  expect(waits).toEqual([...Array(12).fill(0), 120_000, 240_000]);
});

test.each([toMrkdwn, toDiscord, cardTexts])("an identifier keeps its underscores in %o", (render) => {
  expect(String(render("Add Cart.__repr__ and `__len__`"))).toBe("Add Cart.`__repr__` and `__len__`");
});

test("a small diff shows whole beside its result, source first, with every changed line and mode", () => {
  const file = (path, head, ...rows) =>
    [`diff --git a/${path} b/${path}`, ...head, `--- a/${path}`, `+++ b/${path}`, "@@ -1 +1 @@", ...rows].join("\n");
  const around = Array(3).fill(` ${"x".repeat(200)}`);
  const diff = [
    file("History.md", ["index 1..2 100644"], "+* Fixed", ...around),
    file("run", ["new file mode 100755"], "+++ b/sly"),
    file("cart.js", [], ...around, "--- one", ...around, "+two"),
  ].join("\n");
  const shown = showDiff(diff);
  expect(shown).toBe(
    "```diff\n@@ run (new file mode 100755)\n+++ b/sly\n@@ cart.js\n--- one\n@@\n+two\n@@ History.md\n+* Fixed\n```",
  );
  const work = { id: "wrk_a", result: "Mended." };
  expect(withResult("Deliver?", work, shown)).toMatchObject({
    lead: "Deliver?\n\nMended.",
    body: shown,
    isBodyFolded: false,
  });
  expect(withResult("Deliver?", work, shown.repeat(100))).toMatchObject({
    lead: "Deliver?\n\nMended.",
    isBodyFolded: true,
  });
});
