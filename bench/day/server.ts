// A Drover server, today's or the released one, and the messages that the person sends it.
import { Drover } from "../../test/support/drover.ts";
import { call } from "../../test/support/scripted-model.ts";
import { costing, TOKENS } from "../experiment/drover-script.ts";
import { briefOf } from "./model.ts";
import { CHECK, SETUP } from "./project.ts";

export class Server {
  /** The work item of each task that has one, as of the last `look`. */
  work = new Map();
  #read = new Set();

  static async start({ workload, model }, adapt = (drover) => drover) {
    const config = {
      repos: { click: { path: workload.repo.path, setup: SETUP, check: CHECK } },
      budget: { dayTokens: 1e12 },
      // In place of the tests' settings, the defaults.
      landing: {},
      learning: {},
    };
    const drover = adapt(await Drover.prepare({}, { config, env: { DROVER_MODEL_TIMEOUT: "3600" } }));
    drover.model.intercept = (request) => {
      drover.model.requests = [];
      return model.answer(request);
    };
    process.once("exit", () => drover.process?.kill());
    return Object.assign(new Server(), { drover: await drover.start(), workload, model });
  }

  /** `order` gives the Router's calls, from the message's id. */
  say(text, order, more) {
    this.model.orders.set(text, order);
    return this.drover.say(text, more);
  }

  startAll(text, tasks, more) {
    const start = (cause, task) => {
      const after = [...this.work].find(([{ key }]) => key === task.after)?.[1].id;
      const order = { cause, title: task.title, brief: briefOf(task), intent: "execute", pipeline: "quick", after };
      return costing(TOKENS.brief, call("start_work", order));
    };
    return this.say(text, (cause) => tasks.map((task) => start(cause, task)), more);
  }

  correct(task, text) {
    const { id: work, number } = this.work.get(task);
    return this.say(`On #${number}: ${text}`, (cause) =>
      costing(TOKENS.correction, call("steer_work", { cause, work, text })),
    );
  }

  /** Returns the notices that are new. */
  async look() {
    for (const work of await this.drover.get("/work?limit=1000")) {
      if (work.state === "failed") throw new Error(`"${work.title}" has failed.`);
      const task = this.workload.tasks.find(({ title }) => title.startsWith(work.title.replace(/…$/, "")));
      if (task) this.work.set(task, work);
    }
    const notices = (await this.drover.get("/notices?limit=1000")).filter(({ id }) => !this.#read.has(id));
    for (const { id } of notices) this.#read.add(id);
    return notices;
  }
}
