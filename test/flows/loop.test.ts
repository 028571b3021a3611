import { expect, test } from "vitest";
import { getAgent, halt, nextEpochs, updateAgent } from "../../src/agent/agents.ts";
import { findJob, killJob, startJob } from "../../src/agent/jobs.ts";
import { runAgent } from "../../src/agent/loop.ts";
import { loadWindow } from "../../src/agent/transcript.ts";
import { finishJob } from "../../src/cluster/job-results.ts";
import { OWNER } from "../../src/core/authority.ts";
import { Tab } from "../../src/model/tab.ts";
import { startWork } from "../../src/requests/start.ts";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { bash, call, done, obedientRouter, report, say, together, write } from "../support/scripted-model.ts";
import { emptyStore } from "../support/store.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({}, (shared) => {
  drover = shared;
});

const jobIn = (text) => /job_\w+/.exec(text)[0];
const job = (action) => (request) => call("job", { id: jobIn(request.text), action });
const waitForFile = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;

test("a correction is heard during a command, which goes on and whose result arrives as mail", async () => {
  const steps = [
    together(bash(`${waitForFile("signal")}; echo finally`), write("never.txt")),
    bash("touch signal"),
    say("Waiting."),
    done(),
  ];
  const work = await drover.ask("Slow", steps);
  await drover.runs("sleep 0.05");
  await drover.say("steer Slow: use plan B");

  const { results } = await drover.model.hears("Slow", "use plan B");
  expect(results).toEqual([
    expect.stringMatching(/^Still running, as job_/),
    expect.stringContaining("Skipped, not run"),
  ]);
  await drover.model.hears("Slow", "has finished:\nfinally");
  expect((await drover.reaches(work, "go")).state).toBe("waiting");
});

test("a correction that comes while the model thinks keeps its done from counting", async () => {
  const thinking = Promise.withResolvers();
  const work = await drover.ask("Too quick", [() => thinking.promise, report("abandoned")]);
  await drover.model.hears("Too quick", "The brief");
  await drover.converse("steer Too quick: never mind");
  thinking.resolve(together(write("a.txt"), done()));
  await drover.reaches(work, "abandoned");
  expect(drover.model.resultsOf("Too quick")).toEqual([
    expect.stringContaining("Skipped"),
    expect.stringContaining("Skipped"),
  ]);
});

test("stop needs no model: it aborts the request, and kills every job and subagent", async () => {
  drover.model.script("Helper", [bash("sleep 71")]);
  const steps = [
    together(
      bash("sleep 72", { background: true }),
      bash("setsid sleep 73 &"),
      call("delegate", { task: "Helper", background: true }),
    ),
    { hang: true },
  ];
  const work = await drover.ask("Busy", steps);
  for (const command of ["sleep 71", "sleep 72", "sleep 73"]) await drover.runs(command);
  const hanging = await until("the second request", () => drover.model.requestsOf("Busy")[1]);

  drover.model.intercept = () => ({ hang: true });
  expect((await drover.converse(`stop ${work.number}`)).text).toBe(`Stopped #${work.number} Busy.`);
  await hanging.closed;
  for (const command of ["sleep 71", "sleep 72", "sleep 73"]) await drover.stopsRunning(command);
  await drover.reaches(work, "stopped");
  expect(await drover.get("/decisions")).toEqual([]);
});

test("status and stopping everything work while the Router hangs, and its request then starts nothing", async () => {
  const work = await drover.ask("Running", [bash("sleep 74")]);
  await drover.runs("sleep 74");
  const thinking = Promise.withResolvers();
  drover.model.router = (request) => thinking.promise.then(() => obedientRouter(request));
  const late = await drover.say("start: Too late");
  await drover.model.hears("router", "Too late");

  expect((await drover.converse("Status")).text).toContain(`#${work.number} Running: running`);
  expect((await drover.converse("stop")).text).toContain("Stopped 1 task");
  thinking.resolve();
  await drover.converse("anything else");
  expect((await drover.notice(({ replyTo }) => replyTo === late)).kind).toBe("blocked");
  expect((await drover.get("/work")).map(({ title }) => title)).not.toContain("Too late");
});

