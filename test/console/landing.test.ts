// Merging from the console and from a shell.
import { afterAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { shareDrover } from "../support/fixtures.ts";
import { CHECKED_FILES, commitToMain, maker, offer, stands } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { report } from "../support/scripted-model.ts";
import { answer, expectAccessible, needsYou, openForTest, press, shows } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

let drover;
shareDrover({ files: CHECKED_FILES, repo: { check: "sh check.sh" }, config: { people: { member: {} } } }, (shared) => {
  drover = shared;
  shared.repo.git("switch", "--quiet", "--detach");
});

test("changes and failures stay on the first page until they are merged or dropped", async () => {
  const [one, two, three] = await offer(drover, { One: "echo 1 > one", Two: "echo 2 > two", Three: "echo 3 > three" });
  await drover.say(`go ${two.number} ${three.number}`);
  for (const work of [two, three]) await drover.reaches(work, "done");
  drover.model.script("Hopeless", [report("failed", "It cannot be done.")]);
  await drover.say("start: Hopeless");

  const page = await openForTest(browser, drover);
  const unmerged = page.getByRole("region", { name: "Not merged yet" });
  const row = (title) => unmerged.getByRole("article").filter({ hasText: title });
  const failed = needsYou(page).getByRole("article").filter({ hasText: "Hopeless" });
  await shows(failed, "It cannot be done.");
  await shows(row("Two"), "clean against");
  expect(await needsYou(page).getByRole("button").allTextContents()).toEqual(["Retry", "Dismiss", "go", "merge", "no"]);
  await shows(needsYou(page), `#${two.number} and #${three.number} are delivered, and wait for your merge.`);
  expect((await row("Two").innerText()).match(/not proven|unproven/gi)).toHaveLength(1);
  await expectAccessible(page);

  const ofMember = await openForTest(browser, drover, { person: "member" });
  await shows(ofMember.getByRole("region", { name: "Not merged yet" }), "Two");
  await shows(needsYou(ofMember), "Nothing right now.");
  expect(await ofMember.getByRole("button", { name: /merge|drop/i }).count()).toBe(0);

  const stale = await drover.api("POST", "/merges", { work: [two.id], commits: ["0".repeat(40)] });
  expect(stale.status).toBe(202);
  await shows(page, "has a commit that you have not been shown");

  await answer(failed, "Dismiss");
  await shows(failed, "Dropped #");
  await answer(row("Three"), "Drop");
  await shows(row("Three"), "Dropped #");
  await answer(needsYou(page).getByRole("article", { name: `Decision ${one.number}` }), "merge");
  await answer(row("Two"), "Merge");
  for (const work of [one, two]) await stands(drover, work, "merged");
  expect(drover.repo.git("ls-tree", "--name-only", "main", "one", "two", "three")).toBe("one\ntwo");

  await page.goto(`${drover.url}/work/${two.id}`);
  await shows(page, "merged into main");
  await press(page, "Revert");
  await shows(page, "is being checked");
  await page.getByRole("link", { name: "The change that undoes it" }).click();
  await shows(page, "clean against main");
});

rarely("`drover merge` follows the word to its notice, and exits with 1 unless all has landed", async () => {
  const [four, five, six] = await offer(drover, {
    Four: "echo 4 > four",
    Five: maker("echo 5 > five", report("failed", "The two cannot both be had.")),
    Six: "echo 6 > six",
  });
  commitToMain(drover.repo, { five: "another\n" });
  const requests = drover.model.requests.length;
  expect(await drover.cli(["merge", "the", "good", "ones"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("drover merge 3 5-9"),
  });
  expect(await drover.cli(["merge", `${four.number}`])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Merged #\d+ Four into main/),
    stderr: expect.stringContaining("Four: queued for"),
  });
  expect((await drover.cli(["show", `${four.number}`])).stdout).toContain("Merge state: merged into main");
  expect((await drover.cli(["send", "--wait", `merge ${six.number}`])).stdout).toMatch(/Merged #\d+ Six into main/);

  expect(await drover.cli(["revert", `${five.number}`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is not merged"),
  });
  const reverted = await drover.cli(["revert", `${four.number}`]);
  const [, undoing] = /`drover merge (\d+)` merges it/.exec(reverted.stdout) ?? [];
  expect([reverted.code, drover.repo.git("ls-tree", "--name-only", "main", "four")]).toEqual([0, "four"]);
  expect((await drover.cli(["merge", undoing])).code).toBe(0);
  expect(drover.repo.git("ls-tree", "--name-only", "main", "four")).toBe("");
  expect(drover.model.requests.length).toBe(requests);

  const { code, stdout } = await drover.cli(["merge", `${five.number}`, "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { hasLanded: false, work: [{ id: five.id, merge: "conflicts" }], notice: { works: [five.id] } },
  ]);
});
