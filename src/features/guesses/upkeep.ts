// Guesses that time has overtaken.

import { endJob, startJob } from "../../agent/jobs.ts";
import type { Finding } from "../../core/jobs.ts";
import { shortCommit } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { jobHandler } from "../../work/job-handlers.ts";
import { dropGuess } from "./dropping.ts";
import type { GuessedWork } from "./guesses.ts";
import { guessOf, unsettledGuesses, updateGuess } from "./guesses.ts";

/** Drops those that are stale, and has each fix that waits for a go tried against the default branch as it now is. */
export async function reviewGuesses(tx: Tx, now: number): Promise<void> {
  for (const work of await unsettledGuesses(tx)) {
    if (work.guess.staleAt <= now) await dropGuess(tx, work, "stale", "It went stale.");
    else if (work.waitingOn === "go" && (await isDueForRecheck(tx, work, now)))
      await startJob(tx, work, null, { kind: "recheck" });
  }
}

/** Ever less often, as the offer grows old. */
async function isDueForRecheck({ db }: Tx, { id, guess }: GuessedWork, now: number): Promise<boolean> {
  const last = await db
    .selectFrom("jobs")
    .select(["at", "state"])
    .where("work", "=", id)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return last?.state === "ended" && now - +last.at >= (now - (guess.surfacedAt ?? now)) / 10;
}

/** A check behind `done` also tries the default branch first, and ends there if the bug is gone. */
export const RECHECKS = (["recheck", "submit"] as const).map((name) =>
  jobHandler(name, {
    when: ({ finding }) => finding?.kind === "rechecked",
    async onResult(tx, work, job, result) {
      await endJob(tx, job, result);
      if (result.finding?.kind === "rechecked") await takeRecheck(tx, work, result.finding);
    },
  }),
);

async function takeRecheck(tx: Tx, work: Work, { commit, isFixed }: Finding & { kind: "rechecked" }): Promise<void> {
  const { outcome, brokenAt } = await guessOf(tx, work);
  if (outcome !== null) return;
  if (isFixed)
    await dropGuess(tx, work, "solved", `Somebody has fixed it: the reproduction passes on ${shortCommit(commit)}.`);
  else if (commit !== brokenAt) await updateGuess(tx, work, { brokenAt: commit });
}
