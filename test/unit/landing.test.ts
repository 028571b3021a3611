import { describe, expect, test } from "vitest";
import { isDueForMend } from "../../src/changes/ahead.ts";
import { HOUR_MS } from "../../src/core/durations.ts";
import { newsSince } from "../../src/core/landing.ts";
import { habitOf } from "../../src/hosts/landing/habit.ts";
import { sift } from "../../src/hosts/landing/sift.ts";
import { parseCommand } from "../../src/intake/commands/parse.ts";
import * as fc from "../support/fast-check.ts";

describe("halving", () => {
  const upTo = (length) => Array.from({ length }, (_, index) => index);
  const ROUNDS_TO_CONFIRM = 2;

  /** A tree is the list of its members. Checks that wait at the same time share a round. */
  async function run(size, resultOf, { isFlaky = () => false, fits = () => true, acceptsDoubt = () => false } = {}) {
    const probed = new Map();
    let [rounds, round] = [0, undefined];
    const nextRound = () => {
      round ??= new Promise((resolve) => setImmediate(resolve)).then(() => {
        round = undefined;
        if (++rounds > 20 * size + 1) throw new Error("It does not end.");
      });
      return round;
    };
    const { steps, rejected } = await sift(upTo(size), {
      async stack(members) {
        const tree = [];
        return members.flatMap((member) =>
          fits(member, tree) && tree.push(member) ? { member, tree: [...tree] } : [],
        );
      },
      probe({ tree }) {
        const result = isFlaky(probed.size) ? "fails" : resultOf(tree);
        if (!probed.has(`${tree}`))
          probed.set(
            `${tree}`,
            nextRound().then(() => result),
          );
        return probed.get(`${tree}`);
      },
      async confirm({ tree }) {
        for (const _ of upTo(ROUNDS_TO_CONFIRM)) await nextRound();
        return resultOf(tree);
      },
      acceptsDoubt,
    });
    return { tree: steps.at(-1)?.tree ?? [], rejected, rounds };
  }
  const failsWith = (sets) => (tree) =>
    sets.some((set) => set.every((member) => tree.includes(member))) ? "fails" : "passes";
  const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { numRuns: 200 });
  const some = fc.uniqueArray(fc.nat(11), { maxLength: 6 });

  test("changes that pass together cost one round", async () => {
    expect(await run(20, failsWith([]))).toMatchObject({ tree: upTo(20), rounds: 1 });
  });

  test("any bad pair among 20 costs its later change, and at most 8 rounds", async () => {
    for (const later of upTo(20))
      for (const earlier of upTo(later)) {
        const { tree, rounds } = await run(20, failsWith([[earlier, later]]));
        expect(tree).toEqual(upTo(20).toSpliced(later, 1));
        expect(rounds).toBeLessThanOrEqual(8);
      }
  });

  test("flaky runs evict nothing: only a change that breaks those before it is rejected", () => {
    const badSets = fc.array(fc.uniqueArray(fc.nat(11), { minLength: 1, maxLength: 3 }), { maxLength: 3 });
    return holds(badSets, some, async (sets, flaky) => {
      const resultOf = failsWith(sets);
      const oneAtATime = [];
      for (const next of upTo(12)) if (resultOf([...oneAtATime, next]) === "passes") oneAtATime.push(next);
      expect((await run(12, resultOf, { isFlaky: (count) => flaky.includes(count) })).tree).toEqual(oneAtATime);
    });
  });

  test("whatever the checks say, it ends, and never with a tree that fails or is in a doubt that nobody accepts", () => {
    const results = fc.func(fc.constantFrom("passes", "fails", "in-doubt"));
    return holds(results, some, some, some, async (resultOf, flaky, accepting, clashing) => {
      const { tree, rejected } = await run(12, resultOf, {
        isFlaky: (count) => flaky.includes(count),
        fits: (member, below) => !(clashing.includes(member) && below.includes(member - 1)),
        acceptsDoubt: (member) => accepting.includes(member),
      });
      const allowed = ["passes", tree.every((member) => accepting.includes(member)) && "in-doubt"];
      if (tree.length > 0) expect(allowed).toContain(resultOf(tree));
      expect(tree.filter((member) => rejected.has(member))).toEqual([]);
    });
  });
});

