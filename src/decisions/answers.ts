// What a person's answer to a decision does. No model is on this path.

import { giveGo } from "../changes/delivery.ts";
import { holdBehind, isHeld, requireNothingUnread } from "../changes/holds.ts";
import { answerRepair } from "../changes/pull-news.ts";
import type { Person } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import type { Decision, Subject } from "../core/messages.ts";
import type { RecordRef } from "../core/records.ts";
import { citeRecord } from "../core/records.ts";
import { listed } from "../core/text.ts";
import { isOpen, labelOf, type Work } from "../core/work.ts";
import { logApproval, logOverride, logUseOfRule } from "../features/governance/approvals.ts";
import { noteSteerer } from "../features/governance/steerers.ts";
import { passGate, rememberCorrection } from "../features/pipelines/preview.ts";
import { answerSkill } from "../features/skills/procedures.ts";
import { answerTimersGo } from "../features/timers/timers.ts";
import { postNotice } from "../notices/notices.ts";
import { contactOf } from "../notices/whereabouts.ts";
import { resumeOne, stopOne } from "../requests/controls.ts";
import { answerCorrection } from "../requests/corrections.ts";
import { answerPromptChange } from "../roles/watchdog/prompt-changes.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { recipientOf } from "../work/addressing.ts";
import { endWork, stopWork } from "../work/ending.ts";
import { getWork, groupOf, updateWork } from "../work/items.ts";
import { answerAction } from "../work/permissions/actions.ts";
import { pausedBy, raiseCap } from "../work/permissions/caps.ts";
import { answerNeeds } from "../work/permissions/first-use.ts";
import { answerToolUse } from "../work/permissions/tool-use.ts";
import { listRepos } from "../work/repos.ts";
import { inTheirWords, steerWork } from "../work/steer.ts";
import { tellWorker } from "../work/telling.ts";
import { dropRequests } from "../work/unhandled.ts";
import type { Choice } from "./choices.ts";
import { choiceOf } from "./choices.ts";
import { closeDecision, howToAnswer, mayAnswer, openDecisions } from "./decisions.ts";
import { addRule, allRules, isCoveredByGoRule, nameOfRepo, WHERE_RULES_ARE } from "./standing-rules.ts";

const HELD = "It goes out once an earlier message has been read, in case that changes it.";

