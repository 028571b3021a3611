// A delivered branch's pull request: opened once, and rewritten whenever what it should say has changed.

import { sql } from "kysely";
import type { Address } from "../core/authority.ts";
import type { Draft } from "../core/errands.ts";
import type { PullRequest } from "../core/forge.ts";
import { threadAt } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { addressOfPull } from "../core/work.ts";
import { findEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { openErrands, startErrand } from "../work/errands.ts";
import { groupOf, updateWork } from "../work/items.ts";
import { subscribe } from "../work/subscriptions.ts";
import { draftOf } from "./draft.ts";

/** Returns whether the forge is still to answer. */
export async function publish(tx: Tx, work: Work): Promise<boolean> {
  const { repo, delivered, pull } = work;
  if (!repo?.forge || !delivered || work.start.kind === "pull") return false;
  if ((await openErrands(tx, work, "publish")).length > 0) return true;
  if (pull && pull.state !== "open" && pull.head === delivered.head) return false;
  // The go on the commit was also the go on these words.
  if (work.tainted && work.approvedCommit !== delivered.commit) return false;

  const description = work.description ?? {
    title: work.title,
    background: "",
    changes: work.result ?? "",
    verification: "",
  };
  const linked = (await groupOf(tx, work)).flatMap((other) => (other !== work && other.pull ? other.pull.url : []));
  const draft = draftOf(work, description, linked, await issueFixedBy(tx, work));
  if (pull?.state === "open" && pull.draft?.title === draft.title && pull.draft.text === draft.text) return false;
  if (work.result !== null) await updateWork(tx, work, { description });
  await startErrand(tx, work, { kind: "publish", on: repo.forge, draft });
  return true;
}

/** Only a guess has proven its fix, and only an issue's own text says what the issue is about. */
async function issueFixedBy(tx: Tx, { guess, origin, repo }: Work): Promise<string | undefined> {
  const event = guess ? await findEvent(tx, origin.event) : undefined;
  if (!event || event.address.channel !== repo?.forge?.channel || event.address.room !== repo.forge.room)
    return undefined;
  const { thread } = event.address;
  return event.url?.endsWith(`/issues/${thread}`) ? thread : undefined;
}

/** The work now has this pull request, and hears what happens there. */
export async function attachPull(tx: Tx, work: Work, found: PullRequest, draft: Draft | null): Promise<void> {
  const { author: _, hasConflicts: __, ...pull } = found;
  // A forge takes a moment to notice a push.
  const head = work.delivered?.head ?? pull.head;
  await updateWork(tx, work, { pull: { ...pull, head, draft, formerHeads: work.pull?.formerHeads ?? [] } });
  await subscribe(tx, work, threadAt(addressOfPull(work, pull)));
  tx.signal("pulls");
}

export async function moveHead(tx: Tx, work: Work, head: string): Promise<void> {
  const { pull } = work;
  if (pull?.state !== "open" || pull.head === head) return;
  await updateWork(tx, work, { pull: { ...pull, head, formerHeads: [...pull.formerHeads, pull.head] } });
}

/** With `on`, only those in that repository. With `orClosedSince`, also those that may yet be reopened. */
export async function workWithOpenPulls(
  { db }: Tx,
  { on, orClosedSince = Infinity }: { on?: Address; orClosedSince?: number },
): Promise<Pick<Work, "id" | "repo" | "pull" | "troubles">[]> {
  const all = await db
    .selectFrom("work")
    .select(["id", "repo", "pull", "troubles"])
    .where(sql<boolean>`pull ->> 'state' in ('open', 'closed')`)
    .where("intent", "=", "execute")
    .orderBy("seq")
    .execute();
  return all
    .filter(({ pull }) => pull?.state === "open" || (pull?.closedAt ?? 0) > orClosedSince)
    .filter(({ repo }) => !on || (repo?.forge?.channel === on.channel && repo.forge.room === on.room));
}
