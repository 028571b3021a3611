import { describe, expect, test } from "vitest";
import { transition as changeTransition } from "../../src/changes/transition.ts";
import { transition as workTransition } from "../../src/work/transition.ts";
import * as fc from "../support/fast-check.ts";
import { World } from "../support/life-cycles.ts";

const phaseOf = (words) => {
  const [name, on, flag] = words.split(" ");
  return {
    name,
    ...(on && { on }),
    ...(on === "host" && { resumesInPlace: Boolean(flag) }),
    ...(on === "pause" && { endsOnCorrection: Boolean(flag) }),
  };
};
const namesOf = (effects) => effects.map(({ type, news, at }) => news ?? (at ? `withdraw:${at}` : type)).join(" ");

describe("a work item", () => {
  const FINISHED = { result: "Done." };
  const AWAY = { isHostAway: true };
  const STOP = { type: "stopped", as: { name: "stopped" } };
  test.each([
    ["queued", { type: "admitted" }, {}, "preparing", "prepare"],
    ["queued", { type: "admitted" }, FINISHED, "delivering", "prepare"],
    ["queued", { type: "admitted" }, AWAY, "waiting host", ""],
    ["preparing", { type: "prepared" }, {}, "working", "wake"],
    ["waiting pause", { type: "prepared" }, {}, "waiting pause", ""],
    ["working", { type: "blocked", on: "cap" }, {}, "waiting cap", ""],
    ["waiting pause", { type: "blocked", on: "cap" }, {}, "waiting pause", ""],
    ["waiting cap", { type: "requeued" }, {}, "queued", ""],
    ["failed", { type: "requeued" }, { needsBase: true }, "queued", "find-base"],
    ["queued", { type: "requeued" }, { isFollowing: true, needsBase: true }, "waiting work", ""],
    ["working", { type: "set-back" }, {}, "queued", "interrupt"],
    ["waiting go", { type: "set-back" }, FINISHED, "waiting go", ""],
    ["working", { type: "reported", isChecked: true }, {}, "working", "settle withdraw:reported,checked"],
    ["working", { type: "reported", isChecked: false }, {}, "working", "settle withdraw:reported"],
    ["working", { type: "finished", result: "x" }, {}, "delivering", "ready"],
    ["waiting go", { type: "cleared" }, FINISHED, "delivering", ""],
    ["waiting go", { type: "cleared" }, { ...FINISHED, ...AWAY }, "waiting host in-place", ""],
    ["working", { type: "corrected" }, {}, "working", "drop-checks withdraw:corrected corrected"],
    ["working", { type: "corrected", keepsRevision: true }, {}, "working", "drop-checks withdraw:corrected answered"],
    ["delivering", { type: "corrected" }, FINISHED, "queued", "drop-checks withdraw:corrected corrected"],
    ["done", { type: "corrected" }, FINISHED, "queued", "drop-checks withdraw:corrected corrected"],
    ["waiting cap", { type: "corrected" }, {}, "waiting cap", "drop-checks withdraw:corrected corrected"],
    ["waiting pause", { type: "corrected" }, {}, "waiting pause", "drop-checks withdraw:corrected corrected"],
    ["waiting pause stuck", { type: "corrected" }, {}, "queued", "drop-checks withdraw:corrected corrected"],
    ["working", { type: "paused", endsOnCorrection: false }, {}, "waiting pause", "pause"],
    ["delivering", { type: "paused", endsOnCorrection: false }, FINISHED, "delivering", ""],
    ["waiting pause", { type: "resumed" }, {}, "queued", "withdraw:resumed resumed"],
    ["stopped", { type: "resumed" }, FINISHED, "delivering", "resumed"],
    ["working", { type: "host-left" }, AWAY, "waiting host in-place", ""],
    ["preparing", { type: "host-left" }, AWAY, "waiting host", ""],
    ["waiting go", { type: "host-left" }, AWAY, "waiting go", ""],
    ["waiting host in-place", { type: "host-returned", hasRoom: true }, {}, "working", "wake"],
    ["waiting host in-place", { type: "host-returned", hasRoom: false }, {}, "queued", ""],
    ["waiting host in-place", { type: "moved" }, FINISHED, "queued", "ready"],
    ["working", { type: "ended", as: "failed" }, {}, "failed", "withdraw:ended ended wind-up"],
    ["waiting go", STOP, FINISHED, "stopped", "withdraw:stopped,ended stopped wind-up"],
    ["done", STOP, FINISHED, "done", ""],
  ])("that is %s, on %j with %j, is then %s", (from, event, { result = null, ...facts }, to, effects) => {
    const step = workTransition({ phase: phaseOf(from), result, question: null }, event, facts);
    expect([step.state.phase, namesOf(step.effects)]).toEqual([phaseOf(to), effects]);
  });
});