test("stopped work goes on where it was when it is steered", async () => {
  const work = await drover.ask("Interrupted", [write("kept.txt"), bash("sleep 75"), done()], { go: true });
  await drover.runs("sleep 75");
  expect((await drover.api("POST", `/work/${work.id}/stop`)).body.state).toBe("stopped");
  await drover.converse("steer Interrupted: go on");
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["kept.txt"]);
  expect(drover.model.resultsOf("Interrupted")[1]).toMatch(/^Error: .*Killed: the work was stopped/);
});

test("three Workers that finish together all have their results told", async () => {
  const start = Promise.withResolvers();
  const work = [];
  for (const title of ["A", "B", "C"])
    work.push(
      await drover.ask(title, [() => start.promise.then(() => report("answer", `Result ${title}`))], { verb: "think" }),
    );
  await until("all three", () => drover.model.requestsOf("worker").length === 3);
  start.resolve();
  for (const each of work) expect((await drover.resultOf(each)).text).toContain(`Result ${each.title}`);
});

test("a background job can be read, waited for and killed, and a killed one is no success", async () => {
  const untilItPrints = (request) => (request.news.includes("early") ? job("kill") : job("read"))(request);
  const first = await drover.ask("Kill it", (request) => {
    if (request.step === 0) return bash("echo ear''ly; sleep 76", { background: true });
    return request.text.includes("Killed.") ? job("wait")(request) : untilItPrints(request);
  });
  await drover.model.hears("Kill it", "It has failed.\nearly\n[Killed: at your request.]");
  await drover.api("POST", `/work/${first.id}/stop`);
  await drover.stopsRunning("sleep 76");

  await drover.ask("Wait for it", [bash("sleep 0.3; echo late", { background: true }), job("wait"), done()]);
  await drover.model.hears("Wait for it", "late\n[Exit code 0.]");
});

test("a Worker sleeps, with no model call, until its job ends", async () => {
  const work = await drover.ask("Sleeper", [bash("sleep 1", { background: true }), say("Waiting."), done()]);
  await drover.reaches(work, "done");
  expect(drover.model.requestsOf("Sleeper")).toHaveLength(3);
});

test("a Worker that stops without a report is told once, and then has failed", async () => {
  const work = await drover.ask("Trails off", [say("All good."), say("Really, all good.")]);
  expect(await drover.resultOf(work)).toMatchObject({
    kind: "failure",
    text: expect.stringContaining("stopped without finishing"),
  });
  expect(drover.model.requestsOf("Trails off")).toHaveLength(2);
});

test("a Worker that is cut off has failed, and half an answer runs nothing", async () => {
  const work = await drover.ask("Cut off", () => ({ ...done(), finish: "length" }), { go: true });
  expect((await drover.resultOf(work)).text).toContain("cut off");
  await drover.reaches(work, "failed");
});

test("a question becomes a decision, and its answer goes straight to the Worker", async () => {
  const work = await drover.ask(
    "Unsure",
    [
      report("question", "Which colour?", { options: ["red", "blue"] }),
      say("Waiting."),
      report("answer", "Blue it is."),
    ],
    { verb: "think" },
  );
  await drover.reaches(work, "question");
  expect(await drover.decision((each) => each.work === work.id)).toMatchObject({
    text: expect.stringContaining("needs your help"),
    options: ["red", "blue"],
  });
  await drover.decide(work, "blue, but darker");
  await drover.model.hears("Unsure", "The person answers: blue, but darker");
  await drover.reaches(work, "done");
});

test("a question that the Router can answer never reaches the person, and progress wakes nobody", async () => {
  drover.model.router = (request) => {
    const [{ id, text }] = request.items;
    return text.startsWith("question")
      ? call("steer_work", { cause: id, work: /wrk_\w+/.exec(text)[0], text: "Red." })
      : obedientRouter(request);
  };
  const script = ({ step, text }) =>
    step === 0
      ? together(report("progress"), report("question"))
      : text.includes("Red.")
        ? report("answer")
        : say("Waiting.");
  const work = await drover.ask("Settled", script, { verb: "think" });
  await drover.resultOf(work);
  expect((await drover.noticesOf(work)).map(({ kind }) => kind)).toEqual(["acceptance", "answer"]);
  expect(drover.model.requestsOf("router")).toHaveLength(3);
});

