// Pull requests that GitHub's merge queue has dropped. The queue runs CI on a commit of its own, so their heads stay green.
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import { clip, oneLine } from "../../core/text.ts";
import { repoPath } from "../forges/addresses.ts";
import { type Api, Objection, objection } from "../forges/api.ts";
import { arrival, type Scene } from "../forges/arrivals.ts";
import { CI } from "../forges/checks.ts";
import { Text, Time } from "../forges/shapes.ts";

const REMEMBERED = 500;
/** For this long after an event, GraphQL's silence about it may be a fault or a delay. */
const TIMELINE_LAG_MS = 2 * 60_000;
/** The schema gives the reason as free text, such as `failed_checks` or `manual`. */
const IS_ABOUT_CI = /fail|time/i;

// The other kinds of item show that a removal is out of date.
const REMOVAL = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      url state headRefOid
      timelineItems(last: 1, itemTypes: [
        REMOVED_FROM_MERGE_QUEUE_EVENT, ADDED_TO_MERGE_QUEUE_EVENT, AUTO_MERGE_DISABLED_EVENT,
        PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT
      ]) {
        nodes { __typename ... on RemovedFromMergeQueueEvent { createdAt reason beforeCommit { oid } } }
      }
    }
  }
}`;

const Item = z.object({
  createdAt: Time.optional(),
  reason: Text,
  beforeCommit: z.object({ oid: z.string() }).nullish(),
});
const Answer = z.object({
  repository: z.object({
    pullRequest: z.object({
      url: z.string(),
      state: z.string(),
      headRefOid: z.string(),
      timelineItems: z.object({ nodes: Item.array() }),
    }),
  }),
});

const IssueEvent = z.object({
  id: z.number(),
  event: z.string(),
  created_at: Time,
  issue: z.object({ number: z.int(), state: z.string() }).nullish(),
});

export interface Removal {
  text: string;
  url: string;
  head: string;
  at: Date;
  failedOn?: string;
}

/** Nothing if the pull request has ended, has changed since or is back in the queue. */
export async function removalOf(api: Api, repo: string, number: number): Promise<Removal | undefined> {
  const [owner, name] = repo.split("/");
  const answer = await api.graphql(repoPath(repo), Answer, REMOVAL, { owner, name, number }).catch(objection(200));
  if (answer instanceof Objection) return undefined;
  const { url, state, headRefOid: head, timelineItems } = answer.repository.pullRequest;
  const [last] = timelineItems.nodes;
  if (state !== "OPEN" || !last?.createdAt) return undefined;
  const reason = clip(oneLine(last.reason), 200).toLowerCase().replaceAll("_", " ") || "no reason given";
  const failedOn = IS_ABOUT_CI.test(reason) ? (last.beforeCommit?.oid ?? head) : undefined;
  return { text: `GitHub's merge queue has dropped it (${reason}).`, url, head, at: last.createdAt, failedOn };
}

export async function dequeuedArrivals(api: Api, scene: Scene, number: number): Promise<Arrival[]> {
  const removal = await removalOf(api, scene.room, number);
  if (!removal) return [];
  const { text, url, head: commit, at, failedOn } = removal;
  const checked = { commit, isFork: false, isOnDefaultBranch: false, dequeued: { failedOn } };
  const what = { kind: "check", name: "The merge queue", hasPassed: false, ...checked } as const;
  return [{ ...arrival(scene, `dequeued:${number}:${at.getTime()}`, what, CI), text, url, at }];
}

export function dequeuedPoller(api: Api): (scene: Scene, since: Date) => Promise<Arrival[]> {
  // Several polls find the same event, and GraphQL has no ETags.
  const known = new LRUCache<number, Arrival[]>({ max: REMEMBERED });
  return async (scene, since) => {
    const arrivals: Arrival[] = [];
    // The newest come first.
    for await (const { id, event, created_at, issue } of api.each(
      `${repoPath(scene.room)}/issues/events`,
      IssueEvent.array(),
    )) {
      if (created_at < since) break;
      if (event !== "removed_from_merge_queue" || issue?.state !== "open") continue;
      const found = known.get(id) ?? (await dequeuedArrivals(api, scene, issue.number));
      if (found.length > 0 || (api.clock?.getTime() ?? 0) - created_at.getTime() > TIMELINE_LAG_MS)
        known.set(id, found);
      arrivals.push(...found);
    }
    return arrivals;
  };
}