describe("a change", () => {
  const revision = { id: "rev_1", commit: "c1" };
  const CHECKED = { type: "checked", revision, isFinal: false };
  const NEXT = { type: "work-changed" };
  const DELIVERED = { type: "delivered", delivered: { commit: "c1" } };
  const GO = { approvals: { task: "in advance" } };
  test.each([
    ["draft", CHECKED, { hasResult: false }, "checked", "refresh-go"],
    ["draft", CHECKED, GO, "approved", "deliver"],
    ["draft", { ...CHECKED, isFinal: true }, GO, "checked", ""],
    ["checked", NEXT, {}, "checked", "await-go refresh-go"],
    ["checked", NEXT, { isWaitingForGo: true }, "checked", "refresh-go"],
    ["checked", NEXT, { ...GO, isWaitingForGo: true }, "approved", "resume-work deliver"],
    ["checked", NEXT, { ...GO, mayProceed: false }, "checked", ""],
    ["checked", NEXT, { ...GO, isTainted: true }, "checked", "await-go refresh-go ask-go-on-commit"],
    ["checked", NEXT, { approvals: { commit: revision }, isTainted: true }, "approved", "deliver"],
    ["checked", NEXT, { approvals: { commit: revision }, gate: {} }, "checked", "await-go refresh-go ask-at-gate"],
    ["checked", NEXT, { ...GO, isDueForMend: true }, "checked", "mend"],
    ["checked", NEXT, { approvals: { task: revision, merge: revision }, isDueForMend: true }, "approved", "deliver"],
    ["checked", NEXT, { files: [] }, "checked", "conclude"],
    ["checked", NEXT, { ...GO, unread: ["evt_1"] }, "approved", ""],
    ["approved", { type: "released" }, { ...GO, holds: ["evt_1"], unread: ["evt_2"] }, "approved", "deliver"],
    ["approved", { type: "approval-lost", scope: "task" }, GO, "checked", ""],
    ["approved", DELIVERED, GO, "delivered", "conclude"],
    ["draft", DELIVERED, GO, "draft", ""],
    ["delivered", { type: "outdated" }, GO, "draft", "refresh-go"],
    ["delivered", { type: "merged" }, {}, "merged", ""],
    ["merged", { type: "outdated" }, {}, "merged", ""],
    ["merged", NEXT, GO, "merged", "conclude"],
    ["dropped", { type: "pull-reopened" }, { delivered: { commit: "c1" } }, "delivered", ""],
  ])("that is %s, on %j with %j, is then %s", (from, event, given, to, effects) => {
    const { approvals = {}, delivered = null, holds = null, files = ["a.ts"], gate = null, ...facts } = given;
    const step = changeTransition({ status: { name: from, revision }, approvals, delivered, holds }, event, {
      ...{
        revision: { commit: "c1", files, gate, checks: [], findings: [] },
        mayProceed: true,
        hasResult: true,
        unread: [],
      },
      ...facts,
    });
    expect([step.state.status.name, namesOf(step.effects)]).toEqual([to, effects]);
  });

  const later = { type: "checked", revision: { id: "rev_2", commit: "c2" }, isFinal: true };
  test.each([
    [false, { type: "approved", scope: "merge", commit: "c1", unread: [] }, "c1", undefined],
    [false, { type: "approved", scope: "merge", commit: "c0", unread: [] }, undefined, undefined],
    [false, { type: "approved", scope: "commit", commit: "c1", unread: [] }, undefined, undefined],
    [false, { ...later, mended: "contained" }, undefined, undefined],
    [true, { ...later, mended: "contained" }, "c2", undefined],
    [true, { ...later, mended: "beyond" }, undefined, "resolved"],
    [true, { ...later, revision: { id: "rev_2", commit: "c1" }, mended: "beyond" }, undefined, "resolved"],
    [true, later, undefined, "replaced"],
    [true, { ...later, revision: { id: "rev_2", commit: "c1" } }, "c1", undefined],
    [true, { type: "outdated" }, undefined, "corrected"],
    [true, { type: "dropped" }, undefined, "dropped"],
    [true, { type: "approval-lost", scope: "merge" }, undefined, "taken-back"],
    [true, { type: "work-ended" }, "c1", undefined],
  ])("with a merge (%s), on %j, may then land as %s", (hasMerge, event, commit, why) => {
    const approvals = hasMerge ? { merge: revision } : {};
    const before = { status: { name: "delivered", revision }, approvals, delivered: null, holds: null };
    const { state, effects } = changeTransition(before, event, { unread: [] });
    const lost = effects.find(({ type }) => type === "merge-lost");
    expect([state.approvals.merge?.commit, lost?.why]).toEqual([commit, why]);
  });
});

