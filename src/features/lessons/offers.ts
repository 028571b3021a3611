// An offer is one private line, made where somebody is asked for their judgement.
// It is no decision, so nothing waits for it, and no "yes" can be taken for it.

import { sql } from "kysely";
import { riskOf } from "../../changes/risk.ts";
import type { Person } from "../../core/authority.ts";
import { personWithId, privateTo } from "../../core/authority.ts";
import { DAY_MS } from "../../core/durations.ts";
import { ROUTER } from "../../core/ids.ts";
import { type Decision, isEmail } from "../../core/messages.ts";
import type { People } from "../../core/team-config.ts";
import { personNamed } from "../../core/team-config.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, OPEN_STATES, recipientOf } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { currentRevision, getWork } from "../../store/work.ts";
import { THE_GO } from "./drover-topics.ts";
import { isAssessed, isSitting, learnerOf, learnersOf, saveLearner, unassessedTopics } from "./learners.ts";
import type { Topic } from "./tables.ts";
import { architectureTopic, findTopic, saveTopic } from "./topics.ts";

/** An offer that gets no answer. */
const AGAIN_AFTER_MS = 7 * DAY_MS;
const PROPOSAL = "proposal-";
const CHOICES = 'Say "learn" (about 8 minutes), "overview" (30 seconds) or "skip".';

/** Returns the line if it can end the briefing, which is when that is private. Otherwise it is sent by itself. */
export async function offerLessonOnRecords(tx: Tx, work: Work, perDay: number): Promise<string | undefined> {
  const { repo, base, origin } = work;
  // What it touches is known only once its base is.
  if (!repo || !base || work.tainted) return undefined;
  const unassessed = await unassessedTopics(tx, origin.person.id, work);
  const ofRecords = unassessed.filter((id) => id !== architectureTopic(repo));
  const topic = await topicToOffer(tx, origin.person, ofRecords, perDay);
  if (!topic) return undefined;
  const line = `touches ${topic.title}, which you have not been through. ${CHOICES}`;
  const isOffered = isInPrivate(work) || (await sendOffer(tx, origin.person, `${labelOf(work)} ${line}`));
  if (isOffered) await markOffered(tx, origin.person, topic, nextTryAfter(new Date()));
  return isInPrivate(work) ? `This ${line}` : undefined;
}

export async function offerLessonOnDecision(tx: Tx, decision: Decision, perDay: number): Promise<void> {
  const work = perDay > 0 && decision.work ? await getWork(tx, decision.work) : undefined;
  if (!work?.repo || !(await takesJudgement(tx, decision, work))) return;
  const person = personWithId(decision.person);
  const knowsGo = isAssessed(await learnersOf(tx, person.id), THE_GO);
  const unassessed = [...(await unassessedTopics(tx, person.id, work)), ...(knowsGo ? [] : [THE_GO.id])];
  const topic = await topicToOffer(tx, person, unassessed, perDay);
  if (!topic) return;
  // Its title may be an outsider's.
  const lead = `You are asked to judge #${work.number}, and have not been through ${topic.title}. ${CHOICES}`;
  if (await sendOffer(tx, person, lead)) await markOffered(tx, person, topic, nextTryAfter(new Date()));
}

/** It is on a plan, on a briefing after homework, or on a sensitive commit, which an amendment's always is. */
async function takesJudgement(tx: Tx, { commit }: Decision, work: Work): Promise<boolean> {
  const revision = commit && (await currentRevision(tx, work));
  return revision ? riskOf(revision, work.tainted).level === "sensitive" : work.waitingOn === "preview";
}

/** An offer is not worth an email of its own. Returns whether it was sent. */
async function sendOffer(tx: Tx, person: Person, lead: string): Promise<boolean> {
  const to = await findPerson(tx, person);
  if (isEmail(to.address)) return false;
  await postNotice(tx, { kind: "answer", to, lead });
  return true;
}

/** The first of these that has not been put off. */
async function topicToOffer(tx: Tx, person: Person, ids: string[], perDay: number): Promise<Topic | undefined> {
  if (ids.length === 0 || !(await mayOffer(tx, person, perDay))) return undefined;
  const learners = await learnersOf(tx, person.id);
  const id = ids.find((each) => !learners.some(({ topic, dueAt }) => topic === each && dueAt && +dueAt > Date.now()));
  return id ? findTopic(tx, id, "team") : undefined;
}

