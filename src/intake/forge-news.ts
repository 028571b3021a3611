// A forge's news of pushes, checks, conflicts and merges goes to the work whose pull request it is about.

import { retryWaiting } from "../changes/landing/forge.ts";
import { workWithOpenPulls } from "../changes/publishing.ts";
import { takeConflict, takeEnding, takeFailure } from "../changes/pull-news.ts";
import { takeVerdict } from "../changes/review/verdicts.ts";
import type { ForgeNews } from "../core/forge.ts";
import type { ThreadId } from "../core/ids.ts";
import type { Event, Judgement } from "../core/messages.ts";
import { threadAt } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { addressOfPull } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { subscribersOf } from "../work/subscriptions.ts";
import { leaveHints } from "./hints.ts";
import { takeRedDefault } from "./red-default.ts";

const NOT_OURS: Judgement = { verdict: "ignore", reason: "no Worker is subscribed to it" };

/** Returns its verdict. */
export async function takeForgeNews(
  tx: Tx,
  event: Event,
  news: Exclude<ForgeNews, { kind: "review" }>,
): Promise<Judgement> {
  if (event.isShadow) return { verdict: "ignore", reason: "its repository is in shadow mode" };
  switch (news.kind) {
    case "push":
      tx.signal("pulls");
      await retryWaiting(tx, event.address);
      return { verdict: "ignore", reason: "a push asks for nothing; Drover's pull requests are checked for conflicts" };
    case "merged":
    case "closed": {
      const subscribers = await subscribersOf(tx, event.thread);
      // A former member's work is subscribed to nothing, and must still end with its pull request.
      const others = (await workWithOpenPulls(tx, { on: event.address })).filter(
        ({ id }) => !subscribers.some((work) => work.id === id),
      );
      const own = [...subscribers, ...(await Promise.all(others.map(({ id }) => getWork(tx, id))))].filter(
        (work) => threadOfPull(work) === event.thread,
      );
      for (const work of own) await takeEnding(tx, work, news.kind);
      return own.length > 0 ? { verdict: "passed", reason: `a Worker's pull request was ${news.kind}` } : NOT_OURS;
    }
    case "conflict":
      await retryWaiting(tx, event.address, news.commit);
      return passTrouble(tx, event, news.commit, (work) => takeConflict(tx, work, news.commit));
    case "check": {
      if (news.hasPassed || news.dequeued) await retryWaiting(tx, event.address, news.commit);
      if (news.hasPassed && news.isOnDefaultBranch)
        await leaveHints(tx, [{ event: event.id, title: news.name, about: "green-ci" }]);
      if (news.hasPassed) return { verdict: "ignore", reason: "a check that passed" };
      if (news.dequeued && !news.dequeued.failedOn)
        return { verdict: "ignore", reason: "it has left the merge queue, and no check has failed" };
      if (news.isFork) return { verdict: "ignore", reason: "CI on a fork" };
      const reported = { name: news.name, url: event.url ?? undefined, log: event.text };
      const judgement = await passTrouble(tx, event, news.commit, (work) =>
        takeFailure(tx, work, news.commit, reported, news.dequeued?.failedOn),
      );
      if (judgement !== NOT_OURS || !news.isOnDefaultBranch) return judgement;
      return takeRedDefault(tx, event, news.commit, news.name);
    }
  }
}

/** Its text is admitted like any other message. */
export async function takeReview(
  tx: Tx,
  event: Event,
  verdict: Extract<ForgeNews, { kind: "review" }>["verdict"],
): Promise<void> {
  if (verdict === "commented" || event.isShadow) return;
  for (const work of await subscribersOf(tx, event.thread))
    if (threadOfPull(work) === event.thread)
      await takeVerdict(tx, work, { by: event.sender, wantsChanges: verdict === "changes-requested", at: +event.at });
}

function threadOfPull(work: Work): ThreadId | null {
  return work.change.pull && threadAt(addressOfPull(work, work.change.pull));
}

async function passTrouble(
  tx: Tx,
  event: Event,
  commit: string,
  take: (work: Work) => Promise<string | undefined>,
): Promise<Judgement> {
  const open = await workWithOpenPulls(tx, { on: event.address });
  const owner =
    open.find(({ pull }) => pull?.head === commit) ?? open.find(({ pull }) => pull?.formerHeads.includes(commit));
  if (!owner) return NOT_OURS;
  const work = await getWork(tx, owner.id);
  const thread = threadOfPull(work);
  if (!thread || !(await subscribersOf(tx, thread)).some(({ id }) => id === work.id)) return NOT_OURS;
  const objection = await take(work);
  return objection
    ? { verdict: "ignore", reason: objection }
    : { verdict: "passed", reason: `it is about the pull request of ${owner.id}` };
}
