// A change that has passed on its target's tip is merged through its forge, by the forge's rules.

import { endJob } from "../../agent/jobs.ts";
import type { Address } from "../../core/authority.ts";
import type { MergeOutcome, PullRequest } from "../../core/forge.ts";
import type { Finding, JobResult } from "../../core/jobs.ts";
import { HABITS } from "../../core/landing.ts";
import { clip, oneLine, shortCommit } from "../../core/text.ts";
import { isOpen, labelOf, recipientOf, type Work } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { record } from "../../store/audit.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { failWork } from "../../work/ending.ts";
import { startErrand } from "../../work/errands.ts";
import { type JobOf, jobHandler } from "../../work/job-handlers.ts";
import { cancelForgeMerge, isAtForge } from "../auto-merge.ts";
import { needsOwnGo } from "../clearance.ts";
import { advanceChange } from "../delivery.ts";
import { withdrawMerge } from "../mending.ts";
import { moveHead, workWithOpenPulls } from "../publishing.ts";
import { takeEnding } from "../pull-news.ts";
import { setLanding, setPull, updateMerging } from "../writer.ts";
import { isQueued } from "./queue.ts";

/** The longer it has waited, the less often the forge is asked. News from there brings that forward. */
const RETRY_MS = { least: 30_000, most: 15 * 60_000 };

export const FORGE_JOBS = [
  jobHandler("merge", { onResult: takeAnswer }),
  jobHandler("cancel-merge", { onResult: takeCancelled }),
];

export async function startForgeMerge(
  tx: Tx,
  work: Work,
  { branch, tip, habit, mergesAsItIs }: Finding & { kind: "assembled" },
): Promise<void> {
  // The queue comes back to it once a cancellation is through.
  if (await isAtForge(tx, work)) return;
  const [on, { pull, delivered, parents }] = [work.repo?.forge, work.change];
  if (!on || !delivered || pull?.state !== "open")
    return refuse(tx, work, "It has no open pull request. Merge its branch by hand.");
  for (const id of parents) {
    const parent = await getWork(tx, id);
    if (parent.change.status.name !== "merged")
      return refuse(
        tx,
        work,
        `Its pull request holds the commits of #${parent.number}, which was not merged. Ask for it as a new task.`,
      );
  }
  const revision = await currentRevision(tx, work);
  const holdsParents = parents.length > 0 && work.base?.commit !== tip;
  // They may have landed as other commits. A mend takes them out of its pull request, but may need another `merge`.
  if (holdsParents && !(mergesAsItIs && revision && needsOwnGo(revision, work.tainted))) return askForMend(tx, work);

  const preferred = [...new Set([habit, ...HABITS])];
  // A rebase drops the merge commits of its mends, and what they have resolved.
  const methods =
    revision?.resolution || holdsParents
      ? [...preferred.filter((each) => each !== "rebase"), "rebase" as const]
      : preferred;
  const order = {
    head: delivered.head,
    formerHeads: pull.formerHeads,
    branch,
    openedInto: pull.draft?.baseBranch,
    tip,
    methods,
    wasScheduled: pull.mergeAsked?.isScheduled,
  };
  await setPull(tx, work, { ...pull, mergeAsked: pull.mergeAsked ?? { tip } });
  await startErrand(tx, work, { kind: "merge", on, number: pull.number, order });
}

export async function askForMend(tx: Tx, work: Work): Promise<void> {
  await cancelForgeMerge(tx, work);
  await updateMerging(tx, work, { needsMend: true });
}

/** Somebody else has pushed to its pull request, and nobody has said `merge` to that commit. */
export async function takeForeignHead(tx: Tx, work: Work, head: string): Promise<void> {
  await moveHead(tx, work, head);
  if (!isQueued(work) || work.change.delivered?.head === head) return;
  await refuse(
    tx,
    work,
    `Somebody else has pushed ${shortCommit(head)} to its pull request. Tell #${work.number} to take that commit in, or merge it on the forge.`,
  );
}

/** Something has happened in that repository which its pull requests may be waiting for. */
export async function retryWaiting(tx: Tx, on: Address, head?: string): Promise<void> {
  for (const { id, pull } of await workWithOpenPulls(tx, { on })) {
    if (head && pull?.head !== head) continue;
    const work = await getWork(tx, id);
    const wait = work.change.merging?.wait;
    if (wait) await updateMerging(tx, work, { wait: { ...wait, retryAt: 0 } });
  }
}

