// How much a model may be sent and may write, with what its refusals have taught. An account's limits change, so what was learnt fades.

import { LRUCache } from "lru-cache";
import type { SpendingRole } from "../core/agents.ts";
import type { Model } from "./lineup.ts";
import { knownWindowOf } from "./prices.ts";

export const MAX_OUTPUT_TOKENS = 32_000;
/** Everybody waits while these write. */
const BRIEF_ROLES: SpendingRole[] = ["router", "triage"];
/** With less, a model that reasons might never get to its answer. */
export const LEAST_OUTPUT_TOKENS = 4096;
const LEAST_WINDOW_TOKENS = 8000;
/** Many servers count the output that is asked for against the window, or against the minute's allowance. */
const SHARE_OF_WINDOW = 0.25;
const LEARNT = { max: 100, ttl: 60 * 60_000 };

export function outputLimitOf(role: SpendingRole): number {
  return BRIEF_ROLES.includes(role) ? MAX_OUTPUT_TOKENS / 2 : MAX_OUTPUT_TOKENS;
}

export class Limits {
  readonly #windowTokens: number | undefined;
  readonly #allowances = new LRUCache<string, number>(LEARNT);
  readonly #refusingOutputLimit = new LRUCache<string, true>(LEARNT);

  /** `windowTokens` is the owner's word for every model's window. */
  constructor(windowTokens: number | undefined) {
    this.#windowTokens = windowTokens;
  }

  windowOf(model: Model): number {
    return Math.min(this.#windowTokens ?? knownWindowOf(model) ?? Infinity, this.#allowances.get(model.id) ?? Infinity);
  }

  /** The limit on output to name in a request, if the model takes one. */
  outputToAskOf(model: Model, role: SpendingRole): number | undefined {
    if (this.#refusingOutputLimit.has(model.id)) return undefined;
    const share = Math.floor(this.windowOf(model) * SHARE_OF_WINDOW);
    return Math.min(outputLimitOf(role), Math.max(share, LEAST_OUTPUT_TOKENS));
  }

  /** No request can be larger than the tokens that the account may use in a minute. */
  noteAllowance(model: Model, tokens: number): void {
    this.#allowances.set(model.id, Math.max(tokens, LEAST_WINDOW_TOKENS));
  }

  noteOutputLimitRefused(model: Model): void {
    this.#refusingOutputLimit.set(model.id, true);
  }
}
