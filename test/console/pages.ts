// What the console's tests do to a page.
import AxeBuilder from "@axe-core/playwright";
import { expect, onTestFinished } from "vitest";
import { openConsole } from "../support/browser.ts";

const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** A signed-in page that lasts for this test, and fails it with any mishap. */
export async function openForTest(browser, drover, options) {
  const page = await openConsole(browser, drover, options);
  onTestFinished(async () => {
    await page.context().close();
    expect(page.mishaps).toEqual([]);
  });
  return page;
}

export const shows = (scope, text) => scope.getByText(text).first().waitFor();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const needsYou = (page) => page.getByRole("region", { name: /Needs you/ });

export async function expectAccessible(page) {
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    // Legacy mode spares a second page, which only frames need. The dark scheme changes nothing but colours.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "dark" ? axe.withRules(COLOUR_RULES) : axe).analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}
