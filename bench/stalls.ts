// How long one operation holds up all the others. Alone: `scripts/node bench/stalls.ts [TIMES [embedded|PostgreSQL]]`.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { Drover, TOKEN } from "../test/support/drover.ts";
import { bash, call, done } from "../test/support/scripted-model.ts";
import { onEachDatabase } from "./backends.ts";
import { talker } from "./long-life.ts";
import { atMost } from "./report.ts";

/** The usual history. Each output has 10 kB, and is stored with its job and in a transcript. */
const USUAL = { messages: 10_000, outputs: 1000 };
const TARGET_MS = 100;
const ANSWER = call("report", { kind: "answer", text: "Seen." });
const SENDERS = ["ann", "bob", "cy"];

/** Asks again and again while `operation` runs: `/livez` needs the server's thread, and the other a transaction too. */
async function measure(drover, name, operation) {
  let [isOver, computed] = [false, 0];
  // The processor time of the server's main thread, which depends less on what else the machine does.
  const cpuMs = () => Number.parseInt(readFileSync(`/proc/${drover.process.pid}/schedstat`, "utf8"), 10) / 1e6;
  const slowest = async (ask) => {
    let longest = 0;
    for (; !isOver; await sleep(10)) {
      const [askedAt, cpuBefore] = [performance.now(), cpuMs()];
      await ask();
      longest = Math.max(longest, performance.now() - askedAt);
      computed = Math.max(computed, cpuMs() - cpuBefore);
    }
    return longest;
  };
  const startedAt = performance.now();
  const [thread, transaction] = await Promise.all([
    slowest(async () => (await fetch(`${drover.url}/livez`)).text()),
    slowest(() => drover.get("/rules")),
    operation().finally(() => {
      isOver = true;
    }),
  ]);
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(0);
  const note = `/livez ${thread.toFixed(0)} ms, computing ${computed.toFixed(0)} ms, in ${seconds} s at load ${loadavg()[0].toFixed(1)}`;
  atMost(name, Math.max(thread, transaction), TARGET_MS, "ms", note);
}

async function transfer(drover, path, body) {
  const method = body ? "POST" : "GET";
  const response = await fetch(`${drover.url}/api${path}`, {
    method,
    body,
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  await response.body.pipeTo(new WritableStream());
}

async function importMessages(drover, total, talk) {
  const eventOf = (_, index) => ({
    room: `room${index % 10}`,
    thread: index % 500,
    sender: SENDERS[index % 3],
    text: talk(18),
  });
  for (let stored = 0; stored < total; stored += 1000)
    await drover.postAll(Array.from({ length: 1000 }, eventOf), { history: true });
}

/** Copies of one real command's rows, dated two months back. */
async function addOutputs(drover, total, talk) {
  const work = await drover.ask("Old", [bash("echo sample"), ANSWER], { verb: "think" });
  await drover.resultOf(work);
  await drover.whileDown(async (db) => {
    const output = talk(2100).slice(0, 10_000);
    await sql`insert into jobs (at, id, work, agent, host, task, state, ok, output, ended_at)
      select at, 'job_' || n, work, agent, host, task, state, ok, ${output}, ended_at
      from (select * from jobs where task ->> 'kind' = 'command' limit 1) sample, generate_series(1, ${total}::int) n`.execute(
      db,
    );
    await sql`insert into entries (at, id, agent, audience, checkpoint, body)
      select at, 'ent_' || n, agent, audience, false, jsonb_set(body::jsonb, '{text}', to_jsonb(${output}::text))::json
      from (select * from entries where body ->> 'kind' = 'result' and agent <> 'agt_router' limit 1) sample,
        generate_series(1, ${total}::int) n`.execute(db);
    for (const table of ["jobs", "entries"])
      await sql`update ${sql.table(table)} set at = at - interval '60 days'`.execute(db);
  });
}

async function untilTrimmed(drover, id) {
  while (!JSON.stringify(await drover.get(`/objects/${id}`)).includes("was not kept")) await sleep(500);
}

async function runTask(drover, title, steps) {
  const work = await drover.ask(title, steps, { go: true });
  const isOver = ({ id, state, waitingOn }) => id === work.id && (state === "done" || state === "failed" || waitingOn);
  while (!(await drover.get("/work?limit=5")).some(isOver)) await sleep(500);
  return work;
}

async function stallsOn(database, backend, times) {
  const people = Object.fromEntries(SENDERS.map((name) => [name, { api: name }]));
  const drover = await Drover.prepare(backend, {
    repo: { check: "true" },
    config: { people, retention: { days: 90 } },
  });
  const [talk, outputs] = [talker(), USUAL.outputs * times];
  const during = (name, operation) => measure(drover, `${name}, ${database}`, operation);
  try {
    await drover.start();
    await during("Import", () => importMessages(drover, USUAL.messages * times, talk));
    await addOutputs(drover, outputs, talk);
    await sleep(3000);
    await during("The first message after a start", () => drover.converse("Hello"));
    await during("Search", async () => {
      for (let count = 0; count < 100; count++)
        await drover.get(`/search?limit=10&q=${encodeURIComponent(talk(count % 10 ? 2 + (count % 6) : 400))}`);
    });
    await during("Backup", () => transfer(drover, "/backup"));
    const source = `for f in $(seq 200); do seq -f "export const value%g = compute($f);" 1000 > file$f.js; done`;
    await during("A diff of 200,000 lines", () => runTask(drover, "Diff", [bash(source), done()]));
    await during("100 MB of output", () =>
      runTask(drover, "Loud", [bash("seq 100000000 | head -c 100000000"), done()]),
    );
    const file = randomBytes(9_900_000);
    await during("An attachment of 10 MB", () => transfer(drover, "/attachments?name=large.bin", file));
    const secret = await drover.say("The door code is 4711");
    await drover.answerTo(secret);
    for (const [name, path] of [
      ["Forgetting a message", `/events/${secret}`],
      ...(times <= 1 ? [["Forgetting a person", "/people/cy"]] : []),
    ])
      await during(name, async () => {
        const { status, body } = await drover.api("DELETE", path);
        if (status !== 200) throw new Error(body.error.message);
        await sleep(2000);
      });

    // It runs at each start.
    await drover.kill("SIGINT");
    drover.configure({ retention: { days: 30 } });
    await drover.start();
    await drover.get("/rules");
    await during("Retention", async () => {
      await untilTrimmed(drover, `job_${outputs}`);
      await untilTrimmed(drover, `ent_${outputs}`);
    });
  } catch (error) {
    console.error(drover.log);
    throw error;
  } finally {
    await drover.dispose();
  }
}

/** `times` the usual history. */
export function stalls(times = 10, only = undefined) {
  if (only === "embedded") return stallsOn(only, {}, times);
  return onEachDatabase(async (name, backend) => (only ?? name) === name && stallsOn(name, backend, times));
}

if (import.meta.main) await stalls(Number(process.argv[2] ?? 10), process.argv[3]);
