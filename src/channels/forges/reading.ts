// Reads from the API what has been said in a thread, or what is new in a repository.

import { z } from "zod";
import type { RoomAddress } from "../../core/authority.ts";
import type { Arrival } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import type { IssueFilter } from "../../core/forge.ts";
import { repoPath, threadPath } from "./addresses.ts";
import { unless } from "./api.ts";
import { commentMessage, issueMessage, oldestFirst, type Scene, sceneOf } from "./arrivals.ts";
import { checkArrival, defaultHead } from "./checks.ts";
import type { Dialect, Memory } from "./dialect.ts";
import type { Self } from "./identity.ts";
import { Comment, Issue, Repository, SortedIssue, Text } from "./shapes.ts";

const MOST_OPEN_ISSUES = 5000;
const TYPO_WITHIN_MS = 60_000;
const UNKNOWN_EDITOR = { id: "", name: "an unknown editor" };

// Gitea leaves the first empty on a pull request.
const ListedComment = Comment.extend({ issue_url: Text, pull_request_url: Text });

export interface News {
  arrivals: Arrival[];
  /** Nothing at all has changed, not even what makes no arrival. */
  isQuiet: boolean;
  /** The length of the longest list that was read. */
  listed: number;
}

export async function readScene({ name, api }: Dialect, room: string, self: Self): Promise<Scene> {
  return sceneOf(name, room, await api.get(repoPath(room), Repository), self);
}

export async function readHistory(
  dialect: Dialect,
  scene: Scene,
  address: RoomAddress,
  limit: number,
): Promise<Arrival[]> {
  const { api } = dialect;
  if (address.thread === undefined) {
    const latest = await api.all(`${repoPath(scene.room)}/issues`, Issue.array(), { state: "all" }, limit);
    return latest.toSorted(byNumber).map((issue) => issueMessage(scene, issue));
  }
  const issue = await api.get(threadPath(address), Issue);
  const comments = await api.all(`${threadPath(address)}/comments`, Comment.array());
  const rest = oldestFirst([
    ...comments.map((comment) => commentMessage(scene, issue.number, comment)),
    ...(await reviewsOf(dialect, scene, issue)),
  ]);
  return [issueMessage(scene, issue), ...rest.slice(Math.max(0, rest.length - limit + 1))];
}

/** The forges differ in how a query names these, and Gitea ignores a name that it does not know. */
export async function readOpenIssues(
  { api }: Dialect,
  scene: Scene,
  { label, milestone }: IssueFilter,
): Promise<Arrival[]> {
  const open = await api.all(
    `${repoPath(scene.room)}/issues`,
    SortedIssue.array(),
    { state: "open" },
    MOST_OPEN_ISSUES + 1,
  );
  if (open.length > MOST_OPEN_ISSUES)
    throw new Refusal(
      "too_large",
      `${scene.room} has over ${MOST_OPEN_ISSUES} open issues and pull requests. Ask for the issues' numbers.`,
    );
  const isAmong = (wanted: string | undefined, names: (string | undefined)[]): boolean =>
    !wanted || names.some((name) => name?.toLowerCase() === wanted.toLowerCase());
  return open
    .filter((issue) => !issue.pull_request && isAmong(milestone, [issue.milestone?.title]))
    .filter(({ labels }) => isAmong(label, labels?.map(({ name }) => name) ?? []))
    .toSorted(byNumber)
    .map((issue) => issueMessage(scene, issue));
}

/** The lists are asked for from `listedSince`, and what they hold from before `since` is passed over. */
export async function readNews(
  dialect: Dialect,
  scene: Scene,
  { since, listedSince }: Record<"since" | "listedSince", Date>,
  memory: Memory,
): Promise<News> {
  const { api } = dialect;
  const issues = `${repoPath(scene.room)}/issues`;
  // GitHub's `since` is documented as "after", so a second earlier loses nothing.
  const query = { since: new Date(listedSince.getTime() - 1000).toISOString().replace(/\.\d+/, "") };
  // Comments first: then the issue of each one is surely in the second list.
  const allComments = await api.all(`${issues}/comments`, z.array(ListedComment), query);
  const allIssues = await api.all(issues, Issue.array(), { state: "all", ...query });
  const isNew = ({ updated_at }: { updated_at: Date }): boolean => updated_at.getTime() >= since.getTime() - 1000;
  const comments = allComments.filter(isNew);
  const changed = allIssues.filter(isNew).toSorted(byNumber);

  const arrivals = changed.map((issue) => issueMessage(scene, issue));
  for (const comment of comments) {
    const thread = Number((comment.issue_url || comment.pull_request_url).split("/").at(-1));
    arrivals.push(...asPolled(commentMessage(scene, thread, comment), comment));
  }
  for (const issue of changed) {
    // Catching up after downtime can take thousands of requests. What has been read is free the next time.
    await api.requireSpare(issues);
    arrivals.push(...(await reviewsOf(dialect, scene, issue)));
  }
  if (changed.length > 0) arrivals.push(...(await dialect.requests(scene, changed, since, memory)));
  // An empty repository has no branch, and a token need not be allowed to see CI.
  arrivals.push(...(await failuresOnDefaultBranch(dialect, scene).catch(unless(["not_found", "forbidden"], []))));
  arrivals.push(...((await dialect.dequeued?.(scene, since).catch(unless(["not_found", "forbidden"], []))) ?? []));

  const fresh = oldestFirst(arrivals.filter(({ at }) => at && at >= since));
  const isQuiet = fresh.length + changed.length + comments.length === 0;
  return { arrivals: fresh, isQuiet, listed: Math.max(allComments.length, allIssues.length) };
}

async function reviewsOf(dialect: Dialect, scene: Scene, issue: Issue): Promise<Arrival[]> {
  if (!issue.pull_request) return [];
  return (await dialect.reviews(scene, issue.number)).filter(({ what }) => what.kind !== "noise");
}

async function failuresOnDefaultBranch(dialect: Dialect, scene: Scene): Promise<Arrival[]> {
  const commit = await defaultHead(dialect.api, scene);
  const failures = await dialect.ci.failures(scene.room, commit);
  return failures.map((check) => checkArrival(scene, check, { commit, isFork: false, isOnDefaultBranch: true }));
}

function byNumber(one: Issue, other: Issue): number {
  return one.number - other.number;
}

/** Anybody with write access can edit a comment, and no list says who did. Only a quick mend of a typo is taken for its author's. */
function asPolled(said: Arrival, { created_at: written, updated_at: edited }: Comment): Arrival[] {
  if (edited <= written) return [said];
  const what = { kind: "noise", reason: "polling cannot tell who edited it. Write a new comment instead" } as const;
  const edit = {
    ...said,
    key: `${said.key}:polled-edit:${edited.getTime()}`,
    what,
    at: edited,
    sender: UNKNOWN_EDITOR,
  };
  return edited.getTime() - written.getTime() <= TYPO_WITHIN_MS ? [said, edit] : [edit];
}
