// A recurring job with nothing to say says nothing. A failure, a question or a delivery is never nothing. Pure.

import type { Report, Work } from "../core/work.ts";

export const IF_NOTHING =
  "(This recurs. If it calls for no work and there is nothing that they need to know, answer with the one word `nothing`, and no call.)";

/** A recurring timer started it, and its requester has said nothing about it since. */
export function isRoutine({ origin, heardAt }: Pick<Work, "origin" | "heardAt">): boolean {
  return origin.isRoutine === true && heardAt === null;
}

export function saysNothing({ kind, text }: Pick<Report, "kind" | "text">): boolean {
  return isResult(kind) && /^\W*nothing\W*$/i.test(text);
}

export function mayGoUntold(work: Work, { kind }: Pick<Report, "kind">): boolean {
  return isRoutine(work) && isResult(kind) && work.change.delivered === null;
}

function isResult(kind: Report["kind"]): boolean {
  return kind === "done" || kind === "answer";
}
