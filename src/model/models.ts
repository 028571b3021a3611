// The only way to a model: every call is capped, metered, and tried on the fallback.

import type { AssistantModelMessage } from "ai";
import { LRUCache } from "lru-cache";
import type { RoleName } from "../core/agents.ts";
import { awakeTimeout } from "../core/awake.ts";
import { ARCHITECT, CRITIC } from "../core/pipelines.ts";
import type { Priority, Store, Tx } from "../store/store.ts";
import { callModel, type Reply } from "./call.ts";
import type { Fault } from "./faults.ts";
import { Health, type Outage } from "./health.ts";
import type { Lineup, Model } from "./lineup.ts";
import { estimateTokens, knownWindowOf, NO_USAGE } from "./prices.ts";
import { countPictures, type ModelRequest, PROBE, sizeOf, withoutPictures } from "./request.ts";
import type { Spender } from "./spending.ts";
import { type Budget, book, type CapReached, settle } from "./spending.ts";
import { Tab } from "./tab.ts";

const TRIES_IF_EMPTY = 2;
const PROBE_TIMEOUT_MS = 90_000;

export type Outcome =
  | { kind: "answer"; message: AssistantModelMessage }
  | { kind: "empty" | "cut-off" | "window-full" | "aborted" }
  | { kind: "no-model" }
  | { kind: "rejected"; reason: string }
  | ({ kind: "unavailable" } & Outage)
  | CapReached;

interface Asker {
  role: RoleName;
  specialist?: string | null;
}

export interface ModelsParts {
  store: Store;
  lineup: Lineup;
  budget: Budget;
  /** Called once per outage that lasts. */
  onOutage(outage: Outage, fallback: string | undefined): Promise<void>;
}

export class Models {
  readonly #parts: ModelsParts;
  readonly #blind = new LRUCache<string, true>({ max: 100, ttl: 10 * 60_000 });
  #health = new Health();
  #lineup: Lineup;

  constructor(parts: ModelsParts) {
    this.#parts = parts;
    this.#lineup = parts.lineup;
  }

  use(lineup: Lineup): void {
    this.#lineup = lineup;
    this.#health = new Health();
  }

  /** Undefined when no model is connected. */
  nameFor(role: RoleName): string | undefined {
    return this.#lineup.roles[role][0]?.id;
  }

  /** Makes one small call, booked to `spender`. Returns what is wrong, if anything is. */
  async probe(spender: Spender, model: Model): Promise<string | undefined> {
    const timeout = awakeTimeout(PROBE_TIMEOUT_MS);
    const reply = await this.#call(spender, model, PROBE, "conversation", timeout.signal).finally(timeout.clear);
    if (reply.kind === "answer" || reply.kind === "cut-off") return undefined;
    if (reply.kind === "cap") return "today's spending cap is reached";
    return "reason" in reply ? reply.reason : "no usable answer came";
  }

  /** The smallest window that this role's models are known to have. */
  windowOf(asker: Asker): number {
    return (
      this.#lineup.windowTokens ?? Math.min(...this.#modelsOf(asker).map((model) => knownWindowOf(model) ?? Infinity))
    );
  }

  /** How independent the critic is of the Architect, in a sentence. */
  describeIndependence(): string {
    const [architect, critic] = [ARCHITECT, CRITIC].map(
      (specialist) => this.#modelsOf({ role: "worker", specialist })[0],
    );
    return critic && critic.provider !== architect?.provider
      ? `Its critic was ${critic.id}, from another provider.`
      : "Its critic had a fresh context but the same provider, as no other is set.";
  }

  /** The model that another coding agent is given. */
  modelOfAgent(name: string): Model | undefined {
    return this.#modelsOf({ role: "worker", specialist: `agent ${name}` })[0];
  }

  outages(): Outage[] {
    return this.#health.lastingOutages();
  }

  /** The outage that rules this model out for now, if any. */
  outageOf(model: Model): Outage | undefined {
    return this.#health.outageOf(model, Date.now());
  }

  /** For a call that was made elsewhere. An outage rests the model, and the owner is told once if it lasts. */
  async noteFault(model: Model, fault: Fault, startedAt = Date.now()): Promise<void> {
    const news = fault.kind === "unavailable" && this.#health.failed(model, fault, startedAt, Date.now());
    if (news) await this.#parts.onOutage(news, undefined);
  }

  noteSuccess(model: Model): void {
    this.#health.succeeded(model);
  }

