import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { call, keywordTriage, report, say } from "../support/scripted-model.ts";
import { CHATS, startTelegram } from "../support/telegram.ts";
import { answer, expectAccessible, needsYou, openForTest, press, shareTab, shows, visit } from "./pages.ts";

const [browser, telegram] = await Promise.all([launchBrowser(), startTelegram()]);
afterAll(() => Promise.all([browser.close(), telegram.stop()]));

const PHONE = { width: 360, height: 700 };
const config = {
  people: { lead: { role: "owner", api: "lead" }, member: { api: "member" } },
  channels: { api: { watch: ["dev"], shadow: ["trial"] }, telegram: { url: telegram.url } },
};

let drover;
shareDrover({ config, env: telegram.env }, (shared) => {
  drover = shared;
});

const tab = shareTab(browser, () => drover);

async function open(link, options) {
  const page = await (options ? openForTest(browser, drover, options) : tab());
  if (link) await visit(page, link);
  return page;
}

async function hear(...events) {
  const filled = events.map((event) => ({ key: crypto.randomUUID(), room: "dev", sender: "member", ...event }));
  return (await drover.api("POST", "/events", { events: filled })).body.ids;
}

const card = (page, hasText) => page.getByRole("article").filter({ hasText });

/** Changes what the page is told on this route, for what only a forge can bring about. */
function amend(page, path, change) {
  return page.route(`**/api${path}`, async (route) => {
    const answer = await drover.get(path);
    await route.fulfill({ json: { ...answer, ...change(answer) } });
  });
}

test("events wait for triage in sight, get their verdicts and reasons, and can be overruled", async () => {
  const released = Promise.withResolvers();
  drover.model.triage = (request) => released.promise.then(() => keywordTriage(request));
  const markup = "<b>bold</b> [x](javascript:alert(1))";
  await hear(
    { text: "there is a bug in the totals" },
    { text: "the export is slow" },
    { text: "please tidy the README", room: "trial" },
    { text: markup, sender: "<i>lead</i>", room: "lobby" },
  );
  const page = await open();
  await page.getByRole("link", { name: "3 messages wait for triage" }).click();
  await shows(card(page, "the export is slow"), "Pending");
  released.resolve();
  await shows(page, "No event matches.");
  await page.getByLabel("Verdict").selectOption("Any verdict");
  await shows(card(page, "bug in the totals"), "Candidate");
  expect(await card(page, "bug in the totals").innerText()).toMatch(/member.*on api dev.*by its words/s);
  expect(await card(page, "tidy the README").innerText()).toMatch(/Request\s+Shadow mode/);
  expect(await card(page, markup).innerText()).toMatch(/<i>lead<\/i>\s+outsider.*the room is not watched/s);
  expect(drover.model.requestsOf("router")).toEqual([]);

  await card(page, "the export is slow").getByRole("button", { name: "Overrule" }).focus();
  await page.keyboard.press("Enter");
  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(page, "It goes to the Router now, as your request.");
  await drover.model.hears("router", "the export is slow");
  await shows(card(page, 'lead overruled "ignore"'), "Request");
  expect(await page.locator(":focus").innerText()).toBe("Overrule");

  await drover.settles();
  await press(card(page, 'lead overruled "ignore"'), "Overrule");
  await press(page, "Ignore it");
  await shows(page.getByRole("alert"), "has been acted on already");

  await page.getByLabel("Search events").fill("TIDY");
  await page.keyboard.press("Enter");
  await card(page, "bug in the totals").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Open" }).click();
  await page.getByRole("heading", { name: /^Message/ }).waitFor();
  await shows(page, "on api trial");
  await shows(page, "Shadow mode");
  await press(page, "Overrule");
  await press(page, "Keep as a candidate");
  await shows(page, "It is now a candidate.");
  await page.getByText("Shadow mode").waitFor({ state: "detached" });
  await page.goBack();
  expect(await page.getByLabel("Search events").inputValue()).toBe("TIDY");

  await visit(page, "Spending");
  await shows(page.locator(".legend"), /Triage (?!0 tokens|\$0\.00)/);
  await shows(page.getByRole("region", { name: "By person" }), "Triage of members' messages");
  await shows(page.getByRole("region", { name: "By person" }), "lead");
});

