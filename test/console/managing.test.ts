import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { TOKEN } from "../support/drover.ts";
import { shareDrover } from "../support/fixtures.ts";
import { planning } from "../support/plans.ts";
import { rarely } from "../support/rarely.ts";
import { bash, proposePlan, report } from "../support/scripted-model.ts";
import { signIn } from "../support/team.ts";
import { until } from "../support/until.ts";
import { expectAccessible, openForTest, press, shareTab, shows } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

const PHONE = { width: 360, height: 700 };
const config = { people: { dev: { api: "dev" } }, timezone: "UTC" };
// Only what holds both of these has been put together by the merge queue.
const check = "if [ -e api.txt ] && [ -e docs.txt ]; then sleep 605; fi";

let drover;
shareDrover({ config, repo: { check } }, (shared) => {
  drover = shared;
  shared.repo.git("switch", "--quiet", "--detach");
});

const tab = shareTab(browser, () => drover);
const { task, start, tasksOf, summaryOf } = planning(() => drover);

async function open(path) {
  const page = await tab();
  await page.evaluate((to) => history.pushState(null, "", to), path);
  return page;
}

rarely("a plan is drawn with its order, progress and cost, and the merge queue says what it waits for", async () => {
  const tasks = [task("schema"), task("api", { after: ["schema"] }), task("docs")];
  const plan = await start("A <b>shop</b>", [proposePlan(tasks)]);
  await summaryOf(plan, "3 ready");
  const { schema, api, docs } = await tasksOf(plan);
  await drover.converse(`merge ${schema.number}`);
  await drover.reaches(await drover.ask("Hopeless", [report("failed")]), "failed");

  const page = await open("/work");
  const graph = page.getByRole("figure");
  await shows(graph, "1 of 3 merged");
  await shows(graph, /Spent [\d.]+K? of/);
  const [first, second] = [schema, api].map(({ number }) =>
    graph.getByRole("link", { name: new RegExp(`^#${number}`) }),
  );
  await shows(second, `It needs #${schema.number}`);
  expect((await second.boundingBox()).x).toBeGreaterThan((await first.boundingBox()).x);

  await drover.api("POST", "/merges", { work: [api.id, docs.id] });
  await shows(page.getByRole("region", { name: "Merge queue of main in shop" }), "The checks, on top of main");
  await page.setViewportSize(PHONE);
  await expectAccessible(page);

  const rows = page.getByRole("list", { name: "Tasks" }).getByRole("listitem");
  const listsOnly = (...titles) =>
    expect.poll(() => rows.locator(".works-row .title").allInnerTexts(), { timeout: 30_000 }).toEqual(titles);
  await listsOnly("Hopeless", "A <b>shop</b>");
  await press(page, "Merged");
  await listsOnly("schema");
  await press(page, "Ended");
  await page.getByLabel("Title or number").pressSequentially("hope");
  await listsOnly("Hopeless");
  await rows.getByRole("link").click();
  await page.goBack();
  await listsOnly("Hopeless");
  await page.getByLabel("Asked by").selectOption("dev");
  await shows(page, "No work matches");
});

test("a member's list holds none of the owner's private work", async () => {
  const work = await drover.ask("Private", [report("failed")]);
  const member = await signIn(drover, "dev");
  expect((await member("GET", "/worklist?words=Private")).body).toEqual({ items: [], total: 0 });
  expect(await drover.get("/worklist?words=Private")).toMatchObject([{ id: work.id }]);
});

test("the timeline keeps each pause, resume and stop", async () => {
  const work = await drover.ask("Halting", () => bash("sleep 606"));
  for (const control of ["pause", "resume", "stop", "resume", "stop"])
    expect((await drover.api("POST", `/work/${work.id}/${control}`)).status).toBe(200);
  const page = await open(`/work/${work.id}`);
  await shows(page.locator(".timeline"), "Paused");
  const moments = await page.locator(".timeline .who").allInnerTexts();
  expect(moments.filter((what) => /^(Paused|Resumed|Stopped)$/.test(what)).join()).toBe(
    "Paused,Resumed,Stopped,Resumed,Stopped",
  );
});

test("a screenshot is shown on its page, and its sender hears if the model cannot see it", async () => {
  const page = await tab();
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 320, height: 40 } });
  const upload = async (name, body) => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    return (await (await fetch(`${drover.url}/api/attachments?name=${name}`, { method: "POST", headers, body })).json())
      .id;
  };
  // A PNG's height stands in its header.
  const tall = Buffer.from(picture);
  tall.writeUInt32BE(9000, 20);
  const attachments = [
    await upload("small.png", picture),
    await upload("tall.png", tall),
    await upload("huge.png", Buffer.concat([picture], 3_800_000)),
  ];
  const { text } = await drover.answerTo(await drover.say("look", { attachments }));
  expect(text).toMatch(/^The image tall.png .* cannot see it.*\nThe image huge.png .*$/);
  await open(`/objects/${attachments[0]}`);
  const image = page.getByRole("img", { name: "small.png" });
  expect(await image.evaluate((each) => each.decode().then(() => each.naturalWidth))).toBe(320);
});

