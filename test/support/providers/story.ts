// One long task on a real Drover, with everything in it that changes a transcript. It throws if any of that does not happen.
import assert from "node:assert/strict";
import { Drover, TOKEN } from "../drover.ts";
import { bash, call, done, say, together, write } from "../scripted-model.ts";
import { until } from "../until.ts";
import { defaultModelOf, SERVERS, startLineUp } from "./line-up.ts";

const TASK = "Move every module to cents";
const SECRET = "zebra-4417-okapi-9032";
const SUMMARY = "Modules were moved to cents, one by one.";
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const OUTAGE = { status: 503, headers: { "retry-after": "3600" } };

/** A small window brings spills and a summary about in few steps. */
export const SHORT = { modules: 9, windowTokens: 32_000 };

/** The Worker rewrites `modules` files, in four steps each. Resolves to what the stand-ins have counted. */
export async function tellStory(backend, provider, { modules, windowTokens }) {
  const lineUp = await startLineUp();
  const names = Array.from({ length: modules }, (_, index) => `module${index}`);
  const drover = await Drover.prepare(backend, {
    files: Object.fromEntries(names.map((name) => [`src/${name}.js`, sourceOf(name, "dollars")])),
    repo: { check: "! grep -rq dollars src" },
    config: { providers: lineUp.providers, budget: { dayUsd: 1000, workUsd: 1000, workTokens: 50_000_000 } },
    env: { ...lineUp.keys, DROVER_MODEL_URL: undefined, DROVER_MODEL: undefined },
  });
  const story = new Story(drover, lineUp, provider, windowTokens);
  try {
    await story.tell(names);
  } catch (error) {
    const notices = (await drover.get("/notices?limit=3").catch(() => [])).map(({ text }) => text);
    const facts = JSON.stringify({ step: story.steps.length, refusals: lineUp.refusals(), notices }, null, 2);
    throw new Error(`${error.message}\n${facts}\n${drover.log}`, { cause: error });
  } finally {
    await drover.dispose();
    lineUp.close();
  }
  const { usage, requests } = lineUp.models[provider];
  return { refusals: lineUp.refusals(), droppedBlocks: lineUp.droppedBlocks(), usage, requests, steps: story.steps };
}

class Story {
  /** For each of the Worker's answers: its request, who answered, and the reasoning that it gave. */
  steps = [];
  #waiting;

  constructor(drover, lineUp, provider, windowTokens) {
    Object.assign(this, { drover, models: lineUp.models, provider, windowTokens });
    for (const [name, model] of Object.entries(this.models)) {
      model.summary = () => say(`${SUMMARY} ${prose(400)}`);
      model.script(TASK, (request) => this.#hold(name, request));
    }
  }

  async tell(names) {
    const { drover, provider } = this;
    const third = Math.floor(names.length / 3);
    await this.#startWith(provider);
    await drover.converse("Good morning. What is open?");
    await drover.say(`start: ${TASK}`);
    await this.#rewrite(names.slice(0, third));
    for (const other of SERVERS.filter((name) => name !== provider)) await this.#fallBackFrom(other);
    await this.#crash();
    await this.#correctDuringCommand();
    await this.#showImage();
    const slip = await drover.say(`steer ${TASK}: The staging password is ${SECRET}`);
    await this.#workUntil(SECRET);
    await this.#rewrite(names.slice(third, 2 * third));
    await this.#forget(slip);
    await this.#rewrite(names.slice(2 * third));
    await this.#step(done());
    await drover.reaches(await drover.workTitled(TASK), "go");
    await drover.converse("Thank you.");

    const wasShown = (text) => this.steps.some(({ request }) => request.text.includes(text));
    assert(wasShown("set aside to save room"), "No output was spilled");
    assert(wasShown(SUMMARY), "No summary reached the Worker");
  }

  /** After each module, the person asks the Router something. */
  async #rewrite(names) {
    for (const name of names) {
      const path = `src/${name}.js`;
      await this.#step(call("read", { path }));
      await this.#step(together(bash(`grep -n export ${path}`), bash("git status --short")));
      await this.#step({ ...write(path, sourceOf(name, "cents")), text: `I am rewriting ${name}.` });
      await this.#step(bash(`grep -n return ${path}`));
      await this.drover.converse(`How is ${name} going? ${prose(30)}`);
    }
  }

