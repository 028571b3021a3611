// A baseline: an agent for each task, in a git worktree of its own, with no sandbox and no prompt but its brief.
import { join } from "node:path";
import { quote } from "shell-quote";
import { ByHand } from "./by-hand.ts";
import { Checkout } from "./checkout.ts";
import { briefOf } from "./model.ts";
import { mustRun, shell } from "./project.ts";

export class Worktrees extends ByHand {
  #agents = new Map();
  #notices = [];
  #failure;

  async ask({ isPlan, text, tasks }) {
    const start = async () => {
      if (isPlan) await this.model.answer({ role: "planner", body: { messages: [{ role: "user", content: text }] } });
      for (const task of tasks) this.#start(task);
    };
    this.#watch(start());
  }

  async correct(task, content) {
    const agent = this.#agents.get(task.key);
    agent.mail.push(content);
    if (agent.commit) this.#watch(this.#work(agent));
  }

  async look() {
    if (this.#failure) throw this.#failure;
    const finished = [...this.#agents.values()].filter(({ task, commit }) => commit && !this.mergedAt.has(task));
    const offers = finished.map(({ task, commit, base }) => ({ task, commit, base }));
    return { notices: this.#notices.splice(0), offers };
  }

  tidy({ key }) {
    return mustRun(this.workload.repo.path, `git worktree remove --force '${this.#agents.get(key).checkout.folder}'`);
  }

  #watch(running) {
    running.catch((error) => {
      this.#failure = error;
    });
  }

  /** A task in a stack starts by itself, once the one under it is finished. */
  #start(task) {
    const agent = { task, messages: [], mail: [briefOf(task)] };
    const run = async () => {
      const start = await this.#agents.get(task.after)?.firstCommit;
      agent.checkout = await this.#inTurn(() => Checkout.add(this.workload.repo, join(this.folder, task.key), start));
      agent.base = (await agent.checkout.run("git rev-parse HEAD")).trim();
      await this.#work(agent);
      return agent.commit;
    };
    agent.firstCommit = run();
    this.#watch(agent.firstCommit);
    this.#agents.set(task.key, agent);
  }

  /** Git cannot add several worktrees at once. */
  #lastAdded = Promise.resolve();
  #inTurn(add) {
    this.#lastAdded = this.#lastAdded.then(add);
    return this.#lastAdded;
  }

  async #work(agent) {
    const { task, messages, mail, checkout } = agent;
    agent.commit = undefined;
    for (let news = ""; ; ) {
      messages.push(...mail.splice(0).map((content) => ({ role: "user", content })));
      const { calls, reasoning } = await this.model.answer({ role: "worker", body: { messages }, news });
      const [{ name, args }] = calls;
      messages.push({ role: "assistant", reasoning, tool_calls: [{ function: { name, arguments: args } }] });
      if (name === "report") {
        await checkout.run(`git add --all && git commit -q --allow-empty -m ${quote([task.title])}`);
        const commit = (await checkout.run("git rev-parse HEAD")).trim();
        if (mail.length > 0) continue;
        agent.commit = commit;
        return this.#notices.push({ text: args.text });
      }
      news = (await shell(checkout.folder, args.command)).output;
      messages.push({ role: "tool", content: news });
    }
  }
}
