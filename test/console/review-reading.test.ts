// What the queue shows beside a diff, and what a person can take back there.
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { offer, stands } from "../support/landing.ts";
import { bash, done, review } from "../support/scripted-model.ts";
import { SHOP, SHOP_SERVER } from "../support/shop-server.ts";
import { expectAccessible, openForTest, press, shows } from "./pages.ts";

/** One pixel wide, and two. */
const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const DASH = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGNgYAAAAAMAAbitOmMAAAAASUVORK5CYII=";

const browser = await launchBrowser();
afterAll(() => browser.close());

// On a busy machine, a browser at a sandbox's low priority can take minutes to start.
const pictures = Boolean(process.env.ALL_TESTS);

let drover;
const files = {
  ...SHOP,
  "dot.png": Buffer.from(DOT, "base64"),
  "moved.png": Buffer.from(DASH, "base64"),
  "price.sh": "currency=EUR\nprice=3\n",
  "tests/price.sh": '. ./price.sh\nassert() { test "$@"; }\nassert $price = 3\n',
};
shareDrover({ files, repo: { check: "sh tests/price.sh", evidence: { pictures } } }, (shared) => {
  drover = shared;
  shared.repo.git("switch", "--quiet", "--detach");
});

const leave = (page) => page.evaluate(() => dispatchEvent(new Event("pagehide")));

test("a merge of several can be undone, takes no change that was refused, and warns of comments from a closed tab", async () => {
  const [one, two, refused] = await offer(drover, {
    One: "echo 1 > one.md",
    Two: "echo 2 > two.md",
    No: "echo 3 > no.md",
  });
  const page = await openForTest(browser, drover);
  const closed = await page.context().newPage();
  await closed.goto(`${drover.url}/review/${one.id}`);
  await press(closed, "Comment on line 1");
  await closed.keyboard.type("Spell it out");
  await press(closed, "Add comment");
  await closed.close();

  await page.goto(`${drover.url}/review/${refused.id}`);
  await page.getByLabel(`Select #${refused.number}`).check();
  await press(page, "No");
  for (const { number } of [one, two]) await page.getByLabel(`Select #${number}`).check();
  await press(page, "Merge 2…");
  await shows(page.getByRole("dialog").getByRole("listitem").filter({ hasText: "One" }), "not sent yet");
  await leave(page);
  await press(page, "Merge 2 changes");
  await press(page.getByRole("status").filter({ hasText: "Merging 2 changes" }), "Undo");
  await leave(page);
  await press(page, "Merge 2…");
  await page.getByRole("button", { name: "Merge 2 changes", disabled: false }).waitFor();
  for (const { id } of [one, two])
    expect(await drover.get(`/work/${id}`)).toMatchObject({ hasGo: false, merge: "clean" });

  await press(page, "Merge 2 changes");
  await leave(page);
  for (const work of [one, two]) await stands(drover, work, "merged");
  await drover.reaches(refused, "stopped");

  const kept = () => page.evaluate(() => JSON.stringify(localStorage));
  expect(await kept()).toContain("Spell it out");
  await page.goto(drover.url);
  await press(page, "Sign out");
  await expect.poll(kept).not.toContain("Spell it out");
});

test("the lines that the evidence points to are marked, and images, pictures and Try it are beside the diff", async () => {
  drover.model.reviewer = review({ text: "The currency is ignored.", path: "price.sh", line: 1 });
  const edits = `sed -i s/3/4/ price.sh tests/price.sh; sed -i 's/Old/New/' index.html; echo ${DASH} | base64 -d > dot.png; mv moved.png logo.png`;
  const [work] = await offer(drover, {
    Dearer: { task: ({ step }) => (step === 0 ? bash(edits) : done({ see: SHOP_SERVER })), pipeline: "quick" },
  });
  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/review/${work.id}`);
  await shows(page, "The Reviewer, on line 1");
  await page.locator(".pointed-to-delete", { hasText: "assert" }).scrollIntoViewIfNeeded();
  expect(await page.locator("[class*=pointed-to] .diff-code").allTextContents()).toEqual(
    expect.arrayContaining(["currency=EUR", "assert $price = 3", "assert $price = 4"]),
  );

  const widthsOf = async (scope, count) => {
    await scope
      .getByRole("img")
      .nth(count - 1)
      .scrollIntoViewIfNeeded();
    return scope
      .getByRole("img")
      .evaluateAll((all) => Promise.all(all.map((image) => image.decode().then(() => image.naturalWidth))));
  };
  expect(await widthsOf(page.locator(".file", { hasText: "dot.png" }), 2)).toEqual([1, 2]);
  expect(await widthsOf(page.locator(".file", { hasText: "logo.png" }), 2)).toEqual([2, 2]);
  if (pictures) expect(await widthsOf(page.getByRole("region", { name: "Before and after" }), 2)).toHaveLength(2);
  await shows(page.locator(".verdict-bar"), "5 files");
  await page.setViewportSize({ width: 390, height: 640 });
  await shows(page, "More warnings");
  await expectAccessible(page);
  const tried = page.context().waitForEvent("page");
  await press(page, "Try it");
  await shows(await tried, /^New /);
  await press(page, "End the try");
});
