// The secrets that must be in the database, where all nodes have them. They are encrypted with keys that never are.

import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { sql } from "kysely";
import { z } from "zod";
import { Refusal } from "../core/errors.ts";
import { findToken, type Home, readHomeFile } from "../core/home.ts";
import { keepSecret } from "../core/secrets.ts";
import { parseOrNothing } from "../core/text.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Tx } from "./store.ts";

export type SecretName = "model" | "github app" | "github app draft" | `grant ${string}`;

/** A shorter one could be guessed from a dump. */
const SHORTEST_KEY = 16;
const [SALT_BYTES, TAG_BYTES] = [32, 16];

/** One copy for each key. Any other value was saved in the clear, by the first release. */
const sealed = z.object({ sealed: z.array(z.string()) });

export class Vault {
  readonly #home: Home;
  readonly #env: NodeJS.ProcessEnv;
  readonly #given: string | undefined;

  constructor(home: Home, env: NodeJS.ProcessEnv) {
    this.#home = home;
    this.#env = env;
    this.#given = env.DROVER_SECRET_KEY?.trim() || undefined;
    if (this.#given && this.#given.length < SHORTEST_KEY)
      throw new Refusal(
        "invalid",
        `DROVER_SECRET_KEY has under ${SHORTEST_KEY} characters. Make one with \`openssl rand -base64 32\`.`,
      );
  }

  async read(tx: Tx, name: SecretName): Promise<string | undefined> {
    const stored = await readSetting(tx, `sealed ${name}`);
    return stored && this.open(name, stored);
  }

  save(tx: Tx, name: SecretName, text: string): Promise<void> {
    return saveSetting(tx, `sealed ${name}`, this.#seal(name, text));
  }

  /** Refuses if no key that this node has fits. */
  open(name: SecretName, stored: string): string {
    const text = this.#tryToOpen(name, stored);
    if (text !== undefined) return text;
    const [what, remedy] =
      name === "model"
        ? ["The model that was connected in the console", "connect the model again"]
        : name.startsWith("github app")
          ? ["The GitHub App that was created in the console", "create another under Connections"]
          : [`The sign-in of ${accountOf(name)}`, `run \`drover sign-in ${accountOf(name)}\``];
    throw new Refusal(
      "unauthorized",
      `${what} is encrypted with a key that this node does not have. Start Drover with the DROVER_SECRET_KEY or DROVER_TOKEN that it had then, or put back ${this.#home.key}. If those are lost, ${remedy}.`,
    );
  }

  /** At each start: encrypts all that it can read with today's keys, so that one of them may change at a time. */
  async renew(tx: Tx): Promise<void> {
    const rows = await tx.db.selectFrom("settings").selectAll().execute();
    const isPlain = ({ name }: { name: string }): boolean => name === "model" || name.startsWith("grant ");
    if (rows.some(isPlain)) {
      // A row that is only deleted stays in the table's file.
      await sql`truncate settings`.execute(tx.db);
      const others = rows.filter((row) => !isPlain(row));
      if (others.length > 0) await tx.db.insertInto("settings").values(others).execute();
    }
    for (const row of rows.filter((each) => isPlain(each) || each.name.startsWith("sealed "))) {
      const name = row.name.replace(/^sealed /, "") as SecretName;
      const text = this.#tryToOpen(name, Buffer.from(row.value).toString());
      if (text !== undefined) await this.save(tx, name, text);
    }
  }

  /** Nodes share their token, so they need no more set-up. The home's own key outlasts a change of token. */
  #seal(name: SecretName, text: string): string {
    if (!this.#given && !readHomeFile(this.#home.key))
      writeFileSync(this.#home.key, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    const keys = this.#given ? [this.#given] : this.#keys();
    return JSON.stringify({ sealed: keys.map((key) => encrypt(key, name, text)) });
  }

  #tryToOpen(name: SecretName, stored: string): string | undefined {
    const { data } = sealed.safeParse(parseOrNothing(stored));
    if (!data) return stored;
    return this.#keys()
      .flatMap((key) => data.sealed.map((copy) => decrypt(key, name, copy)))
      .find((text) => text !== undefined);
  }

  #keys(): string[] {
    const keys = [this.#given, readHomeFile(this.#home.key), findToken(this.#home, this.#env)];
    for (const key of keys) keepSecret(key);
    return keys.filter((key): key is string => key !== undefined && key.length >= SHORTEST_KEY);
  }
}

function accountOf(name: SecretName): string {
  return name.replace(/^grant /, "");
}

/** Each copy has a key and a nonce of its own, and opens only under its own name. */
function derive(key: string, name: SecretName, salt: Buffer): [key: Buffer, nonce: Buffer] {
  const derived = Buffer.from(hkdfSync("sha256", key, salt, `drover ${name}`, 44));
  return [derived.subarray(0, 32), derived.subarray(32)];
}

function encrypt(key: string, name: SecretName, text: string): string {
  const salt = randomBytes(SALT_BYTES);
  const cipher = createCipheriv("aes-256-gcm", ...derive(key, name, salt));
  return Buffer.concat([salt, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
}

function decrypt(key: string, name: SecretName, copy: string): string | undefined {
  const bytes = Buffer.from(copy, "base64");
  try {
    const decipher = createDecipheriv("aes-256-gcm", ...derive(key, name, bytes.subarray(0, SALT_BYTES)), {
      authTagLength: TAG_BYTES,
    }).setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(SALT_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
