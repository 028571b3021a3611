// A write counts from its last press until the page has fetched the new state. The seconds in which an answer can be
// undone are skipped, as they are when the tab is closed.
import assert from "node:assert/strict";
import { launchBrowser, openConsole } from "../../test/support/browser.ts";
import { QUESTION } from "./home.ts";
import { CORRECTION } from "./stopwatch.ts";

const PAGES = {
  "/": ".decision button",
  "/review": ".diff-line",
  "/work": "main a[href^='/work/']",
  "/why": ".event",
  "/search?q=rounding": ".event",
  "/spending": ".chart",
  "/memory": ".card.editable",
  "/timers": ".card.editable",
  "/team": ".card.person",
};

const button = (scope, name) => scope.getByRole("button", { name, exact: true });

export async function consolePages(home, { read, write }) {
  const browser = await launchBrowser();
  try {
    const page = await openConsole(browser, home.drover);
    const open = (path) => page.goto(home.drover.url + path).then(() => page.getByRole("main"));
    for (const [path, content] of Object.entries(PAGES))
      await read(path, async () => {
        await open(path);
        // A locator would look only twice a second, once it has waited for a while.
        await page.waitForFunction((selector) => document.querySelector(selector), content);
      });
    for (const [name, reach] of Object.entries(buttonsOf(home, open))) {
      const getReady = async (subject) => {
        const last = await reach(subject);
        await last.click({ trial: true });
        return last.elementHandle();
      };
      await write(name, (_, last) => press(page, last, name !== "ask about a line"), getReady);
    }
  } finally {
    await browser.close();
  }
}

/** Each does all that comes before an operation's last press, and gives that button. */
function buttonsOf(home, open) {
  const inReview = async ({ id }, name) => button(await open(`/review/${id}`), name);
  const onItsPage = async ({ id }, name) => button(await open(`/work/${id}`), name).first();
  const onCard = async (path, name, first, last) => {
    const card = (await open(path)).getByRole("article", { name, exact: true });
    if (last) await button(card, first).click();
    return button(card, last ?? first);
  };
  const typed = async (path, label, text, name) => {
    const main = await open(path);
    await main.getByLabel(label).fill(text);
    return button(main, name);
  };
  const onLine = async ({ id }, text) => {
    const main = await open(`/review/${id}`);
    await button(main, "Comment on line 1").click();
    await main.getByLabel(/^Comment or question/).fill(text);
    return main;
  };
  return {
    go: (work) => inReview(work, /^Go /),
    no: (work) => inReview(work, "No"),
    merge: (work) => inReview(work, /^Merge [0-9a-f]{10}/),
    async "comment on a line"(work) {
      const main = await onLine(work, CORRECTION);
      await button(main, "Add comment").click();
      return button(main, /^Send 1 comment/);
    },
    "ask about a line": async (work) => button(await onLine(work, QUESTION), "Ask"),
    drop: (work) => onItsPage(work, "Drop"),
    revert: (work) => onItsPage(work, "Revert"),
    steer: ({ id }) => typed(`/work/${id}`, "Steer the Worker", CORRECTION, "Steer"),
    pause: (work) => onItsPage(work, "Pause"),
    resume: (work) => onItsPage(work, "Resume"),
    stop: (work) => onItsPage(work, "Stop"),
    retry: (work) => onItsPage(work, "Retry"),
    "send a message": () => typed("/", /^Message$/, "Hello?", "Send"),
    "correct a memory": ({ text }) => onCard("/memory", text, "Correct", "Save"),
    "forget a memory": ({ text }) => onCard("/memory", text, "Delete", "Forget for good"),
    "change a timer": ({ text }) => onCard("/timers", text, "Change", "Save"),
    "cancel a timer": ({ text }) => onCard("/timers", text, "Cancel it"),
    "invite a member": () => typed("/team", "A new member's name", home.name("colleague"), "Invite"),
    "remove a member": ({ name }) => onCard("/team", name, "Remove from the team", `Remove ${name}`),
    "link an account": async () => button(await open("/team"), "Link an account").first(),
    "pair a device": () => typed("/team", "A device's name", home.name("laptop"), "Pair a device"),
    "revoke a device": ({ name }) => onCard("/team", name, "Revoke", "Revoke its token"),
    "set the time zone": async () => button(await open("/team"), "Save"),
    "raise the cap": () => typed("/spending", /^New cap/, String(3e12), "Raise the cap"),
  };
}

async function press(page, last, changesState) {
  const isWrite = (response) => response.request().method() !== "GET" && !response.url().endsWith("/looks");
  const answered = page.waitForResponse(isWrite).then(async (response) => {
    assert.ok(response.ok(), response.url());
    if (changesState) await page.waitForResponse("**/api/status");
  });
  await last.evaluate((element) => {
    element.click();
    dispatchEvent(new Event("pagehide"));
  });
  await answered;
}
