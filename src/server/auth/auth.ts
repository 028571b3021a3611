// Who is calling. Nobody is trusted for being local: behind a reverse proxy, everybody is.

import { hash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { holderOfToken } from "../../cluster/roster.ts";
import { OWNER, OWNER_BY_API, type Person, privateTo, type Reader } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import { personNamed, requirePerson } from "../../core/team-config.ts";
import type { Store } from "../../store/store.ts";
import { holderOf, issue, LIFETIMES_MS, revoke } from "./sessions.ts";

export interface AuthParts {
  store: Store;
  token: string;
  people: Config["people"];
  publicUrl: string | undefined;
  localUrl: string;
  /** Tells this Drover's cookie from another's on the same host name, since cookies ignore ports. */
  instance: string;
}

export interface Identified {
  caller: Person;
  reader: Reader;
}

const BY_TOKEN: Identified = { caller: OWNER, reader: OWNER_BY_API };

export class Auth {
  /** Where people reach the console. */
  readonly url: string;
  readonly cookie: string;
  readonly #parts: AuthParts;

  constructor(parts: AuthParts) {
    this.#parts = parts;
    this.url = parts.publicUrl ?? parts.localUrl;
    this.cookie = `drover-${parts.instance.slice(0, 8)}`;
  }

  async identify(context: Context): Promise<Identified> {
    const authorization = context.req.header("authorization") ?? "";
    const [, token] = /^Bearer +(.+)$/i.exec(authorization) ?? [];
    const secret = token === undefined && getCookie(context, this.cookie);
    if (
      token !== undefined &&
      timingSafeEqual(hash("sha256", token, "buffer"), hash("sha256", this.#parts.token, "buffer"))
    )
      return BY_TOKEN;
    const { store } = this.#parts;
    if (token && store.isShared && (await store.transact("work", (tx) => holderOfToken(tx, token, "node"))))
      return BY_TOKEN;
    if (secret) {
      this.requireOwnPage(context);
      const person = personNamed(
        this.#parts.people,
        await this.#parts.store.transact("dispatch", (tx) => holderOf(tx, "cookie", secret)),
      );
      if (person) return { caller: person, reader: privateTo(person) };
    }
    context.header("www-authenticate", "Bearer");
    throw new Refusal(
      "unauthorized",
      "Wrong or missing token. Use the server's DROVER_TOKEN, or else the file `token` in its home. In a browser, sign in with `drover open`.",
    );
  }

  /** A name that an attacker has pointed at this machine would make their page our origin. */
  requireKnownHost(context: Context): void {
    const { hostname } = new URL(context.req.url);
    if (hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, "")) || hostname === new URL(this.url).hostname)
      return;
    throw new Refusal(
      "forbidden",
      `The console is not served as ${hostname}. If it should be, set \`publicUrl\` in config.yaml.`,
    );
  }

  /** A browser sends its cookie along with any page's request, also from another port of this machine. */
  requireOwnPage(context: Context): void {
    this.requireKnownHost(context);
    const [origin, site] = [context.req.header("origin"), context.req.header("sec-fetch-site")];
    const isOurs = origin === new URL(context.req.url).origin || origin === this.url;
    const isLook = context.req.method === "GET" && origin === undefined && !site?.endsWith("-site");
    if (!isOurs && !isLook) throw new Refusal("forbidden", "That request came from another site, so it was refused.");
  }

  async makeLink(name?: string): Promise<string> {
    const { people, store } = this.#parts;
    const person = name === undefined ? OWNER : requirePerson(people, name);
    return this.linkWith(await store.transact("conversation", (tx) => issue(tx, "link", person.id)));
  }

  /** The code is in the fragment, which reaches no log, and which a link preview cannot use up. */
  linkWith(code: string): string {
    return `${this.url}/#sign-in=${code}`;
  }

  async signIn(context: Context, code: string): Promise<void> {
    const secret = await this.#parts.store.transact("conversation", async (tx) => {
      const person = personNamed(this.#parts.people, await holderOf(tx, "link", code));
      if (!person)
        throw new Refusal(
          "unauthorized",
          "That link has been used, or is over a day old. Get another with `drover open`.",
        );
      await revoke(tx, code);
      const replaced = getCookie(context, this.cookie);
      if (replaced) await revoke(tx, replaced);
      return issue(tx, "cookie", person.id);
    });
    const secure = context.req.header("origin")?.startsWith("https:");
    setCookie(context, this.cookie, secret, {
      httpOnly: true,
      sameSite: "Strict",
      path: "/api",
      secure,
      maxAge: LIFETIMES_MS.cookie / 1000,
    });
  }

  async signOut(context: Context): Promise<void> {
    const secret = deleteCookie(context, this.cookie, { path: "/api" });
    if (secret) await this.#parts.store.transact("conversation", (tx) => revoke(tx, secret));
  }
}
