// The queue of changes, its diff, and what a person says while reading.
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { CHECKED_FILES, offer, stands } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, say, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { expectAccessible, openForTest, press, shows } from "./pages.ts";

const PHONE = { width: 390, height: 800 };
const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const PRICES = Array.from({ length: 40 }, (_, index) => `export const price${index + 1} = "cheap";\n`).join("");

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
const files = { ...CHECKED_FILES, "src/prices.js": PRICES };
shareDrover({ files, repo: { check: "sh check.sh" }, config: { people: { member: {} } } }, (shared) => {
  drover = shared;
  shared.repo.git("switch", "--quiet", "--detach");
});

const detailOf = ({ id }) => drover.get(`/work/${id}`);
const button = (page, name) => page.getByRole("button", { name });
const opened = (page, { number }) => page.getByRole("article", { name: `Change ${number}` }).waitFor();

/** Sends the answers that could still be undone. */
const leave = (page) => page.evaluate(() => dispatchEvent(new Event("pagehide")));

async function type(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

test("the queue is cleared by keys, the riskiest first, and no repeated key or tap reaches another change", async () => {
  const [one, two, risky, plain] = await offer(drover, {
    One: { task: "echo 1 > one.md", pipeline: "quick" },
    Two: "echo 2 > two.md",
    Risky: "mkdir .ci; echo true > .ci/run",
    Plain: "echo 3 > plain",
  });
  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/review`);
  await opened(page, risky);
  const titles = () => page.locator(".queue .title").allTextContents();
  const order = await titles();
  expect(order[0]).toContain("Risky");
  await shows(page.locator(".verdict-bar"), "Sensitive");
  await button(page, `Go ${(await detailOf(risky)).commit.slice(0, 10)}`).waitFor();

  await type(page, "?");
  await shows(page.getByRole("dialog"), "The next change");
  await type(page, "g", "Escape");
  await page.keyboard.type("merge going on\n");
  await type(page, "Escape");
  expect(await detailOf(risky)).toMatchObject({ waitingOn: "go", merge: "clean" });

  await type(page, "n", "Enter", "u", "Escape", "g", "Enter");
  await shows(page.locator(".queue"), "Go given");
  await type(page, "g", "Enter");
  await button(page, /^Go /).click({ force: true });
  await leave(page);
  await drover.reaches(risky, "done");
  expect(await titles()).toEqual(order);
  for (const work of [one, two, plain]) expect(await detailOf(work)).toMatchObject({ hasGo: false });

  for (const title of order.slice(1)) {
    await type(page, "j");
    await page.getByRole("article", { name: `Change ${Number.parseInt(title.slice(1), 10)}` }).waitFor();
    if (title.includes("Plain")) await type(page, "n", "Enter");
    if (title.includes("Two")) await type(page, "a", "x");
  }
  await leave(page);
  await drover.reaches(plain, "stopped");
  await type(page, "M");
  await button(page, "Merge 2 changes").and(page.locator(":enabled")).waitFor();
  await expectAccessible(page);
  await type(page, "Tab", "Enter");
  await leave(page);
  for (const work of [one, two]) await stands(drover, work, "merged");
  expect(drover.repo.git("ls-tree", "--name-only", "main", ".ci", "one.md", "plain", "two.md")).toBe("one.md\ntwo.md");
  expect((await drover.get("/reviews")).map(({ id }) => id)).toEqual([risky.id]);
});

test("a question discards nothing, comments are one correction, and then only its news is shown", async () => {
  const first = `sed -i '20s/cheap/dear/' src/prices.js; echo 'wait…' > 'a "b".md'; echo {} > package-lock.json; echo ${DOT} | base64 -d > dot.png`;
  const [work] = await offer(drover, {
    Prices: [bash(first), done(), bash("sed -i '30s/cheap/free/' src/prices.js"), done()],
  });
  const before = await detailOf(work);
  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/review/${work.id}`);
  const changes = page.getByRole("region", { name: "Changes" });
  const paths = () => changes.locator(".path").allTextContents();
  await shows(changes, "4 files");
  expect(await paths()).toEqual(["src/prices.js", 'a "b".md', "dot.png", "package-lock.json"]);
  expect(await button(changes, /package-lock.json.*generated/).getAttribute("aria-expanded")).toBe("false");
  await changes.locator(".diff-code-insert .diff-code-edit").first().waitFor();
  await changes.locator(".token.keyword").first().waitFor();
  await changes.getByRole("img", { name: /With the change/ }).scrollIntoViewIfNeeded();
  await page.waitForFunction(() => document.querySelector(".file img").naturalWidth === 1);
  await button(changes, /Show 16 unchanged lines/).click();
  await shows(changes.getByRole("row").filter({ hasText: "price2 " }), /^2$/);
  await changes.getByLabel('Viewed a "b".md').check();

  drover.model.intercept = ({ text }) =>
    text.includes("Why dear?") && text.includes("+export const price20") && say("Costs rose.");
  await press(changes, "Comment on line 20");
  await page.keyboard.type("Why dear?");
  await press(changes, "Ask");
  await shows(changes, "Costs rose.");
  expect(await detailOf(work)).toMatchObject({ waitingOn: "go", decisions: before.decisions });

  await type(page, "l", "ArrowDown", "Enter");
  await page.keyboard.type("Name it better");
  await type(page, "Control+Enter", "c");
  await page.keyboard.type("Make the thirtieth free");
  await type(page, "Control+Enter");
  await page.reload();
  await press(changes, "Show split");
  await expectAccessible(page);
  await changes.getByLabel("Viewed src/prices.js").check();
  await press(page, "Send 2 comments as one correction");
  const { news } = await drover.model.hears("Prices", "Make the thirtieth free");
  expect(news).toMatch(/On `.*`, line \d+ in .*\nName it better/);
  expect(news).not.toContain("Why dear?");

  const after = await until("a new offer", async () => {
    const now = await detailOf(work);
    return now.waitingOn === "go" && now.commit !== before.commit && now;
  });
  await button(page, /Show the new commit/).waitFor();
  expect(await button(page, `Merge ${before.commit.slice(0, 10)}`).isDisabled()).toBe(true);
  await button(page, /Show the new commit/).click();
  await shows(changes, "only what has changed since you looked");
  expect(await paths()).toEqual(["src/prices.js"]);
  expect(await changes.locator(".diff-code-insert").allTextContents()).toEqual(['export const price30 = "free";']);
  await changes.getByLabel("Compare with").selectOption("The whole change");
  expect(await changes.getByLabel('Viewed a "b".md').isChecked()).toBe(true);
  expect(await changes.getByLabel("Viewed src/prices.js").isChecked()).toBe(false);

  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await button(page, `Go ${after.commit.slice(0, 10)}`).click();
  await leave(page);
  await drover.reaches(work, "done");
});

