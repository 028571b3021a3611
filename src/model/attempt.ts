// One request to one model, tried again for as long as that may help at once. Every call is booked, also as it streams.

import type { Priority, Store, Tx } from "../store/store.ts";
import { type CallOptions, callModel, type Reply } from "./call.ts";
import type { Suspect, Unavailable } from "./faults.ts";
import type { Health, Outage } from "./health.ts";
import { LEAST_OUTPUT_TOKENS, type Limits, outputLimitOf } from "./limits.ts";
import type { Model } from "./lineup.ts";
import type { Usage } from "./prices.ts";
import { type ModelRequest, PROBE, sizeOf } from "./request.ts";
import { type Budget, book, bookMore, type CapReached, type Spender, settle } from "./spending.ts";
import type { Tab } from "./tab.ts";

const TRIES_IF_EMPTY = 2;
/** With the waits between them, these take a minute. */
const BREAKS_BEFORE_DOUBT = 8;

export type Result = Exclude<Reply, Unavailable> | ({ kind: "unavailable" } & Outage) | CapReached;

export interface Attempt {
  store: Store;
  budget: Budget;
  health: Health;
  limits: Limits;
  timeoutMs: number;
  spender: Spender;
  model: Model;
  priority: Priority;
  signal: AbortSignal;
  tab?: Tab;
}

export async function tryModel(
  attempt: Attempt,
  request: ModelRequest,
  onOutage: (outage: Outage) => Promise<void>,
): Promise<Result> {
  const { health, limits, model, spender } = attempt;
  const leftOut = new Set<Suspect>();
  let empties = 0;
  let answersOthers = false;
  for (;;) {
    const startedAt = Date.now();
    const outage = health.outageOf(model, startedAt, spender.id);
    if (outage) return { kind: "unavailable", ...outage };

    const maxOutputTokens = leftOut.has("output-limit") ? undefined : limits.outputToAskOf(model, spender.role);
    const reply = await bookedCall(attempt, request, { maxOutputTokens, isFreshStart: leftOut.has("reasoning") });
    if ("limitTokens" in reply && reply.limitTokens) limits.noteAllowance(model, reply.limitTokens);

    if (reply.kind === "unavailable") {
      // An outage and a request that always breaks look the same, until the model answers something else in between.
      if (reply.isBroken && answersOthers) {
        health.succeeded(model, spender.id);
        return { kind: "rejected", reason: `it answers other requests, but always fails at this one: ${reply.reason}` };
      }
      if (reply.isBroken && health.failuresOf(model, spender.id) + 1 >= BREAKS_BEFORE_DOUBT) {
        answersOthers = (await bookedCall(attempt, PROBE)).kind === "answer";
        if (answersOthers) continue;
      }
      const news = health.failed(model, reply, startedAt, Date.now(), spender.id);
      if (news) await onOutage(news);
      continue;
    }
    if (reply.kind === "answer") {
      health.succeeded(model, spender.id);
      if (leftOut.has("output-limit")) limits.noteOutputLimitRefused(model);
    }
    if (reply.kind === "empty" && ++empties < TRIES_IF_EMPTY) continue;
    if (reply.kind === "window-full" && maxOutputTokens && (reply.limitTokens ?? 0) > sizeOf(request)) {
      // The request fits the allowance. The output that it asked for did not, and it now asks for less.
      if ((limits.outputToAskOf(model, spender.role) ?? 0) < maxOutputTokens) continue;
    }
    if (!("suspect" in reply) || !reply.suspect || leftOut.has(reply.suspect)) return reply;
    leftOut.add(reply.suspect);
  }
}

/** It is not made, or is stopped, if it would pass a cap. */
export async function bookedCall(
  attempt: Attempt,
  request: ModelRequest,
  options: Pick<CallOptions, "maxOutputTokens" | "isFreshStart"> = {},
): Promise<Reply | CapReached> {
  const { store, budget, spender, model, priority, tab } = attempt;
  const verdict =
    tab?.take(model) ??
    (await store.transact(priority, async (tx) => {
      await tab?.settle(tx);
      return book(tx, budget, spender, model, sizeOf(request));
    }));
  if (verdict.kind === "cap") return verdict;

  let cap: CapReached | undefined;
  const mayGoOn = async (usage: Usage): Promise<boolean> => {
    const booking = store.transact(priority, (tx) => bookMore(tx, budget, spender, verdict.booking, model, usage));
    // The answer has been paid for so far, so a lost database does not end it.
    cap = await booking.catch(() => undefined);
    return !cap;
  };
  // Hidden reasoning cannot be counted as it streams, so only the provider can hold it to the caps.
  const room = Math.max(verdict.roomTokens, LEAST_OUTPUT_TOKENS);
  const maxOutputTokens = options.maxOutputTokens && Math.min(options.maxOutputTokens, room);
  const terms = { ...options, maxOutputTokens, outputLimit: outputLimitOf(spender.role), mayGoOn };

  const startedAt = Date.now();
  const result = await callModel(model, request, attempt.timeoutMs, attempt.signal, terms);
  const course = { ms: Date.now() - startedAt, outcome: result.kind };
  const settlement = (tx: Tx): Promise<void> =>
    settle(tx, verdict.booking, model, result.usage, result.isEstimate, course);
  if (tab) tab.owe(verdict.booking, settlement);
  else await store.transact(priority, settlement);

  // What a cap cut off is not the model's fault. Asked again, it meets that cap.
  const isOutOfRoom = result.kind === "cut-off" && maxOutputTokens === room && result.usage.outputTokens >= room;
  return cap ?? (isOutOfRoom ? bookedCall(attempt, request, options) : result);
}
