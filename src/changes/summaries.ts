// One notice tells what has become of the work of a message or a plan, once nothing of it moves by itself any more.

import { mayRead } from "../core/authority.ts";
import { hasEnded } from "../core/changes.ts";
import { count, lines, listed, paragraphs } from "../core/text.ts";
import { isOpen, labelOf, numbersOf, recipientOf, type Work } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { isAnyMoving, waitsForPerson } from "../work/groups.ts";
import { workHooks } from "../work/hooks.ts";
import { Stacks } from "../work/stacks.ts";
import { setUntold } from "../work/writer.ts";
import { refreshGo } from "./go-decision.ts";
import { objectionToAll, objectionToMerge } from "./mergers.ts";
import { HEADINGS, type Line, lineOn, MOST_IN_FULL, sectionOf } from "./summary-lines.ts";

/** Work that waits for a person holds up the summary for so long, since they may be about to answer. */
const PATIENCE_MS = 10 * 60_000;

/** Returns when it is next due, if nothing will signal that. */
export async function sendSummaries(tx: Tx): Promise<Date | undefined> {
  const untold = tx.db.selectFrom("work").select("group").where("untoldSince", "is not", null);
  const moving = tx.db.selectFrom("work").select("group").where("state", "in", ["queued", "running"]);
  const items = await selectWork(tx)
    .where("group", "in", untold)
    .where("group", "not in", moving)
    .orderBy("seq")
    .execute();
  const dueAts: number[] = [];
  for (const group of Map.groupBy(items, ({ group }) => group).values()) {
    if ((await isAnyMoving(tx, group)) || (await goesOnFirst(tx, group))) continue;
    const since = Math.max(...group.map(({ untoldSince }) => untoldSince?.getTime() ?? 0));
    if (group.some(waitsForPerson) && Date.now() < since + PATIENCE_MS) dueAts.push(since + PATIENCE_MS);
    else await summarise(tx, group);
  }
  return dueAts.length > 0 ? new Date(Math.min(...dueAts)) : undefined;
}

async function goesOnFirst(tx: Tx, group: Work[]): Promise<boolean> {
  const plan = planAmong(group);
  for (const hooks of workHooks.in(tx)) if (plan && (await hooks.beforeSummary?.(tx, plan))) return true;
  return false;
}

function planAmong(group: Work[]): Work | undefined {
  return group.find(({ id }) => id === group.at(-1)?.plan);
}

async function summarise(tx: Tx, group: Work[]): Promise<void> {
  const plan = planAmong(group);
  const stacks = await Stacks.under(
    tx,
    group,
    group.flatMap(({ after }) => after),
  );
  const told = group.filter((work) => work.untoldSince || (work !== plan && isOpen(work) && work.waitingOn !== "go"));
  const all: Line[] = [];
  for (const work of told) {
    await refreshGo(tx, work);
    if (work.change.status.name !== "merged") all.push(await lineOn(tx, work, stacks, told.length <= MOST_IN_FULL));
    await setUntold(tx, work, false);
  }
  // Public work that the team has steered answers there from then on.
  for (const [audience, some] of Map.groupBy(all, ({ work }) => work.origin.audience))
    if (some.some(({ under }) => under !== "waiting"))
      await post(tx, some, plan && mayRead(audience, plan.audience, plan.origin) ? plan : undefined);
}

async function post(tx: Tx, all: Line[], plan: Work | undefined): Promise<void> {
  const works = all.map(({ work }) => work);
  const sections = Object.entries(HEADINGS).flatMap(([under, heading]) => {
    const some = all.filter((line) => line.under === under);
    return some.length > 0 ? { under, heading, some } : [];
  });
  const tally = sections
    .map(({ under, some }) => `${some.length} ${under === "look" ? "to look at" : under}`)
    .join(", ");
  const speaker = works.findLast(({ heardAt }) => heardAt) ?? plan ?? (works[0] as Work);
  await postNotice(tx, {
    kind:
      all.some(({ work }) => work.state === "failed") && all.every(({ revision }) => !revision) ? "failure" : "answer",
    to: recipientOf(speaker.origin.audience === works[0]?.origin.audience ? speaker : (works[0] as Work)),
    work: plan?.id,
    works: works.map(({ id }) => id),
    commits: all.flatMap(({ revision }) => revision?.commit ?? []),
    tainted: works.some(({ tainted }) => tainted),
    lead: paragraphs(
      `${plan ? labelOf(plan) : count(all.length, "task")}: ${tally}.`,
      ...sections.map(({ heading, some }) => sectionOf(heading, some, all.length)),
    ),
    body: paragraphs(...all.map(({ work, whole }) => whole && lines(`**${labelOf(work)}**`, whole))),
    isBodyFolded: true,
    closing: howToGoOn(all, plan),
  });
}

function howToGoOn(all: Line[], plan: Work | undefined): string {
  // People paste what is suggested, so it never names a sensitive change.
  const sensitive = all.filter(({ risk }) => risk === "sensitive");
  const shown = all
    .filter(({ risk }) => risk !== "sensitive")
    .flatMap(({ work, revision }) => (revision ? { work, isPlain: !objectionToAll(work, revision) } : []));
  const mergeable = shown.filter(({ work }) => !objectionToMerge(work, work.origin.person));
  const undelivered = shown.filter(({ work }) => isOpen(work));
  const selectionOf = (items: typeof shown, whole?: number): string => {
    const numbers = items.map(({ work }) => work.number);
    if ((!whole && items.length < 3) || items.some(({ isPlain }) => !isPlain)) return numbers.join(" ");
    return String(whole ?? `${numbers[0]}-${numbers.at(-1)}`);
  };
  const ways = [
    mergeable.length > 0 && `"merge ${selectionOf(mergeable, plan?.number)}" to merge them`,
    undelivered.length > 0 && `"go ${selectionOf(undelivered)}" to ${mergeable.length > 0 ? "only " : ""}deliver them`,
  ].filter((way) => way !== false);
  const isAnyLeft = all.some(
    ({ work, under }) => under === "left" && !hasEnded(work.change) && work.state !== "abandoned",
  );
  return lines(
    ways.length > 0 && `Say ${listed(ways, "disjunction")}.`,
    sensitive.length > 0 &&
      `Read ${numbersOf(sensitive.map(({ work }) => work))} before you say "merge" or "go" with its number.`,
    isAnyLeft && 'For what is left, say "resume" or "drop", and its number.',
  );
}