const times = (length, subject, parents = 1) => Array(length).fill({ parents, subject });
test.each([
  ["no commits", [], "rebase"],
  ["plain commits", times(10, "Fix #12 at last"), "rebase"],
  ["a fifth squashed", [...times(8, "Fix"), ...times(2, "Add it (#12)")], "squash"],
  ["a tenth squashed", [...times(9, "Fix"), ...times(1, "Add it (#12)")], "rebase"],
  ["GitLab's squashes", times(3, "Add it (!12)"), "squash"],
  ["merged pull requests", [...times(5, "Fix"), ...times(3, "Merge pull request #1 from a/b", 2)], "merge"],
  ["merges with a number", times(3, "Add it (#12)", 2), "merge"],
  ["merged local branches", times(3, "Merge branch 'feature'", 2), "merge"],
  ["merges by git pull", times(3, "Merge branch 'main' of example.com:a/b", 2), "rebase"],
  ["merges of origin", times(3, "Merge remote-tracking branch 'origin/main'", 2), "rebase"],
])("the habit of a repository with %s", (_, commits, habit) => expect(habitOf(commits)).toBe(habit));

test.each([
  [["d"], []],
  [["c"], []],
  [["b"], ["b to c"]],
  [["a"], ["b to c"]],
  [["a", "c"], []],
  [["other"], undefined],
  [[], undefined],
])("to somebody who has seen %j, the news is %j", (seen, news) => {
  const steps = ["a", "b", "c"].map((from) => ({ from, isContained: from !== "b", news: "b to c" }));
  expect(newsSince({ commit: "d", resolution: { steps } }, seen)).toEqual(news);
  expect(newsSince({ commit: "d", resolution: null }, seen)).toEqual(seen.includes("d") ? [] : undefined);
});

const mended = (times, hoursAgo, gaveUpOn) => ({ mended: { times, lastAt: -hoursAgo * HOUR_MS, gaveUpOn } });
test.each([
  [{}, true],
  [{ fit: { commit: "c1", verdict: "fails" } }, true],
  [{ fit: { commit: "c1", verdict: "clean" } }, false],
  [{ fit: { commit: "c0", verdict: "conflicts" } }, false],
  [{ fit: null }, false],
  [{ mend: {} }, false],
  [{ approvals: { merge: {} } }, false],
  [{ result: null }, false],
  [{ standing: "offered" }, false],
  [mended(1, 0), true],
  [mended(2, 0.9), false],
  [mended(2, 1), true],
  [mended(4, 3.9), false],
  [mended(4, 4), true],
  [mended(8, 1000), false],
  [mended(1, 1000, "c1"), false],
  [mended(1, 0, "c0"), true],
])(
  "a change in conflict, with %j, is due for a mend: %s",
  ({ result = "Done.", standing = "requested", ...given }, isDue) => {
    const status = { name: "delivered", revision: { commit: "c1" } };
    const change = { status, approvals: {}, fit: { commit: "c1", verdict: "conflicts" }, ...given };
    expect(isDueForMend({ change, result, standing }, 0)).toBe(isDue);
  },
);

const ALL = [0, Infinity];
test.each([
  ["merge", "only"],
  ["Merge it!", "only"],
  ["merge 3 5-9", { numbers: [3], ranges: [[5, 9]] }],
  ["Merge #8, #9 and #10.", { numbers: [8, 9, 10] }],
  ["please merge 9 to 5", { ranges: [[5, 9]] }],
  ["/merge all", { ranges: [ALL] }],
  ["merge all, please", { ranges: [ALL] }],
  ["merge everything but not #7", { ranges: [ALL], except: [[7, 7]] }],
  ["merge all except 2–4", { ranges: [ALL], except: [[2, 4]] }],
])("%j merges %j", (text, which) => {
  const selection = which === "only" ? which : { numbers: [], ranges: [], except: [], ...which };
  expect(parseCommand(text)).toEqual({ kind: "merge", which: selection });
});

test.each([
  "merge?",
  "merge 3?",
  "merge all?",
  "don't merge 3",
  "merge 3 if it passes",
  "merge 3 into release",
  "merge 3.5",
  "merge all except",
  "merge all except the big one",
  "merge all except 3 except 4",
  "merge except 3",
  "merge the two functions",
  "merged 3",
  "> merge 3",
])("%j merges nothing", (text) => expect(parseCommand(text)?.kind).not.toBe("merge"));
