// Which decisions a plain word answers. Pure.

import type { DecisionId } from "../../core/ids.ts";
import type { Decision } from "../../core/messages.ts";
import { nameOf, type People } from "../../core/team-config.ts";
import { lines } from "../../core/text.ts";
import { isLoose } from "../../decisions/choices.ts";
import { headlineOf } from "../../decisions/decisions.ts";
import type { DecisionKind } from "../../decisions/kinds.ts";
import type { Command } from "./parse.ts";
import { isAll, isIn, type Selection } from "./selection.ts";

export type Binding =
  | { verdict: "answer"; decisions: Decision[]; note?: string }
  | { verdict: "ask"; text: string }
  /** It is ordinary conversation. */
  | { verdict: "route" };

export interface Situation {
  /** The id of the person who speaks. */
  sender: string;
  people: People;
  kindOf(decision: Decision): Pick<DecisionKind, "takesPraise">;
  /** All that they may answer, which for the owner includes other people's. */
  open: Decision[];
  /** Those of them that offer a change of the sender's own, which they have been shown and which is not sensitive. */
  ready: Decision[];
  /** The decision that Drover's last notice in this conversation put. */
  justAsked: DecisionId | null;
  /** Those of them that the message stands under: in the notice that it replies to, or else in its thread. */
  here: Decision[];
  /** It mentions Drover or is a direct message. Otherwise it may well be meant for a colleague. */
  isAddressed: boolean;
  /** It follows straight on something that Drover said to the sender. */
  isReply: boolean;
  /** The last thing that Drover said was a question of the Router's own, which a "yes" may well be answering. */
  routerAsked: boolean;
}

export function bind(command: Command & { kind: "answer" }, situation: Situation): Binding {
  const { word, which } = command;
  const { here, isAddressed, isReply } = situation;
  const isNumbered = which !== "only" && !isAll(which);
  const open = here.length > 0 && (which === "only" || (!isNumbered && !isAddressed)) ? here : situation.open;
  const isClearlyForDrover = isAddressed || isNumbered || (here.length > 0 && (isReply || word === "go"));
  if (!isClearlyForDrover) return { verdict: "route" };
  return which === "only" ? bindBareWord(command, open, situation) : bindSelection(which, open, situation);
}

function bindSelection({ numbers, ranges, except }: Selection, open: Decision[], situation: Situation): Binding {
  // A mistyped exception would let through the very change that was meant to stay.
  const named = [...numbers, ...except.flatMap(([first, last]) => (first === last ? first : []))];
  const missing = named.find((number) => !open.some((decision) => decision.number === number));
  if (missing !== undefined)
    return ask(`There is no open decision ${missing}, so nothing was answered.`, open, situation);
  const wanted = open.filter(({ number }) => !isIn(except, number));
  const decisions = wanted.filter(
    (decision) =>
      numbers.includes(decision.number) || (isIn(ranges, decision.number) && situation.ready.includes(decision)),
  );
  const left = open.filter((decision) => isIn(ranges, decision.number) && !decisions.includes(decision));
  if (decisions.length === 0) return ask("No change of yours there is ready for an ordinary go.", left, situation);
  const note = left.length > 0 ? list("Left open, each to be answered by its number:", left, situation) : undefined;
  return { verdict: "answer", decisions, note };
}

function bindBareWord({ word, choice }: Command & { kind: "answer" }, open: Decision[], situation: Situation): Binding {
  const { here, sender, justAsked, routerAsked } = situation;
  if (open.length === 0 || (routerAsked && word !== "go")) return { verdict: "route" };
  const own = open.filter(({ person }) => person === sender);
  if (isLoose(word)) {
    const under = own.filter(({ id }) => here.length > 0 || id === justAsked);
    if (!under.some((decision) => situation.kindOf(decision).takesPraise)) return { verdict: "route" };
  }
  if (own.length === 1) return { verdict: "answer", decisions: own };
  if (own.length > 1) {
    const forAll = choice === "go" ? ', or "go all" for every change of yours that is ready' : "";
    return ask(`Which one? Say "${choice}" and its number${forAll}.`, own, situation);
  }
  // Somebody else's decision is answered only on purpose: by its number, or right under it.
  if (here.length === 1) return { verdict: "answer", decisions: here };
  if (word !== "go") return { verdict: "route" };
  return ask('Nothing of yours is waiting. To answer for somebody else, say "go" and the number.', open, situation);
}

function ask(lead: string, open: Decision[], situation: Situation): Binding {
  return { verdict: "ask", text: list(lead, open, situation) };
}

function list(lead: string, open: Decision[], { sender, people, justAsked }: Situation): string {
  const whose = ({ person }: Decision): string => (person === sender ? "" : ` (${nameOf(people, person)}'s)`);
  return lines(
    lead,
    ...open
      .toSorted((a, b) => Number(b.id === justAsked) - Number(a.id === justAsked))
      .map((decision) => `- ${decision.number}${whose(decision)}: ${headlineOf(decision)}`),
  );
}
