// All that is particular to a kind of decision stands in one value. Nothing else names a kind.

import type { Person } from "../core/authority.ts";
import type { WorkId } from "../core/ids.ts";
import type { Decision, Subject } from "../core/messages.ts";
import { slot } from "../core/slots.ts";
import type { Tx } from "../store/store.ts";
import type { Choice } from "./choices.ts";

/** The moments in a work item's life at which a decision about it may no longer need an answer. */
export type WorkMoment =
  /** Its Worker has made its last report, or that of its stage. */
  | "reported"
  /** That report was a `done` whose commit has passed its checks. */
  | "checked"
  | "corrected"
  /** Its checked commit is about to be replaced, or no longer on offer, though nobody has corrected it. */
  | "outdated"
  | "resumed"
  /** However that came about. */
  | "ended"
  /** Somebody has ended it, and so wants nothing more of it. It has `ended` too. */
  | "stopped"
  /** Somebody has said stop when it had already ended. */
  | "stopped-late"
  /** Its change has been merged or dropped. */
  | "change-ended";

export type DecisionOf<Details> = Decision & { subject: Subject & Details };

/** What somebody hears back when they answer. */
export interface Receipt {
  reply: string;
  /** The next notice says the same in a moment, so a chat can do without this. */
  isNeedless?: boolean;
  /** It says only that a go was heard, which the results of these work items will say too. */
  receiptFor?: WorkId[];
  /** It says only that the answer was taken as it was meant, so a reaction can stand for it. */
  isPlain?: boolean;
}

export function plainReceipt(reply: string): Receipt {
  return { reply, isPlain: true };
}

export interface DecisionRules<Details> {
  /** Stored with each decision, and shown by the API. */
  name: string;
  /** `person` is for what acts in their name, which not even the owner may answer. */
  mayAnswer: "person-or-owner" | "person" | { anyOf(decision: DecisionOf<Details>): string[] };
  /** None, if it outlives its work. */
  withdrawnWhen: readonly WorkMoment[] | { of(subject: Details): readonly WorkMoment[] };
  /** Whose words its subject may hold. They are struck out when that person is forgotten. */
  holds: "no-words" | "members-words" | "anybodys-words";
  /** The decision is closed by now. */
  onAnswer(tx: Tx, decision: DecisionOf<Details>, choice: Choice, by: Person): Promise<string | Receipt>;
  /** Takes an answer that is no plain word, and leaves the decision open. Without it, such an answer is refused. */
  onWords?(tx: Tx, decision: DecisionOf<Details>, text: string, by: Person): Promise<string>;
  /** Any words answer it, a plain one too. */
  isQuestion?: boolean;
  /** Throws a `Refusal` if this answer cannot be taken. */
  check?(tx: Tx, decision: DecisionOf<Details>, choice: Choice, by: Person): Promise<void>;
  /** "always" takes the owner. */
  isRuleTheOwners?: boolean;
  /** Something was shown to be looked over, so "looks good" answers it. */
  takesPraise?: boolean;
  /** "go all" and a range answer it, once its person has been shown its commit. */
  isAmongAll?(tx: Tx, decision: DecisionOf<Details>): Promise<boolean>;
  /** It is the go on its work, so it may be called by the work's number, and is on the board only once it is asked. */
  isWorksGo?: boolean;
  /** Its Worker may sleep until the answer comes. */
  wakesWorker?: boolean;
  /** For the Router's board, in place of its text. */
  gist?(decision: DecisionOf<Details>): string;
}

export interface DecisionKind<Details = object> extends DecisionRules<Details> {
  subject(details: Details): Subject & Details;
  is(decision: Decision): decision is DecisionOf<Details>;
}

export const decisionKinds = slot<DecisionKind>();

export function decisionKind<Details extends object = object>(rules: DecisionRules<Details>): DecisionKind<Details> {
  return {
    ...rules,
    subject: (details) => ({ ...details, kind: rules.name }),
    is: (decision): decision is DecisionOf<Details> => decision.subject.kind === rules.name,
  };
}

/** Stands in for the kind of a feature that this Drover does not have. */
const UNKNOWN = decisionKind({
  name: "unknown",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["ended"],
  holds: "anybodys-words",
  onAnswer: async () => "Nothing was done, since the feature that asked this is no longer part of Drover.",
});

export function kindOfDecision(tx: Pick<Tx, "registry">, { subject }: Pick<Decision, "subject">): DecisionKind {
  return decisionKinds.in(tx).find(({ name }) => name === subject.kind) ?? UNKNOWN;
}

export function isWithdrawnAt(kind: DecisionKind, subject: Subject, moment: WorkMoment): boolean {
  const { withdrawnWhen } = kind;
  return ("of" in withdrawnWhen ? withdrawnWhen.of(subject) : withdrawnWhen).includes(moment);
}
