// Talks to a cluster while faults strike it, then checks that nothing was lost or doubled. Run it under `ISOLATED`.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { makeChanges, sayMerges, verifyTargets } from "./chaos-landing.ts";
import { startCluster } from "./cluster.ts";
import { TOKEN } from "./drover.ts";
import { inflict } from "./faults.ts";
import { query } from "./postgres.ts";
import { bash, done } from "./scripted-model.ts";
import { CHATS } from "./telegram.ts";
import { until } from "./until.ts";

const DEFAULTS = { faults: 200, messages: 5000, tasks: 90, changes: 40, seed: 1, longest: 15_000, gap: 1000 };
const IN_CHAT_EVERY = 10;

const options = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, value]) => [name, { type: "string", default: `${value}` }]),
);
const wanted = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]),
);

const cluster = await startCluster();
const { nodes, daemons, model, chat, repos } = cluster;
try {
  model.intercept = ({ step }) => sleep((step * 37) % 200);
  const progress = { share: 0 };
  const schedule = { count: wanted.faults, seed: wanted.seed, longestMs: wanted.longest, gapMs: wanted.gap, progress };
  const changes = await makeChanges(cluster, wanted.changes);
  const [faults, talked, words] = await Promise.all([
    inflict(cluster, schedule),
    talk(progress),
    sayMerges(changes, progress, deliver),
  ]);
  const totals = await verify([...changes, ...talked, ...words]);
  console.log(JSON.stringify({ ...totals, landed: await verifyTargets(cluster, changes), faults }));
} catch (error) {
  for (const { home, log } of [...nodes, ...daemons]) console.error(`--- ${home}\n${log.slice(-6000)}`);
  console.error(error);
  process.exitCode = 1;
} finally {
  await cluster.stop();
  process.exit();
}

/** Each command leaves a mark of its own on its host's disk. After any bad news, the Worker gives a new one. */
function worker(title) {
  return ({ step, results, news }) =>
    /^made\n/.test(results.at(-1) ?? "") && !news.includes("gone for good")
      ? done()
      : bash(
          `echo "${title}, step ${step}" >> ~/marks; sleep 2; echo "${title}" > result.txt; git add .; git commit -q --allow-empty -m Add; echo made`,
        );
}

/** Keeps pace with the faults, so that all of them strike while messages are coming. */
async function talk(progress) {
  const sending = [];
  const tasksEvery = Math.floor(wanted.messages / wanted.tasks);
  for (let number = 0; number < wanted.messages; number++) {
    while (number / wanted.messages > progress.share) await sleep(20);
    await sleep(30);
    if (number % tasksEvery === 0) {
      const [title, repo] = [`Task ${number}`, ["shop", "laptop", "shop", "desk"][(number / tasksEvery) % 4]];
      model.script(title, worker(title));
      sending.push(
        deliver(number, { title, repo, text: `start ${encodeURIComponent(JSON.stringify({ repo }))}: ${title}` }),
      );
    } else if (number % IN_CHAT_EVERY === 1) {
      chat.say(`Remark ${number}.`, { chat: CHATS.direct });
      sending.push({ text: `Remark ${number}.`, isInChat: true });
    } else sending.push(deliver(number, { text: `Question ${number}.` }));
  }
  return Promise.all(sending);
}

/** As a careful client does: to one node after another, with the same key, until it is acknowledged. */
async function deliver(number, message) {
  for (let turn = number; ; turn++) {
    const response = await fetch(`${nodes[turn % nodes.length].url}/api/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify({ text: message.text, key: `${number}`, go: true }),
      signal: AbortSignal.timeout(3000),
    }).catch(() => undefined);
    const id = response?.status === 202 && (await response.json().catch(() => ({}))).id;
    if (id) return { ...message, id };
    await sleep(500);
  }
}

async function verify(messages) {
  const sql = (text) => query(nodes[0].env.DROVER_DATABASE_URL, text);
  const busy = `select (select count(*) from drover.work where state in ('queued', 'running', 'waiting'))
    + (select count(*) from drover.mail where agent = 'agt_router' and state <> 'closed' and urgency <> 'ride')
    + (select count(*) from drover.changes where merging is not null)
    + (select count(*) from drover.notices where state <> 'sent') + abs(${messages.length} - count(*)) as left
    from drover.events where address ->> 'channel' <> 'gitea'`;
  await until("all work to end", async () => Number((await sql(busy))[0].left) === 0, 240_000).catch(async () => {
    console.error(
      await sql("select * from drover.hosts"),
      await sql("select * from drover.jobs where state <> 'ended'"),
    );
  });
  const [events, notices, work] = await Promise.all(
    ["events", "notices", "work"].map((table) => sql(`select * from drover.${table}`)),
  );
  const [eventsSaying, noticesOn] = [
    Map.groupBy(events, ({ text }) => text),
    Map.groupBy(notices, (notice) => notice.reply_to),
  ];
  const tasks = messages.filter(({ title }) => title);
  assert.deepEqual(
    work.map(({ title, state }) => `${title} ${state}`).sort(),
    tasks.map(({ title }) => `${title} done`).sort(),
  );

  for (const { id, text, title, isMerge } of messages) {
    const [stored, ...twins] = eventsSaying.get(text) ?? [];
    const kinds = (noticesOn.get(stored?.id) ?? []).map(({ kind }) => kind).sort();
    // A merge that has to wait for its host says so first.
    if (isMerge && kinds.length === 2) kinds.pop();
    assert.deepEqual(
      [text, stored?.id, twins, kinds],
      [text, id ?? stored?.id, [], title ? ["acceptance", "answer"] : ["answer"]],
    );
  }
  assert.equal(
    new Set(notices.map((notice) => `${notice.reply_to} ${notice.work} ${notice.text}`)).size,
    notices.length,
  );

  const posts = chat.posted().map(({ text, file }) => text + (file?.content ?? ""));
  const unmarked = posts
    .filter((text) => !text.startsWith("(This may be a repeat.)"))
    .flatMap((text) => text.match(/Heard: Remark \d+\./g) ?? []);
  assert.deepEqual(unmarked, [...new Set(unmarked)]);
  assert.ok(unmarked.length > 0);

  for (const [name, repo] of Object.entries(repos)) {
    const pulls = [];
    for (let page = 1; pulls.length === (page - 1) * 50; page++)
      pulls.push(...(await repo.read(`/pulls?state=all&limit=50&page=${page}`)));
    assert.deepEqual(
      pulls.map(({ title }) => title).sort(),
      tasks
        .filter((task) => task.repo === name)
        .map(({ title }) => title)
        .sort(),
    );
  }

  const files = globSync("*/{,daemons/*/}workspaces/wrk_*/home/marks", { cwd: cluster.folder });
  const marks = files.flatMap((file) => readFileSync(`${cluster.folder}/${file}`, "utf8").trim().split("\n"));
  assert.deepEqual(marks, [...new Set(marks)]);
  const pullRequests = tasks.filter(({ repo }) => repo in repos).length;
  assert.ok(marks.length >= pullRequests / 2);
  const told = await sql("select count(*)::int as total from drover.jobs where output like '%outcome is unknown%'");
  const moved = await sql("select count(*)::int as total from drover.mail where kind = 'loss'");
  return {
    messages: messages.length,
    pullRequests,
    commands: marks.length,
    unknownOutcomes: told[0].total,
    moves: moved[0].total,
    markedRepeats: posts.filter((text) => text.startsWith("(This may be a repeat.)")).length,
  };
}
