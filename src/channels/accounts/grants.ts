// What a sign-in has granted. `drover sign-in` leaves it in a file, and the server moves it into the database, where all nodes have it.
import { randomUUID } from "node:crypto";
import { existsSync, globSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { unescape as decode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { type Home, readHomeFile } from "../../core/home.ts";
import { keepSecret } from "../../core/secrets.ts";
import { parseOrNothing } from "../../core/text.ts";
import type { Store, Tx } from "../../store/store.ts";
import { Vault } from "../../store/vault.ts";

/** For one talk with an authorization server. */
export const ASKING_MS = 30_000;
/** A token must outlast the request that it is fetched for. */
const SPARE_MS = 120_000;
const LOOK_AGAIN_MS = 200;

/** What was learnt of a tool server's authorization server at the sign-in. It is never asked again where tokens go. */
const registrationShape = z.object({
  /** Tells one sign-in from the next. */
  state: z.string(),
  issuer: z.string(),
  tokenEndpoint: z.string(),
  resource: z.string(),
  clientId: z.string(),
  clientSecret: z.string().optional(),
  authMethod: z.string(),
});

const grantShape = z.object({
  /** The settings that it was given under. It is not used under any others. */
  givenFor: z.string(),
  /** Empty if none was given. */
  refreshToken: z.string(),
  accessToken: z.string(),
  expiresAt: z.number(),
  registration: registrationShape.optional(),
  /** It was turned down for good. */
  hasLapsed: z.boolean().optional(),
  /** Until then, one node alone may spend the refresh token. */
  claimedUntil: z.number().optional(),
});

/** A sign-in that waits for the browser to come back. */
const attemptShape = z.object({
  givenFor: z.string(),
  registration: registrationShape,
  redirectUri: z.string(),
  verifier: z.string(),
  sendsIssuer: z.boolean(),
  begunAt: z.number(),
});

export type Grant = z.infer<typeof grantShape>;
export type Registration = z.infer<typeof registrationShape>;
export type Attempt = z.infer<typeof attemptShape>;
export type GrantSource = Pick<Grants, "read" | "renew">;

export const IN_THE_DATABASE = new Refusal(
  "unavailable",
  "It signs in by OAuth2, which only the running server tries.",
);

export function isDue({ expiresAt }: Grant): boolean {
  return expiresAt - SPARE_MS <= Date.now();
}

export function leaveGrant(home: Home, account: string, grant: Grant): void {
  mkdirSync(home.accounts, { recursive: true, mode: 0o700 });
  const draft = join(home.accounts, randomUUID());
  writeFileSync(draft, `${JSON.stringify(grant)}\n`, { mode: 0o600, flush: true });
  renameSync(draft, fileOf(home, account));
}

/** For a command, which must spend no refresh token. `settings` are rows of a database that no server has open. */
export function grantsAtRest(home: Home, env: NodeJS.ProcessEnv, settings: Map<string, string>): GrantSource {
  return {
    async read(account) {
      const stored = settings.get(`sealed grant ${account}`);
      return (
        parse(readHomeFile(fileOf(home, account))) ??
        parse(stored && new Vault(home, env).open(`grant ${account}`, stored))
      );
    },
    renew: () => Promise.reject(IN_THE_DATABASE),
  };
}

export class Grants {
  readonly #store: Pick<Store, "transact">;
  readonly #home: Home;
  readonly #vault: Vault;

  constructor(store: Pick<Store, "transact">, home: Home, vault: Vault) {
    this.#vault = vault;
    this.#store = store;
    this.#home = home;
  }

  async read(account: string): Promise<Grant | undefined> {
    await this.#takeIn(account);
    return this.#store.transact("work", (tx) => this.#read(tx, account));
  }

  /** With no grant, it forgets the one that there is. */
  save(tx: Tx, account: string, grant: Grant | undefined): Promise<void> {
    return this.#vault.save(tx, `grant ${account}`, JSON.stringify(grant ?? null));
  }

  /**
   * A refresh token that rotates may be spent only once, so one caller among all nodes refreshes, and the others wait.
   * They get what has taken the place of `old`, which may be a new sign-in under other settings.
   */
  async renew(account: string, old: Grant, refresh: (old: Grant) => Promise<Grant>): Promise<Grant | undefined> {
    for (;;) {
      const { current, isClaimed } = await this.#claim(account, old);
      if (isClaimed) break;
      if (!isSame(current, old)) return current;
      await sleep(LOOK_AGAIN_MS);
    }
    const fresh = await refresh(old).catch(async (error: unknown) => {
      await this.#replace(account, old, old);
      throw error;
    });
    // The old one is spent, so the new one must outlast an outage of the database.
    await this.#replace(account, old, fresh).catch(() => leaveGrant(this.#home, account, unclaimed(fresh)));
    return fresh;
  }

  /** The browser may come back to another node. */
  keepAttempt(account: string, attempt: Attempt): Promise<void> {
    return this.#store.transact("conversation", (tx) =>
      this.#vault.save(tx, `grant attempt:${account}`, JSON.stringify(attempt)),
    );
  }

  /** Gives it once, and only for its own `state`. */
  takeAttempt(account: string, state: string): Promise<Attempt | undefined> {
    return this.#store.transact("conversation", async (tx) => {
      const stored = await this.#vault.read(tx, `grant attempt:${account}`);
      const { data } = attemptShape.safeParse(parseOrNothing(stored ?? ""));
      if (data?.registration.state !== state) return undefined;
      await this.#vault.save(tx, `grant attempt:${account}`, "null");
      return data;
    });
  }

  async takeInAll(): Promise<void> {
    for (const file of globSync("*.json", { cwd: this.#home.accounts }))
      await this.#takeIn(decode(basename(file, ".json")));
  }

  async #takeIn(account: string): Promise<void> {
    const file = fileOf(this.#home, account);
    if (!existsSync(file)) return;
    const taken = await this.#store.transact("work", async (tx) => {
      const content = readHomeFile(file);
      const grant = parse(content);
      if (grant) await this.save(tx, account, grant);
      return content;
    });
    if (readHomeFile(file) === taken) rmSync(file, { force: true });
  }

  #claim(account: string, old: Grant): Promise<{ current: Grant | undefined; isClaimed: boolean }> {
    return this.#store.transact("conversation", async (tx) => {
      const current = await this.#read(tx, account);
      const isClaimed = isSame(current, old) && (current?.claimedUntil ?? 0) < Date.now();
      if (isClaimed) await this.save(tx, account, { ...old, claimedUntil: Date.now() + 2 * ASKING_MS });
      return { current, isClaimed };
    });
  }

  /** A sign-in that was made meanwhile stands. */
  #replace(account: string, old: Grant, fresh: Grant): Promise<void> {
    return this.#store.transact("conversation", async (tx) => {
      if (isSame(await this.#read(tx, account), old)) await this.save(tx, account, unclaimed(fresh));
    });
  }

  async #read(tx: Tx, account: string): Promise<Grant | undefined> {
    return parse(await this.#vault.read(tx, `grant ${account}`));
  }
}

function isSame(one: Grant | undefined, other: Grant): boolean {
  return (["refreshToken", "accessToken", "expiresAt", "hasLapsed"] as const).every((key) => one?.[key] === other[key]);
}

function unclaimed(grant: Grant): Grant {
  return { ...grant, claimedUntil: undefined };
}

function fileOf(home: Home, account: string): string {
  return join(home.accounts, `${encodeURIComponent(account)}.json`);
}

/** A damaged one counts as none, since the remedy is the same. */
function parse(content: string | undefined): Grant | undefined {
  const { data: grant } = grantShape.safeParse(parseOrNothing(content ?? ""));
  for (const secret of [grant?.refreshToken, grant?.accessToken, grant?.registration?.clientSecret]) keepSecret(secret);
  return grant;
}
