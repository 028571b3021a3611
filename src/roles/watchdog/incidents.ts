// A fault is one incident, however often it is seen: repaired with backoff, and told once if it lasts.

import { OWNER } from "../../core/authority.ts";
import { newId } from "../../core/ids.ts";
import { log } from "../../core/log.ts";
import { waitAfter } from "../../core/retry.ts";
import { clip, paragraphs } from "../../core/text.ts";
import type { Incident } from "../../core/watching.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { withSavepoint } from "../../store/store.ts";
import { consult, findingsOn } from "./consultations.ts";
import { recordIntervention } from "./interventions.ts";
import type { Symptom } from "./symptom.ts";
import { keyOf } from "./symptom.ts";

const REPAIRS_BEFORE_TELLING = 2;
const LONGEST_WAIT_MS = 30 * 60_000;
/** A fault that comes back within this time is the same incident. */
const SAME_WITHIN_MS = 6 * 3600_000;

export function currentIncidents({ db }: Tx, now: Date): Promise<Incident[]> {
  return db
    .selectFrom("incidents")
    .selectAll()
    .where(({ or, eb }) => or([eb("clearedAt", "is", null), eb("clearedAt", ">", new Date(+now - SAME_WITHIN_MS))]))
    .execute();
}

export async function treat(
  tx: Tx,
  symptoms: Symptom[],
  incidents: Incident[],
  everyMs: number,
  now: Date,
): Promise<void> {
  const present = new Set(symptoms.map(keyOf));
  for (const incident of incidents)
    if (!incident.clearedAt && !present.has(keyOf(incident))) await update(tx, incident, { clearedAt: now });

  for (const symptom of symptoms) {
    const incident = incidents.find((each) => keyOf(each) === keyOf(symptom)) ?? (await open(tx, symptom, now));
    if (!incident.clearedAt && incident.dueAt > now) continue;
    // A repair that has helped is no failed one.
    const repairs = incident.clearedAt ? 0 : incident.repairs;
    const { isTold } = incident;
    const tells = !isTold && !symptom.isToldElsewhere && repairs >= REPAIRS_BEFORE_TELLING;
    if (tells) await tellOwner(tx, incident, symptom);
    await repair(tx, symptom);
    const dueAt = new Date(+now + waitAfter(repairs + 1, { firstMs: 2 * everyMs, longestMs: LONGEST_WAIT_MS }));
    await update(tx, incident, {
      repairs: repairs + 1,
      dueAt,
      isTold: isTold || tells,
      clearedAt: null,
      text: symptom.text,
    });
  }
}

async function open(tx: Tx, { fault, subject, text, work = null }: Symptom, now: Date): Promise<Incident> {
  const incident = {
    id: newId("inc"),
    fault,
    subject,
    text,
    work,
    repairs: 0,
    dueAt: now,
    isTold: false,
    clearedAt: null,
  };
  await tx.db.insertInto("incidents").values(incident).execute();
  if (fault === "error")
    await consult(tx, `No rule knows this fault. Find its cause, and repair it if you can. ${text}`, incident.id);
  return incident;
}

/** One that fails must not undo the others. */
async function repair(tx: Tx, symptom: Symptom): Promise<void> {
  const { work, text } = symptom;
  if (!symptom.repair) return;
  log.warn(`Repairing: ${text}`);
  await withSavepoint(tx, async () => {
    await symptom.repair?.();
    if (work) await recordIntervention(tx, { work, kind: "repaired", text, upTo: 0 });
  }).catch((error: unknown) => log.error("Repairing", error));
}

async function tellOwner(tx: Tx, { id }: Incident, { fault, subject, text }: Symptom): Promise<void> {
  const findings = await findingsOn(tx, id);
  await postNotice(tx, {
    kind: "blocked",
    to: await findPerson(tx, OWNER, fault === "outbox" ? subject : undefined),
    lead: paragraphs(`The Watchdog has not been able to mend this. ${text}`, findings && clip(findings, 600)),
    closing: 'You are told only once. `drover watchdog "what is wrong?"` looks into it.',
    tainted: true,
  });
}

async function update(tx: Tx, { id }: Incident, changes: Partial<Incident>): Promise<void> {
  await tx.db.updateTable("incidents").set(changes).where("id", "=", id).execute();
  tx.signal("watchdog");
}
