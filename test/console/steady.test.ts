// The managing pages by keyboard alone, presses that were not meant, and what ends when a member leaves.
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { bash, call, done, report, write } from "../support/scripted-model.ts";
import { SHOP, SHOP_SERVER } from "../support/shop-server.ts";
import { signIn } from "../support/team.ts";
import { until } from "../support/until.ts";
import { answer, needsYou, press, shareTab, shows } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
const config = { people: { dev: {}, leaver: {} }, timezone: "UTC" };
shareDrover({ files: SHOP, config, repo: { evidence: { pictures: false } } }, (shared) => {
  drover = shared;
});
const tab = shareTab(browser, () => drover);

const hasFocus = (target) => target.evaluate((element) => element === document.activeElement);

/** Presses Tab until it has the focus, which must show, and then `key`. */
async function tabTo(target, key) {
  const { keyboard } = target.page();
  await target.and(target.page().locator(":not([aria-disabled=true])")).waitFor();
  for (let left = 40; left > 0 && !(await hasFocus(target)); left--) await keyboard.press("Tab");
  expect(await target.evaluate((element) => element.matches(":focus-visible"))).toBe(true);
  if (key) await keyboard.press(key);
}

const button = (scope, name) => scope.getByRole("button", { name, exact: true });

async function tabToPage(page, name) {
  await tabTo(button(page, "More"), "Enter");
  await tabTo(page.getByRole("region", { name: "More pages" }).getByRole("link", { name }), "Enter");
  await page.getByRole("heading", { name, level: 1 }).waitFor();
}

test("abandoned work is listed after what blocks until it is dismissed, unless waiting work follows it", async () => {
  const abandon = async (title) =>
    drover.reaches(await drover.ask(title, [report("abandoned", "It is there already.")]), "abandoned");
  await abandon("Needless");
  await drover.reaches(await drover.ask("Hopeless", [report("failed")], { verb: "think" }), "failed");
  const page = await tab();
  const cards = needsYou(page).getByRole("article");
  await shows(cards.first(), "Hopeless");
  await shows(cards.last(), "It is there already.");
  await answer(cards.last(), "Dismiss");
  await until("it to leave", async () => (await drover.get("/status")).abandoned.length === 0);

  const [followed, slow] = [await abandon("Followed"), await drover.ask("Slow", () => bash("sleep 609"))];
  await drover.ask("Follower", [done()], { after: [followed.id, slow.id] });
  expect((await drover.get("/status")).abandoned).toEqual([]);
});

test("Stop everything takes back an answer that is still held", async () => {
  const work = await drover.ask("Retried", [report("failed"), bash("sleep 610")], { verb: "think" });
  const page = await tab();
  const card = needsYou(page).getByRole("article", { name: `Work ${work.number}` });
  await until("Retry to be held", () => press(card, "Retry").then(() => button(card, "Undo").count()));
  await press(page, "Stop everything");
  await page.evaluate(() => dispatchEvent(new Event("pagehide")));
  await button(card, "Retry").waitFor();
  expect(await drover.get(`/work/${work.id}`)).toMatchObject({ state: "failed" });
  await drover.api("DELETE", "/resume");
});

test("a page opens at its top, and going back keeps the position", async () => {
  await drover.reaches(await drover.ask("Far down", [report("failed")], { verb: "think" }), "failed");
  const page = await tab();
  await page.setViewportSize({ width: 360, height: 200 });
  await page.getByRole("navigation").getByRole("link", { name: "Work" }).click();
  const link = page.getByRole("list", { name: "Tasks" }).getByRole("link").last();
  const scrolled = () => page.evaluate(() => scrollY);
  // The second time, the page is drawn at once from what was loaded.
  for (let visit = 0; visit < 2; visit++) {
    await link.scrollIntoViewIfNeeded();
    const before = await scrolled();
    await link.click();
    await shows(page, "Timeline");
    expect([before > 0, await scrolled()]).toEqual([true, 0]);
    await page.goBack();
    await expect.poll(scrolled).toBe(before);
  }
});

