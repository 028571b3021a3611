// Sign-in links and the cookies that they become. Only their hashes are stored.
import { hash, randomBytes } from "node:crypto";
import type { Tx } from "../../store/store.ts";

const HOUR_MS = 3600_000;
export const LIFETIMES_MS = { link: 24 * HOUR_MS, cookie: 90 * 24 * HOUR_MS };

type Kind = keyof typeof LIFETIMES_MS;

export async function issue({ db }: Tx, kind: Kind, person: string): Promise<string> {
  const secret = randomBytes(24).toString("base64url");
  await db.deleteFrom("sessions").where("expires", "<", new Date()).execute();
  await db
    .insertInto("sessions")
    .values({ digest: hash("sha256", secret), kind, person, expires: new Date(Date.now() + LIFETIMES_MS[kind]) })
    .execute();
  return secret;
}

/** Whose it is, if it is still good. */
export async function holderOf({ db }: Tx, kind: Kind, secret: string): Promise<string | undefined> {
  const query = db.selectFrom("sessions").select("person").where("digest", "=", hash("sha256", secret));
  return (await query.where("kind", "=", kind).where("expires", ">", new Date()).executeTakeFirst())?.person;
}

export async function revoke({ db }: Tx, secret: string): Promise<void> {
  await db.deleteFrom("sessions").where("digest", "=", hash("sha256", secret)).execute();
}

export async function revokeAll({ db }: Tx, person: string): Promise<void> {
  await db.deleteFrom("sessions").where("person", "=", person).execute();
}
