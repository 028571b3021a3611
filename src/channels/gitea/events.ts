// Gitea's webhooks leave out a review's id and line comments, and who was assigned. For those they only ring the poller.
import { z } from "zod";
import type { Api } from "../forges/api.ts";
import { checkArrival, checkOfStatus, isDefaultHead } from "../forges/checks.ts";
import type { Delivery, EventReader, Reading } from "../forges/dialect.ts";
import { sharedEvents } from "../forges/events.ts";
import { Status } from "../forges/shapes.ts";

const Some = z.array(z.unknown()).min(1);
const OpenedAssigned = z.object({
  action: z.literal("opened"),
  issue: z.union([z.object({ assignees: Some }), z.object({ labels: Some })]),
});
const PullComment = z.object({ action: z.literal("created"), is_pull: z.literal(true) });

export function giteaEvents(api: Api): Record<string, EventReader> {
  return {
    ...sharedEvents,
    pull_request_approved: readByPolling,
    pull_request_rejected: readByPolling,
    pull_request_comment: readByPolling,
    workflow_run: () => "the results of Gitea Actions come as commit statuses",
    workflow_job: () => "the results of Gitea Actions come as commit statuses",

    async issues(delivery) {
      if (delivery.action === "assigned" || delivery.action === "label_updated") return readByPolling(delivery);
      // The webhook for a new issue's assignment or label is sent before the API shows the issue.
      if (OpenedAssigned.safeParse(delivery.payload).success) await delivery.catchUp();
      return sharedEvents.issues(delivery);
    },

    pull_request(delivery) {
      const isRequest = delivery.action === "assigned" || delivery.action === "review_requested";
      return isRequest ? readByPolling(delivery) : sharedEvents.pull_request(delivery);
    },

    async issue_comment(delivery) {
      // A reply to a line comment looks like any other comment here. The poll has it under the same key, with its line.
      if (PullComment.safeParse(delivery.payload).success) await delivery.catchUp();
      return sharedEvents.issue_comment(delivery);
    },

    async status({ scene, payload }) {
      const commit = z.object({ sha: z.string() }).parse(payload).sha;
      const check = checkOfStatus(Status.parse(payload));
      const isOnDefaultBranch = check.outcome !== "pending" && (await isDefaultHead(api, scene, commit));
      return [checkArrival(scene, check, { commit, isFork: false, isOnDefaultBranch })];
    },
  };
}

async function readByPolling({ catchUp }: Delivery): Promise<Reading> {
  return (await catchUp()) ? [] : "the webhook lacks the details, which polling fetches if the repository is Drover's";
}
