// Who may order what, and who may read what. Models are assumed to obey whatever they last read.
import type { EventId, ReportId, WorkId } from "./ids.ts";

export type Trust = "owner" | "member" | "source" | "outsider";

export interface Person {
  id: string;
  trust: Trust;
}

/** The owner's id never changes, so renaming them in the settings hides nothing from them. */
export const OWNER: Person = { id: "owner", trust: "owner" };

/** Whoever can read a reply address. */
export type Audience = "public" | "team" | `room:${string}` | `person:${string}`;

export interface Address {
  channel: string;
  room?: string;
  thread?: string;
}

/** Where an answer goes. It is fixed when the event arrives, and inherited by all that follows from it. */
export interface Origin {
  event: EventId;
  person: Person;
  address: Address;
  audience: Audience;
}

/** What an acting tool call cites, and so the authority that it has. */
export type Cause = { origin: Origin; tainted: boolean } & (
  | { kind: "event"; id: EventId; go: boolean }
  | { kind: "report"; id: ReportId; work: WorkId }
);

export type Act = { kind: "reply" | "start" | "configure" } | { kind: "steer" | "stop"; work: WorkId };

export type Permission = { allowed: true } | { allowed: false; reason: string };

export function privateTo(person: Person): Audience {
  return `person:${person.id}`;
}

/** The audiences whose objects may be shown to this one. */
export function readableBy(audience: Audience): Audience[] {
  return audience === "public" ? ["public"] : ["public", "team", audience];
}

export function mayAct(cause: Cause, act: Act): Permission {
  const { trust } = cause.origin.person;
  if (trust !== "owner" && trust !== "member") return refuse("only the owner and members give orders");
  if (act.kind === "reply" || act.kind === "start") return { allowed: true };
  if (cause.tainted) return refuse("text from an outsider allows only a reply or new work");
  if (act.kind === "configure") {
    return cause.kind === "event" && trust === "owner" ? { allowed: true } : refuse("that needs the owner's message");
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
