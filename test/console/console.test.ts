import { afterAll, expect, test } from "vitest";
import { withoutInitdb } from "../support/blank-database.ts";
import { launchBrowser } from "../support/browser.ts";
import { DAY } from "../support/clock.ts";
import { MAIN } from "../support/drover.ts";
import { prepareDrover, shareDrover } from "../support/fixtures.ts";
import { rarely } from "../support/rarely.ts";
import { bash, call, done, obedientRouter, report, say, write } from "../support/scripted-model.ts";
import { answer, expectAccessible, needsYou, openForTest, press, shareTab, shows, visit } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
shareDrover({ repo: { check: "echo all is well" }, config: { people: { member: {} } } }, (shared) => {
  drover = shared;
});

const tab = shareTab(browser, () => drover);
const open = (own, options) => openForTest(browser, own, options);

async function type(page, text) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.keyboard.press("Enter");
}

function paste(page, pasted) {
  return page.getByRole("textbox", { name: "Message" }).evaluate((field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, pasted);
}

test("first run: a key is tested and kept privately, a repository is added, and an earlier message is handled, with no restart", async () => {
  const own = await prepareDrover({ env: { DROVER_MODEL_URL: "", DROVER_MODEL: "" } });
  own.configure({ repos: {}, providers: { deepseek: { url: own.model.url } } });
  own.model.intercept = ({ headers }) =>
    headers.authorization !== "Bearer the-right-key-0123" && { status: 401, message: "Wrong key" };
  own.main = await withoutInitdb(MAIN, own.folder);
  await own.start();
  await own.say("sent before there was a model");
  const link = /works once: (\S+)/.exec(own.log)[1];
  const page = await open(own, { link });
  await shows(page, "1 earlier message will be handled");
  await expectAccessible(page);

  await page.getByLabel("API key").fill("a-wrong-key-0123");
  await press(page, "Test and connect");
  await shows(page, "HTTP 401: Wrong key");
  await page.getByLabel("API key").fill(" the-right-key-0123 ");
  await press(page, "Test and connect");
  await page.getByLabel("Path or clone URL").fill(own.folder);
  await press(page, "Add it");
  await shows(page, "is not a git repository");
  await page.getByLabel("Path or clone URL").fill(own.repo.path);
  await press(page, "Add it");
  // This model only ever replies.
  await press(page, "Run the trial");
  await page.getByText("The Router started no work").waitFor({ timeout: 90_000 });
  await expectAccessible(page);
  const trace = await page.getByRole("link", { name: "Save the trace" }).getAttribute("href");
  expect((await own.get(trace.replace("/api", ""))).trial.model).toBe("deepseek/deepseek-v4-pro");
  await press(page, "Skip the trial");
  await shows(page, "Heard: sent before there was a model");
  expect(own.log).not.toContain("the-right-key");

  await shows(await open(own, { link }), "That link has been used");
  await own.restart();
  expect(await own.get("/status")).toMatchObject({ model: "deepseek/deepseek-v4-pro", repos: ["shop"] });
});

test("first run: a local server is a choice, and so is the demo, which leaves this Drover's data alone", async () => {
  const own = await prepareDrover({ env: { DROVER_MODEL_URL: "", DROVER_MODEL: "" } });
  // For the demo's own server.
  own.env.DROVER_TEST_MAIN = await withoutInitdb(MAIN, own.folder);
  await own.start();
  const page = await open(own);
  await press(page, "Try the demo");
  await page.getByText("Its model is scripted").waitFor({ timeout: 90_000 });
  await page.getByPlaceholder("Ask for anything").fill("play");
  await press(page, "Send");
  await shows(page, "Add free shipping");
  expect(await own.get("/work")).toEqual([]);

  await page.goto(own.url);
  await page.getByLabel("Local server").check();
  await page.getByLabel("URL of an OpenAI-compatible server").fill(own.model.url);
  await press(page, "Test and connect");
  await press(page, "Skip the trial");
  await shows(page, "What should be done?");
});

test("a task goes from request to diff to go, and every page on the way is accessible, wide and narrow", async () => {
  drover.model.script("Raise the price", [
    call("edit", { path: "README.md", old: "Shop", new: "Shop, now dearer" }),
    write("price.txt", "42\n"),
    done(),
  ]);
  const page = await tab();
  await page.keyboard.press("/");
  await page.keyboard.type("start: Raise the price\n");
  await needsYou(page).getByRole("link", { name: "Review the diff" }).waitFor();
  await expectAccessible(page);

  await needsYou(page).getByRole("link", { name: "Review the diff" }).click();
  await shows(page, "The brief of Raise the price.");
  expect(await page.locator(".diff-code-insert .diff-code-edit").textContent()).toBe(", now dearer");
  await page.locator("summary", { hasText: "echo all is well" }).click();
  await shows(page, /^all is well/);
  await page.getByText("transcript and live output").click();
  await shows(page, "Wrote price.txt.");
  await expectAccessible(page);
  expect(drover.repo.branches()).toEqual([]);

  await answer(page, "go");
  await shows(page.locator(".facts"), "drover/raise-the-price-");
  await shows(page.locator(".timeline"), "Answered go");
  expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["README.md", "price.txt"]);

  await page.getByRole("link", { name: "Asked" }).click();
  await shows(page, "start: Raise the price");
  await expectAccessible(page);
  await page.getByRole("link", { name: /^Task/ }).click();
  await page.setViewportSize({ width: 360, height: 700 });
  await shows(page, "price.txt");
  await expectAccessible(page);
  await visit(page, "Spending");
  await shows(page.locator(".card", { hasText: "Decisions per finished task" }), "1.0");
  await shows(page.locator(".card", { hasText: "Notices per finished task" }), "3.0");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Drover" }).click();
  await shows(page, "Raise the price is done");
  await expectAccessible(page);
});

