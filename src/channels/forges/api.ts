// A forge's REST API. Every address is built here from the configured one, so the token goes to no other host.

import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf, Refusal, type RefusalCode } from "../../core/errors.ts";
import { clip, oneLine } from "../../core/text.ts";
import { neverConnected } from "../common/connection.ts";
import { USER_AGENT } from "../common/user-agent.ts";
import { type Page, PageCache } from "./page-cache.ts";
import { RateLimit } from "./rate-limit.ts";

const TIMEOUT_MS = 30_000;
const MOST_LOGINS = 1000;
const REPO_IN_PATH = /^\/repos\/[^/]+\/[^/]+/;

const CODES: Record<number, RefusalCode> = { 406: "too_large", 409: "conflict", 413: "too_large" };

export interface ApiSettings {
  /** The forge's name, for messages. */
  title: string;
  url: string;
  graphqlUrl?: string;
  headers?: Record<string, string>;
  /** The query that asks for the largest page. */
  fullPage: Query;
  /** The Authorization header for a path. */
  authorize(path: string): Promise<string>;
  onUnauthorized?(path: string): void;
  remedies: Record<"unauthorized" | "forbidden" | "not_found", string>;
}

export type Query = Record<string, string>;

/** The request may have been carried out all the same. */
export class Unanswered extends Refusal {
  constructor(message: string) {
    super("unavailable", message);
  }
}

/** The forge has understood the request, and says no. GraphQL does that with the status 200. */
export class Objection extends Refusal {
  readonly status: number;
  readonly complaint: string;

  constructor(code: RefusalCode, message: string, status: number, complaint: string) {
    super(code, message);
    this.status = status;
    this.complaint = complaint;
  }
}

const GraphAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.object({ type: z.string().optional() }).array().optional(),
});

export class Api {
  private readonly settings: ApiSettings;
  private readonly cache = new PageCache();
  /** By Authorization header, since each has a limit of its own. */
  private readonly limits = new LRUCache<string, RateLimit>({ max: MOST_LOGINS, memoMethod: () => new RateLimit() });
  /** The present paths of repositories that were renamed. */
  private readonly moved = new Map<string, string>();
  /** The forge's own time at its latest answer. Cursors count in it, because this machine's clock may differ. */
  clock: Date | undefined;
  /** Whether its pages come with ETags, as Gitea's do not. */
  hasEtags = false;

  constructor(settings: ApiSettings) {
    this.settings = settings;
  }

  /** For a file that the forge holds outside its API. */
  authorize(path: string): Promise<string> {
    return this.settings.authorize(this.present(path));
  }

  /** From now on, asks for what is under a repository's path at its new one, which saves a redirect each time. */
  follow(from: string, to: string): void {
    this.moved.set(from, to);
  }

  /** How many of its usual intervals the polling of `path` should take. */
  async slowdown(path: string): Promise<number> {
    return this.limits.memo(await this.authorize(path)).slowdown();
  }

  /** For polling, which must leave the reserve alone. */
  async requireSpare(path: string): Promise<void> {
    if (Number.isFinite(await this.slowdown(path))) return;
    const { title } = this.settings;
    throw new Refusal("unavailable", `What is left of ${title}'s rate limit is kept for posting, until it resets.`);
  }

  async get<Value>(path: string, shape: z.ZodType<Value>, query: Query = {}): Promise<Value> {
    return this.parse(path, shape, (await this.page(path, new URLSearchParams(query))).body);
  }

  /** Fetches a page only once its first item is wanted. */
  async *each<Item>(path: string, shape: z.ZodType<Item[]>, query: Query = {}): AsyncGenerator<Item> {
    let search: URLSearchParams | undefined = new URLSearchParams({ ...query, ...this.settings.fullPage });
    let seen = 0;
    while (search) {
      const page = await this.page(path, search);
      const items = this.parse(path, shape, page.body);
      if (items.length === 0) return;
      yield* items;
      seen += items.length;
      const next = nextPage(page, search, seen);
      // A full page keeps its ETag when another comes to follow it.
      if (!next && items.length === Number(search.get("per_page"))) this.cache.drop(`${path}?${search}`);
      search = next;
    }
  }

