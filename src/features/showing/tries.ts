// A try is a job that runs a checked commit's server for a while. All who may read the work share it.

import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import { endJob, killJob, startJob } from "../../agent/jobs.ts";
import { mayRead, privateTo } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { firstPathOf, TRY_MINUTES } from "../../core/showing.ts";
import { labelOf, type Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, shownRevision } from "../../store/work.ts";
import { findWork, isHostAway } from "../../work/items.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import type { FeatureHandlers } from "../api.ts";
import { endJobs, showingFor } from "./showings.ts";

const MOST_ON_A_HOST = 4;

type Try = JobOf<"serve"> & { at: Date };
type Server = Omit<Try["task"], "kind"> & { path: string };

export const tryRoutes: FeatureHandlers = {
  "GET /work/:id/try": ({ params, reader, transact }) =>
    transact(async (tx) => {
      const work = await findWork(tx, params.id, reader);
      const running = (await openTries(tx)).find((each) => each.work === work.id);
      return {
        command: (await serverOf(tx, work))?.command,
        running: running && { commit: running.task.commit, until: endOf(running).toISOString() },
      };
    }),

  "POST /work/:id/try": ({ params, reader, transact, linkTo }) =>
    transact(async (tx) => {
      const work = await findWork(tx, params.id, reader);
      const server = await serverOf(tx, work);
      if (!server)
        throw new Refusal(
          "conflict",
          `${labelOf(work)} has nothing to try. That takes a checked commit, a server that its Worker has named, and \`evidence.tryIt\` on for its repository.`,
        );
      const running = await keepRunning(tx, work, server);
      const until = endOf(running);
      // If this refuses, nothing is started.
      const url = linkTo({
        job: running.id,
        host: work.host,
        port: server.port,
        path: server.path,
        until,
        isTainted: work.tainted,
      });
      return { url, until: until.toISOString() };
    }),

  "DELETE /work/:id/try": ({ params, reader, transact }) =>
    transact(async (tx) => {
      await endJobs(tx, await findWork(tx, params.id, reader), ["serve"], "somebody ended the try");
      return {};
    }),
};

export const onServed = jobHandler("serve", {
  async onResult(tx, _, job, result) {
    await endJob(tx, job, result);
    tx.signal("work");
  },
});

/** Returns when the next one is over. */
export async function endExpired(tx: Tx): Promise<Date | undefined> {
  for (const each of await openTries(tx)) {
    if (endOf(each) > new Date()) return endOf(each);
    await killJob(tx, each, `its ${TRY_MINUTES} minutes were over`);
    tx.signal("work");
  }
  return undefined;
}

/** Ending the server cuts open connections too, on every node. Whoever is left can start it again. */
export async function endTriesOpenTo(tx: Tx, person: string): Promise<void> {
  for (const each of await openTries(tx)) {
    const work = await getWork(tx, each.work);
    if (mayRead(privateTo({ id: person }), work.audience, work.origin))
      await endJobs(tx, work, ["serve"], "somebody who could open it has left the team");
  }
}

async function serverOf(tx: Tx, work: Work): Promise<Server | undefined> {
  const how = await showingFor(tx, work, "tryIt");
  if (how?.port === undefined) return undefined;
  const commit = (await shownRevision(tx, work))?.commit;
  return commit ? { commit, command: how.command, port: how.port, path: firstPathOf(how) } : undefined;
}

async function keepRunning(tx: Tx, work: Work, { commit, command, port }: Server): Promise<Pick<Try, "id" | "at">> {
  if (await isHostAway(tx, work.host))
    throw new Refusal("conflict", `${labelOf(work)} is on ${work.host}, which is not connected.`);
  const task = { kind: "serve", commit, command, port } as const;
  const tries = await openTries(tx);
  const same = tries.find((each) => each.work === work.id && isDeepStrictEqual(each.task, task));
  if (same) return same;
  if (tries.filter((each) => each.host === work.host && each.work !== work.id).length >= MOST_ON_A_HOST)
    throw new Refusal(
      "conflict",
      `${MOST_ON_A_HOST} changes are being tried on ${work.host} already. End one on its page, or wait: each lasts ${TRY_MINUTES} minutes.`,
    );
  await endJobs(tx, work, ["serve"], "a newer commit is being tried");
  const id = await startJob(tx, work, null, task);
  tx.signal("work");
  return tx.db.selectFrom("jobs").select(["id", "at"]).where("id", "=", id).executeTakeFirstOrThrow();
}

/** The oldest first. */
async function openTries({ db }: Tx): Promise<Try[]> {
  const open = db.selectFrom("jobs").selectAll().where("state", "<>", "ended");
  return (await open.where(sql`task ->> 'kind'`, "=", "serve").orderBy("seq").execute()) as Try[];
}

function endOf({ at }: Pick<Try, "at">): Date {
  return new Date(+at + TRY_MINUTES * 60_000);
}
