// The acceptance notice: what the Workers were told, where they start, and how to say go. One for a whole request.

import { sql } from "kysely";
import { hasGo } from "../core/changes.ts";
import type { Decision } from "../core/messages.ts";
import type { RecordInForce } from "../core/records.ts";
import { citeRecord } from "../core/records.ts";
import { lines, listed, paragraphs, shortCommit } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { canDeliver, isOpen, labelOf } from "../core/work.ts";
import { howToAnswer, openOfKind } from "../decisions/decisions.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { failWork } from "../work/ending.ts";
import { gather, recordsOf } from "../work/hooks.ts";
import { groupOf } from "../work/items.ts";
import { kindOf, wasOrdered } from "../work/kinds.ts";
import { isRoutine } from "../work/silence.ts";
import { delivery } from "./go.ts";

export const WHAT_A_GO_IS = "Nothing leaves the sandbox without your go, now or once you see the diff.";

/** It names the commits that the work starts from, so it waits until the hosts have chosen them. */
export async function briefOncePinned(tx: Tx, work: Work): Promise<void> {
  const group = (await groupOf(tx, work)).filter(isOpen);
  const [first] = group;
  if (!first || isRoutine(first) || !kindOf(tx, first).isBriefed) return;
  if (group.some(({ repo, base, waitingOn }) => repo && !base && waitingOn !== "work" && waitingOn !== "host")) return;
  const sent = tx.db.selectFrom("notices").select("id").where("work", "=", work.group).where("kind", "=", "acceptance");
  if (await sent.executeTakeFirst()) return;

  const ownGo = hasGo(first.change) ? undefined : await kindOf(tx, first).describeGo?.(tx, first);
  const decision = ownGo?.decision ?? (await openOfKind(tx, delivery, work.group))[0];
  const explains = first.origin.address.channel === "api" || !(await hasOrderedBefore(tx, first));
  const sentences = group.map((each) => describeStart(each, explains));
  for (const each of group) sentences.push(describeRecords(await recordsOf(tx, each)));
  sentences.push(ownGo?.text ?? describeGo(first, decision, explains));
  await postNotice(tx, {
    kind: "acceptance",
    to: first.origin,
    work: work.group,
    decision: decision?.id,
    lead: `On it: ${listed(group.map(labelOf))}`,
    body: ownGo
      ? undefined
      : paragraphs(...group.map(({ repo, brief }) => (group.length > 1 ? `In ${repo?.name}: ${brief}` : brief))),
    closing: lines(
      sentences.filter(Boolean).join(" "),
      ...(await gather(tx, (hooks) => hooks.briefingLines?.(tx, first))),
    ),
  });
}

/** How a change is delivered in a repository is the same every time, so a chat or a forge tells each person once. */
async function hasOrderedBefore(tx: Tx, { number, origin, repo }: Work): Promise<boolean> {
  const earlier = tx.db
    .selectFrom("work")
    .select("id")
    .where("intent", "=", "execute")
    .where(wasOrdered(tx))
    .where("number", "<", number)
    .where(sql`origin -> 'person' ->> 'id'`, "=", origin.person.id)
    .where(sql`repo ->> 'path'`, "=", repo?.path ?? "");
  return (await earlier.limit(1).executeTakeFirst()) !== undefined;
}

function describeGo({ change }: Work, decision: Decision | undefined, explains: boolean): string {
  if (hasGo(change)) return "It has your go.";
  return decision ? `${explains ? `${WHAT_A_GO_IS} ` : ""}${howToAnswer(decision)}` : "";
}

function describeRecords(records: RecordInForce[]): string {
  const touched = records.filter(({ isTouched }) => isTouched).slice(0, 3);
  return touched.length > 0 ? `It touches the accepted ${listed(touched.map(citeRecord))}.` : "";
}

function describeStart(work: Work, explains: boolean): string {
  const { repo, base, start } = work;
  if (work.waitingOn === "work") return "It starts once the work that it follows is done.";
  if (work.waitingOn === "host") return `It starts once ${work.host} is connected, which it is not now.`;
  if (!repo || !base) return "In a scratch folder.";
  const goal =
    explains && repo.forge && canDeliver(work) && start.kind !== "pull"
      ? `, for a pull request on ${repo.forge.room}`
      : "";
  return `In ${repo.name}, from commit ${shortCommit(base.commit)} ${base.description}${goal}.`;
}

/** The rest of its request may have been waiting for it to start. */
export async function failAndBrief(tx: Tx, work: Work, text: string): Promise<void> {
  await failWork(tx, work, text);
  await briefOncePinned(tx, work);
}
