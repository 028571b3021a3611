// Who an account is. One person has an account on each channel: from the settings, or linked with a pairing code.

import { hash } from "node:crypto";
import type { Person } from "../core/authority.ts";
import type { Account } from "../core/channel.ts";
import { Refusal } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { People } from "../core/team-config.ts";
import { CHANNEL_NAMES, personNamed, plainName } from "../core/team-config.ts";
import type { Tx } from "../store/store.ts";

const CODE_LASTS_MS = 3600_000;

export interface Identity {
  channel: string;
  account: string;
  /** As the platform showed it when it was linked. */
  name: string;
  person: string;
  isLinked: boolean;
}

/** What the console has changed about a person. It holds against the settings. */
export interface Member {
  person: string;
  /** `trusted` is a member by being in an organisation or a team on a forge. */
  standing: "invited" | "trusted" | "removed" | null;
  /** From then on a trusted one has no authority, until the forge vouches for them again. */
  trustedUntil: Date | null;
  timezone: string | null;
}

declare module "../store/schema.ts" {
  interface Tables {
    members: Member;
  }
}

/** A node's `people` follow a removal only a moment later, so whatever grants authority asks here too. Those whose trust has lapsed are among them. */
async function removedMembers({ db }: Tx): Promise<string[]> {
  const removed = await db
    .selectFrom("members")
    .select("person")
    .where(({ eb, or }) =>
      or([eb("standing", "=", "removed"), eb("standing", "=", "trusted").and("trustedUntil", "<", new Date())]),
    )
    .execute();
  return removed.map(({ person }) => person);
}

/** For a request that was signed in before its transaction began. */
export async function requireNotRemoved(tx: Tx, { id, trust }: Person): Promise<void> {
  if (trust === "member" && (await removedMembers(tx)).includes(id))
    throw new Refusal("unauthorized", "You are no longer a member. Ask the owner.");
}

export async function listIdentities(tx: Tx, people: People): Promise<Identity[]> {
  const declared = Object.entries(people).flatMap(([name, entry]) =>
    CHANNEL_NAMES.flatMap((channel) => {
      const account = entry[channel];
      return account
        ? { channel, account: accountKey(channel, account), name: account, person: name, isLinked: false }
        : [];
    }),
  );
  const linked = await tx.db.selectFrom("identities").selectAll().execute();
  const removed = declared.length > 0 ? await removedMembers(tx) : [];
  return [...declared, ...linked.map((identity) => ({ ...identity, isLinked: true }))].flatMap((identity) => {
    const person = personNamed(people, identity.person);
    return person && !removed.includes(person.id) ? { ...identity, person: person.id } : [];
  });
}

/** By what the platform vouches for, never by a display name. */
export function personWith(
  identities: Identity[],
  people: People,
  channel: string,
  account: string,
): Person | undefined {
  const key = accountKey(channel, account);
  return personNamed(people, identities.find((each) => each.channel === channel && each.account === key)?.person);
}

/** Returns the words to send from the account. */
export async function makePairingCode({ db }: Tx, person: Person): Promise<string> {
  const code = newId("link").replace("_", " ");
  await db.deleteFrom("pairings").where("expires", "<", new Date()).execute();
  await db
    .insertInto("pairings")
    .values({ digest: hash("sha256", code), person: person.id, expires: new Date(Date.now() + CODE_LASTS_MS) })
    .execute();
  return code;
}

/** The code, if the message is nothing else. */
export function pairingCodeIn(text: string): string | undefined {
  const [, code] = /^[`"/]*link\s+([a-z2-9]{10})[`".]*$/i.exec(text.trim()) ?? [];
  return code && `link ${code.toLowerCase()}`;
}

/** Uses the code up. Returns the id of the person whose account it now is. */
export async function redeem(
  { db }: Tx,
  code: string,
  channel: string,
  { id, name }: Account,
): Promise<string | undefined> {
  const used = db.deleteFrom("pairings").where("digest", "=", hash("sha256", code)).where("expires", ">", new Date());
  const { person } = (await used.returning("person").executeTakeFirst()) ?? {};
  if (!person) return undefined;
  await db
    .insertInto("identities")
    .values({ channel, account: accountKey(channel, id), name, person })
    .onConflict((conflict) => conflict.columns(["channel", "account"]).doUpdateSet({ name, person }))
    .execute();
  return person;
}

export async function unlink({ db }: Tx, caller: Person, channel: string, account: string): Promise<void> {
  const linked = db
    .deleteFrom("identities")
    .where("channel", "=", channel)
    .where("account", "=", accountKey(channel, account));
  const removed = await (caller.trust === "owner" ? linked : linked.where("person", "=", caller.id))
    .returning("person")
    .executeTakeFirst();
  if (!removed)
    throw new Refusal(
      "not_found",
      "No such account was linked with a code. `drover people` lists them; one from config.yaml is removed there.",
    );
}

export async function unlinkAll({ db }: Tx, person: string): Promise<void> {
  await db.deleteFrom("identities").where("person", "=", person).execute();
}

export async function dropPairingCodes({ db }: Tx, person: string): Promise<void> {
  await db.deleteFrom("pairings").where("person", "=", person).execute();
}

/** On `api` a sender is whatever another system calls it, where two names may differ only in case. */
function accountKey(channel: string, account: string): string {
  return channel === "api" ? account : plainName(account);
}
