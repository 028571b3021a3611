// One work item and its change, driven through the two pure transitions. It stands where their writers do, with no database.
import { BUILT_IN } from "../../src/built-in.ts";
import { transition as changeTransition } from "../../src/changes/transition.ts";
import { revisionOf } from "../../src/core/changes.ts";
import { Registry } from "../../src/core/slots.ts";
import { isOpen, stateOf } from "../../src/core/work.ts";
import { isWithdrawnAt, kindOfDecision } from "../../src/decisions/kinds.ts";
import { transition as workTransition } from "../../src/work/transition.ts";

const registry = new Registry();
registry.register(BUILT_IN);

export class World {
  work = { phase: { name: "queued" }, result: null, question: null };
  change = { status: { name: "draft" }, approvals: {}, delivered: null, holds: null };
  revisions = new Map();
  isHostAway = false;
  isTainted = false;
  unread = [];
  /** The subjects of the open decisions. */
  decisions = [];
  /** The commit that a job is delivering. */
  delivering;
  /** Each delivery that was started, with what people had said by then. */
  deliveries = [];
  said = { task: false, commits: [], gates: [], merges: [] };
  /** For each commit that a contained mend has made, the one that it was made from. */
  containedFrom = new Map();

  get isOpen() {
    return isOpen(stateOf(this.work.phase));
  }

  get revision() {
    return this.revisions.get(revisionOf(this.change)?.id);
  }

  waitsOn(reason) {
    return this.work.phase.on === reason;
  }

  toWork(event) {
    const facts = { isHostAway: this.isHostAway, isFollowing: false, needsBase: false };
    const { state, effects } = workTransition(this.work, event, facts);
    this.work = state;
    for (const { type, at, news } of effects) {
      if (type === "drop-checks" || type === "wind-up") this.delivering = undefined;
      if (type === "withdraw")
        this.decisions = this.decisions.filter(
          (subject) => !at.some((moment) => isWithdrawnAt(kindOfDecision({ registry }, { subject }), subject, moment)),
        );
      const followed = {
        corrected: "outdated",
        ready: "work-changed",
        resumed: "work-changed",
        ended: "work-ended",
        stopped: "work-ended",
      };
      if (followed[news]) this.toChange({ type: followed[news] });
    }
  }

  toChange(event) {
    const { state, effects } = changeTransition(this.change, event, {
      revision: event.type === "checked" ? this.revisions.get(event.revision.id) : this.revision,
      mayProceed: this.isOpen && !this.waitsOn("pause"),
      isTainted: this.isTainted,
      hasResult: this.work.result !== null,
      isWaitingForGo: this.waitsOn("go"),
      unread: this.unread,
    });
    this.change = state;
    for (const effect of effects) this.#carryOut(effect);
  }

  #carryOut({ type, commit }) {
    if (type === "resume-work") this.toWork({ type: "cleared" });
    if (type === "await-go") this.toWork({ type: "blocked", on: "go" });
    if (type === "ask-go-on-commit") this.decisions.push({ kind: "delivery", commit: this.revision.commit });
    if (type === "conclude" && this.work.result !== null) this.toWork({ type: "ended", as: "done" });
    if (type === "deliver" && !this.delivering) {
      this.delivering = commit;
      const { revision, isTainted } = this;
      this.deliveries.push({ commit, revision, isTainted, said: structuredClone(this.said) });
    }
  }

  /** Its Worker has a commit checked, with `open_pull_request` or with `done`. */
  submit(details, isFinal, mended) {
    if (this.work.phase.name !== "working") return;
    const revision = {
      id: `rev_${this.revisions.size}`,
      checks: [],
      findings: [],
      gate: null,
      files: ["a.ts"],
      ...details,
    };
    this.revisions.set(revision.id, revision);
    this.toChange({ type: "checked", revision: { id: revision.id, commit: revision.commit }, isFinal, mended });
    if (!isFinal) return;
    this.toWork({ type: "reported", isChecked: true });
    this.toWork({ type: "finished", result: "Done." });
  }

  /** A merge with its target makes a new commit of its revision, which stands meanwhile. */
  mend(how) {
    const { id, ...before } = this.revision ?? {};
    if (!id) return;
    this.toWork({ type: "corrected", keepsRevision: true });
    for (const type of ["admitted", "prepared"]) this.toWork({ type });
    const commit = `${before.commit} ${how}`;
    if (how === "contained") this.containedFrom.set(commit, before.commit);
    this.submit({ ...before, commit }, true, how);
  }

  /** The `commit` that the person was shown may be an earlier one. */
  approve(scope, commit = this.revision?.commit) {
    if (!this.isOpen || (scope !== "task" && !this.revision)) return;
    this.said.task = true;
    if (scope !== "task") this.said.commits.push(commit);
    if (scope === "merge") this.said.merges.push(commit);
    if (scope === "gate") this.said.gates.push(commit);
    this.toChange({ type: "approved", scope, commit, unread: this.unread });
    this.toChange({ type: "work-changed" });
  }

  finishDelivery() {
    const commit = this.delivering;
    if (!commit || this.isHostAway) return;
    this.delivering = undefined;
    this.toChange({ type: "delivered", delivered: { branch: "drover/x", commit, head: commit } });
  }

  setHostAway(isAway, hasRoom = true) {
    this.isHostAway = isAway;
    this.toWork(isAway ? { type: "host-left" } : { type: "host-returned", hasRoom });
  }

  readMessages() {
    this.unread = [];
    if (this.change.holds) this.toChange({ type: "released" });
  }
}
