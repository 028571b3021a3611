// What passes between people and Drover.
import type { Address, Audience, Origin, Person } from "./authority.ts";
import type { DecisionId, EventId, Id, NoticeId, RuleId, WorkId } from "./ids.ts";
import type { Needs } from "./repos.ts";

export interface Event {
  id: EventId;
  /** The channel's own name for it, which makes a redelivery harmless. */
  key: string | null;
  address: Address;
  sender: Person;
  audience: Audience;
  tainted: boolean;
  text: string;
  /** The sender says go in advance to the work that this starts. */
  go: boolean;
  /** `command` is a plain word, such as "go" or "stop", that code acts on with no model. */
  verdict: "request" | "command";
  reason: string;
}

export interface Attachment {
  id: Id<"fil">;
  name: string;
  bytes: number;
  content: Uint8Array;
  audience: Audience;
  /** Null until the message that it is for has been sent. */
  event: EventId | null;
}

export function originOf(event: Event): Origin {
  return { event: event.id, person: event.sender, address: event.address, audience: event.audience };
}

export type NoticeKind = "acceptance" | "decision" | "blocked" | "failure" | "abandoned" | "answer";

export interface Notice {
  id: NoticeId;
  kind: NoticeKind;
  text: string;
  /** The whole notice, when `text` shows only its start. */
  details: string | null;
  address: Address;
  audience: Audience;
  replyTo: EventId | null;
  work: WorkId | null;
  decision: DecisionId | null;
  /** `sending` is stored first, so that after a crash the outbox knows that the outcome is unknown. */
  state: "pending" | "sending" | "resending" | "sent";
}

export type Subject =
  /** With a commit, the go is for that commit alone. */
  | { kind: "delivery"; commit?: string }
  | { kind: "question" }
  | { kind: "network"; host: string }
  | { kind: "cap"; scope: string; limit: Amount; ceiling: Amount }
  | { kind: "rule"; repo: string }
  | { kind: "needs"; repo: string; needs: Needs };

export interface Decision {
  id: DecisionId;
  /** What a person types in "go 3". An ordinary delivery has its work item's number. */
  number: number;
  subject: Subject;
  person: string;
  audience: Audience;
  work: WorkId | null;
  text: string;
  options: string[];
  state: "open" | "answered" | "withdrawn";
  answer: string | null;
  closedAt: Date | null;
  /** The message that answered it, if one did. */
  answeredIn: EventId | null;
}

export interface StandingRule {
  id: RuleId;
  /** The repository's path, since two repositories may share a name. */
  repo: string;
  /** A host that Workers may reach, or null for "always go". */
  host: string | null;
  decision: DecisionId;
}

export interface Amount {
  usd: number;
  tokens: number;
}
