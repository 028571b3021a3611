// A delivered branch's pull request: opened once, and rewritten whenever what it should say has changed.

import { sql } from "kysely";
import type { Address } from "../core/authority.ts";
import type { Change } from "../core/changes.ts";
import type { Draft, PullRequest } from "../core/forge.ts";
import { threadAt } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { addressOfPull, OPEN_STATES } from "../core/work.ts";
import { findEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { getRevision } from "../store/work.ts";
import { openErrands, startErrand } from "../work/errands.ts";
import { kindOf } from "../work/kinds.ts";
import { Stacks } from "../work/stacks.ts";
import { subscribe } from "../work/subscriptions.ts";
import { draftOf } from "./draft.ts";
import { describeLinks } from "./libraries.ts";
import { baseBranchOf } from "./stacked-pulls.ts";
import { parentsToLand } from "./stacks.ts";
import { describeChange, setPull } from "./writer.ts";

/** Returns whether the forge is still to answer. */
export async function publish(tx: Tx, work: Work): Promise<boolean> {
  const {
    repo,
    change: { delivered, pull, approvals },
  } = work;
  if (!repo?.forge || !delivered || work.start.kind === "pull") return false;
  if ((await openErrands(tx, work, "publish")).length > 0) return true;
  if (pull && pull.state !== "open" && pull.head === delivered.head) return false;
  // The go on the commit was also the go on these words.
  if (work.tainted && approvals.commit?.commit !== delivered.commit) return false;

  const description = work.change.description ?? {
    title: work.title,
    background: "",
    changes: work.result ?? "",
    verification: "",
  };
  const linked = (await parentsToLand(tx, work)).flatMap(({ change }) => change.pull?.url ?? []);
  const draft = draftOf(
    work,
    delivered.revision ? await getRevision(tx, delivered.revision) : undefined,
    description,
    { parents: linked, libraries: describeLinks(work, await Stacks.under(tx, [work]), "pull request") },
    await (kindOf(tx, work).fixedIssue ?? askedIssue)(tx, work),
  );
  if (pull?.state === "open" && pull.draft?.title === draft.title && pull.draft.text === draft.text) return false;
  if (work.result !== null) await describeChange(tx, work, { description });
  await startErrand(tx, work, {
    kind: "publish",
    on: repo.forge,
    draft: { ...draft, baseBranch: await baseBranchOf(tx, work), before: pull?.draft ?? undefined },
  });
  return true;
}

/** The issue where it was asked for, unless other work has come of that issue too, as in a plan. */
async function askedIssue(tx: Tx, { id, origin, repo, plan }: Work): Promise<string | undefined> {
  const { channel, room, thread } = origin.address;
  if (plan || channel !== repo?.forge?.channel || room !== repo.forge.room) return undefined;
  // Only its link tells an issue from a pull request.
  const link = URL.parse((await findEvent(tx, origin.event))?.url ?? "");
  if (!link?.pathname.endsWith(`/issues/${thread}`)) return undefined;
  const other = await tx.db
    .selectFrom("work")
    .select("id")
    .where("id", "<>", id)
    .where("intent", "=", "execute")
    .where("standing", "=", "requested")
    .where("state", "in", [...OPEN_STATES, "done"])
    .where(sql<boolean>`origin -> 'address' = ${JSON.stringify({ channel, room, thread })}::text::jsonb`)
    .executeTakeFirst();
  return other ? undefined : thread;
}

/** The work now has this pull request, and hears what happens there. */
export async function attachPull(tx: Tx, work: Work, found: PullRequest, draft: Draft | null): Promise<void> {
  const { author: _, hasConflicts: __, ...pull } = found;
  // A forge takes a moment to notice a push.
  const head = work.change.delivered?.head ?? pull.head;
  const { formerHeads = [], mergeAsked, number, verdicts } = work.change.pull ?? {};
  await setPull(tx, work, {
    ...pull,
    head,
    draft: draft && { ...draft, before: undefined },
    formerHeads,
    mergeAsked,
    verdicts: number === pull.number ? verdicts : undefined,
  });
  await subscribe(tx, work, threadAt(addressOfPull(work, pull)));
  tx.signal("pulls");
}

export async function moveHead(tx: Tx, work: Work, head: string): Promise<void> {
  const { pull } = work.change;
  if (pull?.state !== "open" || pull.head === head) return;
  await setPull(tx, work, { ...pull, head, formerHeads: [...pull.formerHeads, pull.head] });
}

/** With `on`, only those in that repository. With `orClosedSince`, also those that may yet be reopened. */
export async function workWithOpenPulls(
  { db }: Tx,
  { on, orClosedSince = Infinity }: { on?: Address; orClosedSince?: number },
): Promise<(Pick<Work, "id" | "repo"> & Pick<Change, "pull">)[]> {
  const all = await db
    .selectFrom("changes")
    .innerJoin("work", "work.id", "changes.work")
    .select(["id", "repo", "pull"])
    .where(sql<boolean>`pull ->> 'state' in ('open', 'closed')`)
    .where("intent", "=", "execute")
    .orderBy("seq")
    .execute();
  return all
    .filter(({ pull }) => pull?.state === "open" || (pull?.closedAt ?? 0) > orClosedSince)
    .filter(({ repo }) => !on || (repo?.forge?.channel === on.channel && repo.forge.room === on.room));
}
