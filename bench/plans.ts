// A plan from its request to a merged main. Workers and checks only wait, so all time beyond that is Drover's own.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { countWords } from "../src/notices/density.ts";
import { Drover } from "../test/support/drover.ts";
import { bash, done, proposePlan, together } from "../test/support/scripted-model.ts";
import { until } from "../test/support/until.ts";
import { atMost, figure } from "./report.ts";

const DEPTH = 4;
const [WORK_MS, CHECK_MS] = [25_000, 5000];
const PATIENCE_MS = 900_000;

/** Chains side by side. In every other one, the third task also needs the second of the chain before. */
function tasksOf(count) {
  return Array.from({ length: count }, (_, index) => {
    const earlier = [
      ...(index % DEPTH > 0 ? [index - 1] : []),
      ...(index % (2 * DEPTH) === DEPTH + 2 ? [index - DEPTH - 1] : []),
    ];
    return {
      key: `t${index}`,
      title: `Task ${index}`,
      brief: `Add ${index}.txt.`,
      after: earlier.map((each) => `t${each}`),
    };
  });
}

export async function planTimes() {
  const large = await run(30, WORK_MS, CHECK_MS);
  const criticalMs = DEPTH * (WORK_MS + CHECK_MS);
  const note = `${(large.checkedMs / 1000).toFixed(1)} s for a path of ${criticalMs / 1000} s`;
  atMost("30 tasks are checked, over the critical path", (100 * large.checkedMs) / criticalMs, 110, "%", note);
  atMost("Notices, from request to merged main", large.notices, 6, "notices", "for three messages");
  figure("Words in them", large.words, "words");
  figure("From `merge all` to its notice", large.mergedMs / 1000, "s", `with a check of ${CHECK_MS / 1000} s`);

  const [few, most] = [await run(DEPTH, 0, 0), await run(100, 0, 0)];
  const sizes = [few, large, most].map(({ routerCharacters }) => routerCharacters);
  figure(
    "The Router's request after 4 tasks",
    sizes[0],
    "characters",
    `${sizes[1]} after 30, and ${sizes[2]} after 100`,
  );
  atMost("The Router's calls for 100 tasks", most.routerCalls, few.routerCalls, "calls");
  atMost("Its request after 100 tasks, over that after 30", (100 * sizes[2]) / sizes[1], 101, "%");
}

async function run(count, workMs, checkMs) {
  const drover = await Drover.prepare(
    {},
    { repo: { check: `sleep ${checkMs / 1000}` }, config: { budget: { dayTokens: 1e12 } } },
  );
  const tasks = tasksOf(count);
  for (const { title, key, after } of tasks)
    drover.model.script(title, async () => {
      await sleep(workMs);
      // It fails unless the tasks before it are in its clone.
      return together(bash(`cat README.md ${after.map((each) => `${each}.txt`).join(" ")} > ${key}.txt`), done());
    });
  const notice = (isWanted) =>
    until("a notice", async () => (await drover.get("/notices?limit=1000")).find(isWanted), PATIENCE_MS);
  try {
    drover.repo.git("switch", "--quiet", "--detach");
    await drover.start();
    const plan = await drover.ask("Backlog", [proposePlan(tasks)], { pipeline: "plan" });
    await notice(({ kind }) => kind === "decision");
    const goAt = performance.now();
    await drover.say("go");
    const summary = await notice(({ works }) => works);
    const checkedMs = performance.now() - goAt;
    assert.match(summary.text, new RegExp(`${count} ready\\.`));

    // An aside, which is not counted.
    const aside = await drover.converse("How is it going?");
    const requests = drover.model.requestsOf("router");
    const mergeAt = performance.now();
    const merge = await drover.say("merge all");
    await notice(({ replyTo }) => replyTo === merge);
    const mergedMs = performance.now() - mergeAt;
    assert.equal(drover.repo.git("ls-tree", "--name-only", "main").match(/^t\d+\.txt$/gm).length, count);
    await drover.reaches(plan, "done");
    const notices = (await drover.get("/notices?limit=1000")).filter(({ id }) => id !== aside.id);
    return {
      checkedMs,
      mergedMs,
      notices: notices.length,
      words: countWords(notices.map(({ text }) => text).join(" ")),
      routerCalls: requests.length,
      routerCharacters: JSON.stringify(requests.at(-1).chat).length,
    };
  } finally {
    await drover.dispose();
  }
}
