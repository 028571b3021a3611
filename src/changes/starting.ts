// The jobs that get work started: finding its pull request and its base commit, and preparing its workspace.

import { endJob } from "../agent/jobs.ts";
import { post } from "../agent/mailbox.ts";
import type { Finding, JobResult } from "../core/jobs.ts";
import { type Base, isExposed, isOpen, numbersOf, type Work } from "../core/work.ts";
import type { News } from "../hosts/host.ts";
import { askForNeeds } from "../permissions/first-use.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";
import { findBase } from "../work/effects.ts";
import { followAgain } from "../work/followers.ts";
import { notify } from "../work/hooks.ts";
import { type JobOf, jobHandler } from "../work/job-handlers.ts";
import { kindOf } from "../work/kinds.ts";
import { learn } from "../work/repos.ts";
import { notesOnWorkspace } from "../work/telling.ts";
import { applyToWork, setBase, taint } from "../work/writer.ts";
import { briefOncePinned, failAndBrief } from "./briefing.ts";
import { stackOn } from "./delivery.ts";
import { librariesOf } from "./libraries.ts";
import { attachPull } from "./publishing.ts";
import { tellOfFailedSetup } from "./repo-faults.ts";
import { settleClash } from "./restacking.ts";
import { changeOnBranch, parentsToLand } from "./stacks.ts";
import { setFooting, setLanding } from "./writer.ts";

const COULD_NOT_START = "It could not start";

export const STARTING_JOBS = [
  jobHandler("look-up", { failure: COULD_NOT_START, onFinding: { "looked-up": takePull } }),
  jobHandler("pin", { onResult: takePin }),
  jobHandler("prepare", { failure: COULD_NOT_START, onFinding: { prepared: letRun, lacking: askForNeeds } }),
];

async function takePull(tx: Tx, work: Work, { pull, isStrangers }: Finding & { kind: "looked-up" }): Promise<void> {
  if (work.intent === "execute" && (pull.isFork || pull.state !== "open")) {
    const problem = pull.isFork ? "comes from a fork, which Drover cannot push to" : `is ${pull.state}`;
    return failAndBrief(tx, work, `${pull.url} ${problem}. Ask for a review, or for a pull request of Drover's own.`);
  }
  if (isStrangers) await taint(tx, work);
  await attachPull(tx, work, pull, null);
  await findBase(tx, work);
}

async function takePin(tx: Tx, work: Work, job: JobOf<"pin">, result: JobResult): Promise<void> {
  await endJob(tx, job, result);
  const [{ finding, text }, { stacking }] = [result, job.task];
  if (finding?.kind === "pinned") return takeBase(tx, work, finding);
  const problem = finding?.kind === "clash" && stacking ? await settleClash(tx, stacking, finding) : text;
  if (problem === undefined) await followAgain(tx, work);
  else if (isOpen(work)) await failAndBrief(tx, work, `${COULD_NOT_START}. ${problem}`);
}

async function takeBase(tx: Tx, work: Work, { base, outline }: Finding & { kind: "pinned" }): Promise<void> {
  const { target, parents } = work.change;
  await setBase(tx, work, base);
  if (parents.length > 0) await standOnParents(tx, work, base);
  else if (target && base.target) await aimAt(tx, work, base.target, base);
  await notify(tx, (hooks) => hooks.onOutline?.(tx, work, outline));
  await kindOf(tx, work).onBase?.(tx, work);
  await briefOncePinned(tx, work);
}

async function standOnParents(tx: Tx, work: Work, base: Base): Promise<void> {
  await setFooting(tx, work, base);
  const parents = await parentsToLand(tx, work);
  const description = parents.length > 0 ? `on top of ${numbersOf(parents)}` : base.description;
  await setBase(tx, work, { ...base, description });
}

/** Work from the branch of another change is a stack. It would be left behind if it landed on that branch. */
async function aimAt(tx: Tx, work: Work, branch: string, { commit }: Base): Promise<void> {
  const parent = await changeOnBranch(tx, work, branch);
  if (!parent?.change.delivered) return setLanding(tx, work, { target: { branch } });
  await stackOn(tx, work, [parent, ...(await librariesOf(tx, work))]);
  await setFooting(tx, work, {
    commit,
    stack: { foundation: commit, under: { [parent.id]: parent.change.delivered.commit } },
  });
}

export async function takeSetup(tx: Tx, host: string, news: News & { kind: "setup" }): Promise<void> {
  const work = await selectWork(tx).where("id", "=", news.work).where("host", "=", host).executeTakeFirst();
  if (work)
    await applyToWork(tx, work, { type: "setting-up", since: news.isRunning ? new Date().toISOString() : undefined });
}

async function letRun(tx: Tx, work: Work, finding: Finding & { kind: "prepared" }): Promise<void> {
  const { notes, news, commands, setupFailure } = finding;
  if (commands?.setup && setupFailure !== undefined) await tellOfFailedSetup(tx, work, commands.setup, setupFailure);
  if (commands && work.repo && !isExposed(work)) await learn(tx, work.repo.path, commands, true);
  const mail = { agent: work.worker, audience: work.origin.audience, urgency: "wake" } as const;
  if (!(await notesOnWorkspace(tx, work))) await post(tx, { ...mail, kind: "workspace", text: notes });
  if (news) await post(tx, { ...mail, kind: "note", text: news });
  await kindOf(tx, work).onPrepared?.(tx, work);
  await applyToWork(tx, work, { type: "prepared" });
}
