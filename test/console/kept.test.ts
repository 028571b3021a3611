import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { call, report, say } from "../support/scripted-model.ts";
import { answer, expectAccessible, press, shareTab, shows, visit } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
shareDrover(
  { config: { timezone: "Asia/Tokyo", speculation: {}, channels: { api: { watch: ["general"] } } } },
  (shared) => {
    drover = shared;
  },
);

const tab = shareTab(browser, () => drover);

async function open(link) {
  const page = await tab();
  await visit(page, link);
  return page;
}

test("a memory is read, corrected, exported and deleted", async () => {
  drover.model.router = ({ items }) => call("remember", { cause: items[0].id, text: "Indent with <b>tabs</b>" });
  await drover.converse("remember how we indent");
  const page = await open("Memory");
  await shows(page, "Indent with <b>tabs</b>");
  await press(page, "Correct");
  await page.getByLabel("What to remember").fill("Indent with spaces");
  await press(page, "Save");
  await page.getByRole("article", { name: "Indent with spaces" }).waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export" }).click(),
  ]);
  const { items } = JSON.parse(readFileSync(await download.path(), "utf8"));
  expect(items).toMatchObject([{ supersededBy: items[1].id }, { text: "Indent with spaces" }]);

  await press(page, "Show history");
  await shows(page, "Superseded.");

  await press(page.getByRole("article", { name: "Indent with spaces" }), "Delete");
  await expectAccessible(page);
  await press(page, "Forget for good");
  await shows(page, "Nothing yet");
  expect(await drover.get("/memories")).toEqual([]);
});

test("a message is found by its words, and forgotten", async () => {
  await drover.post("nobody", "the <i>walrus</i> password");
  const page = await open("Search");
  await page.getByLabel("Words").fill("walruses");
  await press(page, "Search");
  await shows(page, "the <i>walrus</i> password");
  await expectAccessible(page);
  await drover.post("nobody", "a second walrus");
  await press(page, "Search");
  await shows(page, "a second walrus");
  await page.getByRole("article").filter({ hasText: "password" }).getByRole("link").click();
  await press(page, "Forget this message");
  await press(page, "Forget for good");
  await shows(page, "[forgotten]");
  await page.goBack();
  await shows(page, "a second walrus");
  expect(await page.getByText("password").count()).toBe(0);
});

test("a timer is listed, changed and cancelled, and a wrong schedule loses nothing that was typed", async () => {
  drover.model.router = ({ items }) =>
    call("schedule", { cause: items[0].id, text: "<b>Check</b> it", cron: "0 9 * * 1-5" });
  await drover.converse("every weekday at nine");
  const page = await open("Timers");
  await shows(page, "<b>Check</b> it");
  await shows(page, "Every weekday at 9:00. Next on");
  await press(page, "Change");
  await page.getByLabel("What to do").fill("Check the nightly build");
  await page.getByLabel("How often").fill("now and then");
  await press(page, "Save");
  await shows(page, "is no schedule");
  await expectAccessible(page);
  await page.getByLabel("How often").fill("every day at 10 am");
  await press(page, "Save");
  await press(page, "Change");
  expect(await drover.get("/timers")).toMatchObject([
    { text: "Check the nightly build", dueAt: expect.stringContaining("T01:00") },
  ]);
  await press(page, "Leave as it is");
  await press(page, "Cancel it");
  await shows(page, "There are none");
});

test("guesses are counted", async () => {
  drover.model.script("a bug in <b>search</b>", [report("abandoned")]);
  await drover.post("nobody", "a bug in <b>search</b>");
  const page = await open("Ahead");
  await shows(page, "unproven");
  await shows(page, "a bug in <b>search</b>");
  expect(await page.getByRole("region", { name: "Fixing bugs" }).innerText()).toMatch(
    /Made\s+1\s+Offered\s+0\s+Accepted\s+0\s+Wasted\s+1/,
  );
  await expectAccessible(page);
});

test("the Watchdog is asked for a change, which is applied and reverted", async () => {
  const change = call("propose_change", { name: "policies/fix-a-bug", old: "", new: "Leave the importer alone." });
  drover.model.watchdog = [change, say("It waits for your go.")];
  const page = await open("Watchdog");
  await page.getByLabel("Your question").fill("Keep guesses off the importer");
  await press(page, "Ask");
  await shows(page, "It waits for your go.");
  await answer(page, "go");
  await shows(page, "Changes in force");
  await shows(
    page.getByRole("article", { name: "policies/fix-a-bug" }),
    (await drover.get("/watchdog")).amendments[0].id,
  );
  await expectAccessible(page);
  await press(page, "Revert");
  await page.getByText("Changes in force").waitFor({ state: "detached" });
});

test("a lesson is begun from the map, taken in the conversation, and shown with its score", async () => {
  const page = await open("Learn");
  await press(page.getByRole("article", { name: "What a go lets out" }), "Learn");
  await shows(page, "how well do you think you know it");
  for (const word of ["2", "b", "a", "a"]) await drover.converse(word);
  await shows(page, "2 of 3. You rated yourself 2 of 5.");
  await visit(page, "Learn");
  await shows(page, "Score: 2 of 3. Your own rating: 2 of 5.");
  await expectAccessible(page);
});

test("a standing rule is revoked", async () => {
  await drover.converse("always go");
  await drover.converse("go");
  const page = await open("Team");
  await press(page, "Revoke");
  await shows(page, "There are none.");
  expect(await drover.get("/rules")).toEqual([]);
});
