// The rarer ways in which a plan, a group or a stack could hang, or let out what has no go.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { dumpOf } from "../support/forgetting.ts";
import { after, CHECKED_FILES, commitToMain, maker, offer, onMain, stands, startAll } from "../support/landing.ts";
import { planning } from "../support/plans.ts";
import { bash, call, done, proposePlan, report, together } from "../support/scripted-model.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { until } from "../support/until.ts";

const OPTIONS = { files: CHECKED_FILES, repo: { check: "sh check.sh" } };

let drover;
let repo;
const { task, start, tasksOf, summaryOf } = planning(() => drover);

const corrected =
  (first, then) =>
  ({ step, news }) =>
    step === 0 ? bash(first) : /A new message|The person says/.test(news) ? bash(then) : done();

/** A step of a script that is answered only once it is opened. */
function gate(answer) {
  const { promise, resolve } = Promise.withResolvers();
  const reached = Promise.withResolvers();
  const step = () => {
    reached.resolve();
    return promise.then(() => answer);
  };
  return { step, reached: reached.promise, open: resolve };
}

async function noticeAfter(act, matches) {
  const { length } = await drover.get("/notices?limit=1000");
  await act();
  return until(`a notice: ${matches}`, async () =>
    (await drover.get("/notices?limit=1000")).slice(length).find(matches),
  );
}

