// CI fails on a default branch. If a landing of Drover's has turned it red, its revert is offered, and else a fix is guessed at.

import { sql } from "kysely";
import { endJob } from "../agent/jobs.ts";
import type { Address } from "../core/authority.ts";
import type { EventId } from "../core/ids.ts";
import type { JobResult } from "../core/jobs.ts";
import type { Event, Judgement } from "../core/messages.ts";
import { shortCommit } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { offerRevert, REVERT } from "../requests/reverting.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { startErrand } from "../work/errands.ts";
import { type JobOf, jobHandler } from "../work/job-handlers.ts";
import { leaveHints } from "./hints.ts";

const MOST_STEPS_BACK = 50;

export const RED_DEFAULT_JOBS = [jobHandler("was-red", { onResult: takeEarlierResult })];

export async function takeRedDefault(tx: Tx, event: Event, commit: string, check: string): Promise<Judgement> {
  await suspect(tx, event.address, commit, { event: event.id, check, stepsBack: 0 });
  return { verdict: "candidate", reason: "CI fails on the default branch" };
}

/** CI fails on `commit`. If a landing made that, the forge is asked about the commit before it. */
async function suspect(
  tx: Tx,
  { channel, room }: Pick<Address, "channel" | "room">,
  commit: string,
  { event, check, stepsBack }: { event: EventId; check: string; stepsBack: number },
): Promise<void> {
  const landed = await selectWork(tx)
    .where(sql<boolean>`work.id in (select work from changes where landed ->> 'commit' = ${commit})`)
    .execute();
  const work = landed.find(({ repo }) => repo?.forge && repo.forge.channel === channel && repo.forge.room === room);
  const [on, onto] = [work?.repo?.forge, work?.change.landed?.onto];
  if (work && on && onto && stepsBack < MOST_STEPS_BACK && work.kind !== REVERT.name)
    await startErrand(tx, work, { kind: "was-red", on, commit: onto, event, check, stepsBack: stepsBack + 1 });
  else await guessAtFix(tx, event, check);
}

async function takeEarlierResult(tx: Tx, work: Work, job: JobOf<"was-red">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  const { errand } = job.task;
  const { landed } = work.change;
  if (errand.kind !== "was-red") return;
  if (result.finding?.kind === "red") return suspect(tx, errand.on, errand.commit, errand);
  if (result.finding?.kind !== "not-red" || !landed?.commit) return guessAtFix(tx, errand.event, errand.check);
  const where = `${landed.place} at ${shortCommit(landed.commit)}`;
  await offerRevert(
    tx,
    work,
    `CI fails on ${where}, where #${work.number} was merged, and had not failed on the commit before. This undoes that change.`,
  );
}

function guessAtFix(tx: Tx, event: EventId, title: string): Promise<void> {
  return leaveHints(tx, [{ event, title, about: "red-ci" }]);
}
