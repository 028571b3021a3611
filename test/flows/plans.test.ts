// A goal costs a request, one go and one review.
import { describe, expect, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { CHECKED_FILES, commitToMain, maker } from "../support/landing.ts";
import { planning } from "../support/plans.ts";
import { rarely } from "../support/rarely.ts";
import { bash, call, done, proposePlan, report, say, together } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const OPTIONS = { files: CHECKED_FILES, repo: { check: "sh check.sh" } };

let drover;
let repo;

const { task, propose, start, tasksOf, summaryOf } = planning(() => drover);
const allNotices = () => drover.get("/notices?limit=1000");

describe("a plan", () => {
  shareDrover(OPTIONS, (shared) => {
    drover = shared;
    repo = shared.repo;
    repo.git("switch", "--quiet", "--detach");
  });

  test("is briefed once, changed in words, and merged in three more messages", async () => {
    const before = (await allNotices()).length;
    const tasks = [task("schema"), task("api", { after: ["schema"] }, maker("cp schema.txt api.txt")), task("docs")];
    const plan = await propose("Shop", [
      proposePlan([task("a", { after: ["b"] }), task("b", { after: ["a"] })]),
      proposePlan([...tasks, task("export")], {
        assumptions: ["Prices are in cents."],
        questions: ["Is export needed?"],
      }),
      proposePlan(tasks, { goal: "A small shop." }),
    ]);
    expect(drover.model.resultsOf("Shop")[0]).toContain("a → b → a");
    const briefing = await drover.decisionOn(plan);
    expect(briefing.options).toContain("go");
    for (const part of ["after `schema`", "in cents", "Is export needed?", "Likely cost"])
      expect(briefing.text).toContain(part);
    await drover.decide(plan, "Leave out the export");
    await drover.decisionOn(plan, { text: /3 tasks/ });
    expect((await drover.get("/work")).filter((work) => work.plan === plan.id)).toEqual([]);

    await drover.say(`go ${plan.number}`);
    const { works } = await summaryOf(plan, "3 ready");
    expect(works).toEqual(Object.values(await tasksOf(plan)).map(({ id }) => id));
    expect(repo.branches()).toEqual([]);
    expect(drover.model.requestsOf("api")[0].text).toContain("A small shop.");
    const status = (await drover.converse("status")).text;
    expect(status).toContain("Shop: 3 tasks: 3 ready");
    expect(status).not.toContain("schema");
    expect((await drover.converse(`status ${plan.number}`)).text).toMatch(/api: waiting for a go, on #/);
    await drover.converse("How is it going?");
    expect(drover.model.requestsOf("router").at(-1).text).not.toContain(works[0]);

    await drover.converse(`merge ${plan.number}`);
    expect(repo.show("main", "api.txt")).toBe("schema");
    await drover.reaches(plan, "done");
    // Acceptance, two briefings, receipt, summary, three answers and the outcome.
    expect((await allNotices()).length - before).toBe(9);
  });

  test("suggests no word that would merge a sensitive change", async () => {
    const ci = maker("mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml");
    const plan = await propose("Mixed", [proposePlan([task("plain"), task("ci", {}, ci)])]);
    await drover.converse(`go ${plan.number}`);
    const { text } = await summaryOf(plan, "1 to look at");
    const tasks = await tasksOf(plan);
    expect(text).toContain(`Say "merge ${plan.number}" to merge them or "go ${tasks.plain.number}" to`);
    expect(text).toContain(`Read #${tasks.ci.number} before`);
    await drover.converse(`drop ${plan.number}`);
  });

  test("tries a failed task once more or splits it by itself, and asks for anything further", async () => {
    const failing = [report("failed", "Too hard."), report("failed", "Still too hard.")];
    const first = [
      task("hard", {}, failing),
      task("big", {}, failing),
      task("last", { after: ["big"] }, maker("cat one.txt two.txt > last.txt")),
    ];
    const plan = await start("Adapt", ({ step, news }) => {
      if (step === 0) return proposePlan(first);
      const changes = [
        ...(news.includes('"hard" (') ? [{ ...first[0], brief: "Go slowly." }] : []),
        ...(news.includes('"big" (') ? [task("one", { replaces: "big" }), task("two", { replaces: "big" })] : []),
      ];
      return proposePlan(changes);
    });
    const { text } = await summaryOf(plan);
    expect(text).toContain("3 ready, 1 left");
    expect(text).toContain("hard failed: Still too hard.");
    const { one, two, last, big } = await tasksOf(plan);
    expect([last.standsOn, big.isDropped]).toEqual([[one.number, two.number], true]);
    expect((await drover.get("/decisions")).filter(({ work }) => work === plan.id)).toEqual([]);
    await drover.converse(`drop ${plan.number}`);
    expect((await drover.get("/status")).plans).toEqual([]);
  });

  rarely("hears of work that is needed, and a person's words reach only the tasks that they concern", async () => {
    const finder = [bash("echo f > finder.txt"), done({ needed: "The index needs a rebuild." })];
    const plan = await start("Grow", [
      proposePlan([
        task("finder", {}, finder),
        task("changed"),
        task("unwanted"),
        task("on-it", { after: ["unwanted"] }),
      ]),
      proposePlan([task("index")]),
      proposePlan([{ key: "changed", title: "changed", brief: "Use B." }], { drop: ["unwanted"] }),
    ]);
    await drover.decisionOn(plan, { text: /more than you agreed/ });
    expect(drover.model.requestsOf("Grow")[1].news).toContain("needs a rebuild");
    await drover.say("go");
    await summaryOf(plan, "5 ready");

    await drover.say("steer Grow: use B, and drop the unwanted part");
    await summaryOf(plan, "unwanted was dropped");
    await drover.model.hears("changed", "Use B.");
    expect(["finder", "index", "on-it"].map((key) => drover.model.requestsOf(key).length)).toEqual([2, 2, 2]);
    await drover.converse("merge all");
    expect(repo.git("ls-tree", "--name-only", "main", "on-it.txt", "unwanted.txt")).toBe("on-it.txt");
  });

  rarely("corrects a task only once it has the corrected one under it", async () => {
    const base = ({ step, news }) =>
      step === 0 ? bash("echo old > base.txt") : news.includes("Anew") ? bash("echo new > base.txt") : done();
    const copy = ({ step, news }) => (step === 0 || news.includes("Anew") ? bash("cp base.txt copy.txt") : done());
    const tasks = [task("base", {}, base), task("copy", { after: ["base"] }, copy)];
    const plan = await start("Both", [
      proposePlan(tasks),
      proposePlan(tasks.map((each) => ({ ...each, brief: "Anew." }))),
    ]);
    await summaryOf(plan);
    await drover.say("steer Both: anew");
    await until(
      "another summary",
      async () => (await drover.noticesOf(plan)).filter(({ works }) => works).length === 2,
    );
    await drover.converse(`merge ${plan.number}`);
    expect(repo.show("main", "copy.txt")).toBe("new");
  });

  test("puts a question that several Workers ask once, and the answer reaches them all", async () => {
    const asker = (key, question) =>
      task(key, {}, ({ step, news }) => {
        if (step === 0) return report("question", question);
        return news.includes("Blue") ? together(bash(`echo blue > ${key}.txt`), done()) : say("Waiting.");
      });
    let first;
    const { router } = drover.model;
    drover.model.router = (request) => {
      const reports = request.items.filter(({ id }) => id.startsWith("rpt_"));
      first ??= /wrk_\w+/.exec(reports[0]?.text ?? "")?.[0];
      const replies = reports.map(({ id }) => call("reply", { to: id, text: "Which colour?", sameAs: first }));
      return reports.length > 0 ? together(...replies) : router(request);
    };
    const plan = await start("Paint", [
      proposePlan([asker("wall", "Which colour?"), asker("door", "which colour"), asker("roof", "What paint?")]),
    ]);
    for (const work of Object.values(await tasksOf(plan))) await drover.reaches(work, "question");
    await drover.settles();
    const questions = (await drover.get("/decisions")).filter(({ kind }) => kind === "question");
    expect(questions).toHaveLength(1);
    await drover.api("POST", `/decisions/${questions[0].id}`, { answer: "Blue" });
    await summaryOf(plan, "3 ready");
  });

  test("is paused, stopped and resumed as a whole, and goes on after a crash", async () => {
    let isHeld = true;
    const held = ({ news }) =>
      isHeld ? { hang: true } : news.includes("exit code") ? done() : together(bash("echo s > slow.txt"), done());
    const plan = await start("Halt", [proposePlan([task("slow", {}, held), task("next", { after: ["slow"] })])]);
    await drover.model.hears("slow", "Make slow");
    const states = async () => Object.values(await tasksOf(plan)).map(({ state, waitingOn }) => waitingOn ?? state);
    await drover.converse(`pause ${plan.number}`);
    expect(await states()).toEqual(["pause", "pause"]);
    await drover.converse(`resume ${plan.number}`);
    await drover.converse(`stop ${plan.number}`);
    expect(await states()).toEqual(["stopped", "stopped"]);
    await drover.converse(`resume ${plan.number}`);
    await drover.whileDown(() => {
      isHeld = false;
    });
    await summaryOf(plan, "2 ready");
    expect(drover.model.requestsOf("Halt")).toHaveLength(1);
  });
});

test("a plan has one cap, and one question when that is reached", async () => {
  drover = await startDrover({ ...OPTIONS, config: { budget: { workTokens: 100_000 } } });
  const costly = (key) =>
    task(key, {}, [
      { ...bash(`echo x > ${key}.txt`), usage: { prompt_tokens: 45_000, completion_tokens: 1 } },
      bash("true"),
      done(),
    ]);
  const plan = await start("Spend", [proposePlan(["x", "y", "z"].map(costly))]);
  await drover.decisionOn(plan, { kind: "cap" });
  await until("the tasks to rest", async () =>
    Object.values(await tasksOf(plan)).every(({ state }) => state === "waiting"),
  );
  expect((await drover.get("/decisions")).filter(({ kind }) => kind === "cap")).toHaveLength(1);
  await drover.decide(plan, "go", { kind: "cap" });
  await summaryOf(plan, "3 ready");
});

rarely("a plan outlasts weeks of waiting, in which its workspaces are reclaimed and main moves on", async () => {
  drover = await startDrover({ ...OPTIONS, hasClock: true });
  drover.repo.git("switch", "--quiet", "--detach");
  const restForWeeks = async (...items) => {
    await drover.clock.advance(40 * 24 * 3600_000);
    await until("the reclaiming", async () => {
      await drover.clock.advance(60_000);
      return !items.some((work) => drover.hasWorkspace(work));
    });
  };
  const lower = ({ step, news }) => (step === 0 || news.includes("Two") ? bash(`echo ${step} > lower.txt`) : done());
  const upper = maker("echo upper >> lower.txt", "(git show MERGE_HEAD:lower.txt; echo upper) > lower.txt");
  const plan = await propose("Slow", [
    proposePlan([task("lower", {}, lower), task("upper", { after: ["lower"] }, upper)]),
    proposePlan([{ key: "lower", title: "lower", brief: "Two." }]),
  ]);
  await restForWeeks(plan);
  commitToMain(drover.repo, { "meanwhile.txt": "new\n" });
  await drover.converse(`go ${plan.number}`);
  await summaryOf(plan, "2 ready");
  await restForWeeks(...Object.values(await tasksOf(plan)));

  await drover.say("steer Slow: make it two");
  await until("another summary", async () => (await allNotices()).filter(({ works }) => works).length === 2);
  await drover.converse(`merge ${plan.number}`);
  expect(drover.repo.show("main", "lower.txt")).toBe("2\nupper");
});
