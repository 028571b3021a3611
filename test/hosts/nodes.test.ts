import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { hostIs } from "../support/daemon.ts";
import { Drover, TOKEN } from "../support/drover.ts";
import { query } from "../support/postgres.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, call, done, obedientRouter, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let one, other, model;

// They start together on an empty database, and each clones the repository for itself.
beforeAll(async () => {
  const backend = { ...inject("backend"), migrated: undefined };
  one = await Drover.prepare(backend, { config: { nodes: { lostAfterSeconds: 1, drainSeconds: 60 } } });
  one.configure({ repos: { shop: { url: `file://${one.repo.path}` } } });
  other = one.sibling("other");
  other.env.DROVER_LOG = "json";
  model = one.model;
  await Promise.all([one.start(), other.start()]);
});
afterAll(async () => {
  await other.kill("SIGINT");
  await one.dispose();
});

const sql = (text) => query(one.env.DROVER_DATABASE_URL, text);
const named = (name) => (one.name === name ? [one, other] : [other, one]);
const leadAndRest = async () =>
  named((await until("a lead", async () => (await one.get("/hosts")).find(({ isLead }) => isLead))).name);

test("either node serves what the other has taken, and its event stream tells of it", async () => {
  expect(await one.get("/status")).toMatchObject({
    repos: ["shop"],
    problems: [],
    hosts: [{ state: "present" }, { state: "present" }],
  });
  const headers = { authorization: `Bearer ${TOKEN}` };
  const stream = (await fetch(`${other.url}/api/changes`, { headers })).body.getReader();
  await stream.read();
  const ids = await Promise.all([one, other].map((node) => node.say("hello", { key: "same" })));
  expect((await stream.read()).done).toBe(false);
  await stream.cancel();
  await other.answerTo(ids[0]);
  expect([ids[1], (await one.get("/notices")).length]).toEqual([ids[0], 1]);
});

test("a prompt that is saved on one node holds on both, and so does a sender's rate", async () => {
  writeFiles(other.home, { "prompts/router.md": "Be brief." });
  await until("the prompt", async () => (await sql("select from drover.own_texts")).length > 0);
  await one.converse("and now?");
  expect(model.requestsOf("router").at(-1).body.messages[0].content).toContain("Be brief.");

  const flood = Array.from({ length: 61 }, (_, count) => ({
    sender: "stranger",
    text: `${count}`,
    at: "2026-01-01T00:00:00Z",
  }));
  await one.postAll(flood);
  expect((await other.judged((await other.postAll(flood)).at(-1))).reason).toContain("over 120 messages");
});

