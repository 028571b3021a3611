import { expect, inject, onTestFinished } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { Drover } from "../support/drover.ts";
import { startGitHub } from "../support/github.ts";
import { rarely } from "../support/rarely.ts";
import { expectAccessible, openForTest, press, shows, visit } from "./pages.ts";

rarely("the owner creates a GitHub App, comes back, and is shown where to install it", async () => {
  const [browser, github] = await Promise.all([launchBrowser(), startGitHub()]);
  const drover = await (await Drover.prepare(inject("backend"))).start();
  onTestFinished(() => Promise.all([browser.close(), drover.dispose().then(github.stop)]));
  const page = await openForTest(browser, drover);
  await visit(page, "Connections");
  const name = '"><b>Herder & co';
  await page.getByLabel("The App's name").fill(name);
  await page.getByLabel("Address, only for GitHub Enterprise").fill(github.webUrl);
  await expectAccessible(page);
  await press(page, "Create the App on GitHub");
  await page.getByRole("link", { name: "Create GitHub App" }).click();

  await shows(page, name);
  const install = await page.getByRole("link", { name: "Install it on GitHub" }).getAttribute("href");
  expect(install).toBe(`${github.webUrl}/github-apps/herder/installations/new`);
  expect(page.url()).toBe(`${drover.url}/connections`);
});
