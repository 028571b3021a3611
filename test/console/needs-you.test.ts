// The first page with several things waiting: their order, and that nothing is approved by accident.
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { CHECKED_FILES, offer } from "../support/landing.ts";
import { bash, done, report, say } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { answer, expectAccessible, needsYou, openForTest, press, shows } from "./pages.ts";

const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
shareDrover({ files: CHECKED_FILES, repo: { check: "sh check.sh" } }, (shared) => {
  drover = shared;
});

const cardOf = (page, title) => needsYou(page).getByRole("article").filter({ hasText: title });
const placesOf = (page) => page.locator(".decision").evaluateAll((cards) => cards.map(({ offsetTop }) => offsetTop));
const goesTo = async ({ id }) =>
  (await drover.get("/audit")).filter(({ work, text }) => work === id && text.startsWith("Said go")).length;

test("only what waits is listed, in order and with its warnings, and a go in advance is on the work's page", async () => {
  await offer(drover, {
    Plain: "echo 1 > shared",
    Rival: "seq 400 > shared",
    Grave: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml",
  });
  const running = await drover.ask("Still running", [bash("sleep 141"), done()]);
  await drover.reaches(await drover.ask("Hopeless", [report("failed", "No way.")], { verb: "think" }), "failed");
  await drover.ask("Unsure", [report("question", "Which colour?"), say("Waiting.")], { verb: "think" });

  const page = await openForTest(browser, drover, PHONE);
  await shows(needsYou(page), "Which colour?");
  expect(await needsYou(page).getByRole("article").allInnerTexts()).toEqual(
    [
      /Which colour/,
      /Hopeless.*No way/s,
      /Grave.*Sensitive 1 file, \+1 −0\. It changes CI/s,
      /Plain.*To read/s,
      /Rival.*\+400 −0.*it is large.*It overlaps with #\d+ in shared/is,
    ].map((text) => expect.stringMatching(text)),
  );
  expect(await page.title()).toBe("(5) Needs you · Drover");
  await press(page, "More");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  const link = page.getByRole("link", { name: /Still running/ });
  await link.scrollIntoViewIfNeeded();
  const scrolled = () => page.locator(".side").evaluate(({ scrollTop }) => scrollTop);
  const before = await scrolled();
  await link.click();
  await press(page, "Go in advance");
  await page.getByRole("button", { name: "Take back the go" }).waitFor();
  expect(await goesTo(running)).toBe(1);
  await page.goBack();
  await link.waitFor();
  expect([before > 0, await scrolled()]).toEqual([true, before]);
  await answer(cardOf(page, "Hopeless"), "Dismiss");
  await shows(cardOf(page, "Hopeless"), "Dropped");
});

test("an answer keeps its place, can be undone, and is sent once, even if the tab is closed", async () => {
  const [first, second, third] = await offer(drover, {
    First: "echo 1 > a",
    Second: "echo 2 > b",
    Third: "echo 3 > c",
  });
  const page = await openForTest(browser, drover);
  await page.clock.install();
  await page.reload();
  const go = await cardOf(page, "First").getByRole("button", { name: "go" }).boundingBox();
  const tap = () => page.mouse.click(go.x + go.width / 2, go.y + go.height / 2);
  const places = await placesOf(page);
  await page.clock.pauseAt(Date.now() + 10_000);

  await tap();
  await shows(cardOf(page, "First"), "You said go.");
  await page.clock.runFor(700);
  await tap();
  expect(await page.getByRole("button", { name: "Undo" }).count()).toBe(1);
  await press(cardOf(page, "First"), "Undo");
  await page.clock.runFor(6000);
  expect(await goesTo(first)).toBe(0);

  await tap();
  await page.clock.runFor(6000);
  await page.clock.resume();
  await shows(cardOf(page, "First"), `Go for #${first.number}`);
  await drover.reaches(first, "done");
  await tap();
  expect((await placesOf(page)).slice(0, 3)).toEqual(places);
  await expectAccessible(page);

  await cardOf(page, "Second").getByRole("button", { name: "go" }).press("Enter");
  await page.keyboard.press("Enter");
  await shows(cardOf(page, "Second"), "You said go.");
  await page.close();
  await until("the held answer", () => goesTo(second));
  expect(await Promise.all([first, second, third].map(goesTo))).toEqual([1, 1, 0]);
});

test("a second tap on Stop does not resume the work", async () => {
  const work = await drover.ask("Tapped twice", [bash("sleep 142"), bash("sleep 143")], { verb: "think" });
  await drover.reaches(work, "running");
  const page = await openForTest(browser, drover);
  await page.clock.install();
  await page.goto(`${drover.url}/work/${work.id}`);
  const stop = await page.getByRole("button", { name: "Stop", exact: true }).boundingBox();
  const tap = () => page.mouse.click(stop.x + stop.width / 2, stop.y + stop.height / 2);
  const resume = page.getByRole("button", { name: "Resume", exact: true });
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));
  await page.clock.pauseAt(Date.now() + 10_000);
  await tap();
  await until("Resume in its place", () => page.clock.runFor(1).then(() => resume.count()));
  await page.clock.runFor(700);
  await tap();
  await page.clock.runFor(400);
  expect(posts).toEqual(["stop"]);
  await page.clock.resume();
  await tap();
  await until("a later tap to count", () => posts.length === 2);
});

test("an answer that comes too late says so, on whichever page its person is", async () => {
  const [late] = await offer(drover, { Late: "echo 1 > late" });
  const page = await openForTest(browser, drover);
  await page.route("**/api/decisions/*", async (route) => {
    await drover.decide(late, "no");
    await route.continue();
  });
  await press(cardOf(page, "Late"), "go");
  await page.getByRole("link", { name: /Spending/ }).click();
  await page.evaluate(() => dispatchEvent(new Event("pagehide")));
  await shows(page, `Your “go” to decision ${late.number} did not go through`);
  await shows(page, "That decision is closed");
});

test("a stream of changes that stalls is noticed, and the page catches up without it", async () => {
  const page = await openForTest(browser, drover);
  await page.clock.install();
  await page.route("**/api/changes", () => {});
  await page.reload();
  await page.getByRole("log").waitFor();
  await drover.converse("behind a stalled stream");
  await page.clock.runFor(6000);
  await shows(page, "Not connected");
  await shows(page, "Heard: behind a stalled stream");

  const refusal = await page.evaluate(() =>
    fetch("/api/messages", { method: "POST", body: '{"text":" "}' }).then((response) => response.json()),
  );
  expect(refusal.error.message).toBe("What you wrote is empty.");
});
