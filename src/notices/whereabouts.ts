// Where "in private" is, for each person.

import { sql } from "kysely";
import type { Address, Audience, Person } from "../core/authority.ts";
import { OWNER, privateTo } from "../core/authority.ts";
import type { People } from "../core/team-config.ts";
import { CHANNEL_NAMES, entryOf, personIdsOf, plainName } from "../core/team-config.ts";
import { readSetting, saveSetting } from "../store/settings.ts";
import type { Tx } from "../store/store.ts";

/** The channels on which Drover can write to a person who has not written to it. */
const MAY_WRITE_FIRST = ["slack", "email"] as const;
export const CONSOLE: Address = { channel: "api" };
const MEMBERS_CONSOLE: Address = { channel: "console" };

export interface Contact {
  name: string;
  addresses: Address[];
  /** There is no team, so the console is where they began. */
  isAlone: boolean;
  /** They have an identity on `api`, so a program of the owner's passes its notices on to them. */
  isOnApi?: boolean;
}

/** Keeps what the settings say of each person where any transaction can read it. */
export async function saveContacts(tx: Tx, people: People, connected: string[]): Promise<void> {
  const ids = personIdsOf(people);
  const contacts = ids.flatMap((id) => {
    const [name, entry] = entryOf(people, id) ?? [];
    const addresses = MAY_WRITE_FIRST.flatMap((channel) => {
      const account = connected.includes(channel) && entry?.[channel] && plainName(entry[channel]);
      return account ? { channel, room: asPlatformWrites(channel, account) } : [];
    });
    return name ? [[id, { name, addresses, isAlone: ids.length === 1, isOnApi: Boolean(entry?.api) }]] : [];
  });
  await saveSetting(tx, "contacts", JSON.stringify(contacts));
}

export async function contactOf(tx: Tx, { id }: Person): Promise<Contact> {
  const contacts = new Map<string, Contact>(JSON.parse((await readSetting(tx, "contacts")) ?? "[]"));
  return contacts.get(id) ?? { name: `The ${id}`, addresses: [], isAlone: false };
}

/** What to mention on that channel: their account from the settings, or else one that they have linked. */
export async function accountOf(
  { db }: Tx,
  people: People,
  person: string,
  channel: string,
): Promise<string | undefined> {
  const [, entry] = entryOf(people, person) ?? [];
  if (!entry) return undefined;
  const name = CHANNEL_NAMES.find((each) => each === channel);
  const linked = db.selectFrom("identities").select("account").where("channel", "=", channel);
  const account = (name && entry[name]) || (await linked.where("person", "=", person).executeTakeFirst())?.account;
  return account && asPlatformWrites(channel, plainName(account));
}

function asPlatformWrites(channel: string, account: string): string {
  return channel === "slack" ? account.toUpperCase() : account;
}

/** For what answers no message in particular: a private address of the person's, on a channel that works. */
export async function findPerson(
  tx: Tx,
  person: Person,
  brokenChannel = "",
): Promise<{ address: Address; audience: Audience; person: Person }> {
  const audience = privateTo(person);
  const said = tx.db
    .selectFrom("events")
    .select("address")
    .where("kind", "=", "message")
    .where(sql`sender ->> 'id'`, "=", person.id)
    .orderBy("position", "desc")
    .limit(1);
  const inPrivate = await said
    .where("audience", "=", audience)
    .where(sql`address ->> 'channel'`, "<>", brokenChannel)
    .executeTakeFirst();
  const { addresses, isAlone, isOnApi } = await contactOf(tx, person);
  const known = addresses.filter(({ channel }) => channel !== brokenChannel);
  const anywhere = known.length > 0 ? await said.executeTakeFirst() : undefined;
  const chosen = choosePrivately(inPrivate?.address, anywhere?.address, known, isAlone);
  const { channel, room } = chosen ?? (isOnApi ? CONSOLE : consoleOf(person));
  return { address: { channel, room }, audience, person };
}

/** The owner's token reads all of `api`, so a member's console is another channel. */
export function consoleOf({ id }: Person): Address {
  return id === OWNER.id ? CONSOLE : MEMBERS_CONSOLE;
}

/** From where they last wrote in private, where they last wrote at all, and their addresses in the settings. Nothing stands for the console. Pure. */
export function choosePrivately(
  inPrivate: Address | undefined,
  anywhere: Address | undefined,
  known: Address[],
  isAlone: boolean,
): Address | undefined {
  if (inPrivate && inPrivate.channel !== CONSOLE.channel) return inPrivate;
  if (!anywhere) return isAlone ? undefined : known[0];
  if (anywhere.channel === CONSOLE.channel) return inPrivate;
  return known.find(({ channel }) => channel === anywhere.channel) ?? inPrivate ?? known[0];
}
