// What the console's tests do to a page.

import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { openConsole, WIDE } from "../support/browser.ts";
import { until } from "../support/until.ts";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");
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

/**
 * One tab for all the tests of a file, since loading the console costs more than most tests do.
 * Returns a function that takes it to the first page, as the owner, and fails this test with any mishap.
 */
export function shareTab(browser, theDrover) {
  let page;
  return async () => {
    page ??= await openConsole(browser, theDrover());
    onTestFinished(() => expect(page.mishaps.splice(0)).toEqual([]));
    await page.setViewportSize(WIDE);
    await page
      .getByRole("link", { name: /^Drover/ })
      .first()
      .click();
    return page;
  };
}

export const shows = (scope, text) => scope.getByText(text).first().waitFor();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const needsYou = (page) => page.getByRole("region", { name: /Needs you/ });

/** Goes to one of the pages behind More. */
export async function visit(page, name) {
  await press(page.getByRole("navigation", { name: "Pages" }), "More");
  await page.getByRole("region", { name: "More pages" }).getByRole("link", { name }).click();
}

/** Presses a card's button, and does not wait out the seconds in which that can be undone. */
export async function answer(card, name) {
  // A press is ignored if the card has moved just then.
  await until(`"${name}" to be taken`, async () => {
    await press(card, name);
    return (await card.getByRole("button", { name: "Undo" }).count()) > 0;
  });
  await (card.page?.() ?? card).evaluate(() => dispatchEvent(new Event("pagehide")));
}

export async function expectAccessible(page) {
  if (await page.evaluate(() => !globalThis.axe)) await page.evaluate(AXE);
  // The dark scheme changes nothing but colours.
  for (const [colorScheme, runOnly] of [["light"], ["dark", COLOUR_RULES]]) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(
      async (options) => {
        const { violations } = await axe.run(options);
        return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      },
      { resultTypes: ["violations"], selectors: false, ...(runOnly && { runOnly }) },
    );
    expect(violations, colorScheme).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}
