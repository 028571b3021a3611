// The only way to a model: every call is capped, metered, and tried on the fallback.

import { LRUCache } from "lru-cache";
import type { RoleName } from "../core/agents.ts";
import { awakeTimeout } from "../core/awake.ts";
import type { Priority, Store, Tx } from "../store/store.ts";
import { type Attempt, bookedCall, type Result, tryModel } from "./attempt.ts";
import type { Fault } from "./faults.ts";
import { Health, type Outage } from "./health.ts";
import { Limits } from "./limits.ts";
import type { Lineup, Model } from "./lineup.ts";
import { countPictures, type ModelRequest, PROBE, sizeOf, withoutPictures } from "./request.ts";
import { type Budget, book, type Spender } from "./spending.ts";
import { Tab } from "./tab.ts";

const PROBE_TIMEOUT_MS = 90_000;

export type Outcome = Result | { kind: "no-model" };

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
  #limits: Limits;
  #lineup: Lineup;

  constructor(parts: ModelsParts) {
    this.#parts = parts;
    this.#lineup = parts.lineup;
    this.#limits = new Limits(parts.lineup.windowTokens);
  }

  use(lineup: Lineup): void {
    this.#lineup = lineup;
    this.#health = new Health();
    this.#limits = new Limits(lineup.windowTokens);
  }

  /** Undefined when no model is connected. */
  nameFor(role: RoleName): string | undefined {
    return this.#lineup.roles[role][0]?.id;
  }

  /** Makes one small call, booked to `spender`. Returns what is wrong, if anything is. */
  async probe(spender: Spender, model: Model): Promise<string | undefined> {
    const timeout = awakeTimeout(PROBE_TIMEOUT_MS);
    const attempt = this.#attempt({ spender, model, priority: "conversation", signal: timeout.signal });
    const reply = await bookedCall(attempt, PROBE).finally(timeout.clear);
    if (reply.kind === "answer" || reply.kind === "cut-off") return undefined;
    if (reply.kind === "cap") return "today's spending cap is reached";
    return "reason" in reply ? reply.reason : "no usable answer came";
  }

  /** The smallest window that this role's models are known to have. */
  windowOf(asker: Asker): number {
    const windows = this.#modelsOf(asker).map((model) => this.#limits.windowOf(model));
    return Math.min(this.#lineup.windowTokens ?? Infinity, ...windows);
  }

  modelOfSpecialist(specialist: string): Model | undefined {
    return this.#modelsOf({ role: "worker", specialist })[0];
  }

  /** The model that another coding agent is given. */
  /** How long another agent's request may be silent. Agents themselves wait five minutes, so it is never less. */
  get agentsPatienceMs(): number {
    return Math.max(Math.ceil(this.#lineup.timeoutMs), 300_000);
  }

  modelOfAgent(name: string): Model | undefined {
    return this.modelOfSpecialist(`agent ${name}`);
  }

  outages(): Outage[] {
    return this.#health.lastingOutages();
  }

  /** Since the role's first model was last too busy to answer. */
  msSinceBusy(role: RoleName): number {
    const [model] = this.#lineup.roles[role];
    return model ? Date.now() - this.#health.busyAt(model) : Infinity;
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
      .find((each) => !this.#health.outageOf(each, Date.now(), spender.id));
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
      const fallback = attempts.slice(index).find((each) => each.model !== model)?.model;
      const outcome = await tryModel(this.#attempt({ spender, model, priority, signal, tab }), shown, (outage) =>
        this.#parts.onOutage(outage, fallback?.id),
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

  #attempt(call: Pick<Attempt, "spender" | "model" | "priority" | "signal" | "tab">): Attempt {
    const { store, budget } = this.#parts;
    return { store, budget, health: this.#health, limits: this.#limits, timeoutMs: this.#lineup.timeoutMs, ...call };
  }
}