test("events are found by their room or their sender", async () => {
  const [one, other] = [await drover.post("Ada", "first", { room: "support" }), await drover.post("bob", "second")];
  const found = async (about) => (await drover.get(`/events?about=${encodeURIComponent(about)}`)).map(({ id }) => id);
  for (const about of ["ada", "#Support", "api support"]) expect(await found(about), about).toEqual([one]);
  expect(await found("@bob")).toEqual([other]);
});

test("the owner invites a colleague, who sets their time zone, and removes them", async () => {
  const page = await open("/team");
  await page.getByLabel("A new member's name").fill("mei");
  await press(page, "Invite");
  const theirs = await openForTest(browser, drover, { link: await page.getByText("#sign-in=").innerText() });
  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await theirs.goto(`${drover.url}/team`);
  await theirs.getByLabel("Time zone").selectOption("Asia/Shanghai");
  await press(theirs, "Save");
  await shows(theirs, "Saved: Asia/Shanghai");
  expect(await theirs.getByRole("button", { name: /Invite|Remove/ }).count()).toBe(0);

  await press(page.getByRole("article", { name: "mei" }), "Remove from the team");
  await press(page, "Remove mei");
  await shows(page, "no longer a member");
  await shows(theirs, "drover open");
});

test("the console can be installed", async () => {
  const page = await tab();
  const { errors, data } = await (await page.context().newCDPSession(page)).send("Page.getAppManifest");
  const { display, icons } = JSON.parse(data);
  expect([errors, display, icons.length]).toEqual([[], "standalone", 2]);
  for (const { src, type } of icons) expect((await fetch(drover.url + src)).headers.get("content-type")).toBe(type);
});

/** Chromium's headless shell shows no notifications, so there a list stands in for the system's. */
function standInForTray() {
  if (Notification.permission === "granted") return;
  const tray = new Map();
  Object.defineProperty(Notification, "permission", { value: "granted" });
  Object.assign(ServiceWorkerRegistration.prototype, {
    showNotification: async (title, { tag, body }) => tray.set(tag, { title, body, close: () => tray.delete(tag) }),
    getNotifications: async () => [...tray.values()],
  });
}

test("whoever opts in is notified of what blocks, and of nothing else", async () => {
  const page = await openForTest(browser, drover, { permissions: ["notifications"] });
  await page.addInitScript(standInForTray);
  await page.clock.install();
  await page.goto(`${drover.url}/team`);
  // A button takes no press just after the page has moved it.
  await page.locator(".person").nth(2).waitFor();
  await press(page, "Turn on");
  await shows(page, "on in this browser");
  const afterALook = async () => {
    await page.clock.fastForward(20_000);
    return page.evaluate(async () => {
      const shown = await (await navigator.serviceWorker.ready).getNotifications();
      return shown.map(({ body }) => body);
    });
  };
  await drover.converse("How are you?");
  await drover.ask("Under way", () => bash("sleep 607"));
  await drover.runs("sleep 607");
  await afterALook();
  expect(await afterALook()).toEqual([]);

  await drover.decisionOn(await drover.ask("Unsure", [report("question", "Which currency?")]), { kind: "question" });
  await until("a notification", async () => (await afterALook()).length > 0);
  expect(await afterALook()).toEqual([expect.stringMatching(/Which currency|Unsure/)]);
  await press(page, "Turn off");
  await until("it to be withdrawn", async () => (await afterALook()).length === 0);
});

test("Spending says that Drover is paused, and the owner raises the cap there", async () => {
  await drover.api("POST", "/stop");
  await drover.kill("SIGINT");
  drover.configure({ budget: { dayTokens: 10 } });
  await drover.start();
  const question = await drover.say("still there?");
  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/spending`);
  await shows(page.getByRole("region", { name: "Today" }), "Drover is paused");
  await page.getByLabel("New cap for today").fill("5");
  await press(page, "Raise the cap");
  await shows(page, "Give a higher one");
  await expectAccessible(page);
  await page.getByLabel("New cap for today").fill("9000000");
  await press(page, "Raise the cap");
  await page.getByText("Drover is paused").first().waitFor({ state: "detached" });
  await drover.notice(({ replyTo, text }) => replyTo === question && text.includes("Heard"));
  expect((await drover.get("/audit")).at(-1).text).toContain("raised to 9,000,000 tokens");
});