describe.runIf(process.env.ALL_TESTS)("rare paths", () => {
  shareDrover({ ...OPTIONS, config: { people: PEOPLE, landing: { lookSeconds: 1 } } }, (shared) => {
    drover = shared;
    repo = shared.repo;
    repo.git("switch", "--quiet", "--detach");
  });

  test("a child that changed nothing holds up neither its corrected parent's offer nor what follows it", async () => {
    const slow = gate(done());
    const [base, idle, needless, , last] = await startAll(drover, {
      Base: corrected("echo 1 > base.txt", "echo 2 > base.txt"),
      Idle: after("Base", [done()]),
      Needless: after("Base", [report("abandoned")]),
      Slow: [bash("echo s > slow.txt"), slow.step],
      Last: after(["Idle", "Needless", "Slow"], "cp base.txt last.txt"),
    });
    await drover.reaches(idle, "done");
    await drover.reaches(needless, "abandoned");
    await drover.say("steer Base: make it two");
    await drover.model.hears("Base", "make it two");
    await drover.reaches(base, "go");
    slow.open();
    await drover.offerOf(last);
    await drover.converse("merge all");
    expect(repo.show("main", "last.txt")).toBe("2");
  });

  test("a chain from uncommitted changes offers its first step, and the next starts from that", async () => {
    writeFileSync(join(repo.path, "check.sh"), `${CHECKED_FILES["check.sh"]}# mine\n`);
    try {
      const plan = await start(
        "Dirty",
        [proposePlan([task("early"), task("late", { after: ["early"] }, maker("cp early.txt late.txt"))])],
        { from: "uncommitted" },
      );
      expect((await summaryOf(plan)).text).toContain("1 ready, 1 waiting");
      const { early, late } = await tasksOf(plan);
      await drover.decide(early, "go");
      await drover.reaches(late, "go");
      await drover.decide(late, "go");
      expect(repo.show((await drover.reaches(late, "done")).branch, "late.txt")).toBe("early");
    } finally {
      repo.git("checkout", "check.sh");
    }
  });

  test("a sensitive child does not carry out a parent that has no go, once its other parent is merged", async () => {
    const [landed, unapproved, child] = await offer(drover, {
      Landed: "echo l > landed.txt",
      Unapproved: "echo u > unapproved.txt",
      Hooks: after(["Landed", "Unapproved"], "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml"),
    });
    await drover.converse(`merge ${landed.number}`);
    await drover.decide(child, "go");
    await drover.reaches(child, "stack");
    expect(repo.git("log", "--all", "--format=%h", "--", "unapproved.txt")).toBe("");
    await drover.decide(unapproved, "go");
    await drover.reaches(child, "done");
  });

  test("a parent is corrected, and another dropped, while their children's Workers are at work", async () => {
    const [one, two] = [gate(done()), gate(done())];
    const plan = await start("Midway", [
      proposePlan([
        task("kept", {}, corrected("echo 1 > kept.txt", "echo 2 > kept.txt")),
        task("cut"),
        task("on-kept", { after: ["kept"] }, [bash("echo k > on-kept.txt"), one.step]),
        task("on-cut", { after: ["cut"] }, [bash("echo c > on-cut.txt"), two.step]),
      ]),
      proposePlan([{ key: "kept", title: "kept", brief: "Make it two." }], { drop: ["cut"] }),
    ]);
    await Promise.all([one.reached, two.reached]);
    await drover.say("steer Midway: two, and drop cut");
    await drover.model.hears("kept", "Make it two");
    one.open();
    two.open();
    expect((await summaryOf(plan)).text).toContain("3 ready, 1 left");
    await drover.converse(`merge ${plan.number}`);
    expect(repo.git("ls-tree", "--name-only", "main", "cut.txt", "on-cut.txt", "on-kept.txt")).toBe(
      "on-cut.txt\non-kept.txt",
    );
    expect(repo.show("main", "kept.txt")).toBe("2");
  });

  test("a child whose parent was refused while it was at work says so once it is finished", async () => {
    const slow = gate(done());
    const parent = await drover.reaches(await drover.ask("Unwanted", maker("echo u > unwanted.txt")), "go");
    const child = await drover.ask("Late", [bash("echo l > late.txt"), slow.step], { after: parent.id });
    await slow.reached;
    await drover.converse(`no ${parent.number}`);
    await noticeAfter(slow.open, ({ text }) => text.includes(`Late waits for #${parent.number}`));
    await drover.converse(`resume ${child.number}`);
    await drover.reaches(child, "go");
  });

  test("everything is stopped and resumed while a Planner changes its plan", async () => {
    let isHeld = true;
    const plan = await start("Turn", ({ step }) => {
      if (step === 0) return proposePlan([task("turned", {}, corrected("echo 1 > t.txt", "echo 2 > t.txt"))]);
      return isHeld ? { hang: true } : proposePlan([{ key: "turned", title: "turned", brief: "Two." }]);
    });
    await summaryOf(plan);
    await drover.say("steer Turn: make it two");
    await drover.model.hears("Turn", "make it two");
    await drover.api("POST", "/stop");
    isHeld = false;
    await noticeAfter(
      () => drover.api("POST", "/resume"),
      ({ work, works }) => work === plan.id && works,
    );
    await drover.converse(`merge ${plan.number}`);
    expect(repo.show("main", "t.txt")).toBe("2");
  });

  test("the summary comes though the Planner's model refuses", async () => {
    const plan = await start("Down", ({ step }) =>
      step === 0 ? proposePlan([task("fine"), task("bad", {}, [report("failed", "No.")])]) : { status: 400 },
    );
    await summaryOf(plan, "1 ready, 1 left");
  });

  test("the summary comes though the Planner cannot be started again", async () => {
    const failing = gate(report("failed", "No."));
    const plan = await start("Homeless", [proposePlan([task("doomed", {}, [failing.step])])]);
    await drover.model.hears("doomed", "Make doomed");
    renameSync(repo.path, `${repo.path}-away`);
    renameSync(join(drover.home, "workspaces", plan.id), join(drover.folder, "away"));
    try {
      failing.open();
      await summaryOf(plan, "1 left");
    } finally {
      renameSync(`${repo.path}-away`, repo.path);
    }
  });

  test("pipelines are tasks like any other", async () => {
    const reviewed = (key) => (request) =>
      request.chat.tools.some((each) => each.function.name === "review")
        ? call("review", { findings: [] })
        : maker(`echo ${key} > ${key}.txt`)(request);
    const plan = await start("Piped", [
      proposePlan([
        task("p1", { pipeline: "quick" }, reviewed("p1")),
        task("p2", { pipeline: "quick", after: ["p1"] }, reviewed("p2")),
      ]),
    ]);
    expect((await summaryOf(plan)).text).toContain("2 ready");
    await drover.converse(`merge ${plan.number}`);
    expect(repo.show("main", "p2.txt")).toBe("p2");
  });

  test.each([
    ["a merge commit", (branch) => repo.git("merge", "--no-ff", "--no-edit", branch)],
    ["a rebase", (branch) => repo.git("cherry-pick", "-x", branch)],
  ])("a person lands a parent by %s under children at every stage", async (how, land) => {
    const n = how.length;
    const [working, other] = [gate(done()), gate(done())];
    const [parent, out, offered, busy, , unstarted] = await startAll(drover, {
      [`P${n}`]: `echo p > p${n}.txt`,
      [`Out${n}`]: after(`P${n}`, `echo out >> p${n}.txt`),
      [`Offered${n}`]: after(`P${n}`, `cp p${n}.txt offered${n}.txt`),
      [`Busy${n}`]: after(`P${n}`, [bash(`cp p${n}.txt busy${n}.txt`), working.step]),
      [`Other${n}`]: [bash(`echo o > other${n}.txt`), other.step],
      [`Unstarted${n}`]: after([`P${n}`, `Other${n}`], `cat p${n}.txt other${n}.txt > un${n}.txt`),
    });
    await drover.reaches(out, "go");
    await drover.reaches(offered, "go");
    await drover.converse(`go ${parent.number} ${out.number}`);
    await drover.reaches(out, "done");
    const { branch } = await drover.reaches(parent, "done");
    onMain(repo, () => land(branch));
    await stands(drover, parent, "merged");
    working.open();
    other.open();
    await drover.offerOf(busy);
    const { text } = await drover.converse("merge all");
    expect(text).not.toMatch(/Not merged/);
    expect([`p${n}`, `offered${n}`, `busy${n}`, `un${n}`].map((name) => repo.show("main", `${name}.txt`))).toEqual([
      "p\nout",
      "p",
      "p",
      "p\no",
    ]);
    expect((await drover.get(`/work/${unstarted.id}`)).merge).toBe("merged");
  });

  test("a sensitive child does not carry out what its merged parent was corrected for", async () => {
    const slow = gate(done());
    const [parent, child] = await startAll(drover, {
      Oops: corrected("echo o > oops.txt; echo g > good.txt", "rm oops.txt"),
      Workflow: after("Oops", [bash("mkdir -p .ci; echo true > .ci/run"), slow.step]),
    });
    await slow.reached;
    await drover.say("steer Oops: leave that file out");
    await drover.model.hears("Oops", "leave that file out");
    await drover.reaches(parent, "go");
    await drover.converse(`merge ${parent.number}`);
    slow.open();
    await drover.reaches(child, "go");
    await drover.decide(child, "go");
    const { branch } = await drover.reaches(child, "done");
    expect(repo.git("ls-tree", "--name-only", branch, "oops.txt", "good.txt")).toBe("good.txt");
  });

  test("a delivered child that failed on its changed parent is tried again when it is resumed", async () => {
    let isMendable = false;
    const mender = (request) =>
      maker(
        "echo '[ -e here.txt ]' > tests/here.sh",
        isMendable ? "sed -i s/here/there/ tests/here.sh" : report("failed", "It is gone."),
      )(request);
    const [parent, child] = await offer(drover, {
      Mover: corrected("echo 1 > here.txt", "mv here.txt there.txt"),
      Stuck: after("Mover", mender),
    });
    await drover.converse(`go ${parent.number} ${child.number}`);
    await drover.reaches(child, "done");
    await drover.say("steer Mover: move it");
    await drover.notice(({ text }) => text.includes("Stuck failed"));
    isMendable = true;
    await noticeAfter(
      () => drover.say(`resume ${child.number}`),
      ({ text }) => text.includes("had to adapt"),
    );
    await drover.converse(`merge ${child.number}`);
    expect(repo.show("main", "tests/here.sh")).toContain("there");
  });

  test("another member's word drops no task without the go of the plan's person", async () => {
    drover.model.script("Ours", [proposePlan([task("mine"), task("yours")]), proposePlan([], { drop: ["mine"] })]);
    await drover.post("dev", `start ${encodeURIComponent('{"pipeline":"plan"}')}: Ours`, { mention: true });
    const plan = await drover.reaches(await drover.workTitled("Ours"), "preview");
    await drover.post("dev", `go ${plan.number}`, { mention: true });
    await summaryOf(plan, "2 ready");
    await drover.post("ops", "steer Ours: drop mine", { mention: true });
    expect((await drover.decisionOn(plan)).text).toContain("mine");
    expect((await tasksOf(plan)).mine.isDropped).toBeUndefined();
  });

  test("questions are not joined in a circle", async () => {
    const [second, third] = [gate(report("question", "Colour?")), gate(report("question", "Paint?"))];
    const held = gate();
    const plan = await start("Circle", [
      proposePlan([
        task("qa", {}, [report("question", "Colour?")]),
        task("qb", {}, [second.step]),
        task("qc", {}, [third.step]),
      ]),
    ]);
    const { qa, qb, qc } = await tasksOf(plan);
    const sameAs = { [qa.id]: qc.id, [qc.id]: qb.id };
    drover.model.router = async ({ items }) => {
      await held.step();
      const replies = items.map(({ id, text }) => ({
        to: id,
        text: "Which?",
        sameAs: sameAs[/wrk_\w+/.exec(text)[0]],
      }));
      return together(...replies.map((reply) => call("reply", reply)));
    };
    await held.reached;
    second.open();
    third.open();
    for (const work of [qb, qc]) await drover.reaches(work, "question");
    held.open();
    await drover.decisionOn(qc, { kind: "question" });
  });

  test("a parent is corrected while the merge of its stack is being checked", async () => {
    const [parent, child] = await offer(drover, {
      Queued: corrected("echo 1 > queued.txt", "echo 2 > queued.txt"),
      Above: after("Queued", "echo 'sleep 1' > tests/above.sh"),
    });
    commitToMain(repo, { "moved-on.txt": "m\n" });
    const order = await drover.say(`merge ${child.number}`);
    await drover.runs("sleep 1");
    await drover.api("POST", `/work/${parent.id}/steer`, { text: "Make it two" });
    expect((await drover.answerTo(order)).text).toContain("Not merged");
    await drover.reaches(parent, "done");
    await stands(drover, parent, "clean");
    expect(repo.git("ls-tree", "--name-only", "main", "queued.txt", "tests/above.sh")).toBe("");
    await drover.notice(({ text, work, works }) => (works ?? [work]).includes(parent.id) && /deliver|done/i.test(text));
    await drover.converse(`merge ${parent.number}`);
    await stands(drover, child, "merged");
    expect(repo.show("main", "queued.txt")).toBe("2");
    commitToMain(repo, { "tests/above.sh": "true\n" });
  });

  test("a crash while a child is checked again loses neither it nor the summary", async () => {
    const [parent, child] = await offer(drover, {
      Crashed: corrected("echo 0 > pause.txt", "echo 2 > pause.txt"),
      Rechecked: after("Crashed", "echo 'sleep $(cat pause.txt)' > tests/pause.sh"),
    });
    await noticeAfter(
      async () => {
        const event = await drover.say("steer Crashed: longer");
        await drover.runs("sleep 2");
        // What `send --wait` goes by, however long a check takes.
        expect((await drover.get(`/messages/${event}`)).moving).toBe(true);
        await drover.restart();
      },
      ({ works }) => works?.includes(parent.id),
    );
    expect(drover.model.requestsOf("Rechecked")).toHaveLength(2);
    await drover.converse(`merge ${child.number}`);
    expect(repo.show("main", "pause.txt")).toBe("2");
    commitToMain(repo, { "pause.txt": "0\n" });
  });

  test("forgetting a person leaves the words of their private plan in no table", async () => {
    const tasks = [
      task("z1", { brief: "Make ZEBRAMARK." }, [bash("echo z > z1.txt"), report("done", "Made ZEBRAMARK.")]),
      task("z2", { brief: "Use ZEBRAMARK.", after: ["z1"] }),
    ];
    drover.model.script("Forgotten", [proposePlan(tasks, { goal: "ZEBRAMARK", assumptions: ["ZEBRAMARK is fine."] })]);
    const ops = await signIn(drover, "ops");
    const tell = (text) => drover.post("ops", text, { room: "dm-ops", private: true });
    const told = (text) =>
      until(text, async () => (await ops("GET", "/notices")).body.items.find((each) => each.text.includes(text)));
    await tell(`start ${encodeURIComponent('{"pipeline":"plan"}')}: Forgotten`);
    const { work } = await told("Forgotten?");
    await tell("go");
    await told("Forgotten: 2 ready");
    const dev = await signIn(drover, "dev");
    expect((await dev("GET", `/work/${work}`)).status).toBe(404);
    for (const path of ["/notices", "/work", "/status"])
      expect(JSON.stringify(await dev("GET", path))).not.toMatch(/Forgotten|z1/);
    for (const words of ["status", "How is it going?"])
      expect((await drover.answerTo(await drover.post("dev", words, { mention: true }))).text).not.toContain(
        "Forgotten",
      );
    expect(drover.model.requestsOf("router").at(-1).text).not.toContain("Forgotten");
    await drover.cli(["forget", "ops", "--yes"]);
    await drover.settles();
    await drover.whileDown(async (db) => expect(await dumpOf(db, "ZEBRAMARK")).toEqual({}));
  });

  test("`send --wait` ends with a plan's briefing, and after the go with its summary", async () => {
    drover.model.script("Waited", [proposePlan([task("w1"), task("w2", { after: ["w1"] })])]);
    const asked = await drover.cli(["send", "--wait", `start ${encodeURIComponent('{"pipeline":"plan"}')}: Waited`]);
    const { number } = await drover.workTitled("Waited");
    expect(asked.stdout).toContain(`"go ${number}"`);
    expect(await drover.cli(["send", "--wait", `go ${number}`])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("2 ready"),
    });
    expect((await drover.cli(["send", "--wait", `merge ${number}`])).stdout).toContain("Merged");
  });
});