  /** Books the call that `ask` will most likely make. The caller settles the tab once that has returned. */
  async openTab(tx: Tx, spender: Spender & Asker, request: ModelRequest): Promise<Tab> {
    const model = this.#attemptsFor(spender, request)
      .map((each) => each.model)
      .find((each) => !this.#health.outageOf(each, Date.now()));
    return new Tab(model && { model, verdict: await book(tx, this.#parts.budget, spender, model, sizeOf(request)) });
  }

  async ask(
    spender: Spender & Asker,
    request: ModelRequest,
    priority: Priority,
    signal: AbortSignal,
    tab?: Tab,
  ): Promise<Outcome> {
    const attempts = this.#attemptsFor(spender, request);
    const setbacks: Outcome[] = [];
    const refusedPictures = new Set<Model>();
    for (const [index, { model, shown }] of attempts.entries()) {
      const outcome = await this.#askOne(model, attempts.slice(index).find((each) => each.model !== model)?.model, () =>
        this.#call(spender, model, shown, priority, signal, tab),
      );
      if (outcome.kind === "rejected" && countPictures(shown) > 0) refusedPictures.add(model);
      // It takes the same request without them. That may be one image's fault, so it is not held against it for long.
      else if (outcome.kind === "answer" && refusedPictures.has(model)) this.#blind.set(model.id, true);
      if (!["unavailable", "rejected", "empty"].includes(outcome.kind)) return outcome;
      setbacks.push(outcome);
    }
    // A model that is only resting may yet answer what another refused.
    const [soonest] = setbacks.filter((each) => each.kind === "unavailable").sort((a, b) => a.until - b.until);
    return setbacks.find((each) => each.kind === "empty") ?? soonest ?? setbacks[0] ?? { kind: "no-model" };
  }

  /** Pictures go to the models that may see. Only if none of those answers does a model get the request without them. */
  #attemptsFor(asker: Asker, request: ModelRequest): { model: Model; shown: ModelRequest }[] {
    const own = this.#modelsOf(asker);
    if (countPictures(request) === 0) return own.map((model) => ({ model, shown: request }));
    const { vision } = this.#lineup;
    const candidates = vision ? [...own.slice(0, 1), vision, ...own.slice(1)] : own;
    const seeing = candidates.filter(({ id, isBlind }) => !isBlind && !this.#blind.has(id));
    const without = withoutPictures(request);
    return [...seeing.map((model) => ({ model, shown: request })), ...own.map((model) => ({ model, shown: without }))];
  }

  #modelsOf({ role, specialist }: Asker): Model[] {
    const { specialists, roles } = this.#lineup;
    return (specialist && Object.hasOwn(specialists, specialist) && specialists[specialist]) || roles[role];
  }

  async #askOne(model: Model, fallback: Model | undefined, call: () => Promise<Reply | CapReached>): Promise<Outcome> {
    for (let tries = 1; ; tries++) {
      const startedAt = Date.now();
      const outage = this.#health.outageOf(model, startedAt);
      if (outage) return { kind: "unavailable", ...outage };

      const reply = await call();
      if (reply.kind === "unavailable") {
        const news = this.#health.failed(model, reply, startedAt, Date.now());
        if (news) await this.#parts.onOutage(news, fallback?.id);
        continue;
      }
      if (reply.kind === "answer") this.#health.succeeded(model);
      if (reply.kind !== "empty" || tries >= TRIES_IF_EMPTY) return reply;
    }
  }

  async #call(
    spender: Spender,
    model: Model,
    request: ModelRequest,
    priority: Priority,
    signal: AbortSignal,
    tab?: Tab,
  ): Promise<Reply | CapReached> {
    const { store, budget } = this.#parts;
    const verdict =
      tab?.take(model) ??
      (await store.transact(priority, async (tx) => {
        await tab?.settle(tx);
        return book(tx, budget, spender, model, sizeOf(request));
      }));
    if (verdict.kind === "cap") return verdict;

    const startedAt = Date.now();
    const result = await callModel(model, request, this.#lineup.timeoutMs, signal);
    const course = { ms: Date.now() - startedAt, outcome: result.kind };
    const outputTokens = result.kind === "answer" ? estimateTokens(result.message) : 0;
    const usage = result.usage ?? { ...NO_USAGE, inputTokens: sizeOf(request), outputTokens };
    const settlement = (tx: Tx): Promise<void> => settle(tx, verdict.booking, model, usage, !result.usage, course);
    if (tab) tab.owe(verdict.booking, settlement);
    else await store.transact(priority, settlement);
    return result;
  }
}
