import { z } from "zod";
import type { Api } from "../forges/api.ts";
import { isDrover, isGivenByLabel, type RequestKind } from "../forges/arrivals.ts";
import type { Delivery, EventReader, Reading } from "../forges/dialect.ts";
import { readPost, sharedEvents } from "../forges/events.ts";
import { Issue, Label, User } from "../forges/shapes.ts";
import { ciEvents } from "./ci-events.ts";
import type { Requests } from "./requests.ts";
import { LineComment, lineMessage, Review, reviewOf } from "./reviews.ts";

const RequestEvent = z.object({ assignee: User, requested_reviewer: User });
const LabelEvent = z.object({ issue: Issue, label: Label });
const ReviewEvent = z.object({ pull_request: Issue, review: Review });
const LineEvent = z.object({ pull_request: z.object({ number: z.int() }), comment: LineComment });

export function githubEvents(api: Api, requests: Requests): Record<string, EventReader> {
  async function readRequest(delivery: Delivery, kind: RequestKind, issue: Issue): Promise<Reading> {
    const { scene, sender, payload, memory } = delivery;
    const { assignee, requested_reviewer } = RequestEvent.parse(payload);
    if (!scene.self.login) return "Drover's account is not known yet, so polling will tell whether it was meant";
    if (!isDrover(scene, kind === "assigned" ? assignee : requested_reviewer)) {
      return `${kind === "assigned" ? "the assignment" : "the review request"} is not for an account of Drover's own`;
    }
    return [await requests.arrival(scene, { kind, issue, by: sender, at: issue.updated_at }, memory)];
  }

  return {
    ...sharedEvents,
    ...ciEvents(api),

    async issues(delivery) {
      if (delivery.action === "labeled") {
        const { scene, sender, payload, memory } = delivery;
        const { issue, label } = LabelEvent.parse(payload);
        if (isGivenByLabel(issue, label, requests.label))
          return [await requests.arrival(scene, { kind: "labeled", issue, by: sender, at: issue.updated_at }, memory)];
      }
      if (delivery.action !== "assigned") return sharedEvents.issues(delivery);
      return readRequest(delivery, "assigned", z.object({ issue: Issue }).parse(delivery.payload).issue);
    },

    pull_request(delivery) {
      const { action, payload } = delivery;
      if (action !== "assigned" && action !== "review_requested") return sharedEvents.pull_request(delivery);
      return readRequest(delivery, action, z.object({ pull_request: Issue }).parse(payload).pull_request);
    },

    // A review and each of its line comments have a webhook of their own. A poll stores them all at once, under the
    // same keys, so that a Worker hears the whole review and answers it once.
    async pull_request_review(delivery) {
      const { pull_request: pull, review } = ReviewEvent.parse(delivery.payload);
      if (delivery.action === "submitted") await delivery.catchUp();
      // Submitting a review also sends an edit, in which nothing has changed.
      if (delivery.action === "edited" && !hasNewBody(delivery.payload)) return "the review's text has not changed";
      const said = reviewOf(delivery.scene, pull.number, review, review.submitted_at ?? pull.updated_at);
      return readPost(delivery, "a review", said, pull.updated_at);
    },

    async pull_request_review_comment(delivery) {
      const { pull_request: pull, comment } = LineEvent.parse(delivery.payload);
      if (delivery.action === "created") await delivery.catchUp();
      return readPost(delivery, "a comment", lineMessage(delivery.scene, pull.number, comment), comment.updated_at);
    },
  };
}

function hasNewBody(payload: unknown): boolean {
  return z.object({ changes: z.object({ body: z.object({}) }) }).safeParse(payload).success;
}
