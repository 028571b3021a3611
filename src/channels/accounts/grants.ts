// What a sign-in has granted. `drover sign-in` leaves it in a file, and the server moves it into the database, where all nodes have it.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { type Home, readHomeFile } from "../../core/home.ts";
import { keepSecret } from "../../core/secrets.ts";
import type { Store } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";

const grantShape = z.object({
  /** The settings that it was given under. It is not used under any others. */
  givenFor: z.string(),
  refreshToken: z.string(),
  accessToken: z.string(),
  expiresAt: z.number(),
});

export type Grant = z.infer<typeof grantShape>;

export function leaveGrant(home: Home, account: string, grant: Grant): void {
  mkdirSync(home.accounts, { recursive: true, mode: 0o700 });
  const draft = join(home.accounts, randomUUID());
  writeFileSync(draft, `${JSON.stringify(grant)}\n`, { mode: 0o600, flush: true });
  renameSync(draft, fileOf(home, account));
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
    await this.takeIn(account);
    return parse(await this.#store.transact("work", (tx) => this.#vault.read(tx, `grant ${account}`)));
  }

  /** A sign-in that was made meanwhile stands. */
  replace(account: string, old: Grant, fresh: Grant): Promise<void> {
    return this.#store.transact("conversation", async (tx) => {
      const current = parse(await this.#vault.read(tx, `grant ${account}`));
      if (current?.refreshToken === old.refreshToken)
        await this.#vault.save(tx, `grant ${account}`, JSON.stringify(fresh));
    });
  }

  async takeIn(account: string): Promise<void> {
    const file = fileOf(this.#home, account);
    if (!existsSync(file)) return;
    const taken = await this.#store.transact("work", async (tx) => {
      const content = readHomeFile(file);
      if (content && parse(content)) await this.#vault.save(tx, `grant ${account}`, content);
      return content;
    });
    if (readHomeFile(file) === taken) rmSync(file, { force: true });
  }
}

function fileOf(home: Home, account: string): string {
  return join(home.accounts, `${account}.json`);
}

/** A damaged one counts as none, since the remedy is the same. */
function parse(content: string | undefined): Grant | undefined {
  try {
    const grant = grantShape.parse(JSON.parse(content ?? ""));
    keepSecret(grant.refreshToken);
    keepSecret(grant.accessToken);
    return grant;
  } catch {
    return undefined;
  }
}