describe("whatever happens, in any order", () => {
  const SENSITIVE = ".github/workflows/ci.yml";
  const REVISIONS = [
    { commit: "plain" },
    { commit: "other" },
    { commit: "ci", files: [SENSITIVE] },
    { commit: "guarded", gate: { name: "amendment" } },
  ];
  const ask = (kind, on) => (world) => {
    if (world.work.phase.name !== "working") return;
    world.decisions.push({ kind });
    if (on) world.toWork({ type: "blocked", on });
  };
  const start = (world) => ["admitted", "prepared"].map((type) => world.toWork({ type }));
  const MOVES = {
    start,
    admit: (world) => world.toWork({ type: "admitted" }),
    offer: (world, pick) => world.submit(REVISIONS[pick % 4], false),
    done: (world, pick) => [start(world), world.submit(REVISIONS[pick % 4], true)],
    approve: (world, pick) => world.approve(["task", "commit", "gate"][pick % 3]),
    approveLate: (world, pick) => world.approve(["commit", "gate"][pick % 2], [...world.revisions.values()][0]?.commit),
    merge: (world, pick) => world.approve("merge", pick < 9 ? undefined : REVISIONS[pick % 4].commit),
    mend: (world, pick) => world.mend(pick % 3 ? "contained" : "beyond"),
    hold: (world) => world.toChange({ type: "approval-lost", scope: "merge" }),
    deliver: (world) => world.finishDelivery(),
    correct: (world) => world.toWork({ type: "corrected", keepsRevision: false }),
    question: ask("question", "question"),
    cap: ask("cap", "cap"),
    network: ask("network"),
    tool: ask("tool"),
    taint: (world) => world.work.phase.name === "working" && Object.assign(world, { isTainted: true }),
    write: (world, pick) => world.unread.push(`evt_${pick}`),
    read: (world) => world.readMessages(),
    pause: (world, pick) => world.toWork({ type: "paused", endsOnCorrection: pick % 2 === 0 }),
    resume: (world) => world.toWork({ type: "resumed" }),
    setBack: (world) => world.work.result === null && world.toWork({ type: "set-back" }),
    host: (world, pick) => world.setHostAway(!world.isHostAway, pick % 2 === 0),
    fail: (world) => world.toWork({ type: "ended", as: "failed" }),
    stop: (world) => world.toWork({ type: "stopped", as: { name: "stopped" } }),
  };
  const stories = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(11)), {
    maxLength: 40,
    size: "max",
  });
  const afterEach = (check) =>
    fc.assert(
      fc.property(stories, (moves) => {
        const world = new World();
        for (const [move, pick] of moves) {
          MOVES[move](world, pick);
          check(world);
        }
      }),
      { numRuns: 1000 },
    );

  test("nothing is delivered without an approval that covers its revision", async () => {
    const seen = new Set();
    await afterEach(({ deliveries }) => {
      for (const { commit, revision, isTainted, said } of deliveries.splice(0)) {
        const needsOwn = isTainted || revision.files.includes(SENSITIVE);
        const isCovered = revision.gate
          ? said.gates.includes(commit)
          : needsOwn
            ? said.commits.includes(commit)
            : said.task;
        expect([commit, isCovered]).toEqual([revision.commit, true]);
        seen.add(commit);
      }
    });
    expect(REVISIONS.filter(({ commit }) => !seen.has(commit))).toEqual([]);
  });

  test("a merge covers only the commit that it was said for, and what contained mends have made of that", async () => {
    const ways = new Set();
    await afterEach(({ change, revision, said, containedFrom }) => {
      const { merge } = change.approvals;
      if (!merge) return;
      let origin = merge.commit;
      while (origin && !said.merges.includes(origin)) origin = containedFrom.get(origin);
      if (!origin || merge.id !== revision?.id) expect.unreachable(JSON.stringify([change, said]));
      ways.add(origin === merge.commit ? "said" : "mended");
    });
    expect(ways).toEqual(new Set(["said", "mended"]));
  });

  test("every item that has ended has withdrawn its decisions, and holds nothing back", () =>
    afterEach((world) => {
      if (!world.isOpen && (world.decisions.length > 0 || world.change.holds))
        expect.unreachable(JSON.stringify([world.decisions, world.change.holds]));
    }));

  test("no state lacks a way forward: with what it waits for, and no correction, open work ends as done", () =>
    afterEach((current) => {
      if (!current.isOpen) return;
      const world = Object.assign(new World(), structuredClone({ ...current }));
      for (let round = 0; world.isOpen && round < 12; round++) {
        const { name, on } = world.work.phase;
        if (world.isHostAway) world.setHostAway(false);
        else if (world.change.holds || world.unread.length > 0) world.readMessages();
        else if (world.delivering) world.finishDelivery();
        else if (on === "go") world.approve("gate");
        else if (on === "pause") world.toWork({ type: "resumed" });
        else if (on === "cap" || on === "question") world.toWork({ type: "requeued" });
        else if (name === "working") world.submit({ commit: "last" }, true);
        else world.toWork({ type: name === "queued" ? "admitted" : "prepared" });
      }
      if (world.work.phase.name !== "done") expect.unreachable(JSON.stringify([world.work, world.change]));
    }));
});
