// Which models are resting, and until when. One provider's trouble never holds up another, nor one request's the rest.

import { LRUCache } from "lru-cache";
import type { AgentId } from "../core/ids.ts";
import { waitAfter } from "../core/retry.ts";
import type { Unavailable } from "./faults.ts";
import type { ModelName } from "./lineup.ts";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A person may mend it long before the time that the provider names. */
const LONGEST_WAIT_FOR_REMEDY_MS = 10 * 60_000;
const LASTING_FAILURES = 4;
const LASTING_WAIT_MS = 30_000;
export const QUIET_AFTER_TELLING_MS = 60 * 60_000;

export interface Outage {
  model: string;
  reason: string;
  /** What a person must do, if it will not pass by itself. */
  remedy?: string;
  until: number;
  /** Long or serious enough that a person would want to know. */
  lasting: boolean;
}

interface Trouble extends Outage {
  failures: number;
  at: number;
}

export class Health {
  /** By model, or by model and agent where the fault may be that agent's request. */
  readonly #troubles = new LRUCache<string, Trouble>({ max: 2000 });
  readonly #providersResting = new Map<string, Outage>();
  readonly #lasting = new Map<string, Outage>();
  readonly #toldAt = new Map<string, number>();
  readonly #busyAt = new Map<string, number>();

  /** The outage that rules this model out for now, if any. */
  outageOf(model: ModelName, now: number, agent?: AgentId): Outage | undefined {
    const troubles = [model.id, keyOf(model, agent)].map((key) => this.#troubles.get(key));
    return [this.#providersResting.get(model.provider), ...troubles].find((outage) => outage && outage.until > now);
  }

  /** When the model last turned away all who ask it, for a reason that passes by itself, such as a rate limit. */
  busyAt(model: ModelName): number {
    return this.#busyAt.get(model.id) ?? -Infinity;
  }

  lastingOutages(): Outage[] {
    return [...this.#lasting.values()];
  }

  /** How often in a row this agent's request has failed in a way that may be its own fault. */
  failuresOf(model: ModelName, agent: AgentId): number {
    return this.#troubles.get(keyOf(model, agent))?.failures ?? 0;
  }

  succeeded(model: ModelName, agent?: AgentId): void {
    this.#troubles.delete(model.id);
    this.#troubles.delete(keyOf(model, agent));
    this.#lasting.delete(model.id);
  }

  /** Returns the outage if this is the moment to tell the owner of it. */
  failed(model: ModelName, fault: Unavailable, startedAt: number, now: number, agent?: AgentId): Outage | undefined {
    const key = keyOf(model, fault.rests === "request" ? agent : undefined);
    const earlier = this.#troubles.get(key);
    // Thirty Workers that hit the same limit together are one failure, not thirty.
    const failures = earlier ? earlier.failures + Number(startedAt >= earlier.at) : 1;
    const asked = fault.retryAfterMs ?? waitAfter(failures, { firstMs: FIRST_WAIT_MS, longestMs: LONGEST_WAIT_MS });
    const wait = fault.remedy ? Math.min(asked, LONGEST_WAIT_FOR_REMEDY_MS) : asked;
    const until = Math.max(now + wait, earlier?.until ?? 0);
    const { reason, remedy } = fault;
    const lasting = Boolean(earlier?.lasting || remedy) || failures >= LASTING_FAILURES || wait >= LASTING_WAIT_MS;
    const trouble = { model: model.id, reason, remedy, until, lasting, failures, at: now };
    this.#troubles.set(key, trouble);
    if (fault.rests !== "request" && !remedy) this.#busyAt.set(model.id, now);
    if (fault.rests === "provider") this.#providersResting.set(model.provider, trouble);
    if (!lasting) return undefined;
    this.#lasting.set(model.id, trouble);

    // Having heard that it will pass, the owner must still hear that it will not.
    const subject = `${model.provider} ${remedy}`;
    const toldLately = now - (this.#toldAt.get(subject) ?? -Infinity) < QUIET_AFTER_TELLING_MS;
    const isNews = !earlier?.lasting || (remedy && remedy !== earlier.remedy);
    if (!isNews || toldLately) return undefined;
    this.#toldAt.set(subject, now);
    return trouble;
  }
}

function keyOf(model: ModelName, agent: AgentId | undefined): string {
  return agent ? `${model.id} ${agent}` : model.id;
}
