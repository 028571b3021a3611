import { z } from "zod";
import type { Api } from "../forges/api.ts";
import { isDrover, type RequestKind } from "../forges/arrivals.ts";
import { checkArrival, checkOfStatus, isDefaultHead } from "../forges/checks.ts";
import type { Delivery, EventReader, Reading } from "../forges/dialect.ts";
import { readPost, sharedEvents } from "../forges/events.ts";
import { Issue, Status, Text, User } from "../forges/shapes.ts";
import { CheckRun, checkOfRun, checkOfWorkflow, isActionsJob, WorkflowRun } from "./checks.ts";
import type { Requests } from "./requests.ts";
import { LineComment, lineMessage, Review, reviewOf } from "./reviews.ts";

const JOB_IS_NO_NEWS = "a job's result comes with its workflow run";

const RequestEvent = z.object({ assignee: User, requested_reviewer: User });
const ReviewEvent = z.object({ pull_request: Issue, review: Review });
const LineEvent = z.object({ pull_request: z.object({ number: z.int() }), comment: LineComment });
const CheckRunEvent = z.object({
  check_run: CheckRun.extend({ check_suite: z.object({ head_branch: Text }).nullish() }),
});
const StatusEvent = z.object({ sha: z.string(), branches: z.object({ name: z.string() }).array() });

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
    check_suite: () => "a check suite only sums up its check runs, which come separately",
    workflow_job: () => JOB_IS_NO_NEWS,

    issues(delivery) {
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

    async check_run({ scene, action, payload }) {
      const run = CheckRunEvent.parse(payload).check_run;
      if (action !== "completed") return "the check run has not finished";
      if (isActionsJob(run)) return JOB_IS_NO_NEWS;
      const branch = run.check_suite?.head_branch;
      // A fork's branch can have the default branch's name, and the payload does not say whose it is.
      const isOnDefaultBranch = branch === scene.defaultBranch && (await isDefaultHead(api, scene, run.head_sha));
      return [checkArrival(scene, checkOfRun(run), { commit: run.head_sha, isFork: !branch, isOnDefaultBranch })];
    },

    workflow_run({ scene, action, payload }) {
      const run = z.object({ workflow_run: WorkflowRun }).parse(payload).workflow_run;
      if (action !== "completed") return "the workflow run has not finished";
      const isFork = run.head_repository?.full_name.toLowerCase() !== scene.room;
      const isOnDefaultBranch = !isFork && run.head_branch === scene.defaultBranch;
      return [checkArrival(scene, checkOfWorkflow(run), { commit: run.head_sha, isFork, isOnDefaultBranch })];
    },

    status({ scene, payload }) {
      // These are the repository's own branches that hold the commit.
      const { sha: commit, branches } = StatusEvent.parse(payload);
      const isOnDefaultBranch = branches.some(({ name }) => name === scene.defaultBranch);
      const check = checkOfStatus(Status.parse(payload));
      return [checkArrival(scene, check, { commit, isFork: branches.length === 0, isOnDefaultBranch })];
    },
  };
}

function hasNewBody(payload: unknown): boolean {
  return z.object({ changes: z.object({ body: z.object({}) }) }).safeParse(payload).success;
}
