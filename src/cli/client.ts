// The commands that touch state are clients of the HTTP API, like any other program.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { NoticeView, Progress, RepoView, RuleView, Status } from "../core/api.ts";
import { Refusal, type RefusalCode } from "../core/errors.ts";
import { findToken, type Home, homeOf, portOf, readHomeFile } from "../core/home.ts";
import type { DecisionId, EventId, NoticeId } from "../core/ids.ts";

const RECONNECT_MS = 1000;
const PAGE = 1000;

export class Client {
  readonly #env: NodeJS.ProcessEnv;
  readonly #home: Home;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
    this.#home = homeOf(env);
  }

  /** Sending again with the same key is harmless. */
  async send(text: string, go = false, key: string = randomUUID()): Promise<EventId> {
    return (await this.#json<{ id: EventId }>("POST", "/messages", { text, go, key })).id;
  }

  progress(event: EventId): Promise<Progress> {
    return this.#json("GET", `/messages/${event}`);
  }

  status(): Promise<Status> {
    return this.#json("GET", "/status");
  }

  async latestNotices(limit: number): Promise<NoticeView[]> {
    return (await this.#json<{ items: NoticeView[] }>("GET", `/notices?limit=${limit}`)).items;
  }

  async noticesAfter(after: NoticeId | undefined): Promise<NoticeView[]> {
    if (!after) return this.latestNotices(PAGE);
    const { items } = await this.#json<{ items: NoticeView[] }>("GET", `/notices?limit=${PAGE}&after=${after}`);
    return items.length < PAGE ? items : [...items, ...(await this.noticesAfter(items.at(-1)?.id))];
  }

  async answer(decision: DecisionId, answer: string): Promise<string> {
    return (await this.#json<{ text: string }>("POST", `/decisions/${decision}`, { answer })).text;
  }

  async stop(work: string | undefined): Promise<string> {
    const path = work === undefined ? "/stop" : `/work/${encodeURIComponent(work)}/stop`;
    return (await this.#json<{ text: string }>("POST", path)).text;
  }

  object(id: string): Promise<{ text: string; links: string[]; state?: string; ok?: boolean }> {
    return this.#json("GET", `/objects/${encodeURIComponent(id)}`);
  }

  checkOut(work: string, folder: string | undefined): Promise<{ job: string; folder: string }> {
    return this.#json("POST", `/work/${encodeURIComponent(work)}/checkout`, { folder });
  }

  async downloads(work: string): Promise<{ path: string }[]> {
    return (await this.#json<{ items: { path: string }[] }>("GET", `/work/${encodeURIComponent(work)}/files`)).items;
  }

  async download(work: string, path: string): Promise<Uint8Array> {
    return (await this.#request("GET", `/work/${encodeURIComponent(work)}/files/${encodeURIComponent(path)}`)).bytes();
  }

  async repos(): Promise<RepoView[]> {
    return (await this.#json<{ items: RepoView[] }>("GET", "/repos")).items;
  }

  async forgetRepo(name: string): Promise<void> {
    await this.#json("DELETE", `/repos/${encodeURIComponent(name)}`);
  }

  async rules(): Promise<RuleView[]> {
    return (await this.#json<{ items: RuleView[] }>("GET", "/rules")).items;
  }

  async removeRule(id: string): Promise<void> {
    await this.#json("DELETE", `/rules/${encodeURIComponent(id)}`);
  }

  /** Calls `look` now and after each change, until `signal` aborts. It outlasts the server's restarts. */
  async watch(look: () => Promise<void>, onLost: () => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const { body } = await this.#request("GET", "/changes", undefined, signal);
        for await (const _ of body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ??
          []) {
          await look();
        }
      } catch (error) {
        if (error instanceof Refusal && error.code === "unauthorized") throw error;
      }
      if (signal.aborted) return;
      onLost();
      await sleep(RECONNECT_MS);
    }
  }

  async #json<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    return (await (await this.#request(method, path, body)).json()) as Answer;
  }

  async #request(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
    const url = this.#url();
    const headers = {
      authorization: `Bearer ${findToken(this.#home, this.#env) ?? ""}`,
      "content-type": "application/json",
    };
    const response = await fetch(`${url}/api${path}`, { method, headers, body: JSON.stringify(body), signal }).catch(
      () => {
        throw new Refusal(
          "unavailable",
          `Drover is not running at ${url}. Start it with \`drover start\`, or set DROVER_HOME to its home.`,
        );
      },
    );
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: { code: RefusalCode; message: string } };
    throw new Refusal(
      error?.code ?? "unavailable",
      error?.message ?? `What listens at ${url} is not Drover (HTTP ${response.status}).`,
    );
  }

  /** Read each time, since a restarted server may have another port. */
  #url(): string {
    const port = portOf(this.#env);
    const saved = readHomeFile(this.#home.url);
    const isOverridden = Boolean(this.#env.DROVER_PORT) && port !== 0 && !saved?.endsWith(`:${port}`);
    return saved && !isOverridden ? saved : `http://127.0.0.1:${port}`;
  }
}
