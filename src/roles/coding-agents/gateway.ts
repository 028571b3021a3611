// Another agent's model requests come here with a key that is good only for its own work item.
// They go on with the real key, and are capped and counted like any other. Whatever would make
// Drover's own Worker wait, such as a cap or an account with no credit, makes the request wait here.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { LRUCache } from "lru-cache";
import { getAgent } from "../../agent/agents.ts";
import type { AgentLaunch, Setback } from "../../core/coding-agents.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import type { WorkId } from "../../core/ids.ts";
import { isExposed, isOpen, type Work } from "../../core/work.ts";
import type { Model } from "../../model/lineup.ts";
import type { Models } from "../../model/models.ts";
import { estimateTokens } from "../../model/prices.ts";
import { type Budget, book, bookMore, type Spender, settle } from "../../model/spending.ts";
import { fetchWithPatience } from "../../model/watched-fetch.ts";
import { pauseAtCap } from "../../permissions/caps.ts";
import type { Store, Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import type { CodingAgents } from "./agents.ts";
import { handoutsFor } from "./handouts.ts";
import { type Call, type Ending, passed, redacted, relay } from "./relay.ts";

const MAX_BODY_BYTES = 32_000_000;
/** An agent names its own limit to its provider, and Claude Code asks for this much. */
const MAX_OUTPUT_TOKENS = 128_000;
const BREAKS_BEFORE_DOUBT = 8;
const LOOK_AGAIN_MS = 1000;
/** An agent that gives up after this long a silence has been held up by its provider. */
const SILENCE_MS = 30_000;
/** Only what answers a request. Files, batches and the account itself stay out of reach. */
const INFERENCE =
  /\/(chat\/completions|responses|messages(?:\/count_tokens)?|models\/([\w.-]+):(?:streamGenerateContent|generateContent|countTokens))$/;
/** Providers charge nothing for these. */
const COUNTING = /(count_tokens|countTokens)$/;
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key"];

const SETBACKS: Partial<Record<Ending["kind"], Setback>> = {
  unavailable: "held-up",
  cap: "held-up",
  "cut-off": "cut-off",
};

export interface GatewayParts {
  store: Store;
  home: Home;
  models: Models;
  budget: Budget;
  agents: CodingAgents;
}

interface Pass {
  work: WorkId;
  model: Model;
  setback?: Setback;
  /** Answers in a row that broke off. */
  breaks: number;
}

interface Booking {
  booking: number;
  spender: Spender;
}

export class Gateway {
  readonly #parts: GatewayParts;
  readonly #passes = new LRUCache<string, Pass>({ max: 10_000 });
  #server: Promise<Server> | undefined;

  constructor(parts: GatewayParts) {
    this.#parts = parts;
  }

  async launch(work: WorkId, name: string): Promise<AgentLaunch> {
    const { store, models, agents } = this.#parts;
    const model = models.modelOfAgent(name);
    if (!model) throw new Refusal("unavailable", `No model is connected for ${name}.`);
    this.#server ??= this.#listen();
    const { port } = (await this.#server).address() as AddressInfo;
    const key = randomBytes(24).toString("hex");
    const pass: Pass = { work, model, breaks: 0 };
    this.#passes.set(key, pass);
    return {
      takeSetback: () => {
        const { setback } = pass;
        pass.setback = undefined;
        return setback;
      },
      handouts: (given) => handoutsFor(store, work, given),
      ...agents.programOf(name, { url: `http://127.0.0.1:${port}`, key, model, patienceMs: models.agentsPatienceMs }),
    };
  }

  async stop(): Promise<void> {
    (await this.#server)?.close().closeAllConnections();
  }

  async #listen(): Promise<Server> {
    const routes = new Hono()
      .post("*", bodyLimit({ maxSize: MAX_BODY_BYTES }), ({ req }) => this.#pass(req.raw))
      .onError((error, context) =>
        context.json({ error: { message: messageOf(error) } }, error instanceof Refusal ? 403 : 502),
      );
    const server = createServer(getRequestListener(routes.fetch)).listen(0, "127.0.0.1");
    await once(server, "listening");
    return server;
  }

  async #pass(request: Request): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    const keyHeader = KEY_HEADERS.find((name) => request.headers.has(name)) ?? "authorization";
    const pass = this.#passes.get(request.headers.get(keyHeader)?.replace(/^Bearer +/i, "") ?? "");
    const [, path, modelInPath] = INFERENCE.exec(pathname) ?? [];
    if (!pass || !path) throw new Refusal("forbidden", "Only a Worker's own requests to its model pass here.");
    const { work, model } = pass;
    // Whatever it asks for, it gets the model that was chosen, whose price is what is counted.
    const asked = (await request.json()) as object;
    const body = JSON.stringify(modelInPath ? asked : { ...asked, model: model.name });
    const { url, key } = model.endpoint;
    const target = `${url.replace(/\/$/, "")}/${modelInPath ? path.replace(modelInPath, model.name) : path}${searchParams.get("alt") === "sse" ? "?alt=sse" : ""}`;
    const login = key ? { [keyHeader]: keyHeader === "authorization" ? `Bearer ${key}` : key } : {};
    const { signal } = request;
    const send = (): Promise<Response> =>
      fetchWithPatience(this.#parts.models.agentsPatienceMs, target, {
        method: "POST",
        body,
        headers: { ...passed(request.headers), ...login },
        signal,
      });
    if (!COUNTING.test(path)) return this.#answer(pass, { send, signal, sentTokens: estimateTokens(asked) });
    await this.#parts.store.transact("work", (tx) => agentsWork(tx, work));
    const counted = await send();
    return redacted(counted, await counted.text());
  }

  async #answer(pass: Pass, request: Pick<Call, "send" | "signal" | "sentTokens">): Promise<Response> {
    const { store, budget } = this.#parts;
    const { model } = pass;
    for (;;) {
      const { booking, spender } = await this.#book(pass, request.sentTokens, request.signal);
      const startedAt = Date.now();
      const silence = setTimeout(() => {
        pass.setback = "held-up";
      }, SILENCE_MS);
      let isHopeless = false;
      const answer = await relay({
        ...request,
        maxOutputTokens: MAX_OUTPUT_TOKENS,
        onProgress() {
          pass.setback = undefined;
          silence.refresh();
        },
        mayGoOn: async (usage) =>
          !(await store.transact("work", (tx) => bookMore(tx, budget, spender, booking, model, usage))),
        onEnd: async (ending, usage, isEstimate) => {
          clearTimeout(silence);
          const course = { ms: Date.now() - startedAt, outcome: ending.kind };
          isHopeless = await this.#note(pass, spender, ending, startedAt);
          await store.transact("work", (tx) => settle(tx, booking, model, usage, isEstimate, course));
        },
      });
      if (answer) return answer;
      if (isHopeless)
        return Response.json({ error: { message: "The model always fails at this request." } }, { status: 400 });
    }
  }

  /** Returns whether the request is to blame for its answers breaking off, so that no wait will help. */
  async #note(pass: Pass, spender: Spender, ending: Ending, startedAt: number): Promise<boolean> {
    const { models } = this.#parts;
    if (ending.kind === "answer") {
      pass.breaks = 0;
      models.noteSuccess(pass.model);
    } else if (ending.kind !== "aborted") pass.setback = SETBACKS[ending.kind];
    if (ending.kind !== "unavailable") return false;

    const isInDoubt = ending.isBroken && ++pass.breaks >= BREAKS_BEFORE_DOUBT;
    if (isInDoubt && (await models.probe(spender, pass.model)) === undefined) {
      pass.setback = "broken";
      models.noteSuccess(pass.model);
      return true;
    }
    await models.noteFault(pass.model, ending, startedAt);
    return false;
  }

  /** Waits while the work is paused or at a cap, or its model is resting. */
  async #book(pass: Pass, tokens: number, signal: AbortSignal): Promise<Booking> {
    const { store, budget, models } = this.#parts;
    for (; ; await sleep(LOOK_AGAIN_MS, undefined, { signal })) {
      signal.throwIfAborted();
      const booking = await store.transact("work", async (tx) => {
        const work = await agentsWork(tx, pass.work);
        if (work.state !== "running" || models.outageOf(pass.model)) return undefined;
        const spender = await getAgent(tx, work.worker);
        const verdict = await book(tx, budget, spender, pass.model, tokens);
        if (verdict.kind === "cap") return void (await pauseAtCap(tx, work, verdict));
        return { booking: verdict.booking, spender };
      });
      if (booking) return booking;
      pass.setback = "held-up";
    }
  }
}

async function agentsWork(tx: Tx, id: WorkId): Promise<Work> {
  const work = await getWork(tx, id);
  if (!isOpen(work) || isExposed(work)) throw new Refusal("forbidden", "This work is no longer the agent's.");
  return work;
}
