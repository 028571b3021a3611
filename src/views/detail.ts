// A work item's page. Those whom a go has shown it to see its brief, diff and result, and not what went on inside.

import { listDownloads } from "../changes/downloads.ts";
import { foldedTestsOf } from "../changes/reading.ts";
import { riskOf } from "../changes/risk.ts";
import type { Moment, WorkDetail, WorkView } from "../core/api/shapes.ts";
import type { Reader } from "../core/authority.ts";
import { mayRead, OWNER, type Person, readableBy } from "../core/authority.ts";
import { hasGo, type Revision, revisionOf } from "../core/changes.ts";
import { clip } from "../core/text.ts";
import { isOpen, mayControl, type Work } from "../core/work.ts";
import { type Budget, limitOf } from "../model/spending.ts";
import { speaksFor } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { shownRevision } from "../store/work.ts";
import { haltsOf } from "../work/halts.ts";
import { gather } from "../work/hooks.ts";
import { kindOf } from "../work/kinds.ts";
import { lastReportOf } from "../work/reports.ts";
import { decisionsFor, listPlans, listWork, viewsOfDecisions } from "./overview.ts";
import { rightsOver } from "./rights.ts";

const MOMENT_CHARACTERS = 400;
const HALTS = { paused: "Paused", resumed: "Resumed", stopped: "Stopped" };

/** What it had delivered before is then its current revision again. */
function endedWithoutResult(work: Work): boolean {
  return !isOpen(work) && work.state !== "done" && work.result === null && work.change.delivered !== null;
}

export async function detailOf(
  tx: Tx,
  work: Work,
  person: Person,
  reader: Reader,
  budget: Budget,
): Promise<WorkDetail> {
  const [view] = (await listWork(tx, reader, { id: work.id, limit: 1 })) as [WorkView];
  const { brief, intent, base } = work;
  const revision = await shownRevision(tx, work);
  const ending = isOpen(work) || work.state === "stopped" ? undefined : await lastReportOf(tx, work);
  return {
    ...view,
    brief,
    intent,
    base: base ?? undefined,
    result: work.result ?? (work.state === "done" ? ending : undefined),
    failure: work.state === "done" ? undefined : ending,
    ...rightsOver(work, person),
    tasks: (await listPlans(tx, reader, [work.id]))[0]?.tasks,
    hasGo: hasGo(work.change),
    isSuperseded: revision !== undefined && (revisionOf(work.change) === null || endedWithoutResult(work)),
    commit: revision?.commit || undefined,
    checks: revision?.checks,
    evidence: revision?.commit ? evidenceOf(work, revision) : undefined,
    checkout: (mayControl(work, person) && work.change.checkout) || undefined,
    limit: await limitOf(tx, budget, work.plan ?? work.id),
    decisions: await viewsOfDecisions(
      tx,
      (await decisionsFor(tx, person, reader)).filter((decision) => decision.work === work.id),
      person,
    ),
    files: await listDownloads(tx, work),
    timeline: isInsider(work, reader) ? await timelineOf(tx, work, reader) : [],
  };
}

function evidenceOf(work: Work, revision: Revision): WorkDetail["evidence"] {
  const { commit, findings } = revision;
  const risk = riskOf(revision, work.tainted);
  return { commit, risk: risk.level, reasons: risk.reasons, findings, foldedTests: foldedTestsOf(revision, risk) };
}

export function isInsider(work: Work, reader: Reader): boolean {
  return mayRead(reader, work.origin.audience, work.origin);
}

async function timelineOf(tx: Tx, work: Work, reader: Reader): Promise<Moment[]> {
  const { db } = tx;
  const readable = readableBy(work.origin.audience);
  const asked = await db
    .selectFrom("events")
    .select(["id", "at", "text", "address", "verdict"])
    .where("id", "=", work.origin.event)
    .execute();
  const steered = await db
    .selectFrom("mail")
    .leftJoin("events", "events.id", "mail.source")
    .select([
      "mail.at",
      "mail.text",
      "events.id",
      "events.text as said",
      "events.address",
      "events.audience",
      "events.senderName",
    ])
    .where("mail.agent", "=", work.worker)
    .where("mail.kind", "in", ["correction", "trouble"])
    .execute();
  const reports = await db
    .selectFrom("reports")
    .select(["id", "at", "kind", "text"])
    .where("work", "=", work.id)
    .execute();
  const notices = await db
    .selectFrom("notices")
    .select(["id", "at", "text", "address"])
    .where(({ or, eb }) => or([eb("work", "=", work.id), speaksFor(work.id)]))
    .where("audience", "in", readable)
    .execute();
  const decisions = await db
    .selectFrom("decisions")
    .select(["id", "closedAt", "text", "answer"])
    .where("work", "=", work.id)
    .where("state", "=", "answered")
    .execute();

  const interventions = await db.selectFrom("interventions").selectAll().where("work", "=", work.id).execute();

  const added = await gather(tx, (hooks) => hooks.moments?.(tx, work));

  const moment = (at: Date, what: string, text: string, object?: string | null, channel?: string): Moment => ({
    at: at.toISOString(),
    what,
    text: clip(text, MOMENT_CHARACTERS),
    object: object ?? undefined,
    channel,
  });
  const firstLine = (text: string): string => text.split("\n")[0] ?? "";
  return [
    ...asked.map(({ id, at, text, address, verdict }) =>
      moment(
        at,
        !kindOf(tx, work).wasOrdered && verdict !== "request" ? "Overheard" : "Asked",
        text,
        id,
        address.channel,
      ),
    ),
    ...steered.map(({ id, at, text, said, address, audience, senderName }) =>
      audience && !readable.includes(audience) && !mayRead(reader, audience)
        ? moment(at, "Steered", `By ${senderName}, in private.`)
        : moment(at, "Steered", said ?? text, id, address?.channel),
    ),
    ...decisions.flatMap(({ id, closedAt, text, answer }) =>
      closedAt ? moment(closedAt, `Answered ${clip(answer ?? "", 40)}`, firstLine(text), id) : [],
    ),
    ...interventions.map(({ at, kind, text }) => moment(at, `Watchdog ${kind} it`, text)),
    ...added.map(({ at, what, text }) => moment(at, what, text)),
    ...reports.map(({ id, at, kind, text }) => moment(at, `Worker reported ${kind}`, text, id)),
    ...notices.map(({ id, at, text, address }) => moment(at, "Drover said", firstLine(text), id, address.channel)),
    ...(await haltsOf(tx, work.id)).map(({ at, kind, person }) =>
      moment(at, HALTS[kind], person ? `By ${person === OWNER.id ? "the owner" : person}.` : ""),
    ),
  ].sort((a, b) => a.at.localeCompare(b.at));
}