async function takeAnswer(tx: Tx, work: Work, job: JobOf<"merge">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const { finding, text } = result;
  if (finding?.kind !== "merge-answered") return refuse(tx, work, clip(text, 1000));
  const [{ errand }, { pull }, { outcome }] = [job.task, work.change, finding];
  if (errand.kind !== "merge") return;
  const { tip } = errand.order;
  const isScheduled = outcome.is === "waiting" && outcome.isScheduled;
  if (pull?.mergeAsked && (isScheduled || outcome.is === "merged"))
    await setPull(tx, work, { ...pull, mergeAsked: { tip, isScheduled } });
  if (finding.pull) return takeEnded(tx, work, finding.pull);
  if (isQueued(work)) await takeOutcome(tx, work, outcome, tip);
}

async function takeOutcome(tx: Tx, work: Work, outcome: MergeOutcome, tip: string): Promise<void> {
  const { merging } = work.change;
  switch (outcome.is) {
    // The queue tries again, if it is still there.
    case "merged":
    case "ended":
    case "withdrawn":
    case "target-moved":
      return;
    case "refused":
      return refuse(tx, work, outcome.text);
    case "overtaken":
      return takeForeignHead(tx, work, outcome.head);
    case "behind":
    case "conflicts":
      if (work.base?.commit === tip)
        return refuse(
          tx,
          work,
          "Its forge cannot merge it, though it is up to date with its target. Merge it there by hand.",
        );
      // Keeping up takes no model, and each change that lands before it makes that necessary once more.
      if (outcome.is === "behind") await updateMerging(tx, work, { mends: Math.min(merging?.mends ?? 0, 1) });
      return askForMend(tx, work);
    case "waiting": {
      const waitMs = Math.min(Math.max((Date.now() - (merging?.at ?? 0)) / 4, RETRY_MS.least), RETRY_MS.most);
      const text = `${clip(oneLine(outcome.text), 300)}${outcome.isScheduled ? ", and the forge will merge it by itself" : ""}`;
      return updateMerging(tx, work, { wait: { text, retryAt: Date.now() + waitMs } });
    }
  }
}

async function takeCancelled(tx: Tx, work: Work, job: JobOf<"cancel-merge">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  tx.signal("landing");
  const { finding } = result;
  const { pull } = work.change;
  if (!pull?.mergeAsked) return;
  if (finding?.kind !== "merge-cancelled") {
    const text = `The auto-merge of ${pull.url} could not be cancelled, so cancel it there. ${result.text}`;
    if (isOpen(work)) return failWork(tx, work, text);
    return void (await postNotice(tx, {
      kind: "blocked",
      to: recipientOf(work),
      work: work.id,
      lead: `${labelOf(work)}: ${text}`,
    }));
  }
  if (finding.pull.state === "merged") return takeEnded(tx, work, finding.pull);
  await setPull(tx, work, { ...pull, mergeAsked: undefined });
  await advanceChange(tx, work);
}

async function takeEnded(
  tx: Tx,
  work: Work,
  { state, head, baseBranch, mergeCommit, url }: PullRequest,
): Promise<void> {
  const { pull, delivered } = work.change;
  if (state !== "merged") return takeEnding(tx, work, "closed");
  if (!pull?.mergeAsked) return takeEnding(tx, work, state);
  const { tip } = pull.mergeAsked;
  await setPull(tx, work, { ...pull, baseBranch, mergeAsked: undefined });
  if (!mergeCommit || !work.base || delivered?.head !== head) {
    await record(tx, "effect", { work: work.id }, `${url} was merged at commit ${head}.`);
    return takeEnding(tx, work, state);
  }
  const { commit } = delivered;
  await record(
    tx,
    "effect",
    { work: work.id },
    `Commit ${commit} was merged into ${baseBranch} as ${mergeCommit}, through ${url}.`,
  );
  await setLanding(tx, work, { fit: { commit, tip: mergeCommit, verdict: "clean", files: [] } });
  await takeEnding(tx, work, state, {
    commit: mergeCommit,
    from: delivered.base ?? work.base.commit,
    to: head,
    onto: tip,
  });
}

function refuse(tx: Tx, work: Work, text: string): Promise<void> {
  return withdrawMerge(tx, work, { why: "refused", text });
}
