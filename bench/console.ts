// The console in Chromium, on a home with a long history and on a very long diff.
import { join } from "node:path";
import { sql } from "kysely";
import { openStore } from "../src/store/store.ts";
import { launchBrowser, openConsole } from "../test/support/browser.ts";
import { Drover } from "../test/support/drover.ts";
import { bash, done } from "../test/support/scripted-model.ts";

const LOADS = 5;
const DIFF_LINES = 20_000;
const WAITING = 200;
const STEPS = 20;

/** Copies the one real task's rows: 10,000 finished work items, and 50,000 messages with 50,000 answers. */
const GROW = [
  [
    "work",
    10_000,
    "'number', 100 + n, 'phase', jsonb_build_object('name', 'done'), 'state', 'done', 'waiting_on', null, 'resting_since', null, 'ended_at', now()",
  ],
  ["events", 50_000, "'position', -2 * n"],
  ["notices", 50_000, "'position', 1 - 2 * n, 'state', 'sent', 'work', row ->> 'work' || (1 + n % 10000)"],
  [
    "model_calls",
    50_000,
    "'work', (select id from work where seq = -1 - n % 10000), 'day', to_char(now() - n * interval '10 minutes', 'YYYY-MM-DD')",
  ],
].map(
  ([table, count, changes]) => `insert into ${table} select copy.* from
    (select to_jsonb(t) as row from ${table} t order by seq limit 1) original, generate_series(1, ${count}) n,
    jsonb_populate_record(null::${table}, row || jsonb_build_object('seq', -n, 'id', row ->> 'id' || n, ${changes})) copy`,
);

const THEIR_CHANGES = `insert into changes select copy.* from (select to_jsonb(t) as row from changes t limit 1) original, work,
  jsonb_populate_record(null::changes, row || jsonb_build_object('work', id, 'status', jsonb_build_object('name', 'draft'))) copy
  where seq < 0`;

/** Copies the one real offer: its work item, its change, its revision and its decision. */
const OFFERS = [
  ["work", "'id', row ->> 'id' || n, 'seq', -n, 'number', 100 + n, 'group', row ->> 'id' || n"],
  ["revisions", "'id', row ->> 'id' || n, 'seq', -n, 'work', row ->> 'work' || n"],
  [
    "changes",
    "'work', row ->> 'work' || n, 'status', jsonb_set(row -> 'status', '{revision,id}', to_jsonb(row #>> '{status,revision,id}' || n))",
  ],
  ["decisions", "'id', row ->> 'id' || n, 'seq', -n, 'work', row ->> 'work' || n, 'number', 100 + n, 'code', 'c' || n"],
].map(
  ([table, changes]) => `insert into ${table} select copy.* from
    (select to_jsonb(t) as row from ${table} t limit 1) original, generate_series(1, ${WAITING - 1}) n,
    jsonb_populate_record(null::${table}, row || jsonb_build_object(${changes})) copy`,
);

export function consoleTimes() {
  const command = `seq -f 'export const value%g = "some text";' ${DIFF_LINES} > long.js`;
  return onGrownHome(command, [...GROW, THEIR_CHANGES], async (browser, drover, work) => {
    const loads = [];
    for (let count = 0; count < LOADS; count++) loads.push(await timeHome(browser, drover));
    return { home: Math.max(...loads), longestTask: await longestTaskOnDiff(browser, drover, work) };
  });
}

/** By the page's own clock: from each press of `j` to the frame after the next change's diff is in the page. */
export function nextChangeTimes() {
  const command = `for file in a b c; do seq -f 'export const value%g = "some text";' 30 > $file.js; done`;
  return onGrownHome(command, OFFERS, async (browser, drover) => {
    const page = await openConsole(browser, drover);
    await page.goto(`${drover.url}/review`);
    await page
      .locator(".queue li")
      .nth(WAITING - 1)
      .waitFor();
    await page.locator(".diff-line").first().waitFor();
    const times = [];
    for (let step = 0; step < STEPS; step++) {
      await page.waitForTimeout(1000);
      times.push(await page.evaluate(timeStep));
    }
    return times;
  });
}

async function timeStep() {
  const [start, former] = [performance.now(), document.querySelector(".opened")];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (former.isConnected || !document.querySelector(".diff-line"));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}

async function onGrownHome(command, statements, measure) {
  const drover = await (await Drover.prepare({})).start();
  const browser = await launchBrowser();
  try {
    const work = await drover.ask("Long", [bash(command), done()]);
    await drover.reaches(work, "go");
    await drover.kill("SIGTERM");
    const store = await openStore({ folder: join(drover.home, "database") });
    for (const statement of [...statements, "analyze"])
      await store.transact("work", ({ db }) => sql.raw(statement).execute(db));
    await store.close();
    await drover.start();
    return await measure(browser, drover, work);
  } finally {
    await browser.close();
    await drover.dispose();
  }
}

/** In a new browser profile, by the page's own clock: from following a sign-in link to the messages and the go button. */
async function timeHome(browser, drover) {
  const page = await openConsole(browser, drover);
  const isUsable = () =>
    document.querySelector(".message") && document.querySelector(".decision button") && performance.now();
  const elapsed = await (await page.waitForFunction(isUsable)).jsonValue();
  await page.context().close();
  return elapsed;
}

/** The longest that the page could not respond, from opening the diff to having scrolled to its last line. */
async function longestTaskOnDiff(browser, drover, work) {
  const page = await openConsole(browser, drover);
  await page.locator(".message").first().waitFor();
  await page.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((tasks) => {
      window.longest = Math.max(window.longest, ...tasks.getEntries().map(({ duration }) => duration));
    }).observe({ type: "long-animation-frame" });
  });
  await page.locator(`.work-line[href="/work/${work.id}"]`).click();
  await page.locator(".diff-code-insert").first().waitFor();
  for (let step = 1; step <= 40; step++) {
    await page.evaluate((share) => scrollTo(0, document.body.scrollHeight * share), step / 40);
    await page.waitForTimeout(50);
  }
  // A locator would read every row's text in the page, and that would count as a freeze.
  await page.waitForFunction(
    (text) => document.querySelector(".rows:last-child").textContent.includes(text),
    `value${DIFF_LINES} `,
  );
  return page.evaluate(() => window.longest);
}
