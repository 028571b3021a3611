// Another agent's model requests come here with a key that is good only for its own work item.
// They go on with the real key, and are capped and counted like any other.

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
import type { AgentLaunch } from "../../core/coding-agents.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import type { WorkId } from "../../core/ids.ts";
import { redact } from "../../core/secrets.ts";
import { isExposed, isOpen, type Work } from "../../core/work.ts";
import type { Model } from "../../model/lineup.ts";
import type { Models } from "../../model/models.ts";
import { NO_USAGE } from "../../model/prices.ts";
import { type Budget, book, settle } from "../../model/spending.ts";
import { UsageMeter } from "../../model/usage-meter.ts";
import type { Store, Tx } from "../../store/store.ts";
import { pauseAtCap } from "../../work/decisions/caps.ts";
import { getWork } from "../../work/items.ts";
import type { CodingAgents } from "./agents.ts";
import { handoutsFor } from "./handouts.ts";

const MAX_BODY_BYTES = 32_000_000;
const LOOK_AGAIN_MS = 1000;
/** Only what answers a request. Files, batches and the account itself stay out of reach. */
const INFERENCE =
  /\/(chat\/completions|responses|messages(?:\/count_tokens)?|models\/([\w.-]+):(?:streamGenerateContent|generateContent|countTokens))$/;
/** Providers charge nothing for these. */
const COUNTING = /(count_tokens|countTokens)$/;
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key"];
const PASSED_HEADERS = /^(content-type|accept|anthropic-(version|beta)|openai-beta|retry-after.*)$/;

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
}

export class Gateway {
  readonly #parts: GatewayParts;
  readonly #passes = new LRUCache<string, Pass>({ max: 10_000 });
  #server: Promise<Server> | undefined;

  constructor(parts: GatewayParts) {
    this.#parts = parts;
  }

  async launch(work: WorkId, name: string): Promise<AgentLaunch> {
    const { store, home, models, agents } = this.#parts;
    const model = models.modelOfAgent(name);
    if (!model) throw new Refusal("unavailable", `No model is connected for ${name}.`);
    this.#server ??= this.#listen();
    const { port } = (await this.#server).address() as AddressInfo;
    const key = randomBytes(24).toString("hex");
    this.#passes.set(key, { work, model });
    return {
      port,
      handouts: (given) => handoutsFor(store, home, work, given),
      ...agents.launchOf(name, { url: `http://127.0.0.1:${port}`, key, model }),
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
      fetch(target, { method: "POST", body, headers: { ...passed(request.headers), ...login }, signal });
    if (!COUNTING.test(path)) return this.#meter(pass, Math.ceil(Buffer.byteLength(body) / 4), send, signal);
    await this.#parts.store.transact("work", (tx) => agentsWork(tx, work));
    return redacted(await send());
  }

  async #meter(
    { work, model }: Pass,
    inputTokens: number,
    send: () => Promise<Response>,
    signal: AbortSignal,
  ): Promise<Response> {
    const booking = await this.#book(work, model, inputTokens, signal);
    const startedAt = Date.now();
    const meter = new UsageMeter();
    const finish = (outcome: "answer" | "aborted" | "unavailable"): Promise<void> => {
      const usage = outcome === "unavailable" ? NO_USAGE : meter.usage();
      const course = { ms: Date.now() - startedAt, outcome };
      return this.#parts.store.transact("work", (tx) =>
        settle(tx, booking, model, usage ?? { ...NO_USAGE, inputTokens }, !usage, course),
      );
    };
    const answer = await send().catch(async (error: unknown) => {
      // What the agent itself broke off may have been read, and charged for.
      await finish(signal.aborted ? "aborted" : "unavailable");
      throw error;
    });
    if (!answer.ok || !answer.body) return finish("unavailable").then(() => redacted(answer));
    const init = { status: answer.status, headers: passed(answer.headers) };
    return new Response(answer.body.pipeThrough(meter.through(() => finish("answer"))), init);
  }

  /** While its work is paused or at a cap, the request waits here. */
  async #book(id: WorkId, model: Model, tokens: number, signal: AbortSignal): Promise<number> {
    const { store, budget } = this.#parts;
    for (; ; await sleep(LOOK_AGAIN_MS, undefined, { signal })) {
      const booking = await store.transact("work", async (tx) => {
        const work = await agentsWork(tx, id);
        if (work.state !== "running") return undefined;
        const verdict = await book(tx, budget, await getAgent(tx, work.worker), model, tokens);
        return verdict.kind === "booked" ? verdict.booking : void (await pauseAtCap(tx, work, verdict));
      });
      if (booking !== undefined) return booking;
    }
  }
}

async function agentsWork(tx: Tx, id: WorkId): Promise<Work> {
  const work = await getWork(tx, id);
  if (!isOpen(work) || isExposed(work)) throw new Refusal("forbidden", "This work is no longer the agent's.");
  return work;
}

/** A provider's error may quote the key. */
async function redacted(answer: Response): Promise<Response> {
  return new Response(redact(await answer.text()), { status: answer.status, headers: passed(answer.headers) });
}

function passed(headers: Headers): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => PASSED_HEADERS.test(name)));
}