test("work, the team, timers and the cap are managed by keyboard alone", async () => {
  await drover.reaches(await drover.ask("Sought", [report("failed")], { verb: "think" }), "failed");
  await drover.settles();
  const { router } = drover.model;
  drover.model.router = ({ items }) => call("schedule", { cause: items[0].id, text: "Check it", cron: "0 9 * * *" });
  await drover.converse("every day at nine");
  drover.model.router = router;
  const page = await tab();
  const { keyboard } = page;

  await tabTo(page.getByRole("navigation").getByRole("link", { name: "Work" }), "Enter");
  await tabTo(button(page, "Failed"), "Space");
  await tabTo(page.getByLabel("Title or number"));
  await keyboard.type("soug");
  await shows(page, "1 task");
  await tabTo(page.getByRole("link", { name: /Sought/ }), "Enter");
  await button(page, "Retry").waitFor();

  await tabToPage(page, "Team");
  await tabTo(page.getByLabel("Time zone"));
  await keyboard.type("Asia/Tok");
  await tabTo(button(page, "Save"), "Enter");
  await shows(page, "Saved: Asia/Tokyo");
  await tabTo(page.getByLabel("A new member's name"));
  await keyboard.type("mei\n");
  await tabTo(button(page.getByRole("article", { name: "mei" }), "Remove from the team"), "Enter");
  await tabTo(button(page, "Remove mei"), "Enter");
  await shows(page, "no longer a member");

  await tabToPage(page, "Timers");
  await tabTo(button(page, "Change"), "Enter");
  expect(await hasFocus(page.getByLabel("What to do"))).toBe(true);
  await keyboard.press("Tab");
  await keyboard.type("every Monday at 8\n");
  await shows(page, "Every Monday at 8:00");
  await button(page, "Change").waitFor();
  expect(await hasFocus(page.getByRole("article"))).toBe(true);

  await tabToPage(page, "Spending");
  await tabTo(page.getByLabel("New cap for today"));
  await keyboard.type("900000000\n");
  await shows(page, "of 900M");
});

test("a double click reverses no control", async () => {
  const page = await tab();
  await button(page, "More").dblclick();
  await page.getByRole("region", { name: "More pages" }).getByRole("link", { name: "Team" }).click();
  await button(page.getByRole("article", { name: "dev" }), "Remove from the team").dblclick({
    position: { x: 9, y: 9 },
  });
  expect(await button(page, "Remove dev").count()).toBe(1);
});

test("removing a member ends the tries that they could open, and no other", async () => {
  const steps = [write("index.html", "new"), done({ see: SHOP_SERVER })];
  const shared = await drover.reaches(await drover.ask("Shared", steps, { go: true }), "done");
  const own = await drover.reaches(await drover.ask("Private", steps), "go");
  const leaver = await signIn(drover, "leaver");
  expect((await leaver("POST", `/work/${shared.id}/try`)).status).toBe(201);
  expect((await drover.api("POST", `/work/${own.id}/try`)).status).toBe(201);
  await drover.api("DELETE", "/members/leaver");
  expect((await drover.get(`/work/${shared.id}/try`)).running).toBeUndefined();
  expect((await drover.get(`/work/${own.id}/try`)).running).toBeDefined();
});

test("the timeline says who paused, resumed and stopped", async () => {
  drover.model.script("Halting", () => bash("sleep 608"));
  const dev = await signIn(drover, "dev");
  await dev("POST", "/messages", { text: "think: Halting" });
  const { id } = await until("their work", async () => (await dev("GET", "/worklist?words=Halting")).body.items[0]);
  await dev("POST", `/work/${id}/pause`);
  await dev("POST", `/work/${id}/resume`);
  await drover.converse("stop");
  const { timeline } = (await dev("GET", `/work/${id}`)).body;
  expect(timeline.filter(({ text }) => text.startsWith("By ")).map(({ what, text }) => `${what} ${text}`)).toEqual([
    "Paused By dev.",
    "Resumed By dev.",
    "Stopped By the owner.",
  ]);
});
