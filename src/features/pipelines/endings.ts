// What the later stages made of a result, as code vouches for it. Pure.

import { clip, lines, listed, oneLine } from "../../core/text.ts";
import { ARCHITECT, CRITIC } from "./definitions.ts";
import type { Pipeline } from "./state.ts";
import { titleOfRole } from "./state.ts";

const OBJECTION_SHOWN = 400;

export function describeReviews(pipeline: Pipeline): string {
  const { stages, endings, independence } = pipeline;
  const lastWriter = stages.findLastIndex(({ writes }) => writes);
  const reviewers =
    lastWriter === -1 || !pipeline.isOver
      ? []
      : stages.slice(lastWriter + 1).map(({ role }) => `the ${titleOfRole(role)}`);
  const rounds = endings.filter(({ role }) => role === CRITIC);
  const verdict = rounds.at(-1)?.passed
    ? "The proposal survived an adversarial review, and is recommended."
    : "The proposal did NOT survive an adversarial review, and is not recommended.";
  return lines(
    reviewers.length > 0 && `Passed by ${listed(reviewers)}.`,
    rounds.length > 0 && `${verdict} ${independence ?? ""}`.trim(),
    ...rounds
      .slice(-3)
      .map(
        ({ passed, text }) =>
          `- ${passed ? "Its critic's last word" : "Objection"}: ${clip(oneLine(text), OBJECTION_SHOWN)}`,
      ),
  );
}

/** The latest, if the adversarial review has let it stand. */
export function survivingProposal({ endings }: Pick<Pipeline, "endings">): string | undefined {
  const [proposal, review] = endings.filter(({ role }) => role === ARCHITECT || role === CRITIC).slice(-2);
  return proposal?.role === ARCHITECT && review?.role === CRITIC && review.passed ? proposal.text : undefined;
}
