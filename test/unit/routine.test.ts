import { describe, expect, test } from "vitest";
import { transition } from "../../src/changes/transition.ts";
import { OWNER } from "../../src/core/authority.ts";
import { digestTimesAround } from "../../src/features/routine/digest.ts";
import { earningRun, objectionToChange, objectionToWork } from "../../src/features/routine/policy.ts";
import { readRuleWords } from "../../src/features/routine/words.ts";
import { TASK } from "../../src/work/kinds.ts";

test.for([
  ["merge routine changes in shop", "shop"],
  ["always merge routine changes in the shop repo", "shop"],
  ["please auto-merge routine changes for acme/shop", "acme/shop"],
  ["from now on, land all routine changes in `shop` without asking me", "shop"],
  ['make the rule "merge routine changes in shop"', "shop"],
  ["resume merging routine changes in shop", "shop"],
  ["merge routine changes in this repository", undefined],
  ["merge routine changes automatically", undefined],
])("%s asks for the rule", ([line, repo]) => {
  expect(readRuleWords(line)).toEqual({ repo });
});

test.for([
  "do not merge routine changes in shop",
  "never merge routine changes",
  "merge routine changes in shop and deploy",
  "merge routine changes in shop except on fridays",
  "should we merge routine changes in shop",
  "merge changes in shop",
])("%s does not", (line) => {
  expect(readRuleWords(line)).toBeUndefined();
});

describe("the rule", () => {
  const member = { id: "dev", trust: "member" };
  const message = { kind: "message", sender: member, tainted: false };
  const origin = { event: "evt_a", person: member, address: { channel: "slack" }, audience: "team" };
  const objection = ({ rule = {}, work = {}, kind = TASK, messages = [message] }) =>
    objectionToWork(
      { after: 2, held: [], suspendedBy: null, ...rule },
      {
        work: { id: "wrk_a", number: 3, cause: "evt_a", origin, plan: null, audience: "team", tainted: false, ...work },
        kind,
        messages,
      },
    );

  test("covers what a member has asked for and corrected, and the owner's own private work", () => {
    expect(objection({ messages: [message, { ...message, kind: "review" }] })).toBeUndefined();
    expect(objection({ work: { origin: { ...origin, person: OWNER }, audience: "room:a" } })).toBeUndefined();
  });

  test.for([
    ["while suspended", { rule: { suspendedBy: 1 } }, "suspended"],
    ["older work", { rule: { after: 3 } }, "older"],
    ["held work", { rule: { held: ["wrk_a"] } }, "held"],
    ["tainted work", { work: { tainted: true } }, "outsider"],
    ["a plan's task", { work: { plan: "wrk_b" } }, "plan"],
    ["a guess", { kind: { wasOrdered: false, isBriefed: true } }, "no member"],
    ["a revert", { kind: { wasOrdered: true, isBriefed: false } }, "no member"],
    ["what a report began", { work: { cause: "rpt_a" } }, "no member"],
    ["a member's private work", { work: { audience: "person:dev" } }, "private"],
  ])("does not cover %s", ([, facts, why]) => {
    expect(objection(facts)).toContain(why);
  });

  test.for([
    ["a timer", { ...message, kind: "timer" }],
    ["a recurring timer", { ...message, kind: "recurring-timer" }],
    ["an MCP caller", { ...message, isRelayed: true }],
    ["a source", { ...message, sender: { id: "ci", trust: "source" } }],
    ["somebody whose message was passed on", { ...message, passesOn: "evt_b" }],
    ["somebody who was forgotten", undefined],
  ])("does not cover what was begun or steered by %s", ([, other]) => {
    expect(objection({ messages: [other] })).toContain("own words");
    expect(objection({ messages: [message, other] })).toContain("own words");
  });

  test("covers only a routine change that stands on nothing unmerged", () => {
    const routine = { level: "routine", reasons: [] };
    expect(objectionToChange({ risk: routine, isStacked: false })).toBeUndefined();
    expect(objectionToChange({ risk: routine, isAdapted: true })).toContain("adapt");
    expect(objectionToChange({ risk: routine, isStacked: true })).toContain("builds on");
    expect(objectionToChange({ risk: { level: "read", reasons: ["it is large"] }, isStacked: false })).toBe(
      "it is large",
    );
  });
});

test.for([
  ["....", undefined],
  [".....", 5],
  ["......a..", 6],
  ["....a.....", undefined],
  [".......r", undefined],
])("the record %s (newest first; altered, reverted) earns %s", ([record, run]) => {
  expect(earningRun([...record].map((mark) => ({ isAltered: mark === "a", isReverted: mark === "r" })))).toBe(run);
});

test("the digest keeps its hour when the clocks change", () => {
  const { last, next } = digestTimesAround(Date.parse("2027-03-28T09:00Z"), "Europe/Berlin");
  expect([last, next]).toEqual([Date.parse("2027-03-27T16:00Z"), Date.parse("2027-03-28T15:00Z")]);
});

describe("a rule's merge", () => {
  const [first, second] = ["c1", "c2"].map((commit) => ({ id: `rev_${commit}`, commit }));
  const step = (state, event, { commit }) =>
    transition(state, event, {
      revision: { commit, files: ["README.md"], gate: null, checks: [], findings: [] },
      ...{ mayProceed: true, hasResult: true, stackAllows: "delivery", unread: [] },
    });
  const checked = { status: { name: "checked", revision: first }, approvals: {}, delivered: null, holds: null };
  const ruled = step(checked, { type: "approved", scope: "rule", commit: "c1", unread: [] }, first).state;

  test.for([
    ["a later commit", undefined, undefined, "await-go"],
    ["a mend that is not contained", "beyond", undefined, "await-go"],
    ["a contained mend", "contained", second, "deliver"],
  ])("and %s", ([, mended, merge, effect]) => {
    const { state, effects } = step(ruled, { type: "checked", revision: second, isFinal: false, mended }, second);
    expect(state.approvals.merge).toEqual(merge);
    expect(effects.map(({ type }) => type).filter((type) => /deliver|await/.test(type))).toEqual([effect]);
  });

  test("does not outlast a correction", () => {
    expect(ruled.approvals.merge).toEqual(first);
    expect(step(ruled, { type: "outdated" }, first).state.approvals).toEqual({ commit: first });
  });
});
