// Faults are put straight into a running Drover's database, which only a database server allows.
import { rmSync } from "node:fs";
import pg from "pg";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { bash, done, report, say, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const ROUND_MS = 200;
const watchdog = { everySeconds: ROUND_MS / 1000 };
let drover, database;
let known = 0;
shareDrover({ config: { watchdog, people: { lead: { role: "owner", api: "lead" } } }, hasClock: true }, (shared) => {
  drover = shared;
});
beforeAll(async () => {
  database = new pg.Client(drover.env.DROVER_DATABASE_URL);
  await database.connect();
  await database.query("set search_path to drover");
});
afterAll(() => database.end());
afterEach(async () => {
  known = (await drover.get("/watchdog")).incidents.length;
});

const run = (text, ...values) => database.query(text, values);
const alerts = async (on = drover) => (await on.get("/notices?limit=1000")).filter(({ kind }) => kind === "blocked");

/** Resolves once there has been just this one incident, and more rounds have added none. */
async function expectOnce(fault, state) {
  const fresh = async () => (await drover.get("/watchdog")).incidents.toReversed().slice(known);
  await until(`a ${fault} to be ${state}`, async () => (await fresh()).some((each) => each.state === state));
  await drover.clock.tick(4, ROUND_MS);
  expect(await fresh()).toMatchObject([{ fault, state, isTold: fault === "error" }]);
}

/** Its Worker waits for a command, and then finishes. */
async function busy(title) {
  const work = await drover.ask(title, [bash("sleep 600"), write("result.txt"), done()], { go: true });
  await drover.runs("sleep 600");
  return work;
}

async function expectRepaired(work, fault) {
  await drover.reaches(work, "done");
  await expectOnce(fault, "repaired");
  expect(
    (await drover.get(`/work/${work.id}`)).timeline.filter(({ what }) => what === "Watchdog repaired it"),
  ).toHaveLength(1);
  expect([await alerts(), drover.model.requestsOf("watchdog")]).toEqual([[], []]);
}

test("mail whose wake-up was lost", async () => {
  const work = await busy("Unread");
  await run(
    `insert into mail (agent, audience, kind, about, text, urgency, state)
     select worker, 'person:owner', 'note', '[]', 'Go on.', 'interrupt', 'waiting' from work where id = $1`,
    work.id,
  );
  await expectRepaired(work, "unread-mail");
});

test("a job's result that never reached its Worker", async () => {
  const work = await busy("Unanswered");
  await run("update jobs set state = 'ended', ok = true where work = $1", work.id);
  await expectRepaired(work, "unread-mail");
});

test("a lost workspace", async () => {
  const work = await busy("Homeless");
  rmSync(drover.workspaceOf(work), { recursive: true });
  await drover.model.hears("Homeless", "Your workspace was lost");
  await expectRepaired(work, "workspace");
});

test("a go whose delivery never began", async () => {
  const work = await drover.reaches(await drover.ask("Undelivered", [write("result.txt"), done()]), "go");
  await drover.notice(({ kind, work: id }) => kind === "decision" && id === work.id);
  await run(
    `with approved as (
       update changes set status = status || '{"name":"approved"}', approvals = jsonb_build_object('task', status -> 'revision')
       where work = $1)
     update work set phase = '{"name":"delivering"}', state = 'running', waiting_on = null where id = $1`,
    work.id,
  );
  await expectRepaired(work, "stalled-work");
});

test("a job whose signal was lost", async () => {
  const work = await drover.ask("Lost job", [report("answer")], { verb: "think" });
  await drover.resultOf(work);
  await drover.clock.tick(4, ROUND_MS);
  await run(
    `insert into jobs (id, work, host, task, state, output) values ('job_lost', $1, $2, '{"kind":"reclaim"}', 'queued', '')`,
    work.id,
    work.host,
  );
  await expectRepaired(work, "job");
  await until("the job to run", () => !drover.hasWorkspace(work));
});

test("a Worker's transcript that will not load", async () => {
  const work = await busy("Garbled");
  await run(
    `insert into entries (id, agent, audience, checkpoint, body)
     select 'ent_garbled', worker, 'person:owner', true, '{"kind":"checkpoint","entries":[null]}' from work where id = $1`,
    work.id,
  );
  drover.model.script("Garbled", ({ text }) => (text.includes("was damaged") ? done() : bash("sleep 600")));
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Finish." });
  await expectRepaired(work, "transcript");
});

test("a Router's transcript that a provider would refuse", async () => {
  await run(
    `delete from entries where seq = (select max(seq) from entries where agent = 'agt_router' and body ->> 'kind' = 'result')`,
  );
  await expectOnce("transcript", "repaired");
  expect((await drover.converse("still there?")).text).toBe("Heard: still there?");
});

test("a damaged transcript that the Router is only about to turn to", async () => {
  await drover.answerTo(await drover.post("lead", "in the room", { mention: true }));
  await drover.settles();
  await run(
    `insert into entries (id, agent, audience, checkpoint, body) values ('ent_bad', 'agt_router', 'person:owner', true, '{"kind":"checkpoint"}')`,
  );
  expect((await drover.converse("in private")).text).toBe("Heard: in private");
  expect(await alerts()).toEqual([]);
});

test("a stuck outbox", async () => {
  // Whatever the outbox was still doing would find the notice.
  await until(
    "the outbox to be empty",
    async () => (await run("select from notices where state <> 'sent'")).rowCount === 0,
  );
  await drover.clock.tick(4, ROUND_MS);
  await run(
    `insert into notices (at, id, kind, text, address, audience, state, tainted)
     values (now() - interval '5 minutes', 'ntc_stuck', 'answer', 'Late.', '{"channel":"api"}', 'team', 'pending', false)`,
  );
  await expectOnce("outbox", "repaired");
  expect((await run("select state from notices where id = 'ntc_stuck'")).rows).toEqual([{ state: "sent" }]);
});

test("work that waits at yesterday's cap goes on by itself", async () => {
  const work = await busy("Capped");
  await drover.api("POST", `/work/${work.id}/pause`);
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Finish." });
  await run("update work set waiting_on = 'cap' where id = $1", work.id);
  await run(
    `insert into decisions (id, number, code, subject, person, audience, text, options, state, chased)
     values ('dec_cap', 9999, 'code_x', $1, 'owner', 'person:owner', 'Raise it?', '[]', 'open', 0)`,
    { kind: "cap", scope: "2020-01-01", limit: { usd: 1e9, tokens: 1e12 } },
  );
  await drover.reaches(work, "done");
  expect((await drover.get("/decisions")).map(({ id }) => id)).not.toContain("dec_cap");
});

test("an error that no rule knows is looked into by the model, and told once with what it found", async () => {
  drover.model.watchdog = ({ step, results }) =>
    step === 0 ? bash("grep -m1 'Serving GET' log") : say(`Found: ${results[0]}`);
  await run("alter table timers rename to gone");
  await until("an answer", async () => {
    await drover.api("GET", "/timers");
    return (await drover.get("/watchdog")).consultations[0]?.answer && (await alerts()).length > 0;
  });
  await expectOnce("error", "open");
  await run("alter table gone rename to timers");
  expect((await drover.get("/watchdog")).consultations).toMatchObject([
    { answer: expect.stringContaining("GET /api/timers") },
  ]);
  expect(await alerts()).toMatchObject([{ text: expect.stringContaining('"timers" does not exist') }]);
});

test.runIf(process.env.ALL_TESTS)(
  "a failing provider, a dead channel and a full disk are each told once with no model, and what waited goes on",
  async () => {
    const platform = await serveOnLoopback(() => new Response("down", { status: 502 }));
    onTestFinished(platform.stop);
    const config = {
      watchdog: { ...watchdog, leastFreeMegabytes: 1e12 },
      channels: { telegram: { url: platform.url, pollSeconds: 0.1 } },
    };
    const on = await startDrover({ config, env: { DROVER_TELEGRAM_TOKEN: "1:test-token-0123456789" }, hasClock: true });
    on.model.intercept = () => ({ status: 503 });
    const asked = await on.say("anybody?");
    await until("three alerts", async () => (await alerts(on)).length >= 3);
    expect((await on.cli(["watchdog", "what is wrong?"])).stdout).toMatch(
      /No model can be asked.*Open incident: Only \d+ MB/s,
    );
    on.model.intercept = () => undefined;
    await on.notice(({ replyTo, kind }) => replyTo === asked && kind === "answer");
    await on.clock.tick(4, ROUND_MS);

    const incidents = (await on.get("/watchdog")).incidents.map(({ fault, state }) => `${fault} ${state}`);
    expect(incidents.sort()).toEqual(["channel open", "disk open", "provider passed"]);
    expect((await alerts(on)).map(({ text }) => /model|channel|disk/.exec(text)[0]).sort()).toEqual([
      "channel",
      "disk",
      "model",
    ]);
  },
);