test("a member sees no private change, and may neither ask nor comment on another's", async () => {
  const [work] = await offer(drover, { Private: "echo 1 > private" });
  const { commit } = await detailOf(work);
  const page = await openForTest(browser, drover, { person: "member" });
  const statusOf = (path, body) =>
    page.evaluate(
      async ([path, body]) => (await fetch(path, body && { method: "POST", body: JSON.stringify(body) })).status,
      [`/api/work/${work.id}/${path}`, body],
    );
  const remark = { commit, text: "Why?" };
  const statuses = async () => [
    await statusOf(`revisions/${commit}`),
    await statusOf(`revisions/${commit}/file?path=private`),
    await statusOf("questions", remark),
    await statusOf("comments", { comments: [remark] }),
  ];
  expect(await statuses()).toEqual([404, 404, 404, 404]);
  await drover.say(`go ${work.number}`);
  await drover.reaches(work, "done");
  expect(await statuses()).toEqual([200, 403, 403, 403]);
  await page.goto(`${drover.url}/review`);
  await shows(page, "No change waits for you.");
  expect((await drover.api("GET", `/work/${work.id}/revisions/${commit}/file?path=check.sh`)).status).toBe(404);
});

rarely("a large lock file leaves the source in the diff", async () => {
  const [work] = await offer(drover, { Locked: "seq 200000 > Cargo.lock; echo kept > source.rs" });
  const { diff, isCut } = await drover.get(`/work/${work.id}/diff`);
  expect({ isCut, start: diff.slice(0, 22) }).toEqual({ isCut: true, start: "diff --git a/source.rs" });
});

rarely("new tests that were run and reviewed are folded, and the card counts the other lines", async () => {
  const own = await startDrover({ files: { "sum.js": "exports.sum = (a) => a;\n" }, repo: { check: "node --test" } });
  const tests = Array.from({ length: 120 }, (_, n) => `test("adds ${n}", () => assert.equal(sum(1, ${n}), ${n + 1}));`);
  const head = 'const test = require("node:test"), assert = require("node:assert"), { sum } = require("./sum.js");';
  const edits = [
    write("sum.js", "exports.sum = (a, b) => a + b;\n"),
    write("sum.test.js", [head, ...tests].join("\n")),
  ];
  const work = await own.reaches(await own.ask("Add", [together(...edits, done())], { pipeline: "quick" }), "go");
  const page = await openForTest(browser, own);
  await page.goto(`${own.url}/review/${work.id}`);
  await shows(page.getByRole("article"), "(2 lines to read)");
  const file = button(page, /sum.test.js.*new tests, run and reviewed/);
  expect(await file.getAttribute("aria-expanded")).toBe("false");
  await file.click();
  await shows(page.getByRole("region", { name: "Changes" }), "adds 0");
});