  /** The other provider takes the Worker's and the Router's transcripts over, adds to both, and then goes down. */
  async #fallBackFrom(other) {
    await this.#startWith(other, this.provider);
    const named = other === "local" ? withKimiIds : (answer) => answer;
    for (const command of ["ls src", "git diff --stat"]) {
      const { name } = await this.#step(named(together(bash(command), bash(`echo ${other}`))));
      assert.equal(name, other);
    }
    await this.drover.converse(`Is ${other} answering?`);
    const open = await this.#next();
    this.models[other].intercept = () => OUTAGE;
    open.answer(OUTAGE);
    assert.equal((await this.#step(bash(`echo after ${other}`))).name, this.provider);
    await this.drover.converse("And who is answering now?");
  }

  async #crash() {
    await this.#step(bash("sleep 667"));
    await this.drover.runs("sleep 667");
    await this.#startWith(this.provider);
    await this.#workUntil("its outcome is unknown");
  }

  async #correctDuringCommand() {
    await this.#step(together(bash("until [ -e signal ]; do sleep 0.05; done; rm signal"), bash("echo skipped")));
    await this.drover.runs("sleep 0.05");
    await this.drover.say(`steer ${TASK}: Round half to even`);
    await this.#workUntil("Round half to even");
    await this.#step(bash("touch signal"));
    await this.#workUntil("has finished");
  }

  async #showImage() {
    const upload = await fetch(`${this.drover.url}/api/attachments?name=totals.png`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: Buffer.from(PNG, "base64"),
    });
    const { id } = await upload.json();
    await this.drover.answerTo(await this.drover.say("The totals look like this", { attachments: [id] }));
    await this.#step(call("open_attachment", { id }));
    const { images, text } = (await this.#next()).request;
    assert(images.length > 0 || text.includes("You cannot see the attached image"), "The Worker got no image");
  }

  async #forget(message) {
    assert.equal((await this.drover.api("DELETE", `/events/${message}`)).status, 200);
    await this.#step(bash("git log --oneline"));
    assert(!(await this.#next()).request.text.includes(SECRET), "The Worker still reads what was forgotten");
  }

  /** Kills the server if it runs. */
  async #startWith(first, fallback) {
    await this.drover.kill();
    this.#waiting = undefined;
    const models = { default: defaultModelOf(first), fallback: fallback && defaultModelOf(fallback) };
    this.drover.configure({ models: { ...models, windowTokens: this.windowTokens } });
    await this.drover.start();
  }

  /** Mail may come just after a request has left, and then only the next one holds it. */
  async #workUntil(text) {
    for (let tries = 1; !(await this.#next()).request.text.includes(text); tries++) {
      assert(tries < 10, `The Worker never heard "${text}"`);
      await this.drover.settles();
      await this.#step(bash(`echo look ${this.steps.length}`));
    }
  }

  async #step(answer) {
    const next = await this.#next();
    const step = { name: next.name, request: next.request, reasoning: `Step ${this.steps.length}: ${prose(60)}` };
    this.steps.push(step);
    next.answer({ ...answer, reasoning: step.reasoning });
    return step;
  }

  #next() {
    return until("the Worker's next request", () => this.#waiting);
  }

  /** Keeps the Worker's request open until the story answers it, or Drover gives it up. */
  #hold(name, request) {
    const { promise, resolve } = Promise.withResolvers();
    const release = (answer) => {
      if (this.#waiting?.request === request) this.#waiting = undefined;
      resolve(answer);
    };
    this.#waiting = { name, request, answer: release };
    void request.closed.then(() => release({ hang: true }));
    return promise;
  }
}

/** As Kimi names its calls. Some servers count from zero in every answer. */
const withKimiIds = (answer) => ({
  ...answer,
  calls: answer.calls?.map((call, index) => ({ ...call, id: `functions.${call.name}:${index}` })),
});

const prose = (words) => "totals must keep every cent intact ".repeat(words / 6).trim();

/** A hundred lines, of about 1,200 tokens. */
function sourceOf(name, unit) {
  const functionOf = (index) => `/** The price of line ${index} of an order, in ${unit}. */
export function ${name}Line${index}(order, rates) {
  const { quantity, ${unit}, region } = order.lines[${index}];
  return round(quantity * ${unit} * (1 + rates[region]));
}`;
  return `${Array.from({ length: 20 }, (_, index) => functionOf(index)).join("\n")}\n`;
}
