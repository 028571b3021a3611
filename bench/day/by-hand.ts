// What the two baselines share: the person reads every branch, and merges one at a time.

export class ByHand {
  mergedAt = new Map();

  /** `stage` has the `workload`, `model`, `clock`, `person`, the person's `checkout`, and a `folder`. */
  constructor(stage) {
    Object.assign(this, stage);
  }

  /** Of a stack, only its own part. */
  diffOf({ commit, base }) {
    return this.checkout.run(`git diff ${base} ${commit}`);
  }

  markedIn(_, diff) {
    return diff;
  }

  async merge(approved) {
    const isMerged = (key) => this.mergedAt.keys().some((task) => task.key === key);
    const next = approved.find(({ task }) => !task.after || isMerged(task.after));
    if (!next) return false;
    await this.person.act("merge", next.task.key);
    await this.checkout.merge(next.commit, this.person);
    this.mergedAt.set(next.task, this.clock.now());
    await this.tidy?.(next.task);
    return true;
  }
}
