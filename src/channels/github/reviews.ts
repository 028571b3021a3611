import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import { shortCommit } from "../../core/text.ts";
import { repoPath } from "../forges/addresses.ts";
import type { Api } from "../forges/api.ts";
import { message, reviewArrival, type Scene, type Verdict } from "../forges/arrivals.ts";
import { type Line, onLines, type Place } from "../forges/line-comments.ts";
import { Comment, Text, Time, Written } from "../forges/shapes.ts";

// Webhooks have the state in lower case, and the API in upper.
const VERDICTS: Record<string, Verdict> = { approved: "approved", changes_requested: "changes-requested" };

/** One that is still a draft has no time. */
export const Review = Written.extend({ id: z.number(), state: z.string(), submitted_at: Time.nullish() });

export const LineComment = Comment.extend({
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  start_line: z.number().nullish(),
  original_start_line: z.number().nullish(),
  side: Text,
  start_side: Text,
  subject_type: Text,
  diff_hunk: Text,
  original_commit_id: Text,
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
});

type LineComment = z.infer<typeof LineComment>;

export function reviewOf(scene: Scene, number: number, review: z.infer<typeof Review>, at: Date): Arrival {
  return reviewArrival(scene, number, review, VERDICTS[review.state.toLowerCase()] ?? "commented", at);
}

/** GitHub says that every reply answers its thread's first comment. The `others` tell what it really follows. */
export function lineMessage(scene: Scene, number: number, comment: LineComment, others: LineComment[] = []): Arrival {
  const { id, in_reply_to_id: first, pull_request_review_id: review } = comment;
  const between = others.filter((other) => other.in_reply_to_id === first && other.id < id).map((other) => other.id);
  return onLines(message(scene, `line:${id}`, number, comment, comment.created_at), placeOf(comment), {
    review: review ? `review:${review}` : undefined,
    thread: `line:${first ?? id}`,
    earlier: first ? [first, ...between].map((each) => `line:${each}`) : [],
  });
}

function placeOf(comment: LineComment): Place {
  const { path, diff_hunk: hunk } = comment;
  if (comment.subject_type === "file") return { path, hunk };
  const at = (number: number | null | undefined, side: string): Line | undefined =>
    number ? { number, isOld: side === "LEFT" } : undefined;
  // `line` is null once later commits have changed that line.
  const [first, last] = comment.line
    ? [comment.start_line, comment.line]
    : [comment.original_start_line, comment.original_line];
  const outdatedAt = comment.line ? undefined : shortCommit(comment.original_commit_id);
  return { path, hunk, outdatedAt, first: at(first, comment.start_side), last: at(last, comment.side) };
}

export async function readReviews(api: Api, scene: Scene, number: number): Promise<Arrival[]> {
  const pull = `${repoPath(scene.room)}/pulls/${number}`;
  const comments = await api.all(`${pull}/comments`, LineComment.array());
  const reviews = await api.all(`${pull}/reviews`, Review.array());

  const arrivals = reviews.flatMap((review) =>
    review.submitted_at ? [reviewOf(scene, number, review, review.submitted_at)] : [],
  );
  for (const comment of comments) {
    const review = reviews.find(({ id }) => id === comment.pull_request_review_id);
    // Drafts show to their own account, which may be Drover's too.
    if (review && !review.submitted_at) continue;
    arrivals.push({ ...lineMessage(scene, number, comment, comments), at: review?.submitted_at ?? comment.created_at });
  }
  return arrivals;
}
