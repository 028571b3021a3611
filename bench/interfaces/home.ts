// A running Drover of a given size, and fresh things in it for an operation to change.
import assert from "node:assert/strict";
import { Drover } from "../../test/support/drover.ts";
import { bash, call, done, obedientRouter, report, say } from "../../test/support/scripted-model.ts";

const TOPICS = ["invoice", "rounding", "shipping", "login", "export", "cache", "timeout"];
export const QUESTION = "Why this value?";

/** Also understands `remember: text` and `schedule: text`. */
function router(request) {
  const [{ id: cause, text: message } = {}] = request.items;
  const [, tool, text] = /^(remember|schedule): (.*)/.exec(message) ?? [];
  return tool
    ? call(tool, { cause, text, ...(tool === "schedule" && { cron: "0 9 1 1 *" }) })
    : obedientRouter(request);
}

export class Home {
  /** The changes that wait from the beginning, until they are merged all at once. */
  waiting = [];
  #named = 0;

  static async start(size) {
    const config = { budget: { dayTokens: 1e12 } };
    const drover = await (await Drover.prepare({}, { repo: { check: "true" }, config })).start();
    drover.model.router = router;
    drover.model.intercept = ({ text }) => text.includes("## The question") && say("It was asked for.");
    return Object.assign(new Home(), { drover, size });
  }

  async fill() {
    this.drover.repo.git("switch", "--quiet", "--detach");
    await this.#import(this.size.messages, (index) => `user${index % 9}`);
    for (let count = 0; count < this.size.items; count++) {
      this.waiting.push(await this.change());
      for (const make of [this.memory, this.timer, this.member]) await make.call(this);
    }
  }

  /** A call to the API that must succeed. */
  async send(method, path, body) {
    const { status, body: answer } = await this.drover.api(method, path, body);
    assert.ok(status < 300, `${method} ${path}: ${answer.error?.message}`);
    return answer;
  }

  now({ id }) {
    return this.drover.get(`/work/${id}`);
  }

  name(kind) {
    return `${kind}${++this.#named}`;
  }

  async change() {
    const title = this.name("part");
    const command = `seq -f 'export const value%g = "${title}";' ${this.size.lines} > ${title}.js`;
    const work = await this.drover.ask(title, [bash(command), done(), bash("sleep 600")]);
    await this.drover.offerOf(work);
    return this.now(work);
  }

  async mergedChange() {
    const work = await this.change();
    await this.drover.converse(`merge ${work.number}`);
    return work;
  }

  async runningTask() {
    const work = await this.drover.ask(this.name("slow"), () => bash("sleep 600"));
    await this.drover.runs("sleep 600");
    return work;
  }

  async pausedTask() {
    const work = await this.runningTask();
    await this.send("POST", `/work/${work.id}/pause`);
    return work;
  }

  async failedTask() {
    const work = await this.drover.ask(this.name("hard"), [report("failed"), bash("sleep 600")]);
    await this.drover.resultOf(work);
    return work;
  }

  async message() {
    const text = `${this.name("remark")} is about rounding.`;
    const { replyTo: id } = await this.drover.converse(text);
    return { id, text };
  }

  async ignoredMessage() {
    return { id: await this.drover.post("user1", "The export has ended.") };
  }

  memory() {
    return this.#keep("remember", "/memories");
  }

  timer() {
    return this.#keep("schedule", "/timers");
  }

  async member() {
    const name = this.name("colleague");
    await this.send("POST", "/members", { name });
    return { name };
  }

  /** An account that has said a tenth as much as all others together. */
  async speaker() {
    const sender = this.name("guest");
    await this.#import(this.size.messages / 10, () => sender);
    return { name: `api:${sender}` };
  }

  async device() {
    const name = this.name("laptop");
    await this.send("POST", "/hosts", { name });
    return { name };
  }

  /** Ends the tasks that an operation has left, so that the next finds a home of the same size. */
  async tidy() {
    for (const { id, state, merge } of await this.drover.get("/work?limit=1000")) {
      if (this.waiting.some((work) => work.id === id)) continue;
      if (["queued", "running", "waiting"].includes(state)) await this.send("POST", `/work/${id}/stop`);
      else if (merge && merge !== "merged") await this.send("POST", `/work/${id}/drop`);
    }
    await this.drover.stopsRunning("sleep 600");
    await this.drover.settles();
  }

  async #import(length, senderOf) {
    const talk = Array.from({ length }, (_, index) => ({
      sender: senderOf(index),
      text: `The ${TOPICS[index % TOPICS.length]} job logged error ${index}.`,
    }));
    while (talk.length > 0) await this.drover.postAll(talk.splice(0, 1000), { history: true });
  }

  async #keep(tool, list) {
    const text = `Mind ${this.name("matter")}.`;
    await this.drover.converse(`${tool}: ${text}`);
    return (await this.drover.get(list)).find((each) => each.text === text);
  }
}
