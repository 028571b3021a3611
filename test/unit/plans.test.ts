import { expect, test } from "vitest";
import { graphOf, MOST_TASKS, needsGo } from "../../src/features/plans/proposal.ts";

const task = (key, more = {}) => ({ key, title: key, brief: key, ...more });
const agreed = (key, is, more = {}) => ({ key, brief: key, after: [], is, isRetried: false, ...more });

test("a graph is ordered so that each task comes after those that it needs", () => {
  const tasks = [task("c", { after: ["b", "a"] }), task("b", { after: ["a"] }), task("a")];
  expect([...graphOf({ tasks }, [])]).toEqual([
    ["a", []],
    ["b", ["a"]],
    ["c", ["b", "a"]],
  ]);
});

test("what needed a task needs its pieces once it is split, and what it needed once it is dropped", () => {
  const before = [
    agreed("a", "started"),
    agreed("b", "failed", { after: ["a"] }),
    agreed("c", "unstarted", { after: ["b"] }),
  ];
  const split = graphOf({ tasks: [task("b1", { replaces: "b" }), task("b2", { replaces: "b" })] }, before);
  expect(Object.fromEntries(split)).toEqual({ a: [], b1: ["a"], b2: ["a"], c: ["b1", "b2"] });
  expect(Object.fromEntries(graphOf({ tasks: [], drop: ["b"] }, before))).toEqual({ a: [], c: ["a"] });
});

test.each([
  ["no task", [], [], /no task/],
  ["a task that needs itself", [task("a", { after: ["a"] })], [], /a → a/],
  [
    "a circle through an earlier task",
    [task("a", { after: ["b"] })],
    [agreed("a", "unstarted"), agreed("b", "unstarted", { after: ["a"] })],
    /circle/,
  ],
  ["an unknown key", [task("a", { after: ["constructor"] })], [], /"constructor"/],
  ["a key twice", [task("a"), task("a")], [], /twice/],
  [
    "too many tasks",
    Array.from({ length: MOST_TASKS }, (_, index) => task(`t${index}`)),
    [agreed("a", "started")],
    /limit is 100/,
  ],
  ["a split of a task that has not failed", [task("b", { replaces: "a" })], [agreed("a", "started")], /failed task/],
  ["a change to a merged task", [task("a", { brief: "other" })], [agreed("a", "merged")], /merged/],
])("a plan with %s is refused", (_, tasks, before, reason) => {
  expect(() => graphOf({ tasks }, before)).toThrow(reason);
});

test.each([
  ["a first plan", { tasks: [task("a")] }, [], [true, true]],
  ["a second try", { tasks: [task("a")] }, [agreed("a", "failed")], [false, false]],
  ["a third try", { tasks: [task("a")] }, [agreed("a", "failed", { isRetried: true })], [true, false]],
  ["a split", { tasks: [task("b", { replaces: "a" })] }, [agreed("a", "failed")], [false, false]],
  [
    "a split into many",
    { tasks: [..."bcdefg"].map((key) => task(key, { replaces: "a" })) },
    [agreed("a", "failed")],
    [true, true],
  ],
  ["another brief", { tasks: [task("a", { brief: "other" })] }, [agreed("a", "started")], [true, false]],
  ["a drop", { tasks: [], drop: ["a"] }, [agreed("a", "started")], [true, false]],
  ["a further task", { tasks: [task("a"), task("b")] }, [agreed("a", "started")], [true, true]],
])("whether %s needs a go, unasked and on a person's word", (_, proposal, before, wanted) => {
  expect([needsGo(proposal, before, false), needsGo(proposal, before, true)]).toEqual(wanted);
});