test("a question is answered in one click, or in one's own words", async () => {
  const ask = [report("question", "Which colour?", { options: ["red", "blue"] }), say("Waiting.")];
  await drover.ask("Unsure", [...ask, ...ask, report("answer")], { verb: "think" });
  const page = await tab();
  await answer(needsYou(page), "blue");
  await drover.model.hears("Unsure", "The person answers: blue");
  await drover.decision(({ kind }) => kind === "question");
  await page.reload();
  await needsYou(page).getByLabel("Your answer").fill("a warm grey");
  await page.keyboard.press("Enter");
  await drover.model.hears("Unsure", "The person answers: a warm grey");
  await page.reload();
  await shows(needsYou(page), /Nothing right now|for your merge/);
  expect(await needsYou(page).getByRole("article").count()).toBe(0);
});

test("from its page, work shows its live output and can be paused, steered, stopped, resumed and retried", async () => {
  const work = await drover.ask("Hands on", [
    bash("echo half''way; sleep 121"),
    bash("sleep 122"),
    report("failed"),
    done(),
  ]);
  const page = await tab();
  await page.keyboard.press("Control+k");
  await page.keyboard.type(`#${work.number}\n`);
  await page.getByText("transcript and live output").click();
  await shows(page, "halfway");

  await press(page, "Pause");
  await page.getByLabel("Steer the Worker").fill("use plan B");
  await page.reload();
  await press(page, "Steer");
  await shows(page, "will hear it once it goes on");
  expect(drover.model.requestsOf("Hands on")).toHaveLength(1);
  await press(page, "Resume");
  await drover.runs("sleep 122");
  expect(drover.model.requestsOf("Hands on")[1].news).toContain("use plan B");

  await press(page, "Stop");
  await drover.stopsRunning("sleep 122");
  await press(page, "Resume");
  // A double click finds Pause in its place.
  await page.getByRole("button", { name: "Retry" }).dblclick();
  await drover.reaches(work, "done");
});