function nextTryAfter(now: Date): Date {
  return new Date(+now + AGAIN_AFTER_MS);
}

export async function offerLessonOnProposal(
  tx: Tx,
  work: Work,
  { text, edition }: { text: string; edition: string },
  perDay: number,
): Promise<string | undefined> {
  const { person } = work.origin;
  if (!work.repo || work.tainted) return undefined;
  const topic = {
    id: `${PROPOSAL}${work.number}`,
    title: `the proposal "${work.title}"`,
    repo: work.repo.path,
    audience: privateTo(person),
    subject: `This proposal: what it changes in the repository, why, and what could break.\n\n${text}`,
    edition,
  };
  await saveTopic(tx, topic);
  const learner = await learnerOf(tx, person.id, topic.id);
  // The proposal was asked for, so its lesson is offered whatever else has been today.
  if (learner.offeredAt || perDay === 0 || !(await mayOffer(tx, person, Infinity))) return undefined;
  if (!isInPrivate(work)) {
    // The proposal has yet to pass the Router, so its offer waits for a round of reminders.
    await saveLearner(tx, learner, { dueAt: new Date() });
    return undefined;
  }
  await markOffered(tx, person, topic, null);
  return offerOn(topic);
}

function offerOn({ title }: Pick<Topic, "title">): string {
  return `There is a lesson on ${title}. ${CHOICES}`;
}

async function offerAfterProposal(tx: Tx, person: Person, topic: Topic): Promise<void> {
  const untold = tx.db
    .selectFrom("work")
    .innerJoin("reports", "reports.work", "work.id")
    .innerJoin("mail", "mail.source", "reports.id")
    .select("mail.seq")
    .where("work.number", "=", Number(topic.id.slice(PROPOSAL.length)))
    .where("mail.agent", "=", ROUTER)
    .where("mail.state", "in", ["waiting", "taken"]);
  if ((await untold.executeTakeFirst()) || !(await mayOffer(tx, person, Infinity))) return;
  await markOffered(tx, person, topic, null);
  await sendOffer(tx, person, offerOn(topic));
}

export async function remindLearners(tx: Tx, people: People, perDay: number, now: Date): Promise<void> {
  const due = await tx.db.selectFrom("learners").selectAll().where("dueAt", "<=", now).orderBy("dueAt").execute();
  for (const learner of due) {
    const person = personNamed(people, learner.person);
    const topic = person && (await findTopic(tx, learner.topic, privateTo(person)));
    // Somebody who has never answered an offer has not asked to be reminded.
    const isWanted = learner.skips > 0 || learner.sawAnswersAt !== null;
    if (person && topic?.id.startsWith(PROPOSAL) && !isWanted && !learner.offeredAt)
      await offerAfterProposal(tx, person, topic);
    else if (!person || !topic || !isWanted)
      await saveLearner(tx, learner, { dueAt: null, touchedAt: learner.touchedAt });
    else if (await mayOffer(tx, person, perDay)) {
      const isSent = await sendOffer(tx, person, `It is time to look at ${topic.title}. ${CHOICES}`);
      if (isSent) await markOffered(tx, person, topic, nextTryAfter(now));
    }
  }
}

async function markOffered(tx: Tx, person: Person, { id }: Pick<Topic, "id">, dueAt: Date | null): Promise<void> {
  await saveLearner(tx, await learnerOf(tx, person.id, id), { offeredAt: new Date(), dueAt });
}

function isInPrivate(work: Work): boolean {
  return recipientOf(work).audience === privateTo(work.origin.person);
}

async function mayOffer(tx: Tx, person: Person, perDay: number): Promise<boolean> {
  if (perDay === 0) return false;
  const learners = await learnersOf(tx, person.id);
  const today = learners.filter(({ offeredAt }) => offeredAt && Date.now() - +offeredAt < DAY_MS);
  return today.length < perDay && !learners.some(isSitting) && !(await hasUrgentWork(tx, person));
}

async function hasUrgentWork({ db }: Tx, { id }: Person): Promise<boolean> {
  const urgent = db.selectFrom("work").select("id").where("state", "in", OPEN_STATES).where("urgent", "=", true);
  return (await urgent.where(sql`origin -> 'person' ->> 'id'`, "=", id).executeTakeFirst()) !== undefined;
}
