// The acceptance notice: what the Workers were told, where they start, and how to say go. One for all that a message starts.

import { sql } from "kysely";
import { getAgent } from "../agent/agents.ts";
import { mayRead } from "../core/authority.ts";
import { hasGo } from "../core/changes.ts";
import { ROUTER } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { isTimers } from "../core/messages.ts";
import type { RecordInForce } from "../core/records.ts";
import { citeRecord } from "../core/records.ts";
import { lines, listed, paragraphs, shortCommit } from "../core/text.ts";
import { canDeliver, isOpen, labelOf, numbersOf, OPEN_STATES, type Work } from "../core/work.ts";
import { howToAnswer, openOfKind } from "../decisions/decisions.ts";
import { preview } from "../notices/density.ts";
import { type NewNotice, postNotice } from "../notices/notices.ts";
import { findEvent } from "../store/events.ts";
import { isAmong } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { failWork } from "../work/ending.ts";
import { gather, recordsOf } from "../work/hooks.ts";
import { groupOf } from "../work/items.ts";
import { kindOf, wasOrdered } from "../work/kinds.ts";
import { routerItems } from "../work/router-mail.ts";
import { markBriefed } from "../work/writer.ts";
import { delivery } from "./go.ts";

export const WHAT_A_GO_IS = "Nothing leaves the sandbox without your go, now or once you see the diff.";

/** It names the commits that the work starts from, so it waits until the hosts have chosen them. */
export async function briefOncePinned(tx: Tx, work: Work): Promise<void> {
  const group = (await groupOf(tx, work)).filter((each) => each.owesBriefing && isOpen(each));
  const [first] = group;
  if (!first || (await mayStartMore(tx, first))) return;
  if (group.some(({ repo, base, waitingOn }) => repo && !base && waitingOn !== "work" && waitingOn !== "host")) return;
  for (const each of group) await markBriefed(tx, each);
  const explains = !(await hasOrderedBefore(tx, first));
  const wording = group.length > 1 ? await briefingOfAll(tx, group, explains) : await briefingOf(tx, first, explains);
  await postNotice(tx, { kind: "acceptance", to: first.origin, ...wording });
}

/** For the end of each answer of the Router's. */
export async function briefAllPinned(tx: Tx): Promise<void> {
  const owing = await selectWork(tx)
    .where("owesBriefing", "=", true)
    .where("state", "in", OPEN_STATES)
    .orderBy("seq")
    .execute();
  for (const [first] of Map.groupBy(owing, ({ group }) => group).values()) if (first) await briefOncePinned(tx, first);
}

/** The Router is in the middle of its calls for the message. */
async function mayStartMore(tx: Tx, { cause }: Work): Promise<boolean> {
  const isInTurn = (await routerItems(tx, "taken", "handled")).some(({ source }) => source === cause);
  return isInTurn && (await getAgent(tx, ROUTER)).calls.length > 0;
}

type Briefing = Omit<NewNotice, "kind" | "to">;

async function briefingOf(tx: Tx, work: Work, explains: boolean): Promise<Briefing> {
  const ownGo = await ownGoOf(tx, work);
  const decision = ownGo?.decision ?? (await openOfKind(tx, delivery, work.id))[0];
  const isAsTyped = await isOwnWords(tx, work);
  const isPrivate = !mayRead("team", work.origin.audience);
  const sentences = [
    await describeStart(tx, work, explains),
    describeRecords(await recordsOf(tx, work)),
    isAsTyped && isPrivate && canDeliver(work) && "Your message is the brief, which a go shares.",
    ownGo?.text ?? describeGo(work, decision, explains),
  ];
  return {
    work: work.id,
    decision: decision?.id,
    lead: `On it: ${labelOf(work)}`,
    body: ownGo || isAsTyped ? undefined : work.brief,
    closing: lines(
      sentences.filter(Boolean).join(" "),
      ...(await gather(tx, (hooks) => hooks.briefingLines?.(tx, work))),
    ),
  };
}

/** The brief is the message that the briefing answers, which its sender has just written. */
async function isOwnWords(tx: Tx, { brief, origin }: Work): Promise<boolean> {
  const event = await findEvent(tx, origin.event);
  return event?.text.trim() === brief && !origin.isRelayed && !isTimers(event) && !event.passesOn;
}

/** What holds for several of them is said once. */
async function briefingOfAll(tx: Tx, group: Work[], explains: boolean): Promise<Briefing> {
  const about = new Map<string, Work[]>();
  for (const work of group) {
    const sentences = [
      await describeStart(tx, work, explains),
      describeRecords(await recordsOf(tx, work)),
      (await ownGoOf(tx, work))?.text,
      hasGo(work.change) && "It has your go.",
      ...(await gather(tx, (hooks) => hooks.briefingLines?.(tx, work))),
    ];
    for (const each of sentences) if (each) about.set(each, [...(about.get(each) ?? []), work]);
  }
  const needsGo = explains && group.some((work) => canDeliver(work) && !hasGo(work.change));
  const briefs = paragraphs(...group.map(({ number, brief }) => `#${number}: ${brief}`));
  return {
    works: group.map(({ id }) => id),
    lead: lines("On it:", ...group.map((work) => `- ${labelOf(work)}`)),
    body: briefs,
    // The start of the first brief says nothing about the others.
    isBodyFolded: preview(briefs) !== briefs,
    closing: lines(
      ...[...about].map(([text, items]) => (items.length < group.length ? `${numbersOf(items)}: ${text}` : text)),
      `${needsGo ? `${WHAT_A_GO_IS} ` : ""}You get one summary once they are finished.`,
    ),
  };
}

async function ownGoOf(tx: Tx, work: Work): Promise<{ text: string; decision?: Decision } | undefined> {
  return hasGo(work.change) ? undefined : kindOf(tx, work).describeGo?.(tx, work);
}

/** How a change is delivered in a repository is the same every time, so each person is told once. */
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

async function describeStart(tx: Tx, work: Work, explains: boolean): Promise<string> {
  const { repo, base, start } = work;
  if (work.waitingOn === "work")
    return `It starts after ${numbersOf(await tx.db.selectFrom("work").select("number").where(isAmong("id", work.after)).orderBy("seq").execute())}.`;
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