test("stop everything is one click, and so is taking it all up again", async () => {
  // Stops add up, and the one between tests may have caught an earlier test's work just before its end.
  await drover.api("DELETE", "/resume");
  const running = await drover.ask("Running", [bash("sleep 123"), done()]);
  const finished = await drover.ask("Finished", [write("a.txt"), done()]);
  await Promise.all([drover.runs("sleep 123"), drover.reaches(finished, "go")]);
  const page = await tab();
  await press(page, "Stop everything");
  await shows(page, "2 tasks stopped");
  await drover.stopsRunning("sleep 123");
  await press(page, "Resume all");
  await drover.reaches(running, "done");
  await drover.reaches(finished, "go");
  expect(drover.model.requestsOf("Finished")).toHaveLength(2);
});

test("after a lost connection the page catches up, and a message typed meanwhile is kept and sent once", async () => {
  const page = await tab();
  await type(page, "before");
  await shows(page, "Heard: before");
  await drover.kill();
  await shows(page, "Not connected");
  await type(page, "typed meanwhile");
  await shows(page, "Drover cannot be reached");

  await page.context().setOffline(true);
  drover.env.DROVER_PORT = new URL(drover.url).port;
  await drover.start();
  await drover.converse("missed");
  expect(await page.getByText("Heard: missed").count()).toBe(0);
  await page.context().setOffline(false);
  await shows(page, "Heard: missed");
  await page.getByText("Drover cannot be reached").waitFor({ state: "detached" });
  await press(page, "Send");
  await shows(page, "Heard: typed meanwhile");
  const said = await page.locator(".message.own p").allInnerTexts();
  expect(said.slice(said.indexOf("before"))).toEqual(["before", "missed", "typed meanwhile"]);
  expect(await page.getByText("Not connected").count()).toBe(0);
});

test("a pasted log and an attached file reach the Router and can be read whole", async () => {
  const page = await tab();
  const log = Array.from({ length: 400 }, (_, line) => `log line ${line}`).join("\n");
  await paste(page, log);
  await page.getByRole("button", { name: "Remove pasted.log" }).waitFor();
  await page.locator("input[type=file]").setInputFiles({
    name: "windows.txt",
    mimeType: "text/plain",
    buffer: Buffer.from("\uFEFFsaved as UTF-16", "utf16le"),
  });
  await page.getByRole("button", { name: "Remove windows.txt" }).waitFor();
  await type(page, "Why **does** this fail?");
  expect((await drover.model.hears("router", "this fail")).news).toMatch(
    /Attached as fil_\w+: pasted\.log.*log line 399.*saved as UTF-16/s,
  );
  expect(await page.locator(".message.own strong").last().innerText()).toBe("does");
  await page.getByRole("link", { name: /pasted\.log/ }).click();
  await shows(page, "log line 200");
});

rarely("after an absence, a digest says what has ended", async () => {
  const page = await open(drover);
  const leftAt = Date.now();
  await drover.reaches(await drover.ask("Went well", [report("answer")], { verb: "think" }), "done");
  await drover.reaches(
    await drover.ask("Went badly", [report("failed"), report("answer")], { verb: "think" }),
    "failed",
  );
  expect(await page.getByText("While you were away").count()).toBe(0);
  await page.evaluate((time) => localStorage.setItem("drover.last-seen", String(time)), leftAt);
  await page.clock.setSystemTime(leftAt + DAY);
  await page.reload();
  await shows(page, "1 failed, 1 done.");
  await expectAccessible(page);

  await page.setViewportSize({ width: 360, height: 700 });
  await page
    .getByRole("region", { name: /While you were away/ })
    .getByRole("link", { name: /Went badly/ })
    .click();
  await shows(page, "What went wrong");
  await page.goBack();
  for (const number of [1, 2, 3, 4, 5]) await drover.ask(`Also ${number}`, [report("answer")], { verb: "think" });
  await answer(needsYou(page).getByRole("article").filter({ hasText: "Went badly" }), "Retry");
  await shows(page, ": 7 done.");
  await press(page, "Show all 7");
  expect(await page.locator(".digest li").count()).toBe(7);
  await press(page.getByRole("region", { name: /While you were away/ }), "Dismiss");
  await page.reload();
  await shows(page, "Went well");
  expect(await page.getByText("While you were away").count()).toBe(0);
});

