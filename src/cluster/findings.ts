// What a job that code started has found, and what that means for its work.

import { post } from "../agent/mailbox.ts";
import { briefOncePinned } from "../changes/briefing.ts";
import { advanceDelivery } from "../changes/delivery.ts";
import { refreshGo } from "../changes/go-decision.ts";
import { attachPull, moveHead, publish } from "../changes/publishing.ts";
import { repairChecks } from "../changes/pull-news.ts";
import { isSpeculative } from "../core/guesses.ts";
import type { Finding } from "../core/jobs.ts";
import { isBeforePreview } from "../core/pipelines.ts";
import { isExposed, isOpen, labelOf, type Work } from "../core/work.ts";
import { takeOutline } from "../features/governance/outlines.ts";
import { updateGuess } from "../features/guesses/marks.ts";
import { enterStage } from "../features/pipelines/turning.ts";
import { postNotice } from "../notices/notices.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { recipientOf } from "../work/addressing.ts";
import { failWork } from "../work/ending.ts";
import { groupOf, updateWork } from "../work/items.ts";
import { askForNeeds } from "../work/permissions/first-use.ts";
import { findBase, requeue, wakeAgents } from "../work/queue.ts";
import { learn } from "../work/repos.ts";
import { steerWork } from "../work/steer.ts";
import { taint } from "../work/taint.ts";
import type { Bounds } from "./bounds.ts";

export async function takeFinding(
  tx: Tx,
  work: Work,
  finding: Finding,
  { ownPorts, offersPerDay }: Bounds,
): Promise<void> {
  switch (finding.kind) {
    case "pinned":
      await updateWork(tx, work, { base: finding.base });
      await takeOutline(tx, work, finding.outline);
      if (isBeforePreview(work)) await refreshGo(tx, work);
      return briefOncePinned(tx, work, offersPerDay);
    case "looked-up":
      return takePull(tx, work, finding);
    case "published":
      await record(
        tx,
        "effect",
        { work: work.id },
        `The pull request ${finding.pull.url} was ${work.pull ? "updated" : "opened"}.`,
      );
      await attachPull(tx, work, finding.pull, finding.draft);
      for (const other of await groupOf(tx, work)) if (other !== work && other.pull) await publish(tx, other);
      return isOpen(work) ? advanceDelivery(tx, work) : void (await publish(tx, work));
    case "failures":
      return repairChecks(tx, work, finding.commit, finding.failures);
    case "prepared":
      return letRun(tx, work, finding);
    case "lacking":
      if (isSpeculative(work)) return failWork(tx, work, `\`${finding.failed}\` needs what only a person can grant.`);
      return askForNeeds(tx, work, finding, ownPorts);
    case "checked-out":
      return updateWork(tx, work, { checkout: finding.folder });
    case "overtaken":
      if (!isOpen(work)) return;
      await steerWork(
        tx,
        work,
        "The person has edited your result. Make sure that it still works, and report `done` again.",
        null,
        work.round,
      );
      return requeue(tx, work);
    case "delivered": {
      const { delivered } = finding;
      await record(
        tx,
        "effect",
        { work: work.id },
        `Commit ${delivered.head} was ${work.repo?.forge ? "pushed" : "delivered"} from ${work.host}.`,
      );
      const deliveredSubmission = work.submission?.commit === delivered.commit ? work.submission : null;
      await updateWork(tx, work, { delivered, deliveredSubmission });
      await moveHead(tx, work, delivered.head);
      if (isOpen(work)) return advanceDelivery(tx, work);
      const lead = `${labelOf(work)} was already being delivered when it ended. Its branch is \`${delivered.branch}\`.`;
      return postNotice(tx, { kind: "answer", to: recipientOf(work), work: work.id, lead });
    }
    default:
      throw new Error(`A job that code started has found ${finding.kind}`);
  }
}

async function takePull(tx: Tx, work: Work, { pull, isStrangers }: Finding & { kind: "looked-up" }): Promise<void> {
  if (work.intent === "execute" && (pull.isFork || pull.state !== "open")) {
    const problem = pull.isFork ? "comes from a fork, which Drover cannot push to" : `is ${pull.state}`;
    return failAndBrief(tx, work, `${pull.url} ${problem}. Ask for a review, or for a pull request of Drover's own.`);
  }
  if (isStrangers) await taint(tx, work);
  await attachPull(tx, work, pull, null);
  await findBase(tx, work);
}

async function letRun(tx: Tx, work: Work, { notes, news, commands }: Finding & { kind: "prepared" }): Promise<void> {
  if (commands && work.repo && !isExposed(work)) await learn(tx, work.repo.path, commands, true);
  await updateWork(tx, work, { prepared: true });
  if (work.guess?.begunAt === null) await updateGuess(tx, work, { begunAt: Date.now() });
  const mail = { agent: work.worker, audience: work.origin.audience, urgency: "wake" } as const;
  if (!(await notesOnWorkspace(tx, work))) await post(tx, { ...mail, kind: "workspace", text: notes });
  if (news) await post(tx, { ...mail, kind: "note", text: news });
  await enterStage(tx, work);
  await wakeAgents(tx, work);
}

/** What the Worker was told before its first step, AGENTS.md included. */
export async function notesOnWorkspace({ db }: Tx, work: Work): Promise<string | undefined> {
  const query = db.selectFrom("mail").select("text").where("agent", "=", work.worker).where("kind", "=", "workspace");
  return (await query.executeTakeFirst())?.text;
}

/** The rest of its request may have been waiting for it to start. */
export async function failAndBrief(tx: Tx, work: Work, text: string): Promise<void> {
  await failWork(tx, work, text);
  await briefOncePinned(tx, work);
}