/** Returns a line that says what was done. */
export async function answerDecision(tx: Tx, decision: Decision, person: Person, answer: string): Promise<string> {
  if (!mayAnswer(person, decision)) throw new Refusal("forbidden", "That decision is someone else's.");
  if (decision.state !== "open") throw new Refusal("conflict", `That decision is closed: it was ${decision.state}.`);
  const { subject } = decision;
  const choice = choiceOf(answer);
  const isOption = choice !== undefined && decision.options.includes(choice);

  if (subject.kind === "question" || (["delivery", "repair", "stuck", "preview"].includes(subject.kind) && !choice)) {
    // Anything but a plain word about a delivery is a change of mind, and its go is still to come.
    if (subject.kind === "question") await closeDecision(tx, decision, answer);
    const work = await workOf(tx, decision);
    await noteSteerer(tx, work, person);
    await rememberCorrection(tx, work, answer);
    await steerWork(
      tx,
      work,
      inTheirWords(subject.kind === "question" ? "answers" : "says", answer),
      subject.kind === "question" ? work.question : null,
    );
    return `Passed on to ${labelOf(work)}.`;
  }
  if (!isOption) throw new Refusal("invalid", `That is not one of its options. ${howToAnswer(decision)}`);
  if (["delivery", "tool"].includes(subject.kind) && choice === "always" && person.trust !== "owner")
    throw new Refusal("forbidden", `Only the owner can make that a rule. Say "go ${decision.number}" for this one.`);
  if (subject.kind === "deed" && choice === "go") await requireNothingUnread(tx, person, subject.origin.event);
  await closeDecision(tx, decision, choice);
  const commit = "commit" in subject && subject.commit ? `, on commit ${subject.commit}` : "";
  await record(
    tx,
    "approval",
    { person: person.id, work: decision.work },
    `Said ${choice} to ${decision.id} (${subject.kind})${commit}.`,
  );
  await tellItsPerson(tx, decision, person, choice);
  switch (subject.kind) {
    case "delivery":
      return answerDelivery(tx, decision, subject.commit, choice, person);
    case "preview":
      return answerPreview(tx, await workOf(tx, decision), subject.contradicts, choice, person);
    case "ratification":
      return answerRatification(tx, await workOf(tx, decision), subject.commit, choice);
    case "network":
      return answerNetwork(tx, decision, subject.host, choice);
    case "cap":
      return answerCap(tx, subject, choice);
    case "tool":
      return answerToolUse(tx, await workOf(tx, decision), decision, subject);
    case "skill":
      return answerSkill(tx, subject, choice === "go");
    case "needs":
      return answerNeeds(tx, subject, choice === "go");
    case "deed":
      return answerAction(tx, subject, choice === "go");
    case "stuck":
      return (choice === "go" ? resumeOne : stopOne)(tx, await workOf(tx, decision), person);
    case "amendment":
      return answerPromptChange(tx, subject.amendment, choice === "go");
    case "timer":
      return answerTimersGo(tx, subject.timer, choice === "go");
    case "correction":
      return answerCorrection(tx, await workOf(tx, decision), subject.text, choice === "go");
    case "repair":
      return answerRepair(tx, await workOf(tx, decision), subject.text, choice === "go");
    case "rule":
      return choice === "go" ? confirmGoRule(tx, decision, subject) : "No rule was made.";
  }
}

/** Nobody should find their work delivered or stopped without knowing who said so. */
async function tellItsPerson(tx: Tx, decision: Decision, by: Person, choice: Choice): Promise<void> {
  if (decision.person === by.id || !decision.work || decision.subject.kind === "ratification") return;
  const work = await workOf(tx, decision);
  if (work.origin.person.id !== decision.person) return;
  const { name } = await contactOf(tx, by);
  const lead = `${name} said ${choice} in your place, to decision ${decision.number} on ${labelOf(work)}.`;
  await postNotice(tx, { kind: "answer", to: recipientOf(work), lead, tainted: work.tainted });
}

async function answerDelivery(
  tx: Tx,
  decision: Decision,
  commit: string | undefined,
  choice: Choice,
  by: Person,
): Promise<string> {
  const work = await workOf(tx, decision);
  const covered = commit ? [work] : (await groupOf(tx, work)).filter(isOpen);
  for (const each of covered) {
    if (choice === "no") await stopWork(tx, each);
    else if (!each.submission) await logOverride(tx, each, by.id, "It was given its go before there was a diff.");
    else if (!commit) await logApproval(tx, each, by.id);
    if (choice !== "no" && each.submission) await holdBehind(tx, each, by);
  }
  if (choice !== "no") await giveGo(tx, work, commit);
  const waits = choice !== "no" && (await groupOf(tx, work)).some(isHeld) ? ` ${HELD}` : "";
  const said = `${choice === "no" ? "Stopped" : "Go for"} ${listed(covered.map(labelOf))}.${waits}`;
  if (choice !== "always" || !work.repo || !work.guess) return said;
  await addRule(tx, { repo: work.repo.path, host: null, room: work.guess.room, decision: decision.id });
  return `${said} Later proven fixes from there need no go. ${WHERE_RULES_ARE}`;
}

