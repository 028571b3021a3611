// The commands that touch state are clients of the HTTP API, like any other program.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { type Api, createApi } from "../../core/api/client.ts";
import type { NoticeView } from "../../core/api/shapes.ts";
import { Refusal } from "../../core/errors.ts";
import { findToken, type Home, homeOf, portOf, readHomeFile } from "../../core/home.ts";
import type { EventId, NoticeId } from "../../core/ids.ts";

const RECONNECT_MS = 1000;
const PAGE = 1000;

export class Client {
  readonly api: Api = createApi((path, request) => this.#fetch(path, request));
  readonly #env: NodeJS.ProcessEnv;
  readonly #home: Home;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
    this.#home = homeOf(env);
  }

  /** Sending again with the same key is harmless. */
  async send(text: string, go = false, key: string = randomUUID()): Promise<EventId> {
    return (await this.api("POST /messages", { body: { text, go, key } })).id;
  }

  async isRunning(): Promise<boolean> {
    // Without that file, whatever answers on the port has another home.
    if (!readHomeFile(this.#home.url)) return false;
    return fetch(`${this.#url()}/healthz`).then(
      () => true,
      () => false,
    );
  }

  async latestNotices(limit: number): Promise<NoticeView[]> {
    return (await this.api("GET /notices", { query: { limit } })).items;
  }

  async noticesAfter(after: NoticeId | undefined): Promise<NoticeView[]> {
    const { items } = await this.api("GET /notices", { query: { limit: PAGE, after } });
    return items.length < PAGE ? items : [...items, ...(await this.noticesAfter(items.at(-1)?.id))];
  }

  /** Calls `look` now and after each change, until `signal` aborts. It outlasts the server's restarts. */
  async watch(look: () => Promise<void>, onLost: () => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const { body } = await this.api("GET /changes", { signal });
        for await (const _ of body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ??
          [])
          await look();
      } catch (error) {
        if (error instanceof Refusal && error.code === "unauthorized") throw error;
      }
      if (signal.aborted) return;
      onLost();
      await sleep(RECONNECT_MS);
    }
  }

  #fetch(path: string, request: RequestInit): Promise<Response> {
    const url = this.#url();
    const headers = { authorization: `Bearer ${findToken(this.#home, this.#env) ?? ""}` };
    return fetch(`${url}${path}`, { ...request, headers }).catch(() => {
      throw new Refusal(
        "unavailable",
        `Drover is not running at ${url}. Start it with \`drover start\`, or set DROVER_HOME to its home.`,
      );
    });
  }

  /** Read each time, since a restarted server may have another port. */
  #url(): string {
    const port = portOf(this.#env);
    const saved = readHomeFile(this.#home.url);
    const isOverridden = Boolean(this.#env.DROVER_PORT) && port !== 0 && !saved?.endsWith(`:${port}`);
    return saved && !isOverridden ? saved : `http://127.0.0.1:${port}`;
  }
}
