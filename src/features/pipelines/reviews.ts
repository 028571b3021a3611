// What the later stages made of a result, as code vouches for it. Pure.

import { CRITIC, titleOfRole } from "../../core/pipelines.ts";
import { clip, lines, listed, oneLine } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";

const OBJECTION_SHOWN = 400;

export function describeReviews({ pipeline }: Pick<Work, "pipeline">): string {
  if (!pipeline) return "";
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
