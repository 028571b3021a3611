// What a host is to do now, from the tables.

import { claimJobs, killJob } from "../agent/jobs.ts";
import { advanceChange } from "../changes/delivery.ts";
import { privateTo } from "../core/authority.ts";
import { hasGo, revisionOf } from "../core/changes.ts";
import type { JobId } from "../core/ids.ts";
import type { HostTask } from "../core/jobs.ts";
import type { Attachment } from "../core/messages.ts";
import type { Work } from "../core/work.ts";
import { isAtWork } from "../core/work.ts";
import { allRules } from "../decisions/standing-rules.ts";
import type { JobRequest } from "../hosts/host.ts";
import { hostJobOf } from "../hosts/kinds/all.ts";
import type { WorkFacts } from "../hosts/shapes/work.ts";
import type { DesiredState } from "../hosts/to-host.ts";
import { reachOf } from "../permissions/network.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { type JobName, type JobOf, jobHandlers } from "../work/job-handlers.ts";
import { kindOf } from "../work/kinds.ts";
import { knownRepos } from "../work/repos.ts";
import { notesOnWorkspace } from "../work/telling.ts";
import { librariesFor, passOnTaint } from "./libraries.ts";
import { headSavedByHost, saveFromElsewhere, savesUnder } from "./saves.ts";

export interface Standing {
  name: string;
  /** The jobs that it has been given. */
  handed: ReadonlySet<JobId>;
  takesJobs: boolean;
  ownPorts: number[];
}

/** A job that is marked as running but is not among those `handed` is requested again: the first request was lost. */
export async function jobsFor(
  tx: Tx,
  { name, handed, takesJobs, ownPorts }: Standing,
): Promise<{ desired: DesiredState; requests: JobRequest[] }> {
  if (takesJobs) await claimJobs(tx, name);
  const { db } = tx;
  const jobs = await db
    .selectFrom("jobs")
    .select(["id", "work"])
    .where("state", "=", "running")
    .where("host", "=", name)
    .orderBy("seq")
    .execute();
  // Before it is settled what their sandboxes may reach.
  await passOnTaint(
    tx,
    jobs.flatMap(({ id, work }) => (handed.has(id) ? [] : work)),
  );
  const items = await db
    .selectFrom("work")
    .select(["id", "kind", "phase", "repo", "tainted", "allowedHosts", "plan", "start", "base", "worker"])
    .where("host", "=", name)
    .where(({ or, eb }) => or([eb("state", "=", "running"), eb("id", "in", ["wrk_", ...jobs.map(({ work }) => work)])]))
    .execute();
  if (items.length === 0) return { desired: { jobs: [], work: [] }, requests: [] };

  const [repos, rules] = [await knownRepos(tx), await allRules(tx)];
  const wanted: DesiredState["work"] = [];
  for (const work of items) {
    const usual =
      (await kindOf(tx, work).usualReach?.(tx, work)) ??
      (work.tainted && !(await isOnlySettingUp(tx, work)) ? "none" : "all");
    const reach = reachOf({ ...work, usual }, repos.get(work.repo?.path ?? ""), rules, ownPorts);
    wanted.push({ id: work.id, isAtWork: isAtWork(work), tainted: work.tainted, reach });
  }
  const paths = [...repos.values()].flatMap(({ path, host }) => (host ? [] : path));
  const requests: JobRequest[] = [];
  for (const job of jobs.filter(({ id }) => !handed.has(id))) {
    const work = await getWork(tx, job.work);
    const whole = await db.selectFrom("jobs").selectAll().where("id", "=", job.id).executeTakeFirstOrThrow();
    const task = whole.task as HostTask;
    // It was claimed but never reached the host, and a stop or a correction has come since.
    const { isWanted } = jobHandlers.in(tx).findLast((handler) => handler.job === task.kind && handler.isWanted) ?? {};
    if (isWanted && !(await isWanted(tx, work, whole as JobOf<JobName>))) {
      await killJob(tx, whole, "it was no longer wanted");
      await advanceChange(tx, work);
      tx.signal("landing");
      continue;
    }
    const { needsSave, outlivesWork, runsRepoCommands } = hostJobOf(task);
    const libraries = runsRepoCommands && !("branch" in task) ? await librariesFor(tx, work, repos) : undefined;
    requests.push({
      job: job.id,
      task,
      work: await factsOf(tx, work),
      repo: repos.get(work.repo?.path ?? ""),
      libraries,
      attachment: task.kind === "attachment" ? await attachmentOf(tx, task.id) : undefined,
      checkouts: [...paths, ...(work.change.checkout ? [work.change.checkout] : [])],
      // A Worker's own jobs need no save, since `prepare` always runs before them.
      save: work.repo && needsSave ? await saveFromElsewhere(tx, work) : undefined,
      savesUnder: "stacking" in task && task.stacking ? await savesUnder(tx, work, task.stacking) : undefined,
      savedHead: work.repo && (needsSave || outlivesWork) ? await headSavedByHost(tx, work) : undefined,
    });
  }
  return { desired: { jobs: jobs.map(({ id }) => id), work: wanted }, requests };
}

/** A plan's task is tainted from its start, but nothing of a model's runs in it before its Worker's first step. */
async function isOnlySettingUp(
  tx: Tx,
  work: Pick<Work, "id" | "plan" | "phase" | "start" | "base" | "worker">,
): Promise<boolean> {
  const isTeamsCode = work.start.kind === "default" && !work.base?.stack;
  if (work.plan === null || work.phase.name !== "preparing" || !isTeamsCode) return false;
  // A library's build runs as it is linked.
  return (await getWork(tx, work.id)).change.libraries.length === 0 && !(await notesOnWorkspace(tx, work));
}

function attachmentOf({ db }: Tx, id: Attachment["id"]): Promise<JobRequest["attachment"]> {
  return db.selectFrom("attachments").select(["id", "name", "content"]).where("id", "=", id).executeTakeFirst();
}

async function factsOf(tx: Tx, work: Work): Promise<WorkFacts> {
  const { id, number, title, intent, origin, tainted, isPublic, repo, start, base, round, change } = work;
  const { checkout, delivered, pull, target, mend } = change;
  return {
    ...{ id, number, title, intent, origin, tainted, isPublic, repo, start, base, round, checkout, delivered, pull },
    isPrivate: origin.audience === privateTo(origin.person),
    target,
    mendOnto: mend?.onto ?? undefined,
    go: hasGo(change),
    submission: revisionOf(change),
    ...(await kindOf(tx, work).hostNeeds?.(tx, work)),
  };
}
