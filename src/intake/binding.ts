// Which decisions a plain word answers. Pure.
import type { Decision } from "../core/messages.ts";
import { lines } from "../core/text.ts";
import type { Command } from "./commands.ts";

export type Binding =
  | { verdict: "answer"; decisions: Decision[] }
  | { verdict: "ask"; text: string }
  /** It is ordinary conversation. */
  | { verdict: "route" };

export interface Situation {
  open: Decision[];
  /** The last thing that Drover said was a question of the Router's own, which a "yes" may well be answering. */
  routerAsked: boolean;
}

export function bind({ word, which }: Command & { kind: "answer" }, { open, routerAsked }: Situation): Binding {
  if (which === "all") {
    // Money, hosts, rules and exact commits each take an answer of their own.
    const decisions = open.filter(({ subject }) => subject.kind === "delivery" && !subject.commit);
    return decisions.length > 0
      ? { verdict: "answer", decisions }
      : ask("No work is waiting for an ordinary go.", open);
  }
  if (which !== "only") {
    const missing = which.find((number) => !open.some((decision) => decision.number === number));
    if (missing !== undefined) return ask(`There is no open decision ${missing}.`, open);
    return { verdict: "answer", decisions: open.filter((decision) => which.includes(decision.number)) };
  }
  if (open.length === 0 || (routerAsked && word !== "go")) return { verdict: "route" };
  if (open.length === 1) return { verdict: "answer", decisions: open };
  return ask(`Which one? Say "${word}" and its number, or "go all" for every delivery.`, open);
}

function ask(lead: string, open: Decision[]): Binding {
  return {
    verdict: "ask",
    text: lines(lead, ...open.map(({ number, text }) => `- ${number}: ${text.split("\n")[0]}`)),
  };
}
