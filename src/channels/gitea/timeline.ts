// Reviews, assignments, labels and review requests, of which only an issue's timeline has the whole story.
import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import { repoPath } from "../forges/addresses.ts";
import type { Api, Query } from "../forges/api.ts";
import {
  commentMessage,
  isDrover,
  isGivenByLabel,
  type RequestKind,
  requestMessage,
  reviewArrival,
  type Scene,
  type Verdict,
} from "../forges/arrivals.ts";
import { onLines } from "../forges/line-comments.ts";
import { Comment, type Issue, Label, Text, Time, User, Written } from "../forges/shapes.ts";

// Drafts and requests for a review are listed as reviews too, with other states.
const VERDICTS: Record<string, Verdict> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes-requested",
  COMMENT: "commented",
};
const REQUESTS: Record<string, RequestKind> = {
  assignees: "assigned",
  review_request: "review_requested",
  label: "labeled",
};

const Entry = z.object({
  id: z.number(),
  type: z.string(),
  user: User,
  created_at: Time,
  review_id: z.number().optional(),
  assignee: User,
  label: Label,
  /** Of a label: "1" if it was added. */
  body: Text,
  removed_assignee: z.boolean().optional(),
});
// An empty timeline is null, and so is an entry that Gitea cannot load.
const Timeline = Entry.nullable()
  .array()
  .nullable()
  .transform((entries) => entries?.filter((entry) => entry !== null) ?? []);

const Review = Written.extend({ id: z.number(), state: z.string(), comments_count: z.number(), submitted_at: Time });
const LineComment = Comment.extend({
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
  diff_hunk: Text,
});

export async function readReviews(api: Api, scene: Scene, number: number): Promise<Arrival[]> {
  const path = `${repoPath(scene.room)}/pulls/${number}/reviews`;
  const reviews = await api.all(path, Review.array());
  const timeline = reviews.length > 0 ? await readTimeline(api, scene, number) : [];
  const arrivals: Arrival[] = [];
  for (const review of reviews) {
    const verdict = VERDICTS[review.state];
    if (!verdict) continue;
    // `submitted_at` is really when its first draft comment was written.
    const submission = timeline.find(({ type, review_id }) => type === "review" && review_id === review.id);
    const at = submission?.created_at ?? review.submitted_at;
    arrivals.push(reviewArrival(scene, number, review, verdict, at));

    if (review.comments_count === 0) continue;
    const comments = await api.get(`${path}/${review.id}/comments`, LineComment.array());
    const threads = new Map<string, string[]>();
    for (const comment of comments.toSorted((one, other) => one.id - other.id)) {
      const { id, path, position, original_position: oldPosition, diff_hunk: hunk } = comment;
      const thread = `${position} ${oldPosition} ${path}`;
      const earlier = threads.get(thread) ?? [];
      threads.set(thread, [...earlier, `comment:${id}`]);
      const place = { path, hunk, last: { number: position || oldPosition, isOld: !position } };
      const said = onLines(commentMessage(scene, number, comment), place, { review: `review:${review.id}`, earlier });
      // A reply joins the review that it answers, however old that is.
      arrivals.push({ ...said, at: new Date(Math.max(comment.created_at.getTime(), at.getTime())) });
    }
  }
  return arrivals;
}

export async function readRequests(
  api: Api,
  scene: Scene,
  changed: Issue[],
  since: Date,
  label?: string,
): Promise<Arrival[]> {
  const arrivals: Arrival[] = [];
  for (const issue of changed) {
    for (const entry of await readTimeline(api, scene, issue.number, { since: since.toISOString() })) {
      const kind = REQUESTS[entry.type];
      const isForDrover =
        kind === "labeled"
          ? entry.body === "1" && isGivenByLabel(issue, entry.label, label)
          : !entry.removed_assignee && isDrover(scene, entry.assignee);
      if (!kind || !isForDrover) continue;
      const key = `${kind}:${entry.id}`;
      arrivals.push(requestMessage(scene, { key, kind, issue, by: entry.user, at: entry.created_at }));
    }
  }
  return arrivals;
}

/** Asked for no page, Gitea gives it whole. Its pages have no total, and can be empty before the end. */
function readTimeline(api: Api, scene: Scene, number: number, query?: Query): Promise<z.infer<typeof Timeline>> {
  return api.get(`${repoPath(scene.room)}/issues/${number}/timeline`, Timeline, query);
}