test("a draft outlasts leaving the page, keeps pasted code as it is, and is not shown to the next person", async () => {
  const page = await open(drover);
  const field = page.getByRole("textbox", { name: "Message" });
  await field.fill("See __init__.py");
  await paste(page, "Traceback:\n  File x");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "kept.txt", mimeType: "text/plain", buffer: Buffer.from("kept") });
  await page.getByRole("button", { name: "Remove kept.txt" }).waitFor();
  await visit(page, "Spending");
  await page.goBack();
  await press(page, "Send");
  const sent = page.locator(".message.own", { hasText: "kept.txt" });
  await sent.waitFor();
  expect(await sent.locator(".markdown > *").allTextContents()).toEqual(["See __init__.py", "Traceback:\n  File x\n"]);

  await field.fill("for the owner's eyes");
  const otherTab = await page.context().newPage();
  await otherTab.goto((await drover.api("POST", "/sign-in-links", { person: "member" })).body.url);
  await shows(otherTab, "Sign out member");
  await drover.say("something changes");
  await shows(page, "Sign out member");
  await shows(page, "What should be done?");
  expect(await field.inputValue()).toBe("");
});

test("the diff names links and programs, and the files that it has no room for", async () => {
  const make = "ln -s ../elsewhere a-link; echo true > b-tool; chmod +x b-tool; seq 200000 > c-large; echo > d-last";
  const work = await drover.ask("Odd files", [bash(make), done()]);
  await drover.reaches(work, "go");
  const page = await tab();
  await page.goto(`${drover.url}/work/${work.id}`);
  await shows(page, "new, a symbolic link");
  await shows(page, "new, executable");
  await shows(page.locator("details", { hasText: "1 changed file not shown" }), "d-last");
});

test("markup in any kind of text stays text, and nothing remote is loaded", async () => {
  const evil = (where) =>
    `<img src=//remote.invalid/${where} onerror=alert(1)><script>alert(1)</script> ![x](//remote.invalid/i.png) [x](javascript:alert(1))`;
  drover.model.router = (request) => {
    const [{ id }] = request.items;
    return id.startsWith("evt_")
      ? call("start_work", { cause: id, title: "<b>title</b>", brief: evil("brief"), intent: "execute" })
      : obedientRouter(request);
  };
  const steps = [
    bash(`echo '${evil("output")}' | tee '<i>file.html'`),
    report("question", evil("question"), { options: ["<u>option</u>"] }),
    say("Waiting."),
    report("done", evil("result"), { check: "cat *.html # <s>check</s>" }),
  ];
  drover.model.script("<b>title</b>", steps);
  const page = await tab();
  const expectOnlyText = async (...texts) => {
    for (const text of texts) await shows(page, text);
    expect(await page.locator("main :is(img, script, b, i, u, s, a[href^='javascript'])").count()).toBe(0);
  };

  await type(page, evil("message"));
  await expectOnlyText("remote.invalid/message", "remote.invalid/brief", "remote.invalid/question", "<b>title</b>");
  await answer(needsYou(page), "<u>option</u>");
  await needsYou(page).getByRole("link", { name: "Review the diff" }).click();
  await page.getByText("transcript and live output").click();
  await page.locator("summary", { hasText: "<s>check</s>" }).click();
  await expectOnlyText("remote.invalid/result", "remote.invalid/output", "<i>file.html", "<b>title</b>");
  await page.getByRole("link", { name: "Got" }).first().click();
  await expectOnlyText("remote.invalid/output");
});