test("a member links an account with a code and unlinks it, and can change nobody else's", async () => {
  const page = await open("Team", { person: "member", viewport: PHONE });
  const own = page.getByRole("article", { name: "member" });
  await shows(page.getByRole("article", { name: "lead" }), "from config.yaml");
  expect(await page.getByRole("article", { name: "lead" }).getByRole("button").count()).toBe(0);

  await press(own, "Link an account");
  await shows(own, "Within an hour, send this to Drover from your account");
  await expectAccessible(page);
  telegram.say(await own.locator("code").innerText(), { chat: CHATS.direct });
  await shows(own, "Linked 1 on telegram.");
  expect(await own.locator("code").count()).toBe(0);

  await press(own, "Unlink 1 on telegram");
  await shows(own, "Unlinked 1 on telegram.");
  expect((await drover.get("/people")).flatMap(({ accounts }) => accounts.filter(({ isLinked }) => isLinked))).toEqual(
    [],
  );
});

test("a member is not offered to overrule or forget another's request", async () => {
  const ids = await hear({ text: "the lead's", sender: "lead", mention: true }, { text: "their own", mention: true });
  const page = await openForTest(browser, drover, { person: "member" });
  const offered = [];
  for (const id of ids) {
    await page.goto(`${drover.url}/objects/${id}`);
    await page.locator(".event .byline").waitFor();
    offered.push(await page.getByRole("main").getByRole("button").allInnerTexts());
  }
  expect(offered).toEqual([[], ["Overrule", "Forget this message"]]);
});

test("work asked for in a room says so, and its action and another's correction are decided here", async () => {
  const [first] = await hear({ text: "which way do totals round", room: "lobby" });
  const { thread } = await drover.get(`/objects/${first}`);
  drover.model.script("Rounding", [
    call("comment", { link: thread, text: "Half to even." }),
    report("question", "Anything else?"),
    say("Waiting."),
    report("answer"),
  ]);
  await hear({ text: "think: Rounding", sender: "lead", mention: true });
  const page = await open();
  await shows(page.locator(".message[data-kind=acceptance]"), "on api dev");
  await shows(page.locator(".message[data-kind=acceptance]"), "lead wrote: think: Rounding");
  await answer(card(needsYou(page), "wants to comment in api lobby"), "go");
  await shows(card(page.getByRole("log"), "on api lobby"), "Half to even.");

  const { work } = await drover.decision(({ kind }) => kind === "question");
  const obedient = drover.model.router;
  drover.model.router = (request) =>
    request.items[0].text.startsWith("round up")
      ? call("steer_work", { cause: request.items[0].id, work, text: "Round up instead", conflicts: true })
      : obedient(request);
  await hear({ text: "round up instead", mention: true });
  await answer(card(needsYou(page), "member wants"), "go");
  await drover.model.hears("Rounding", "Round up instead");
});

test("a pull request is a link only if it is on the web, and a repair takes free text", async () => {
  const work = await drover.ask("Red", [report("question", "What now?"), say("Waiting."), report("answer")], {
    verb: "think",
  });
  await drover.decision((decision) => decision.work === work.id);
  const page = await open();
  let pullRequest = "javascript:alert(1)";
  await amend(page, `/work/${work.id}`, ({ decisions }) => ({
    pullRequest,
    decisions: decisions.map((decision) => ({ ...decision, kind: "repair", options: ["go", "no"] })),
  }));
  await page.locator(`.work-line[href$=${work.id}]`).click();
  await shows(page.locator(".facts"), pullRequest);
  expect(await page.locator(".facts a").count()).toBe(0);

  pullRequest = "https://forge.invalid/team/shop/pull/7";
  await page.getByPlaceholder("Or tell the Worker what to do").fill("skip the flaky test");
  await page.keyboard.press("Enter");
  await drover.model.hears("Red", "skip the flaky test");
  expect(await page.locator(".facts a").getAttribute("href")).toBe(pullRequest);
  await page.unrouteAll({ behavior: "wait" });
});

test("an upload that ends after its page was left joins the newer draft", async () => {
  const page = await open();
  const field = page.getByRole("textbox", { name: "Message" });
  const released = Promise.withResolvers();
  await page.route("**/api/attachments?*", (route) => released.promise.then(() => route.continue()));
  await field.fill("older");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "late.txt", mimeType: "text/plain", buffer: Buffer.from("late") });
  await visit(page, "Team");
  await page.goBack();
  await field.fill("newer");
  released.resolve();
  await page.getByRole("button", { name: "Remove late.txt" }).waitFor();
  expect(await field.inputValue()).toBe("newer");
});

// Last, since a token stays revoked.
test("a channel that is well is one quiet line, and one that is not says why above every page", async () => {
  const page = await open();
  await shows(page, "Connected to telegram");
  telegram.revoke();
  await shows(page.getByRole("banner"), /The channel telegram is not working\..*DROVER_TELEGRAM_TOKEN/);
  await visit(page, "Team");
  await shows(page.getByRole("main"), "Not working: telegram");
  expect(await page.getByText("DROVER_TELEGRAM_TOKEN").count()).toBe(1);
});
