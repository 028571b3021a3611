import type { Arrival, Inbox } from "../../src/core/channel.ts";
import { until } from "./until.ts";

/** An inbox in memory. Like the real one, it keeps a key once however often it comes. */
export class MemoryInbox implements Inbox {
  /** What is stored. */
  arrivals: Arrival[] = [];
  /** All that `receive` was called with, even if it was a repeat, failed or is still held. */
  offered: Arrival[] = [];
  cursors = new Map<string, string>();
  /** Each problem that a person would have been told of. */
  problems: string[] = [];
  /** How often a problem has been reported, repeats included. */
  complaints = 0;
  /** What is wrong now. */
  problem: string | undefined;
  /** The channel has said that all is well, and nothing else since. */
  isWell = false;
  /** Runs before anything is stored, so that a test can hold or fail `receive`. */
  beforeStoring: (arrivals: Arrival[]) => unknown = () => {};
  knownRooms: string[];
  /** With no list, everybody is a person. */
  people: string[] | undefined;

  constructor({ rooms = [], people }: { rooms?: string[]; people?: string[] } = {}) {
    this.knownRooms = rooms;
    this.people = people;
  }

  async receive(arrivals: Arrival[]) {
    this.offered.push(...arrivals);
    await this.beforeStoring(arrivals);
    for (const arrival of arrivals) {
      const isSame = (other) => other.key === arrival.key && other.address.room === arrival.address.room;
      if (!this.arrivals.some(isSame)) this.arrivals.push(arrival);
    }
  }

  async cursor(name: string) {
    return this.cursors.get(name);
  }

  async saveCursor(name: string, value: string) {
    this.cursors.set(name, value);
  }

  async rooms() {
    return [...new Set([...this.knownRooms, ...this.arrivals.map(({ address }) => address.room)])];
  }

  async isPerson(account: string) {
    return this.people?.includes(account) ?? true;
  }

  report(problem?: string) {
    if (problem && problem !== this.problem) this.problems.push(problem);
    if (problem) this.complaints += 1;
    this.problem = problem;
    this.isWell = !problem;
  }

  /** Waits until the channel has tried again, and failed again. */
  untilRepeated(): Promise<boolean> {
    return until("a problem to be reported again", () => this.complaints > 2, 20_000);
  }

  /** Waits for the first stored arrival that has these words in its text, or that passes this test. */
  next(wanted: string | ((arrival: Arrival) => unknown)): Promise<Arrival> {
    const matches = typeof wanted === "string" ? (arrival) => arrival.text.includes(wanted) : wanted;
    return until(`the arrival of ${wanted}`, () => this.arrivals.find(matches), 20_000);
  }
}
