import { expect, test } from "vitest";
import { whatNeedsYou } from "../../src/core/api/needs-you.ts";

const change = (id, risk) => ({ id, work: `wrk_${id}`, commit: "abc", warnings: { risk } });
const orderOf = (overview) =>
  whatNeedsYou({ decisions: [], changes: [], failed: [], abandoned: [], plans: [], ...overview }).map(({ id }) => id);

test("questions and failures come first, then changes by risk, and suggestions last", () => {
  const decisions = [
    { id: "suggestion", isOptional: true },
    change("routine", "routine"),
    change("older", "read"),
    change("sensitive", "sensitive"),
    change("newer", "read"),
    { id: "question" },
  ];
  expect(orderOf({ decisions, failed: [{ id: "failure", isYours: true }] }).join(" ")).toBe(
    "question failure sensitive older newer routine suggestion",
  );
});

test("a plan's changes stay together, at the place of its gravest", () => {
  const decisions = [
    change("a1", "routine"),
    change("alone", "read"),
    change("b1", "routine"),
    change("a2", "sensitive"),
  ];
  const plans = [
    { id: "a", tasks: [{ id: "wrk_a1" }, { id: "wrk_a2" }] },
    { id: "b", tasks: [{ id: "wrk_b1" }] },
  ];
  expect(orderOf({ decisions, plans })).toEqual(["a2", "a1", "alone", "b1"]);
});

test("a go in advance, and what waits for somebody else, are left out", () => {
  const decisions = [
    { id: "in advance", canWait: true },
    { id: "theirs", isOthers: true },
  ];
  const failed = [
    { id: "a member's, to the owner", isYours: true, isOthers: true },
    { id: "the owner's, to a member", isYours: false },
  ];
  expect(orderOf({ decisions, failed })).toEqual([]);
});

test("delivered changes that wait for this person's merge are one entry, unless a decision asks for that merge", () => {
  const delivered = (id, awaitsYourMerge) => ({ id, state: "done", awaitsYourMerge });
  expect(orderOf({ changes: [delivered("a", true), delivered("b", true)] })).toEqual(["merges"]);
  const changes = [delivered("theirs"), delivered("wrk_asked", true)];
  expect(orderOf({ changes, decisions: [change("asked", "read")] })).toEqual(["asked"]);
});