test("subagents share the clone, cannot deliver, and go only two deep", async () => {
  drover.model.script("Child", [call("delegate", { task: "Grandchild" }), report("done", "Child is done.")]);
  drover.model.script("Grandchild", [call("delegate", { task: "Too deep" }), write("deep.txt"), say("Wrote it.")]);
  const work = await drover.ask("Parent", [call("delegate", { task: "Child" }), done()], { go: true });
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["deep.txt"]);
  expect(drover.model.resultsOf("Parent")).toEqual(["Child is done."]);
  expect(drover.model.resultsOf("Child")).toEqual(["Wrote it."]);
  expect(drover.model.resultsOf("Grandchild")[0]).toContain("only 2 deep");
  expect(drover.model.requestsOf("Child")[0].role).toBe("subagent");
});

test("a wrong call is a tool error that says what is wrong, and the Worker goes on", async () => {
  const mistakes = [
    call("teleport", {}),
    call("constructor", {}),
    call("bash", {}),
    call("bash", "{not json"),
    bash("true", { background: null }),
  ];
  await drover.reaches(await drover.ask("Clumsy", [...mistakes, done()]), "done");
  expect(drover.model.resultsOf("Clumsy")).toEqual([
    expect.stringContaining('There is no tool "teleport"'),
    expect.stringContaining('There is no tool "constructor"'),
    expect.stringMatching(/Wrong arguments.*command/s),
    expect.stringMatching(/^Error: /),
    "[Exit code 0.]",
  ]);
});

test("work beyond the limit waits in a queue, and work that waits for a person holds no place", async () => {
  const own = await startDrover({ config: { workers: { atOnce: 1 } } });
  const release = Promise.withResolvers();
  const first = await own.ask("First", [write("a.txt"), () => release.promise]);
  const second = await own.ask("Second", [done()]);
  await own.notice(({ work }) => work === second.id);
  await own.model.hears("First", "Wrote a.txt");
  expect((await own.get("/work")).map(({ state }) => state)).toEqual(["running", "queued"]);
  release.resolve(done());
  await own.reaches(second, "done");
  await own.reaches(first, "go");
});

/** A work item with no server, for races that are too narrow to hit from outside. */
async function loneWork() {
  const store = await emptyStore();
  const transact = (change) => store.transact("work", change);
  const origin = { event: "evt_a", person: OWNER, address: { channel: "api" }, audience: "team" };
  const cause = { kind: "event", id: origin.event, origin, tainted: false };
  const order = {
    title: "Race",
    brief: "Race",
    intent: "think",
    repo: null,
    start: { kind: "default" },
    urgent: false,
  };
  const work = await transact((tx) => startWork(tx, cause, order));
  return { store, transact, work };
}

test("an answer that is on its way when its agent is stopped commits nothing", async () => {
  const { store, transact, work } = await loneWork();
  const [woken] = await transact(async (tx) => {
    await updateAgent(tx, await getAgent(tx, work.worker), { due: true });
    return nextEpochs(tx, [work.worker]);
  });
  const role = { tools: {}, windowTokens: 1000, mayRun: () => true, instructions: () => "", onPlainAnswer() {} };
  const models = {
    windowOf: () => 1000,
    openTab: () => new Tab(),
    async ask() {
      await transact((tx) => halt(tx, work.worker));
      return { kind: "answer", message: { role: "assistant", content: "Too late." } };
    },
  };
  const { signal } = new AbortController();
  await runAgent(woken, { store, models, roleOf: () => role }, { leaving: signal, shutdown: signal });

  const agent = await transact((tx) => getAgent(tx, work.worker));
  expect(agent.epoch).toBe(woken.epoch + 1);
  expect(await transact((tx) => loadWindow(tx, agent))).toMatchObject([{ kind: "mail", mail: "brief" }]);
});

test("a result that comes after its job was killed changes nothing", async () => {
  const { transact, work } = await loneWork();
  const id = await transact((tx) => startJob(tx, work, work.worker, { kind: "command", command: "true" }));
  await transact(async (tx) => killJob(tx, await findJob(tx, id), "it was stopped"));
  await transact((tx) => finishJob(tx, id, { ok: true, text: "Too late." }));
  expect(await transact((tx) => findJob(tx, id))).toMatchObject({ ok: false, output: "[Killed: it was stopped.]" });
});
