// Whether the Router stays as quick and as cheap when much is stored and much has been said.
import { setTimeout as sleep } from "node:timers/promises";
import { Drover } from "../test/support/drover.ts";
import { call, say } from "../test/support/scripted-model.ts";
import { atLeast, atMost, figure, latency } from "./report.ts";
import { percentile } from "./statistics.ts";

const TURNS = 1000;
const SAMPLES = 100;

/** Seeded words, of which a few are common and most are rare, as in real talk. */
export function talker() {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const word = () =>
    `w${Math.floor(20_000 ** random())
      .toString(26)
      .replace(/\d/g, (digit) => "qrstuvwxyz"[digit])}`;
  return (words) => Array.from({ length: words }, word).join(" ");
}

async function withDrover(config, measure) {
  const drover = await (await Drover.prepare({}, { config })).start();
  return measure(drover).finally(() => drover.dispose());
}

const sizeOf = ({ body }) => JSON.stringify([body.tools, body.messages]).length;

const SENDERS = ["warm", "measured", "other"];

/** A hundred memories, and then that many events, in 500 threads. */
async function fill(drover, total, talk) {
  drover.model.router = ({ items }) => call("remember", { cause: items[0].id, text: talk(15), kind: "decision" });
  for (let count = 0; count < 100; count++)
    await drover.answerTo(await drover.post("warm", `note ${count}`, { mention: true }));
  drover.model.router = () => say("Noted.");
  const eventOf = (index) => ({
    room: `room${index % 10}`,
    thread: index % 500,
    sender: SENDERS[index % 3],
    text: talk(18),
  });
  for (let stored = 0; stored < total; stored += 1000)
    await drover.postAll(
      Array.from({ length: 1000 }, (_, index) => eventOf(stored + index)),
      { history: true },
    );
}

/** The servers take turns, so that a machine whose speed drifts slows both alike. */
async function sampleEach(drovers, sender, talk) {
  const samples = drovers.map(() => []);
  for (let index = 0; index < SAMPLES; index++) {
    const text = talk(18);
    for (const [place, drover] of drovers.entries()) {
      const sentAt = performance.now();
      const id = await drover.post(sender, text, { room: `room${index % 10}`, thread: index, private: true });
      const request = await drover.model.hears("router", id);
      samples[place].push({ ms: request.at - sentAt, size: sizeOf(request) });
      await drover.settles();
      await sleep(50);
    }
  }
  return samples.map((each) => ({
    ms: percentile(
      each.map(({ ms }) => ms),
      0.5,
    ),
    size: each.reduce((sum, { size }) => sum + size, 0) / SAMPLES,
  }));
}

export function growth() {
  const people = Object.fromEntries(SENDERS.map((name) => [name, { api: name }]));
  return withDrover({ people }, (young) =>
    withDrover({ people }, async (old) => {
      await fill(young, 10_000, talker());
      await fill(old, 100_000, talker());
      const talk = talker();
      await sampleEach([young, old], "warm", talk);
      const [small, large] = await sampleEach([young, old], "measured", talk);
      for (const [key, name, unit] of [
        ["size", "The Router's request", "characters"],
        ["ms", "Its time to the model", "ms"],
      ]) {
        const note = `${small[key].toFixed(0)} to ${large[key].toFixed(0)} ${unit}, from 10,000 to 100,000 events`;
        atMost(`${name} grows by`, 100 * (large[key] / small[key] - 1), 20, "%", note);
      }

      const searches = [];
      for (let count = 0; count < 200; count++) {
        const sentAt = performance.now();
        await old.get(`/search?limit=10&q=${encodeURIComponent(talk(2 + (count % 6)))}`);
        searches.push(performance.now() - sentAt);
      }
      latency("Search over HTTP, in 100,000 events", searches, 100);
    }),
  );
}

export function prefixReuse() {
  return withDrover({}, async (drover) => {
    const talk = talker();
    drover.model.router = ({ items }) => call("reply", { to: items[0].id, text: talk(40) });
    drover.model.summary = () => say(talk(500));
    const earlier = {};
    let [repeated, total, summaries] = [0, 0, 0];
    for (let turn = 0; turn < TURNS; turn++) {
      await drover.converse(talk(50));
      for (const { role, body } of drover.model.requests.splice(0)) {
        const bytes = Buffer.from(JSON.stringify([body.tools, body.messages]));
        const differs = bytes.findIndex((byte, index) => byte !== earlier[role]?.[index]);
        repeated += differs === -1 ? bytes.length : differs;
        total += bytes.length;
        summaries += role === "summary" ? 1 : 0;
        earlier[role] = bytes;
      }
    }
    atLeast(
      "Request bytes that repeat an earlier prefix",
      (100 * repeated) / total,
      90,
      "%",
      `${TURNS} turns, with ${summaries} summaries`,
    );
  });
}

/** Each question needs a fact from its thread, one from its work item and one from memory. The Router recalls until it has them. */
export async function recallsSaved() {
  const count = (inlineTokens) =>
    withDrover({ people: { dev: { api: "dev" } }, context: { inlineTokens } }, async (drover) => {
      const [talk, questions] = [talker(), 30];
      let recalls = 0;
      for (let topic = 0; topic < questions; topic++) {
        const facts = ["thread", "work", "memory"].map((kind) => `${kind}fact${topic}!`);
        const privately = (name, args) => {
          drover.model.router = ({ items }) =>
            items[0].id.startsWith("evt_")
              ? call(name, { cause: items[0].id, ...args })
              : call("reply", { to: items[0].id, text: "Done." });
          return drover.post("dev", `set up ${name} ${topic}`, { mention: true });
        };
        drover.model.script(`Task ${topic}`, [call("report", { kind: "answer", text: "Seen." })]);
        await drover.answerTo(
          await privately("remember", { text: `About topic${topic}: ${facts[2]} ${talk(15)}`, kind: "decision" }),
        );
        await privately("start_work", {
          title: `Task ${topic}`,
          brief: `${talk(20 + 6 * topic)} ${facts[1]}`,
          intent: "think",
          repo: "none",
        });
        const work = await drover.workTitled(`Task ${topic}`);
        await drover.resultOf(work);
        await drover.settles();
        const said = Array.from({ length: 2 + topic }, (_, index) => `${talk(20)} ${index === 1 ? facts[0] : ""}`);
        await drover.postAll(
          said.map((text) => ({ sender: "dev", thread: topic, text })),
          { history: true },
        );

        const tried = new Set();
        let leads;
        drover.model.router = ({ text, news }) => {
          leads ??= news.split("## Board")[0];
          const prefix = ["thr", "wrk", "mem"][facts.findIndex((fact) => !text.includes(fact))];
          if (!prefix) return say("I know enough.");
          const id = leads.match(new RegExp(`${prefix}_\\w+`, "g")).find((each) => !tried.has(each));
          tried.add(id);
          recalls++;
          return call("recall", { id });
        };
        await drover.answerTo(
          await drover.post("dev", `what of topic${topic} and #${work.number}?`, { thread: topic, private: true }),
        );
      }
      return recalls / questions;
    });
  figure("Recall calls a question, with ids alone", await count(0), "calls");
  figure("The same, with inlining", await count(1500), "calls");
}