test("work is spread over the nodes, and the metrics and a stop take in all of it", async () => {
  const items = [await one.ask("Left", [bash("sleep 75")]), await one.ask("Right", [bash("sleep 76")])];
  await Promise.all(["sleep 75", "sleep 76"].map((command) => one.runs(command)));
  expect(new Set(items.map(({ host }) => host)).size).toBe(2);
  expect((await fetch(`${one.url}/metrics`)).status).toBe(401);
  const metrics = await one.metrics();
  expect(metrics).toMatch(/^drover_work\{state="running",waiting_on=""\} 2$.*^drover_node_transactions_total [1-9]/ms);

  await other.api("POST", "/stop");
  await Promise.all(["sleep 75", "sleep 76"].map((command) => one.stopsRunning(command)));
  const lines = other.log.match(/^\{.*/gm).map(JSON.parse);
  expect(lines).toContainEqual(
    expect.objectContaining({ node: other.name, work: items[0].id, message: expect.stringContaining("stopped") }),
  );
  expect(other.log).not.toContain("sign-in");
});

test("changes whose work ran on two nodes land from one merge, with one notice", async () => {
  const bothRun = Promise.withResolvers();
  const ask = (title) => one.ask(title, [() => bothRun.promise.then(() => write(`${title}.txt`)), done()]);
  const items = [await ask("Here"), await ask("There")];
  bothRun.resolve();
  for (const work of items) await one.notice(({ work: id, kind }) => id === work.id && kind === "decision");
  expect(new Set(items.map(({ host }) => host)).size).toBe(2);
  // Git takes a push to the branch that is checked out only in a bare repository.
  one.repo.git("config", "core.bare", "true");
  const head = one.repo.git("rev-parse", "main");

  const { replyTo, works, text } = await other.converse(`merge ${items.map(({ number }) => number).join(" ")}`);
  expect([text, works]).toEqual([expect.stringMatching(/^Merged/), items.map(({ id }) => id)]);
  expect(one.repo.git("log", "--format=%s", `${head}..main`).split("\n").sort()).toEqual(["Here", "There"]);
  expect((await one.get("/notices?limit=1000")).filter((notice) => notice.replyTo === replyTo)).toHaveLength(1);
});

test("a node that freezes loses the lead, its timers and the Router, and changes nothing when it thaws", async () => {
  const [lead, rest] = await leadAndRest();
  model.router = ({ items: [{ id }] }) =>
    together(
      call("schedule", { cause: id, text: "tick", at: new Date(Date.now() + 4000).toISOString() }),
      call("reply", { to: id, text: "Set." }),
    );
  await lead.converse("remind me");
  await lead.settles();
  model.router = obedientRouter;
  lead.process.kill("SIGSTOP");
  const asked = await rest.say("anybody?");
  await rest.answerTo(asked);
  await rest.notice(({ text }) => text.includes("tick") && text.startsWith("Heard"));
  lead.process.kill("SIGCONT");
  await hostIs(rest, lead.name, "present");
  await lead.converse("back again");
  const texts = (await lead.get("/notices")).map(({ text }) => text);
  expect(
    ["tick", "anybody?"].map(
      (words) => texts.filter((text) => text.startsWith("Heard") && text.includes(words)).length,
    ),
  ).toEqual([1, 1]);
  expect((await leadAndRest())[0]).toBe(rest);
});

test("a lead whose term a thawed node has overwritten begins another", async () => {
  await sql("update drover.settings set value = 'nobody stale' where name = 'term'");
  await leadAndRest();
  await one.resultOf(await one.ask("Admitted", [call("report", { kind: "answer", text: "Yes." })], { verb: "think" }));
});

test("on SIGTERM a node says that it is not ready, lets its command end, and hands the rest on", async () => {
  const work = await one.ask(
    "Drained",
    ({ step }) =>
      step === 0
        ? bash("until [ -e go ]; do sleep 0.2; done; echo ended")
        : call("report", { kind: "answer", text: "Over." }),
    { verb: "think" },
  );
  await one.runs("sleep 0.2");
  const [leaving, staying] = named(work.host);
  leaving.process.kill("SIGTERM");
  await hostIs(staying, work.host, "draining");
  expect(
    await Promise.all(["healthz", "livez"].map(async (path) => (await fetch(`${leaving.url}/${path}`)).status)),
  ).toEqual([503, 200]);
  expect((await leaving.converse("meanwhile")).text).toBe("Heard: meanwhile");
  writeFileSync(join(leaving.workspaceOf(work), "go"), "");
  expect((await leaving.exited)[0]).toBe(0);
  await staying.reaches(work, "done");
  expect(model.resultsOf("Drained")[0]).toMatch(/^ended/);
  await leaving.start();
});

test("when a node is gone for good, its work goes on elsewhere from its commits, and is told what was lost", async () => {
  const committing = "echo kept > kept.txt; git add .; git commit -qm 'Keep this'";
  const tooLarge = "head -c 51000000 /dev/urandom > large; git add .; git -c core.compression=0 commit -qm 'Too large'";
  const steps = [
    together(bash(committing), bash(tooLarge), write("lost.txt"), bash("sleep 77"), write("never.txt")),
    bash("ls"),
    done(),
  ];
  const work = await one.ask("Moved", steps, { go: true });
  const spare = await one.ask("Spare", [bash("sleep 600")]);
  const checked = await one.reaches(await one.ask("Checked", [write("checked.txt"), done()]), "go");
  await one.runs("sleep 77");
  const [gone, heir] = named(work.host);
  await heir.api("POST", `/work/${spare.id}/stop`);
  await gone.kill();
  rmSync(gone.home, { recursive: true, maxRetries: 5 });

  const { branch, host } = await heir.reaches(work, "done");
  const { news } = await model.hears("Moved", "gone for good");
  expect(news).toMatch(/outcome is unknown.*Skipped.*Your commits up to \w+ are there.*lost\.txt/s);
  expect(news).toContain("held over 50 MB");
  expect((await heir.noticesOf(work)).find(({ kind }) => kind === "blocked").text).toMatch(
    /without the commits after \w+, .*over 50 MB/,
  );
  await heir.decide(checked, "go");
  const second = await heir.reaches(checked, "done");
  const [{ path }] = await heir.get("/repos");
  const clone = join(heir.home, "repos", path.split("/").at(-1));
  const changedOn = (name) => one.repo.git("-C", clone, "diff", "--name-only", `origin/main...${name}`);
  expect([checked.host, host, changedOn(branch), changedOn(second.branch)]).toEqual([
    work.host,
    heir.name,
    "kept.txt",
    "checked.txt",
  ]);
  [one, other] = [heir, gone];
});

test("a node refuses a schema that is newer than its own, both while it runs and at its start", async () => {
  await sql("insert into drover.kysely_migration values ('9999-later', '2100-01-01T00:00:00.000Z')");
  expect((await one.exited)[0]).toBe(1);
  await until("its last words", () => one.log.includes("upgraded by a newer Drover"));
  expect(await one.cli(["start"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("upgraded by a newer Drover"),
  });
});
