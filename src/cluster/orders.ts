// What a host is to do now, from the tables.

import { claimJobs, killJob } from "../agent/jobs.ts";
import { advanceChange } from "../changes/delivery.ts";
import { hasGo, revisionOf } from "../core/changes.ts";
import type { JobId } from "../core/ids.ts";
import type { HostTask } from "../core/jobs.ts";
import type { Attachment } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { isAtWork, isOpen } from "../core/work.ts";
import { allRules } from "../decisions/standing-rules.ts";
import type { Order } from "../hosts/host.ts";
import { hostJobOf } from "../hosts/kinds/all.ts";
import type { Plan } from "../hosts/orders.ts";
import type { WorkFacts } from "../hosts/shapes/work.ts";
import { reachOf } from "../permissions/network.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { kindOf } from "../work/kinds.ts";
import { knownRepos } from "../work/repos.ts";
import { saveFromElsewhere } from "./saves.ts";

export interface Standing {
  name: string;
  /** The jobs that it has been given. */
  handed: ReadonlySet<JobId>;
  takesJobs: boolean;
  ownPorts: number[];
}

/** A job that is marked as running and was never handed over is handed over now: its order was lost on the way. */
export async function ordersFor(
  tx: Tx,
  { name, handed, takesJobs, ownPorts }: Standing,
): Promise<{ plan: Plan; orders: Order[] }> {
  if (takesJobs) await claimJobs(tx, name);
  const { db } = tx;
  const jobs = await db
    .selectFrom("jobs")
    .select(["id", "work"])
    .where("state", "=", "running")
    .where("host", "=", name)
    .orderBy("seq")
    .execute();
  const items = await db
    .selectFrom("work")
    .select(["id", "kind", "phase", "repo", "tainted", "allowedHosts"])
    .where("host", "=", name)
    .where(({ or, eb }) => or([eb("state", "=", "running"), eb("id", "in", ["wrk_", ...jobs.map(({ work }) => work)])]))
    .execute();
  if (items.length === 0) return { plan: { jobs: [], work: [] }, orders: [] };

  const [repos, rules] = [await knownRepos(tx), await allRules(tx)];
  const planned: Plan["work"] = [];
  for (const work of items) {
    const usual = (await kindOf(tx, work).usualReach?.(tx, work)) ?? (work.tainted ? "none" : "all");
    const reach = reachOf({ ...work, usual }, repos.get(work.repo?.path ?? ""), rules, ownPorts);
    planned.push({ id: work.id, isAtWork: isAtWork(work), tainted: work.tainted, reach });
  }
  const paths = [...repos.values()].flatMap(({ path, host }) => (host ? [] : path));
  const orders: Order[] = [];
  for (const job of jobs.filter(({ id }) => !handed.has(id))) {
    const work = await getWork(tx, job.work);
    const whole = await db.selectFrom("jobs").selectAll().where("id", "=", job.id).executeTakeFirstOrThrow();
    const task = whole.task as HostTask;
    // It only seemed to have begun, and a stop or a correction has come since.
    if (task.kind === "deliver" && (!isOpen(work) || task.commit !== revisionOf(work.change)?.commit)) {
      await killJob(tx, whole, "it was no longer wanted");
      await advanceChange(tx, work);
      continue;
    }
    orders.push({
      job: job.id,
      task,
      work: await factsOf(tx, work),
      repo: repos.get(work.repo?.path ?? ""),
      attachment: task.kind === "attachment" ? await attachmentOf(tx, task.id) : undefined,
      checkouts: [...paths, ...(work.change.checkout ? [work.change.checkout] : [])],
      // A Worker's own jobs come only after one of code's has made its workspace.
      save: work.repo && hostJobOf(task).needsSave ? await saveFromElsewhere(tx, work) : undefined,
    });
  }
  return { plan: { jobs: jobs.map(({ id }) => id), work: planned }, orders };
}

function attachmentOf({ db }: Tx, id: Attachment["id"]): Promise<Order["attachment"]> {
  return db.selectFrom("attachments").select(["id", "name", "content"]).where("id", "=", id).executeTakeFirst();
}

async function factsOf(tx: Tx, work: Work): Promise<WorkFacts> {
  const { id, number, title, intent, origin, tainted, isPublic, repo, start, base, round, change } = work;
  const { checkout, delivered, pull } = change;
  return {
    ...{ id, number, title, intent, origin, tainted, isPublic, repo, start, base, round, checkout, delivered, pull },
    go: hasGo(change),
    submission: revisionOf(change),
    ...(await kindOf(tx, work).hostNeeds?.(tx, work)),
  };
}
