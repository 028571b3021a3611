// What the queue's jobs mean for their changes.

import { endJob, startJob } from "../../agent/jobs.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Finding, JobResult } from "../../core/jobs.ts";
import { isLinked } from "../../core/libraries.ts";
import { clip, oneLine } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import { cancelForgeMerge } from "../auto-merge.ts";
import { takeMerged } from "../ending.ts";
import { describeAwaitedRelease } from "../libraries.ts";
import { withdrawMerge } from "../mending.ts";
import { setLanding, updateMerging } from "../writer.ts";
import { lapseOfRule } from "./by-rule.ts";
import { askForMend, startForgeMerge } from "./forge.ts";
import { isQueued } from "./queue.ts";
import { takeSearch } from "./routine-landings.ts";

const RETRY_MS = 60_000;

type Assembled = Finding & { kind: "assembled" };
type Named = { work: WorkId; commit: string };

export const QUEUE_JOBS = [
  jobHandler("assemble", { onResult: takeAssembled }),
  jobHandler("advance", {
    isWanted: async (tx, _, { task: { passed = [] } }) => (await stillQueued(tx, passed)).size === passed.length,
    onResult: takeAdvanced,
  }),
];

async function takeAssembled(tx: Tx, _: Work, job: JobOf<"assemble">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const { members } = job.task;
  const { finding } = result;
  // A revert may suspend the rule that they are to land by.
  if (finding?.kind === "assembled") await takeSearch(tx, job.task, finding);
  const queued = await stillQueued(tx, members);
  if (finding?.kind !== "assembled") return takeFailure(tx, [...queued.values()], result);
  const { branch, tip, passed, left } = finding;
  const to = passed.at(-1)?.to ?? tip;
  for (const work of queued.values()) if (work.change.merging?.wait) await updateMerging(tx, work, { wait: undefined });
  for (const each of left) {
    const work = queued.get(each.work);
    if (work) await leaveOut(tx, work, each, { branch, tip: to });
  }
  // The tree was checked as a whole, so without one of them it is put together anew.
  const works = passed.map(({ work }) => queued.get(work));
  if (!works[0] || works.includes(undefined)) return;
  if (works[0].repo?.forge) return startForgeMerge(tx, works[0], finding);
  const named = passed.map((each, index) => ({ ...each, commit: works[index]?.change.approvals.merge?.commit ?? "" }));
  await startJob(tx, works[0], null, { kind: "advance", branch, from: tip, to, passed: named });
}

async function leaveOut(
  tx: Tx,
  work: Work,
  { why, files }: Assembled["left"][number],
  { branch, tip }: Pick<Assembled, "branch" | "tip">,
): Promise<void> {
  // A forge that was asked to merge it says how it has landed.
  if (why === "merged") return (await cancelForgeMerge(tx, work)) ? undefined : takeMerged(tx, work, branch);
  if (why !== "conflicts" && isLinked(work.change)) return takeUnlinkedFailure(tx, work);
  // A mend makes a revision whose checks state the doubt, which its person can then accept.
  const verdict = why === "in-doubt" ? "fails" : why;
  await setLanding(tx, work, { fit: { commit: work.change.approvals.merge?.commit ?? "", tip, verdict, files } });
  await askForMend(tx, work);
}

/**
 * It has passed only with its libraries linked, and those have landed by now. No Worker can make up for a missing release,
 * so one is woken only by a `merge` that is said after its person has been asked for that.
 */
async function takeUnlinkedFailure(tx: Tx, work: Work): Promise<void> {
  const { links } = work.change;
  const text = links.some(({ isReleaseAsked }) => isReleaseAsked) ? undefined : await describeAwaitedRelease(tx, work);
  if (text) {
    await setLanding(tx, work, { links: links.map((link) => ({ ...link, isReleaseAsked: true })) });
    return withdrawMerge(tx, work, { why: "unreleased", text });
  }
  await updateMerging(tx, work, { failsUnlinked: true });
  await askForMend(tx, work);
}

async function takeAdvanced(tx: Tx, _: Work, job: JobOf<"advance">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const { passed = [], to: tip } = job.task;
  const { finding } = result;
  if (finding?.kind === "target-moved") return;
  if (finding?.kind !== "advanced") return takeFailure(tx, [...(await stillQueued(tx, passed)).values()], result);
  for (const { work: id, commit, from, to } of passed) {
    const work = await getWork(tx, id);
    await record(
      tx,
      "effect",
      { work: id },
      `Commit ${commit} was merged into ${finding.place}, which is now at ${tip}.`,
    );
    await setLanding(tx, work, { fit: { commit, tip, verdict: "clean", files: [] } });
    await takeMerged(tx, work, finding.place, { commit: tip, from, to, checkedTip: tip, isBeside: finding.isBeside });
  }
}

async function takeFailure(tx: Tx, items: Work[], { finding, text }: JobResult): Promise<void> {
  for (const work of items)
    if (finding?.kind === "unreachable")
      await updateMerging(tx, work, {
        wait: { text: clip(oneLine(finding.reason), 300), retryAt: Date.now() + RETRY_MS },
      });
    else await withdrawMerge(tx, work, { why: "refused", text: clip(text, 1000) });
}

/** Those that are queued with these very commits. */
async function stillQueued(tx: Tx, named: Named[]): Promise<Map<WorkId, Work>> {
  const queued = new Map<WorkId, Work>();
  for (const { work: id, commit } of named) {
    const work = await getWork(tx, id);
    if (isQueued(work) && work.change.approvals.merge?.commit === commit && !(await lapseOfRule(tx, work)))
      queued.set(id, work);
  }
  return queued;
}
