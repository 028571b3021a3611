// A baseline: the released Drover, which has no Planner and no `merge`. The person says go in advance.
import { asReleased } from "../../test/upgrade/release.ts";
import { ByHand } from "./by-hand.ts";
import { Server } from "./server.ts";

export class Released extends ByHand {
  #stacked = [];

  async open() {
    this.server = await Server.start(this, asReleased);
  }

  async ask({ text, tasks }) {
    this.#stacked.push(...tasks.filter(({ after }) => after));
    const first = tasks.filter(({ after }) => !after);
    await this.server.startAll(text, first, { go: true });
  }

  /** Work can only follow work that has an id, so the stacks take a second message. */
  async followUp() {
    if (this.#stacked.length === 0 || this.server.work.size === 0) return false;
    await this.person.act("request", "for the stacks");
    await this.server.startAll("Build the rest on those.", this.#stacked.splice(0), { go: true });
    return true;
  }

  correct(task, text) {
    return this.server.correct(task, text);
  }

  async look() {
    const notices = await this.server.look();
    const delivered = [...this.server.work].filter(
      ([task, { state, branch }]) => state === "done" && branch && !this.mergedAt.has(task),
    );
    const offers = [];
    for (const [task, { id, branch }] of delivered)
      offers.push({ task, id, commit: this.workload.repo.git("rev-parse", branch) });
    return { notices, offers };
  }

  async diffOf({ id, commit }) {
    return super.diffOf({ commit, base: (await this.server.drover.get(`/work/${id}`)).base.commit });
  }
}
