// Which statements a connection keeps prepared. Parsing and planning are most of what a small query costs.

import { LRUCache } from "lru-cache";

const USES_BEFORE_PREPARING = 3;
const MOST_PREPARED = 400;
/** Those with more are batches, whose text changes with their size. */
const MOST_PARAMETERS = 30;
/** A plan that was made for a small table must not outlive it for long. */
const USES_BETWEEN_PLANS = 5000;

export class Statements {
  readonly #sightings = new LRUCache<string, number>({ max: 1000 });
  readonly #names = new Map<string, string>();
  #named = 0;
  #uses = 0;

  /** Nothing for one that is not worth keeping. */
  nameOf(sql: string, parameters: readonly unknown[]): string | undefined {
    this.#uses++;
    const known = this.#names.get(sql);
    if (known || parameters.length > MOST_PARAMETERS || !/^\s*(select|insert|update|delete|with)\b/i.test(sql))
      return known;
    const sightings = (this.#sightings.get(sql) ?? 0) + 1;
    this.#sightings.set(sql, sightings);
    // Only a prepared one takes a file as it is, and not in hexadecimal.
    if (sightings < USES_BEFORE_PREPARING && !parameters.some((value) => value instanceof Uint8Array)) return undefined;
    const name = `s${++this.#named}`;
    this.#names.set(sql, name);
    return name;
  }

  /** What must be run before the next transaction, if anything. */
  upkeep(): "deallocate all" | "discard plans" | undefined {
    if (this.#names.size > MOST_PREPARED) {
      this.#names.clear();
      this.#sightings.clear();
      return "deallocate all";
    }
    if (this.#uses < USES_BETWEEN_PLANS) return undefined;
    this.#uses = 0;
    return "discard plans";
  }
}
