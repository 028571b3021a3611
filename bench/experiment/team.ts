// The people and the CI of a workload. They see only what Drover tells them, through its API and the forge.
import { setTimeout as sleep } from "node:timers/promises";
import { signIn } from "../../test/support/team.ts";
import { PLANS } from "./forge.ts";
import { namesIn } from "./workload.ts";

const LOOK_EVERY_MS = 250;

export class Team {
  /** Those that belong to no task. The offer of a lesson is one, since a person gets it once a day, however many tasks there are. */
  otherNotices = [];
  /** By each task's name. */
  #notices = new Map();
  /** The task that an event or a work item belongs to. */
  #names = new Map();
  #browsers = new Map();
  #last;
  #looking;

  /** Without `passesThrough`, reviews and CI results are addressed to whoever talks to the team. */
  constructor({ drover, forge, clock, passesThrough }) {
    Object.assign(this, { drover, forge, clock, passesThrough });
  }

  /** Resolves to what became of each task. */
  async play({ tasks, chatter }) {
    const start = this.clock.now();
    const talk = async ({ at, sender, room, text }) => {
      await this.clock.until(start + at);
      await this.drover.post(sender, text, { room });
    };
    const mentions = tasks.flatMap((task) => (task.mention ? { ...task, ...task.mention } : []));
    const [outcomes] = await Promise.all([
      Promise.all(tasks.map((task) => this.#seeThrough(task, start + task.at))),
      ...[...chatter, ...mentions].map(talk),
    ]);
    await sleep(LOOK_EVERY_MS);
    await this.#look();
    return outcomes.map((outcome) => ({ ...outcome, notices: this.#notices.get(outcome.task.name) }));
  }

  async #seeThrough(task, askedAt) {
    const [request, ...later] = task.legs;
    this.#notices.set(task.name, []);
    await this.clock.until(askedAt);
    await this.#write(task, request.text, task.isAddressed);
    const turn = later.find(({ interruptsAfter }) => interruptsAfter);
    const [{ acceptedAt, decisions }] = await Promise.all([this.#sayGo(task), turn && this.#turn(task, turn, askedAt)]);

    let deliveredAt = await this.#delivery(task, 0);
    const followUp = later.find(({ followsAfter }) => followsAfter);
    if (followUp) {
      await this.clock.until(deliveredAt + followUp.followsAfter);
      await this.#followUp(task, followUp);
      deliveredAt = await this.#delivery(task, 1);
    }
    for (const pull of this.forge.pullsOf(task)) await this.forge.merge(task.sender, pull);
    return { task, decisions, handling: acceptedAt - askedAt, completion: deliveredAt - askedAt };
  }

  async #sayGo(task) {
    const { at, decision } = await this.#acceptance(task);
    const acceptedAt = this.clock.of(at);
    if (!decision) return { acceptedAt, decisions: 0 };
    // One who asks for a mended bug is looking on, and says go at once.
    await this.clock.until(acceptedAt + (task.mention ? 0 : task.goAfter));
    if (!this.#browsers.has(task.sender)) this.#browsers.set(task.sender, signIn(this.drover, task.sender));
    const browser = await this.#browsers.get(task.sender);
    await browser("POST", `/decisions/${decision}`, { answer: "go" });
    return { acceptedAt, decisions: 1 };
  }

  async #turn(task, { kind, text, interruptsAfter }, askedAt) {
    await this.#acceptance(task);
    await this.clock.until(askedAt + interruptsAfter);
    await (kind === "change" ? this.forge.comment(task.sender, PLANS, `@drover ${text}`) : this.#write(task, text));
  }

  #followUp(task, { kind, text }) {
    if (!this.passesThrough) return this.#write(task, text);
    const [pull] = this.forge.pullsOf(task);
    return kind === "ci" ? this.forge.failCi(pull, text) : this.forge.comment(task.sender, pull.number, text);
  }

  async #write({ name, sender, room }, text, mention = true) {
    this.#names.set(await this.drover.post(sender, text, { room, thread: name, mention }), name);
  }

  #acceptance(task) {
    return this.#notice(task, (notices) => notices.find(({ kind }) => kind === "acceptance"));
  }

  /** A result names the same work item as the acceptance, which a mere "passed on" does not. */
  async #delivery(task, index) {
    const accepted = await this.#acceptance(task);
    const isResult = ({ kind, work }) => kind === "answer" && work === accepted.work;
    return this.clock.of((await this.#notice(task, (notices) => notices.filter(isResult)[index])).at);
  }

  async #notice({ name }, find) {
    for (const deadline = this.clock.now() + this.clock.patienceSeconds; this.clock.now() < deadline; ) {
      const notices = this.#notices.get(name);
      const trouble = notices.find(({ kind }) => ["failure", "abandoned", "blocked"].includes(kind));
      if (trouble) throw new Error(`${name} did not get done. ${trouble.text}`);
      const found = find(notices);
      if (found) return found;
      this.#looking ??= sleep(LOOK_EVERY_MS)
        .then(() => this.#look())
        .finally(() => (this.#looking = undefined));
      await this.#looking;
    }
    throw new Error(`${name} was lost.`);
  }

  async #look() {
    for (const notice of await this.drover.get(`/notices?limit=1000${this.#last ? `&after=${this.#last}` : ""}`)) {
      const name = this.#names.get(notice.work) ?? this.#names.get(notice.replyTo) ?? namesIn(notice.text)[0];
      if (notice.work && name) this.#names.set(notice.work, name);
      const isOffer = notice.kind === "answer" && !notice.work && !notice.replyTo;
      ((!isOffer && this.#notices.get(name)) || this.otherNotices).push(notice);
      this.#last = notice.id;
    }
  }
}
