// A node that stays away is taken for lost, and its work goes on elsewhere from the commits that it had saved.

import { dismiss, endJob, killJob, openJobs, reassignJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import { setCheckout } from "../changes/writer.ts";
import type { Revision } from "../core/changes.ts";
import { Refusal } from "../core/errors.ts";
import { isConnected } from "../core/hosts.ts";
import { clip, count, lines, shortCommit } from "../core/text.ts";
import { isOpen, labelOf, OPEN_STATES, recipientOf, type Work } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import { readSetting, saveSetting } from "../store/settings.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision, getWork } from "../store/work.ts";
import { failWork } from "../work/ending.ts";
import { followAgain } from "../work/followers.ts";
import { kindOf } from "../work/kinds.ts";
import { knownRepos, withdrawLent } from "../work/repos.ts";
import { steerWork } from "../work/steer.ts";
import { notesOnWorkspace } from "../work/telling.ts";
import { applyToWork, moveToHost } from "../work/writer.ts";
import { leave, workOn } from "./absence.ts";
import { canServe, chooseNode } from "./placement.ts";
import { connectedNodes, deleteHost, findHost, listHosts, updateHost } from "./roster.ts";
import { type LastSave, lastSaved } from "./saves.ts";

const NEVER_STARTED = "[Its host was lost before this began.]";
const UNKNOWN_OUTCOME =
  "[Its host was lost while this ran, so its outcome is unknown, and any change to files is gone.]";

/** `absent` are the nodes that the database no longer hears from. */
export async function callRoll(tx: Tx, absent: string[], lostBefore: Date): Promise<void> {
  for (const host of await listHosts(tx)) {
    if (!absent.includes(host.name) || host.state === "lost") continue;
    if (isConnected(host)) await leave(tx, host);
    else if (host.since <= lostBefore) await giveUpOn(tx, host.name);
  }
}

async function giveUpOn(tx: Tx, node: string): Promise<void> {
  await updateHost(tx, node, { state: "lost" });
  await moveStrandedWork(tx);
  for (const work of (await workOn(tx, node, OPEN_STATES)).filter((each) => kindOf(tx, each).mayAskPerson)) {
    const lead = `${labelOf(work)} waits: its node ${node} is gone, and no other has ${work.repo?.name}. It goes on once one has.`;
    await postNotice(tx, { kind: "blocked", to: recipientOf(work), work: work.id, lead });
  }
}

/** None of the hosts in a backup is connected to the database that it was restored to, and its nodes never will be. */
export async function leaveRestoredHosts(tx: Tx): Promise<void> {
  if (!(await readSetting(tx, "restored"))) return;
  await saveSetting(tx, "restored", "");
  for (const host of await listHosts(tx)) await leave(tx, host);
  for (const { name, kind } of await listHosts(tx)) if (kind === "node") await updateHost(tx, name, { state: "lost" });
}

/** Work that has ended stays where it was, until somebody takes it up again. */
export async function moveStrandedWork(tx: Tx): Promise<void> {
  const isOnLostNode = tx.db.selectFrom("hosts").select("name").where("state", "=", "lost");
  const hasJob = tx.db
    .selectFrom("jobs")
    .select("work")
    .where("state", "<>", "ended")
    .where("host", "in", isOnLostNode);
  const stranded = await tx.db
    .selectFrom("work")
    .select(["id", "repo"])
    .where("host", "in", isOnLostNode)
    .where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), eb("id", "in", hasJob)]))
    .execute();
  if (stranded.length === 0) return;
  const [repos, present] = [
    await knownRepos(tx),
    (await connectedNodes(tx)).filter(({ state }) => state === "present"),
  ];
  for (const work of stranded) {
    const repo = repos.get(work.repo?.path ?? "");
    const node = present.some((each) => canServe(each, repo)) && (await chooseNode(tx, repo));
    if (node) await move(tx, await getWork(tx, work.id), node.name);
  }
}

