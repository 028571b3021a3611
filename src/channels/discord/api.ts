import type { DiscordAPIError, RawFile, REST, ResponseLike, RouteLike } from "@discordjs/rest";
import type { z } from "zod";
import { Undeliverable } from "../../core/channel.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { neverConnected } from "../common/connection.ts";

type Library = typeof import("@discordjs/rest");

const TIMEOUT_MS = 20_000;
// The library keeps to the limits that Discord announces by waiting, which is worth it only for a moment.
const LONGEST_WAIT_MS = 10_000;
// No such channel or server, no access, a blocked user, no text channel, no permission, an archived or locked thread.
const CLOSED: unknown[] = [10003, 10004, 50001, 50007, 50278, 50008, 40058, 50013, 50083, 160005];

export const badToken = (): Refusal =>
  new Refusal(
    "unauthorized",
    "Discord refuses the bot token. Reset it on the application's Bot page, set DROVER_DISCORD_TOKEN and restart Drover.",
  );

const tooFast = (): Refusal => new Refusal("unavailable", "Discord's rate limit has been reached. Try again shortly.");

/** Discord's REST API. What it surely did not do is a `Refusal`. */
export class Api {
  readonly rest: REST;
  readonly #library: Library;

  constructor(library: Library, url: string, token: string) {
    this.#library = library;
    this.rest = new library.REST({
      api: url.replace(/\/+$/, ""),
      retries: 0,
      rejectOnRateLimit: ({ retryAfter }) => retryAfter > LONGEST_WAIT_MS,
      makeRequest: (address, init) => request(address, init as RequestInit),
    }).setToken(token);
  }

  async get<Shape>(route: RouteLike, shape: z.ZodType<Shape>, query: Record<string, string> = {}): Promise<Shape> {
    return shape.parse(await this.explain(this.rest.get(route, { query: new URLSearchParams(query) })));
  }

  post(route: RouteLike, data: { body: object; files?: RawFile[]; auth?: boolean }): Promise<unknown> {
    return this.explain(this.rest.post(route, data));
  }

  put(route: RouteLike): Promise<unknown> {
    return this.explain(this.rest.put(route));
  }

  patch(route: RouteLike, body: object): Promise<unknown> {
    return this.explain(this.rest.patch(route, { body }));
  }

  /** Puts the library's errors in words for a person. */
  async explain<Value>(call: Promise<Value>): Promise<Value> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof this.#library.RateLimitError) throw tooFast();
      if (error instanceof this.#library.DiscordAPIError) throw refusalFor(error);
      if (neverConnected(error)) throw new Refusal("unavailable", "Discord cannot be reached. Check the network.");
      throw error instanceof Refusal ? error : new Error(`Discord did not answer properly: ${messageOf(error)}`);
    }
  }
}

// Left to itself, the library would forget the token after a 401, and post again after a 429.
async function request(url: string, init: RequestInit): Promise<ResponseLike> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401 || (response.status === 429 && init.method === "POST")) {
    await response.body?.cancel();
    throw response.status === 401 ? badToken() : tooFast();
  }
  return response as ResponseLike;
}

function refusalFor({ status, code, message: reason }: DiscordAPIError): Refusal {
  if (CLOSED.includes(code)) {
    return new Undeliverable(
      `Discord says "${reason}". The channel must be open, and there the bot needs View Channel, Read Message History, ` +
        "Send Messages, Send Messages in Threads, Attach Files and Add Reactions.",
    );
  }
  switch (status) {
    case 403:
      return new Refusal("forbidden", `Discord says "${reason}".`);
    case 404:
      return new Refusal("not_found", `Discord says "${reason}". It may have been deleted.`);
    case 413:
      return new Refusal("too_large", "Discord takes no file larger than 10 MB.");
    default:
      return new Refusal("invalid", `Discord says "${reason}".`);
  }
}
