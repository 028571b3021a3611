// What a person says while reading a diff, in words for a model. Pure.

import type { Remark } from "../../core/api/review-routes.ts";
import { asCode, lines, paragraphs, shortCommit } from "../../core/text.ts";

export function asCorrection(comments: Remark[]): string {
  return paragraphs(
    "I have read your diff. Deal with each of these comments.",
    ...comments.map((comment, index) => lines(`${index + 1}. ${placeOf(comment)}:`, comment.text)),
  );
}

export function placeOf({ commit, place }: Remark): string {
  if (!place) return `On commit ${shortCommit(commit)} as a whole`;
  const { path, line, removedFrom } = place;
  if (!removedFrom) return `On ${asCode(path)}, line ${line} in commit ${shortCommit(commit)}`;
  const former = removedFrom === "base" ? "your base" : `commit ${shortCommit(removedFrom)}`;
  return `On ${asCode(path)}, line ${line} in ${former}, which you have removed`;
}
