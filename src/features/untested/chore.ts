// Has an idle host look for the lines of a ready change that no test notices, one change at a time.
// A revision is due until it has a `lines-tried` finding, so a restart neither loses nor repeats anything.

import { sql } from "kysely";
import { deleteJob, endJob, startJob } from "../../agent/jobs.ts";
import { worksAhead } from "../../changes/ahead.ts";
import { addFindings } from "../../changes/writer.ts";
import { isRed } from "../../core/checks.ts";
import { type Finding, findingOf, isOn } from "../../core/evidence.ts";
import type { Job } from "../../core/jobs.ts";
import { clip, oneLine } from "../../core/text.ts";
import { hostJobOf } from "../../hosts/kinds/all.ts";
import type { Chore } from "../../store/chores.ts";
import { IS_UNMERGED } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { getRevision, getWork } from "../../store/work.ts";
import { jobHandler } from "../../work/job-handlers.ts";
import { knownRepos } from "../../work/repos.ts";

/** How long a host must have been idle: at first, and after it has had to give way. */
const SETTLE_MS = 2000;
const SETTLE_AGAIN_MS = 10_000;

type Due = Awaited<ReturnType<typeof dueRevisions>>[number];

export function untestedChore(): Chore {
  const idleAt = new Map<string, number>();
  return {
    name: "Looking for untested lines",
    signals: ["work", "jobs", "hosts"],
    async run(tx) {
      const due = worksAhead(tx) ? await dueRevisions(tx) : [];
      const open = tx.db
        .selectFrom("jobs")
        .select(["id", "work", "host", "task"])
        .select(sql<boolean>`exists (select from agents where id = jobs.agent and awaiting = jobs.id)`.as("isAwaited"))
        .where("state", "<>", "ended");
      const jobs = await (due.length > 0 ? open : open.where(sql`task ->> 'kind'`, "=", "try-lines")).execute();
      const busy = new Set(jobs.filter(takesTheProcessor).map(({ host }) => host));
      const trying = new Set<string | null>();
      for (const { id, work, host, task } of jobs) {
        if (task.kind !== "try-lines") continue;
        if (!busy.has(host) && due.some((each) => each.work === work && each.commit === task.commit)) trying.add(host);
        else {
          await deleteJob(tx, id);
          tx.signal("jobs");
          idleAt.set(host ?? "", Date.now() + SETTLE_AGAIN_MS);
        }
      }
      const waiting = Map.groupBy(
        due.filter(({ host }) => !trying.has(host)),
        ({ host }) => host,
      );
      for (const host of idleAt.keys()) if (!waiting.has(host)) idleAt.delete(host);
      for (const [host, [first]] of waiting) {
        const at = idleAt.get(host);
        if (at === undefined || busy.has(host)) idleAt.set(host, Math.max(at ?? 0, Date.now() + SETTLE_MS));
        else if (at <= Date.now()) await start(tx, first as Due);
      }
      // Nothing signals that a job has ended.
      return waiting.size > 0 ? new Date(Date.now() + SETTLE_MS) : undefined;
    },
  };
}

export const takingResults = jobHandler("try-lines", {
  async onResult(tx, work, job, result) {
    await endJob(tx, job, result);
    // A device may say anything.
    const found = result.finding?.findings ?? [];
    const summary = findingOf(found, "lines-tried") ?? untried(clip(oneLine(result.text), 300));
    await addFindings(tx, work, job.task.commit, [...found.filter(({ kind }) => kind === "untested-lines"), summary]);
  },
});

/** The current revisions that change source, of finished work on hosts that are there. The oldest first. */
async function dueRevisions(tx: Tx) {
  const has = (kind: Finding["kind"]) => sql<boolean>`revisions.findings @> ${JSON.stringify([{ kind }])}::text::jsonb`;
  const rows = await tx.db
    .selectFrom("work")
    .innerJoin("changes", "changes.work", "work.id")
    .innerJoin("revisions", (join) => join.on("revisions.id", "=", sql`changes.status -> 'revision' ->> 'id'`))
    .select(["revisions.id", "revisions.work", "revisions.commit", "work.host", "work.repo"])
    .where(IS_UNMERGED)
    .where("work.standing", "<>", "hidden")
    .where(({ or, eb }) => or([eb("work.state", "=", "done"), eb("work.waitingOn", "=", "go")]))
    .where(({ or, not, and }) => and([or([has("proven"), has("unproven")]), not(has("lines-tried"))]))
    .where("work.host", "in", tx.db.selectFrom("hosts").select("name").where("state", "=", "present"))
    .orderBy("work.seq")
    .execute();
  if (rows.length === 0) return rows;
  const repos = await knownRepos(tx);
  return rows.filter(({ repo }) => isOn("untestedLines", repos.get(repo?.path ?? "") ?? {}));
}

/** A server that a Worker has left running does not count. */
function takesTheProcessor({ task, isAwaited }: Pick<Job, "task"> & { isAwaited: boolean }): boolean {
  if (task.kind === "errand" || task.kind === "subagent" || task.kind === "try-lines") return false;
  return task.kind === "command" ? isAwaited : Boolean(hostJobOf(task).runsRepoCommands);
}

async function start(tx: Tx, due: Due): Promise<void> {
  const [work, { commit, checks, findings }] = [await getWork(tx, due.work), await getRevision(tx, due.id)];
  if (checks.some(isRed)) return addFindings(tx, work, commit, [untried("Its check fails as it is.")]);
  const generated = findings.flatMap(({ kind, path }) => (kind === "generated" && path) || []);
  const isProven = findingOf(findings, "proven") !== undefined;
  await startJob(tx, work, null, { kind: "try-lines", commit, isProven, generated });
}

function untried(why: string): Finding {
  return { kind: "lines-tried", text: `No lines were undone. ${why}` };
}