async function move(tx: Tx, work: Work, host: string): Promise<void> {
  for (const job of await openJobs(tx, { work: work.id })) {
    if (job.host !== work.host) continue;
    if (job.agent) {
      const text = job.state === "queued" ? NEVER_STARTED : lines(job.output, UNKNOWN_OUTCOME);
      await endJob(tx, job, { ok: false, text }, "ride");
    } else if (["prepare", "reclaim"].includes(job.task.kind)) await killJob(tx, job, "its host was lost");
    else await reassignJob(tx, job.id, host);
  }
  await dismiss(tx, work.worker, "its host was lost");
  const saved = await lastSaved(tx, work);
  if (await notesOnWorkspace(tx, work)) {
    const text = describeLoss(work, saved?.head);
    await post(tx, {
      agent: work.worker,
      audience: work.origin.audience,
      kind: "loss",
      text,
      urgency: work.result === null ? "wake" : "ride",
    });
  }
  const lostHost = work.host;
  await moveToHost(tx, work, host);
  await setCheckout(tx, work, null);
  const unsaved = describeUnsaved(work, await currentRevision(tx, work), saved);
  if (unsaved) await reportLoss(tx, work, lostHost, unsaved);
  // The commit that it starts from was only on the lost node.
  if (work.base?.stack && !saved) await followAgain(tx, work);
  await applyToWork(tx, work, { type: "moved" });
}

/** What the work had committed, and no other node can have. */
function describeUnsaved(
  { base, change }: Work,
  revision: Revision | undefined,
  saved: LastSave | undefined,
): string | undefined {
  if (saved?.isBehind) {
    const which = saved.head === base?.commit ? "all the commits" : `the commits after ${shortCommit(saved.head)}`;
    return `${which}, which held over 50 MB, too much to save`;
  }
  const isWaiting = revision && revision.commit !== change.delivered?.commit;
  return isWaiting && /^\+oid sha256:/m.test(revision.diff) ? "the new Git LFS files" : undefined;
}

/** The checked commit may be among it, so nothing is delivered until the Worker has been through it again. */
async function reportLoss(tx: Tx, work: Work, node: string, unsaved: string): Promise<void> {
  const isRedone = isOpen(work) && work.change.pull?.state !== "merged";
  if (isRedone)
    await steerWork(tx, work, {
      text: `Lost are ${unsaved}. Redo them before you report \`done\`.`,
      round: work.round,
      isInformation: true,
    });
  if (!kindOf(tx, work).mayAskPerson) return;
  const lead =
    `${labelOf(work)} has moved from the lost node ${node} without ${unsaved}. ` +
    `They are only on that node's disk${isRedone ? ", so its Worker redoes them" : ""}.`;
  await postNotice(tx, { kind: "blocked", to: recipientOf(work), work: work.id, lead });
}

function describeLoss({ repo, base, change: { touched } }: Work, head: string | undefined): string {
  const opening = "The machine that you were working on is gone for good, so you go on in a new working folder.";
  if (!repo) return `${opening} It is empty: every file that you had made is lost. Make again what you need.`;
  const kept =
    head && head !== base?.commit
      ? `Your commits up to ${shortCommit(head)} are there`
      : "You had saved no commit, so it is at the base commit";
  return lines(
    `${opening} ${kept}. Lost are any later commit, all changes that were not committed, new Git LFS files, and whatever you had installed or left running.`,
    touched.length > 0 && `You had changed ${clip(touched.join(", "), 1000)}.`,
    "Look at what is there, and redo the rest.",
  );
}

/** A device's token stops working. A node is taken for lost without more waiting. Returns a line that says so. */
export async function removeHost(tx: Tx, name: string): Promise<string> {
  const host = await findHost(tx, name);
  if (!host) throw new Refusal("not_found", `There is no host ${clip(name, 70)}. \`drover hosts\` lists them.`);
  if (host.kind === "node") {
    if (isConnected(host)) throw new Refusal("conflict", `The node ${name} is running. Stop it first.`);
    await giveUpOn(tx, name);
    return `${name} is taken for lost, and its work moves to the nodes that can serve it.`;
  }
  await deleteHost(tx, name);
  await withdrawLent(tx, name);
  const open = (await workOn(tx, name, OPEN_STATES)).filter(isOpen);
  for (const work of open) await failWork(tx, work, `Its host, the device ${name}, was removed.`);
  for (const job of await openJobs(tx, { host: name })) await killJob(tx, job, "its host was removed");
  return `The token of ${name} no longer works${open.length > 0 ? `, and its ${count(open.length, "open task")} failed` : ""}.`;
}
