// Today's Drover. The person reads what its queue of reviews marks, and merges all that they have passed in one act.
import { splitPatch } from "../../src/core/patches.ts";
import { call } from "../../test/support/scripted-model.ts";
import { costing, TOKENS } from "../experiment/drover-script.ts";
import { Server } from "./server.ts";

export class Today {
  mergedAt = new Map();
  #unanswered = [];
  #isMerging = false;

  constructor(stage) {
    Object.assign(this, stage);
  }

  async open() {
    this.server = await Server.start(this, (drover) => {
      // Click's hooks download their programs from GitHub, and neither baseline runs them.
      drover.configure({ repos: { click: { ...drover.config.repos.click, hooks: false } } });
      return drover;
    });
  }

  ask({ isPlan, text, tasks }) {
    if (!isPlan) return this.server.startAll(text, tasks);
    const order = { title: "The backlog", brief: text, intent: "execute", pipeline: "plan" };
    return this.server.say(text, (cause) => costing(TOKENS.brief, call("start_work", { cause, ...order })));
  }

  async followUp() {
    const plan = this.#unanswered.shift();
    if (!plan) return false;
    await this.person.act("go", "to the plan");
    await this.server.drover.api("POST", `/decisions/${plan}`, { answer: "go" });
    return true;
  }

  correct(task, text) {
    return this.server.correct(task, text);
  }

  async look() {
    const { drover, work } = this.server;
    const notices = await this.server.look();
    if (notices.some(({ works }) => works)) this.#isMerging = false;
    if (notices.some(({ kind }) => kind === "decision"))
      this.#unanswered = (await drover.get("/decisions")).filter(({ kind }) => kind === "plan").map(({ id }) => id);
    for (const [task, { merge }] of work)
      if (merge === "merged" && !this.mergedAt.has(task)) this.mergedAt.set(task, this.clock.now());
    const offers = (await drover.get("/reviews")).flatMap(({ id, commit, warnings: { risk, reasons } }) => {
      const [task] = [...work].find(([, each]) => each.id === id) ?? [];
      return task ? { task, id, commit, why: `${risk}: ${reasons.join(", ")}`, isMarked: risk !== "routine" } : [];
    });
    return { notices, offers };
  }

  async diffOf({ id, commit }) {
    return (await this.server.drover.get(`/work/${id}/revisions/${commit}`)).diff;
  }

  /** What the console shows of it, without a click. */
  async markedIn({ id, isMarked }, diff) {
    const { foldedTests } = (await this.server.drover.get(`/work/${id}`)).evidence ?? { foldedTests: [] };
    const files = isMarked ? splitPatch(diff).filter(({ path }) => !foldedTests.includes(path)) : [];
    return files.map(({ text }) => `${text}\n`).join("");
  }

  /** Once the last `merge` has had its answer, and every task is passed, queued or merged. */
  async merge(approved) {
    const isSettled = (task) =>
      ["queued", "merged"].includes(this.server.work.get(task)?.merge) || approved.some((each) => each.task === task);
    if (this.#isMerging || approved.length === 0 || !this.workload.tasks.every(isSettled)) return false;
    await this.person.act("merge", approved.map(({ task }) => task.key).join(" "));
    const order = { work: approved.map(({ id }) => id), commits: approved.map(({ commit }) => commit) };
    const { status, body } = await this.server.drover.api("POST", "/merges", order);
    this.#isMerging = status === 202;
    if (!this.#isMerging) this.log(`The merge is refused: ${body.error.message}`);
    return true;
  }
}
