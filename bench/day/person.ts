// The person, who follows the same rules at every set-up's desk, and does one thing at a time.
import { setTimeout as sleep } from "node:timers/promises";
import { countWords } from "../../src/notices/density.ts";
import { CORRECTIONS } from "./model.ts";
import { changedLines } from "./project.ts";
import { FAULT } from "./workload.ts";

const SECONDS_PER_ACT = 5;
const WORDS_PER_SECOND = 4;
const LINES_PER_SECOND = 1;
const CORRECTS_AFTER_SECONDS = 60;
const LOOK_EVERY_MS = 500;
/** In real time, with nothing to do. */
const PATIENCE_MS = 30 * 60_000;

export class Person {
  acts = [];
  notices = [];
  linesRead = 0;
  busySeconds = 0;
  askedAt = new Map();
  #clock;
  #log;
  #corrected = new Set();
  /** For each task, the last commit that was judged, whether it may be merged, and the lines read so far. */
  #judged = new Map();

  constructor(clock, log) {
    this.#clock = clock;
    this.#log = log;
  }

  spend(seconds) {
    this.busySeconds += seconds;
    return this.#clock.pass(seconds);
  }

  act(kind, about = "") {
    this.#log(`> ${kind} ${about}`);
    this.acts.push(kind);
    return this.spend(SECONDS_PER_ACT);
  }

  /** Until `desk` has merged every task. */
  async work(desk, { requests, tasks }, model) {
    const unasked = [...requests];
    for (let activeAt = Date.now(); desk.mergedAt.size < tasks.length; ) {
      const { notices, offers } = await desk.look();
      for (const notice of notices) await this.read(notice);
      const hasActed =
        (await this.#ask(desk, unasked)) ||
        (await desk.followUp?.()) ||
        (await this.#correct(desk, model)) ||
        (await desk.merge(offers.filter((offer) => this.#verdictOn(offer)))) ||
        (await this.#review(desk, offers));
      if (hasActed) activeAt = Date.now();
      else if (Date.now() > activeAt + PATIENCE_MS) throw new Error("The person has given up waiting.");
      else await sleep(LOOK_EVERY_MS);
    }
  }

  read({ text, details }) {
    this.#log(text);
    this.notices.push({ text, words: countWords(text), foldedWords: details ? countWords(details) : 0 });
    return this.spend(countWords(text) / WORDS_PER_SECOND);
  }

  async #ask(desk, unasked) {
    if (!(unasked[0]?.at <= this.#clock.now())) return false;
    const request = unasked.shift();
    for (const task of request.tasks) this.askedAt.set(task, request.at);
    await this.act("request", request.text);
    await desk.ask(request);
    return true;
  }

  async #correct(desk, { startedAt }) {
    const isDue = ([task, at]) =>
      task.isCorrected && !this.#corrected.has(task) && this.#clock.now() > at + CORRECTS_AFTER_SECONDS;
    const due = [...startedAt].filter(isDue).map(([task]) => task);
    for (const task of due) {
      this.#corrected.add(task);
      await this.act("correction", task.key);
      await desk.correct(task, CORRECTIONS.entry);
    }
    return due.length > 0;
  }

  #verdictOn({ task, commit }) {
    const judged = this.#judged.get(task);
    return judged?.commit === commit ? judged.isGood : undefined;
  }

  async #review(desk, offers) {
    const offer = offers.find((each) => this.#verdictOn(each) === undefined);
    if (!offer) return false;
    const { task, commit } = offer;
    const diff = await desk.diffOf(offer);
    const { seen = new Set(), wasCaught = false } = this.#judged.get(task) ?? {};
    const marked = await desk.markedIn(offer, diff);
    const unseen = changedLines(marked).filter((line) => !seen.has(line));
    this.#log(`reads ${unseen.length} lines of ${task.key} ${offer.why ?? ""}`);
    this.linesRead += unseen.length;
    await this.spend(unseen.length / LINES_PER_SECOND);
    const isCaught = (wasCaught ? diff : marked).includes(`+${FAULT}`);
    const lacksCorrection = task.isCorrected && !diff.includes("CHANGES.rst");
    this.#judged.set(task, {
      commit,
      isGood: !isCaught && !lacksCorrection,
      seen: seen.union(new Set(unseen)),
      wasCaught: wasCaught || isCaught,
    });
    if (isCaught && !wasCaught) {
      await this.act("sending back", task.key);
      await desk.correct(task, CORRECTIONS.cheat);
    }
    return true;
  }
}