  async all<Item>(path: string, shape: z.ZodType<Item[]>, query: Query = {}, limit = Infinity): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this.each(path, shape, query)) {
      if (items.push(item) >= limit) break;
    }
    return items;
  }

  async write<Value>(
    method: "POST" | "PATCH" | "PUT" | "DELETE",
    path: string,
    shape: z.ZodType<Value>,
    body = {},
  ): Promise<Value> {
    const headers = { "content-type": "application/json" };
    const response = await this.request(path, "", { method, headers, body: asciiJson(body) });
    return this.parse(path, shape, await this.textOf(response));
  }

  /** With the login that `path` has. */
  async graphql<Value>(path: string, shape: z.ZodType<Value>, query: string, variables: object): Promise<Value> {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: asciiJson({ query, variables }),
    };
    const body = await this.textOf(await this.request(path, "", init, this.settings.graphqlUrl));
    const { data, errors = [] } = this.parse(path, GraphAnswer, body);
    if (errors.some(({ type }) => type === "RATE_LIMITED")) throw this.rateLimited();
    if (errors.length > 0) throw this.refusal(path, 200, complaintIn(body));
    return this.parse(path, shape, JSON.stringify(data));
  }

  /** The last `length` characters or so of a diff or a log. `fetch` drops the token when sent on to another host. */
  async text(path: string, { accept, length = Infinity }: { accept?: string; length?: number } = {}): Promise<string> {
    return this.textOf(await this.request(path, "", { headers: accept ? { accept } : {} }), length);
  }

  private present(path: string): string {
    return path.replace(REPO_IN_PATH, (repo) => this.moved.get(repo) ?? repo);
  }

  private async page(path: string, search: URLSearchParams): Promise<Page> {
    const suffix = search.size > 0 ? `?${search}` : "";
    const known = this.cache.get(path + suffix);
    const response = await this.request(path, suffix, { headers: known?.etag ? { "if-none-match": known.etag } : {} });
    this.hasEtags ||= response.headers.has("etag");
    if (known && response.status === 304) return known;
    const page = {
      body: await this.textOf(response),
      etag: response.headers.get("etag"),
      link: response.headers.get("link"),
      total: Number(response.headers.get("x-total-count")),
    };
    this.cache.keep(path + suffix, page);
    return page;
  }

  private async request(
    path: string,
    suffix: string,
    init: RequestInit & { headers: Query },
    url = this.settings.url + this.present(path) + suffix,
  ): Promise<Response> {
    const authorization = await this.authorize(path);
    const limit = this.limits.memo(authorization);
    const resource = url === this.settings.graphqlUrl ? "graphql" : "rest";
    if (limit.isUsedUp(resource)) throw this.rateLimited();

    const response = await fetchKeepingMethod(url, {
      ...init,
      headers: { "user-agent": USER_AGENT, ...this.settings.headers, ...init.headers, authorization },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: unknown) => {
      throw this.unreachable(error);
    });
    const complaint = response.ok || response.status === 304 ? undefined : complaintIn(await this.textOf(response));
    // The host of a log says nothing about the forge's clock, its limit or Drover's login.
    if (response.redirected && !isSameOrigin(response.url, url)) {
      if (complaint === undefined) return response;
      throw new Refusal("unavailable", `The host that holds ${path} answers HTTP ${response.status}. Try again later.`);
    }
    const date = Date.parse(response.headers.get("date") ?? "");
    if (date) this.clock = new Date(date);

    if (limit.note(resource, response, complaint)) throw this.rateLimited();
    if (complaint === undefined) return response;
    if (response.status === 401) this.settings.onUnauthorized?.(this.present(path));
    throw this.refusal(path, response.status, complaint);
  }

  private async textOf(response: Response, length = Infinity): Promise<string> {
    let text = "";
    try {
      for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        text += chunk;
        if (text.length > 2 * length) text = text.slice(-length);
      }
    } catch (error) {
      throw this.unreachable(error);
    }
    return text;
  }

  private parse<Value>(path: string, shape: z.ZodType<Value>, body: string): Value {
    try {
      return shape.parse(JSON.parse(body || "null"));
    } catch {
      const { title, url } = this.settings;
      throw new Unanswered(`${url}${path} did not answer as ${title}'s API does. Check the channel's url.`);
    }
  }

  private refusal(path: string, status: number, complaint: string): Refusal {
    const { title, remedies } = this.settings;
    if (status >= 500) return new Unanswered(`${title} is failing (HTTP ${status}). Try again later.`);
    // The same words for every path, so that a revoked token is one problem.
    if (status === 401) return new Refusal("unauthorized", `${title} refuses Drover's login. ${remedies.unauthorized}`);
    const objecting = (code: RefusalCode, message: string): Refusal => new Objection(code, message, status, complaint);
    if (status === 403) return objecting("forbidden", `${title} forbids ${path}: ${complaint}. ${remedies.forbidden}`);
    if (status === 404) return objecting("not_found", `${title} has no ${path}. ${remedies.not_found}`);
    return objecting(CODES[status] ?? "invalid", `${title} refuses ${path}: ${complaint}.`);
  }

  private rateLimited(): Refusal {
    return new Refusal("unavailable", `${this.settings.title}'s rate limit is used up. Try again once it resets.`);
  }

  private unreachable(error: unknown): Refusal {
    const { title, url } = this.settings;
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    const message = `${title} does not answer at ${url} (${cause}). Check the network and the channel's url.`;
    return neverConnected(error) ? new Refusal("unavailable", message) : new Unanswered(message);
  }
}

