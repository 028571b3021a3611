// A plain word that answers decisions.

import { showCurrent } from "../../changes/go-decision.ts";
import { type Decision, type Event, type Notice, originOf } from "../../core/messages.ts";
import type { People } from "../../core/team-config.ts";
import { findDecision, headlineOf, putToPerson } from "../../decisions/decisions.ts";
import { kindOfDecision } from "../../decisions/kinds.ts";
import { noticeBefore, wasShownBefore } from "../../notices/notices.ts";
import { findEvent } from "../../store/events.ts";
import { isAmong } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { decisionsFor } from "../../views/overview.ts";
import { hearAt } from "../../work/writer.ts";
import { bind, type Situation } from "./binding.ts";
import type { Manner, Outcome } from "./manner.ts";
import { noticesOfThread, workHere } from "./manner.ts";
import { hasSeenOffer, isUnderOldDiff } from "./old-diffs.ts";
import type { Command } from "./parse.ts";
import { answerBy, joinReceipts, type Receipt } from "./receipts.ts";
import type { Range, Selection } from "./selection.ts";

export async function answer(
  tx: Tx,
  event: Event,
  command: Command & { kind: "answer" },
  manner: Manner,
  people: People,
): Promise<Outcome> {
  const all = await decisionsFor(tx, event.sender, event.audience);
  const open = command.which === "only" ? await withoutUntoldTasks(tx, all) : all;
  const notices = manner.answers.length > 0 ? manner.answers : await noticesOfThread(tx, event);
  const shown = notices.map(({ decision }) => decision);
  const { codes } = manner;
  const here = open.filter((decision) =>
    notices.length > 0 ? notices.some((notice) => isPutBy(tx, notice, decision)) : codes?.includes(decision.code),
  );
  // Under a notice or in a task's own thread, a bare word is about that, and never about some other decision.
  const isElsewhere =
    command.which === "only" &&
    here.length === 0 &&
    (shown.some(Boolean) || (await workHere(tx, event, manner)).length > 0);
  const said = await lastSaid(tx, event);
  const latest = await noticeBefore(tx, event);
  const inView = open.filter((decision) => here.includes(decision) || (latest && isPutBy(tx, latest, decision)));
  const which =
    command.which === "only" ? command.which : await asDecisionNumbers(tx, event, command.which, open, inView);
  const ready = which !== "only" && which.ranges.length > 0 ? await readyAmong(tx, event, open) : [];
  const binding = bind(
    { ...command, which },
    {
      ...manner,
      open: isElsewhere ? [] : open,
      here,
      ready,
      sender: event.sender.id,
      people,
      kindOf: (decision) => kindOfDecision(tx, decision),
      ...said,
    },
  );
  if (binding.verdict === "route") return undefined;
  if (binding.verdict === "ask") return { reply: binding.text };
  const receipts: Receipt[] = [];
  for (const { id } of binding.decisions) {
    // An earlier answer of the same message may have settled it.
    const decision = await findDecision(tx, id);
    if (decision?.state !== "open") continue;
    if (command.choice !== "no" && (await isUnderOldDiff(tx, decision, event, manner))) {
      await showCurrent(tx, decision, originOf(event));
      continue;
    }
    if (codes && command.choice !== "no" && !codes.includes(decision.code)) {
      const lead = `That was no go, since it lacks this decision's code. ${headlineOf(decision)}`;
      await putToPerson(tx, decision, originOf(event), { lead });
      continue;
    }
    if (decision.work) await hearAt(tx, await getWork(tx, decision.work), originOf(event));
    receipts.push(await answerBy(tx, event, decision, command.word));
  }
  return joinReceipts([...receipts, { reply: binding.note }]);
}

/** Nobody has been told that a plan's task takes a go, until its summary offers it. */
async function withoutUntoldTasks(tx: Tx, decisions: Decision[]): Promise<Decision[]> {
  const unasked = decisions.filter((decision) => !decision.askedAt && kindOfDecision(tx, decision).isWorksGo);
  const ids = unasked.flatMap(({ work }) => work ?? []);
  const tasks = await tx.db
    .selectFrom("work")
    .select("id")
    .where(isAmong("id", ids))
    .where("plan", "is not", null)
    .execute();
  return decisions.filter((decision) => !unasked.includes(decision) || !tasks.some(({ id }) => id === decision.work));
}

function isPutBy(tx: Tx, { decision: id, works }: Pick<Notice, "decision" | "works">, decision: Decision): boolean {
  const isAmongThem = works?.some((work) => work === decision.work) && kindOfDecision(tx, decision).isWorksGo;
  return id === decision.id || isAmongThem === true;
}

/** A go on one commit has a number of its own. Whoever has it before them may still call it by its work's. */
async function asDecisionNumbers(
  tx: Tx,
  event: Event,
  typed: Selection,
  open: Decision[],
  inView: Decision[],
): Promise<Selection> {
  const numbers = new Map<number, number>();
  for (const decision of inView)
    if (decision.work && kindOfDecision(tx, decision).isWorksGo && (await wasShownBefore(tx, decision, event.at)))
      numbers.set((await getWork(tx, decision.work)).number, decision.number);
  for (const { number } of open) numbers.set(number, number);
  const renumber = (number: number): number => numbers.get(number) ?? number;
  const except: Range[] = [];
  for (const [first, last] of typed.except) {
    // Work with no decision of its number is left alone anyway.
    const isBeyondAll = first === last && !numbers.has(first) && (await isWork(tx, first));
    if (!isBeyondAll) except.push(first === last ? [renumber(first), renumber(first)] : [first, last]);
  }
  return { ...typed, numbers: typed.numbers.map(renumber), except };
}

async function isWork({ db }: Tx, number: number): Promise<boolean> {
  return (await db.selectFrom("work").select("id").where("number", "=", number).executeTakeFirst()) !== undefined;
}

async function readyAmong(tx: Tx, event: Event, open: Decision[]): Promise<Decision[]> {
  const ready: Decision[] = [];
  for (const decision of open.filter(({ person }) => person === event.sender.id)) {
    const isOrdinary = await kindOfDecision(tx, decision).isAmongAll?.(tx, decision);
    if (isOrdinary && (await hasSeenOffer(tx, decision, event))) ready.push(decision);
  }
  return ready;
}

export async function lastSaid(tx: Tx, event: Event): Promise<Pick<Situation, "justAsked" | "routerAsked">> {
  const latest = await noticeBefore(tx, event);
  if (!latest || latest.decision) return { justAsked: latest?.decision ?? null, routerAsked: false };
  const isRouters = latest.replyTo !== null && (await findEvent(tx, latest.replyTo))?.verdict === "request";
  return { justAsked: null, routerAsked: isRouters && /\?(\s|$)|？/.test(latest.text) };
}
