// Who may order what, and who may read what. Models are assumed to obey whatever they last read.
import type { EventId, ReportId, WorkId } from "./ids.ts";

export type Trust = "owner" | "member" | "source" | "outsider";

export interface Person {
  id: string;
  trust: Trust;
}

/** The owner's id never changes, so renaming them in the settings hides nothing from them. */
export const OWNER: Person = { id: "owner", trust: "owner" };

/** The sender of Drover's own posts when they come back. They may repeat an outsider, so they count as one's. */
export const DROVER: Person = { id: ":drover", trust: "outsider" };

/** Whoever can read a reply address. */
export type Audience = "public" | "team" | `room:${string}` | `person:${string}`;

export interface Address {
  channel: string;
  room?: string;
  thread?: string;
}

export type RoomAddress = Address & { room: string };

/** Whoever holds the owner's token, which acts for the whole `api` channel too. The owner's browser does not. */
export const OWNER_BY_API = "owner-by-api";

export type Reader = Audience | typeof OWNER_BY_API;

/** Where an answer goes. It is fixed when the event arrives, and inherited by all that follows from it. */
export interface Origin {
  event: EventId;
  person: Person;
  address: Address;
  audience: Audience;
  /** It comes of a recurring timer, so nobody is waiting for an answer. */
  isRoutine?: boolean;
  /** A model wrote it in the person's name, so no go that they have given covers it. */
  isRelayed?: boolean;
}

/** What an acting tool call cites, and so the authority that it has. */
export type Cause = { origin: Origin; tainted: boolean } & (
  | { kind: "event"; id: EventId; go: boolean; isTimer: boolean }
  | { kind: "report"; id: ReportId; work: WorkId }
);

export type Act =
  | { kind: "reply" | "start" | "propose" | "schedule" | "remember" | "configure" }
  | { kind: "steer" | "stop"; work: WorkId };

export type Permission = { allowed: true } | { allowed: false; reason: string };

/** Of somebody who is known to be on the team. */
export function personWithId(id: string): Person {
  return id === OWNER.id ? OWNER : { id, trust: "member" };
}

export function privateTo(person: Pick<Person, "id">): Audience {
  return `person:${person.id}`;
}

/** Where a model speaks in a person's name. They read along, and it reads none of their other private matters. */
export function relayOf(person: string): Audience {
  return `room:relay:${person}`;
}

/** The audiences whose objects may be shown to this one. */
export function readableBy(reader: Reader): Audience[] {
  if (reader === "public") return ["public"];
  const person = personBehind(reader);
  return ["public", "team", ...(person ? ([`person:${person}`, relayOf(person)] as const) : [reader as Audience])];
}

/** The one person who is reading, if it is only one. */
export function personBehind(reader: Reader): string | undefined {
  return reader === OWNER_BY_API ? OWNER.id : /^person:(.+)/.exec(reader)?.[1];
}

/** What somebody said or ordered in a private room stays theirs to see elsewhere. */
export function mayRead(reader: Reader, audience: Audience, from?: Pick<Origin, "person" | "address">): boolean {
  if (readableBy(reader).includes(audience)) return true;
  return (
    from !== undefined &&
    (from.person.id === personBehind(reader) || (reader === OWNER_BY_API && from.address.channel === "api"))
  );
}

export function givesOrders({ trust }: Pick<Person, "trust">): boolean {
  return trust === "owner" || trust === "member";
}

export function mayAct(cause: Cause, act: Act): Permission {
  const { trust } = cause.origin.person;
  if (!givesOrders(cause.origin.person)) return refuse("only the owner and members give orders");
  if (act.kind === "reply" || act.kind === "start") return { allowed: true };
  // Like tainted work, an action does nothing until a person has said go to its exact words.
  if (act.kind === "propose")
    return cause.kind === "event" ? { allowed: true } : refuse("that needs a person's message");
  if (cause.tainted) return refuse("after reading an outsider's text you may only reply or start work");
  const isPersons = cause.kind === "event" && !cause.isTimer && !cause.origin.isRelayed;
  if (act.kind === "schedule" || act.kind === "remember")
    return isPersons ? { allowed: true } : refuse("that needs a person's message");
  if (act.kind === "configure") {
    if (cause.origin.audience === "public") return refuse("settings are not changed in public");
    return isPersons && trust === "owner" ? { allowed: true } : refuse("that needs the owner's message");
  }
  if (cause.kind === "report" && "work" in act && cause.work !== act.work) {
    return refuse("a report allows steering or stopping only its own work");
  }
  return { allowed: true };
}

export function mayDecide(person: Person, decision: { person: string }): boolean {
  return person.trust === "owner" || (person.trust === "member" && person.id === decision.person);
}

function refuse(reason: string): Permission {
  return { allowed: false, reason };
}