/** For `catch`, where some refusals only mean that there is nothing to be had. */
export function unless<Value>(codes: RefusalCode[], fallback: Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof Refusal && codes.includes(error.code)) return fallback;
    throw error;
  };
}

/** For `catch`, where some statuses are answers. */
export function objection(...statuses: number[]): (error: unknown) => Objection {
  return (error) => {
    if (error instanceof Objection && statuses.includes(error.status)) return error;
    throw error;
  };
}

/** Gitea garbles a character whose bytes straddle two of its reads. */
function asciiJson(value: object): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\u0080-\uffff]/g, escaped);
}

/** Of a link only the query is used. Gitea gives many lists a total and no link. */
function nextPage(page: Page, search: URLSearchParams, seen: number): URLSearchParams | undefined {
  const linked = /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(page.link ?? "")?.[1];
  if (linked) return new URLSearchParams(linked);
  if (seen >= page.total) return undefined;
  return new URLSearchParams({ ...Object.fromEntries(search), page: String(Number(search.get("page") ?? 1) + 1) });
}

/** `fetch` turns a POST into a GET at a 301, with which Gitea answers for a renamed repository. */
async function fetchKeepingMethod(url: string, init: RequestInit): Promise<Response> {
  if (!init.method) return fetch(url, init);
  const response = await fetch(url, { ...init, redirect: "manual" });
  const next = URL.parse(response.headers.get("location") ?? "", url)?.href;
  if (![301, 307, 308].includes(response.status) || !next || !isSameOrigin(next, url)) return response;
  await response.body?.cancel();
  return fetch(next, { ...init, redirect: "manual" });
}

function isSameOrigin(one: string, other: string): boolean {
  return new URL(one).origin === new URL(other).origin;
}

function complaintIn(body: string): string {
  try {
    const { message, errors } = JSON.parse(body) as { message?: string; errors?: (string | { message?: string })[] };
    const details = (errors ?? []).map((error) => (typeof error === "string" ? error : error.message));
    return clip(oneLine([message, ...details].filter(Boolean).join("; ")), 300).replace(/\.$/, "") || "no reason given";
  } catch {
    return "no reason given";
  }
}