test.runIf(process.env.ALL_TESTS)("a no at a plan's cap stops all of it, and a resume asks again", async () => {
  drover = await startDrover({ ...OPTIONS, config: { budget: { workTokens: 100_000 } } });
  const usage = { prompt_tokens: 150_000, completion_tokens: 1 };
  const plan = await start("Spend", [
    proposePlan([
      task("sleeper", {}, ({ step }) => (step === 0 ? bash("sleep 600") : together(bash("echo s > s.txt"), done()))),
      task("costly", {}, [
        () => drover.runs("sleep 600").then(() => ({ ...bash("echo c > c.txt"), usage })),
        () => done(),
        done(),
      ]),
      task("then", { after: ["costly"] }),
    ]),
  ]);
  await drover.decide(plan, "no", { kind: "cap" });
  expect(Object.values(await tasksOf(plan)).map(({ state }) => state)).toEqual(["stopped", "stopped", "stopped"]);
  await drover.converse(`resume ${plan.number}`);
  await drover.decide(plan, "go", { kind: "cap" });
  await summaryOf(plan, "3 ready");
});

test.runIf(process.env.ALL_TESTS)("a child is not called ready while its parent waits for an answer", async () => {
  drover = await startDrover({ ...OPTIONS, hasClock: true });
  const slow = gate(done());
  const [asker, child, apart] = await startAll(drover, {
    Asker: [bash("echo a > asker.txt"), done(), report("question", "Which?")],
    Upon: after("Asker", [bash("echo u > upon.txt"), slow.step]),
    Apart: "echo a > apart.txt",
  });
  await slow.reached;
  await drover.reaches(apart, "go");
  await drover.say("steer Asker: change it");
  await drover.decisionOn(asker, { kind: "question" });
  slow.open();
  await drover.reaches(child, "stack");
  await drover.clock.advance(11 * 60_000);
  expect((await drover.offerOf(apart)).text).toContain(`Upon waits for #${asker.number}`);
});

test.runIf(process.env.ALL_TESTS)("the offers of a summary get one reminder, which names them all", async () => {
  drover = await startDrover({ ...OPTIONS, hasClock: true });
  const [, second, third] = await offer(drover, { A: "echo > a.txt", B: "echo > b.txt", C: "echo > c.txt" });
  await drover.clock.tick(3, 24 * 3600_000);
  const isReminder = ({ text }) => text.startsWith("Still waiting");
  expect((await drover.notice(isReminder)).text).toContain(`Also waiting: ${second.number} and ${third.number}.`);
  expect((await drover.get("/notices")).filter(isReminder)).toHaveLength(1);
});
