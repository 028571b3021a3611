import { expect, onTestFinished } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { startDrover } from "../support/fixtures.ts";
import { rarely } from "../support/rarely.ts";
import { startTracker } from "../support/tracker.ts";
import { expectAccessible, openForTest, press, shows, visit } from "./pages.ts";

rarely("the owner signs in to a tracker, and out again", async () => {
  const [browser, tracker] = [await launchBrowser(), await startTracker()];
  onTestFinished(() => browser.close().then(tracker.close));
  const mcpServers = {
    linear: { url: tracker.url },
    sentry: { url: tracker.url },
    notion: { url: `${tracker.origin}/gone` },
  };
  const page = await openForTest(browser, await startDrover({ config: { mcpServers } }));
  await visit(page, "Connections");
  const card = page.getByRole("article", { name: "linear" });
  await shows(card, "needs a sign-in");

  tracker.behaviour.answer = { code: undefined, error: "<b>access_denied</b>" };
  await press(card, "Sign in");
  await shows(page, "turned down (<b>access_denied</b>)");
  await page.getByRole("link", { name: "Back to Connections" }).click();

  tracker.behaviour.answer = {};
  await press(card, "Sign in");
  await shows(card, "3 tools");
  expect(new URL(page.url()).search).toBe("");
  await shows(page.getByRole("article", { name: "notion" }), "Try again");
  await expectAccessible(page);

  await press(card, "Sign out");
  await shows(card, "needs a sign-in");
});