/** Its go is the work's one go. */
async function answerPreview(
  tx: Tx,
  work: Work,
  contradicts: RecordRef[],
  choice: Choice,
  by: Person,
): Promise<string> {
  if (choice === "no") return stopOne(tx, work, by);
  const isAtGate = work.waitingOn === "preview";
  if (contradicts.length > 0)
    await logOverride(tx, work, by.id, `It was let go against ${listed(contradicts.map(citeRecord))}.`);
  else await (isAtGate ? logApproval(tx, work, by.id) : logOverride(tx, work, by.id, "Its preview was skipped."));
  await giveGo(tx, work, undefined);
  if (isAtGate) await passGate(tx, work, contradicts);
  return `Go for ${labelOf(work)}.`;
}

async function answerRatification(tx: Tx, work: Work, commit: string, choice: Choice): Promise<string> {
  if (choice === "no") {
    await endWork(tx, work, { kind: "abandoned", text: "The amendment was not agreed to." });
    return `${labelOf(work)} is not delivered.`;
  }
  await updateWork(tx, work, { ratifiedCommit: commit });
  await giveGo(tx, work, commit);
  return `Agreed to ${labelOf(work)}.`;
}

async function answerNetwork(tx: Tx, decision: Decision, host: string, choice: Choice): Promise<string> {
  const work = await workOf(tx, decision);
  if (choice === "no") {
    await tellWorker(tx, work, `The person keeps ${host} closed. Do without it, or report why you cannot.`, "wake");
    return `${host} stays closed.`;
  }
  await openHost(tx, work, host);
  if (choice === "go" || !work.repo) return `${host} is open for ${labelOf(work)}.`;

  await addRule(tx, { repo: work.repo.path, host, room: null, decision: decision.id });
  for (const other of await openDecisions(tx, { kinds: ["network"] })) {
    const otherWork = await workOf(tx, other);
    const isAlike = other.subject.kind === "network" && other.subject.host === host;
    if (!isAlike || otherWork.tainted || otherWork.repo?.path !== work.repo.path) continue;
    await closeDecision(tx, other, choice);
    await openHost(tx, otherWork, host);
  }
  return `${host} is now always open in ${work.repo.name}.`;
}

async function openHost(tx: Tx, work: Work, host: string): Promise<void> {
  await updateWork(tx, work, { allowedHosts: [...work.allowedHosts, host] });
  await tellWorker(tx, work, `The person has opened ${host}. Run again whatever needed it.`, "wake");
  tx.signal("jobs");
}

async function answerCap(tx: Tx, { scope, ceiling }: Subject & { kind: "cap" }, choice: Choice): Promise<string> {
  if (choice === "go") {
    await raiseCap(tx, scope, ceiling);
    return "The cap is raised, and the work goes on.";
  }
  for (const work of await pausedBy(tx, scope)) await stopWork(tx, work);
  if (!isId("wrk", scope)) await dropRequests(tx, "today's spending cap was reached");
  return "The cap stays, and the paused work is stopped.";
}

async function confirmGoRule(
  tx: Tx,
  decision: Decision,
  { repos, scope }: Subject & { kind: "rule" },
): Promise<string> {
  for (const repo of repos) await addRule(tx, { repo, scope, host: null, room: null, decision: decision.id });
  const rules = await allRules(tx);
  for (const open of await openDecisions(tx, { kinds: ["delivery"] })) {
    const work = await workOf(tx, open);
    if (
      open.subject.kind !== "delivery" ||
      open.subject.commit ||
      !(await groupOf(tx, work)).every((each) => isCoveredByGoRule(each, rules))
    )
      continue;
    await closeDecision(tx, open, "go");
    await logUseOfRule(tx, work);
    await giveGo(tx, work, undefined);
  }
  const known = await listRepos(tx);
  return `From now on, ${scope ? "such " : ""}work in ${listed(repos.map((repo) => nameOfRepo(known, repo)))} has your go. ${WHERE_RULES_ARE}`;
}

function workOf(tx: Tx, decision: Decision): Promise<Work> {
  if (!decision.work) throw new Error(`${decision.id} is about no work item`);
  return getWork(tx, decision.work);
}
