import { z } from "zod";
import { messageOf, Refusal } from "../../core/errors.ts";
import { keepSecret } from "../../core/secrets.ts";
import { neverConnected } from "../common/connection.ts";
import { download } from "../common/download.ts";
import { USER_AGENT } from "../common/user-agent.ts";
import { badCredentials, errorFor, isStaleToken } from "./errors.ts";

const TIMEOUT_MS = 20_000;
const RENEW_EARLY_MS = 5 * 60_000;

const Answer = z.looseObject({ code: z.number(), msg: z.string().default("") });
type Answer = z.infer<typeof Answer> & { status: number };

const Token = z.object({ tenant_access_token: z.string(), expire: z.number() });
const Endpoint = z.object({ URL: z.url(), ClientConfig: z.object({ PingInterval: z.number() }).optional() });
const Page = z.object({
  items: z.array(z.unknown()).nullish(),
  has_more: z.boolean().optional(),
  page_token: z.string().optional(),
});

type Query = Record<string, string>;

/** Feishu's REST API, as the app. What it surely did not do is a `Refusal`. */
export class Api {
  readonly appId: string;
  readonly #secret: string;
  readonly #url: string;
  #token: { value: string; renewAt: number } | undefined;

  constructor(url: string, app: { id: string; secret: string }) {
    this.#url = url.replace(/\/+$/, "");
    this.appId = app.id;
    this.#secret = app.secret;
  }

  /** The whole answer, whose substance is mostly under `data`. */
  get(path: string, query: Query = {}): Promise<Answer> {
    return this.#call(`/open-apis${path}?${new URLSearchParams(query)}`);
  }

  post(path: string, body: object | FormData): Promise<Answer> {
    return this.#call(`/open-apis${path}`, body);
  }

  patch(path: string, body: object): Promise<Answer> {
    return this.#call(`/open-apis${path}`, body, "PATCH");
  }

  /** Asks for each page only when it is needed. An item that cannot be read holds up no other. */
  async *list<Item>(path: string, query: Query, shape: z.ZodType<Item>): AsyncGenerator<Item> {
    let from: Query = {};
    for (;;) {
      const page = Page.parse((await this.get(path, { ...query, ...from })).data);
      yield* (page.items ?? []).flatMap((item) => shape.safeParse(item).data ?? []);
      if (!page.has_more || !page.page_token) return;
      from = { page_token: page.page_token };
    }
  }

  async download(path: string): Promise<Uint8Array> {
    return download(`${this.#url}/open-apis${path}`, { authorization: `Bearer ${await this.#accessToken()}` });
  }

  /** Where to open the long connection. The address holds a ticket. */
  async endpoint(): Promise<z.infer<typeof Endpoint>> {
    const answer = await this.#request("/callback/ws/endpoint", { AppID: this.appId, AppSecret: this.#secret });
    if (answer.code === 0) return Endpoint.parse(answer.data);
    // Which codes mean a wrong secret is known only for tokens.
    await this.#mint();
    throw new Error(`Feishu gives no long connection: ${answer.msg} (${answer.code}).`);
  }

  async #call(path: string, body?: object, method?: string): Promise<Answer> {
    let answer = await this.#request(path, body, await this.#accessToken(), method);
    // A request with a stale token has done nothing.
    if (isStaleToken(answer.code)) answer = await this.#request(path, body, await this.#mint(), method);
    if (answer.code !== 0) throw errorFor(answer);
    return answer;
  }

  async #accessToken(): Promise<string> {
    return this.#token && Date.now() < this.#token.renewAt ? this.#token.value : this.#mint();
  }

  async #mint(): Promise<string> {
    this.#token = undefined;
    const credentials = { app_id: this.appId, app_secret: this.#secret };
    const answer = await this.#request("/open-apis/auth/v3/tenant_access_token/internal", credentials).catch(refuse);
    if (answer.status === 429 || answer.status >= 500) refuse(errorFor(answer));
    const { data } = Token.safeParse(answer);
    if (!data) throw badCredentials();
    keepSecret(data.tenant_access_token);
    this.#token = { value: data.tenant_access_token, renewAt: Date.now() + data.expire * 1000 - RENEW_EARLY_MS };
    return data.tenant_access_token;
  }

  async #request(path: string, body?: object, token?: string, method = body ? "POST" : "GET"): Promise<Answer> {
    const isJson = body && !(body instanceof FormData);
    try {
      const response = await fetch(this.#url + path, {
        method,
        headers: {
          "user-agent": USER_AGENT,
          ...(token && { authorization: `Bearer ${token}` }),
          ...(isJson && { "content-type": "application/json; charset=utf-8" }),
        },
        body: isJson ? JSON.stringify(body) : (body as FormData | undefined),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const { status } = response;
      const answer = Answer.safeParse(await response.json().catch(() => undefined)).data;
      if (answer) return { ...answer, status };
      throw errorFor({ status, code: status, msg: "an answer that is not the API's" });
    } catch (error) {
      if (neverConnected(error)) throw new Refusal("unavailable", "Feishu cannot be reached. Check the network.");
      throw error;
    }
  }
}

/** For a step that comes before sending, whose failure therefore means that nothing was sent. */
export function refuse(error: unknown): never {
  throw error instanceof Refusal ? error : new Refusal("unavailable", messageOf(error));
}
