// An offer is one private line. It is no decision, so nothing waits for it, and no "yes" can be taken for it.

import { sql } from "kysely";
import type { Person } from "../../core/authority.ts";
import { privateTo } from "../../core/authority.ts";
import { DAY_MS } from "../../core/durations.ts";
import { ROUTER } from "../../core/ids.ts";
import { isEmail } from "../../core/messages.ts";
import type { People } from "../../core/team-config.ts";
import { personNamed } from "../../core/team-config.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, OPEN_STATES, recipientOf } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { THE_GO } from "./drover-topics.ts";
import { isAssessed, isSitting, learnerOf, learnersOf, saveLearner, unassessedTopics } from "./learners.ts";
import type { Topic } from "./tables.ts";
import { findTopic, saveTopic } from "./topics.ts";

/** An offer that gets no answer. */
const AGAIN_AFTER_MS = 7 * DAY_MS;
const PROPOSAL = "proposal-";
const CHOICES = 'Say "learn" (about 8 minutes), "overview" (30 seconds) or "skip".';

/** Returns the line if it can end a notice of the work's, which is when that is private. Otherwise it is sent by itself. */
export async function offerLesson(tx: Tx, work: Work, perDay: number): Promise<string | undefined> {
  const { person } = work.origin;
  if (!isInPrivate(work)) return offerLessonApart(tx, work, person, perDay).then(() => undefined);
  const topic = await topicToOffer(tx, work, person, perDay);
  if (topic) await markOffered(tx, person, topic, nextTryAfter(new Date()));
  return topic && `This ${touches(topic)}`;
}

export async function offerLessonApart(tx: Tx, work: Work, person: Person, perDay: number): Promise<void> {
  const topic = await topicToOffer(tx, work, person, perDay);
  if (topic && (await sendOffer(tx, person, `${labelOf(work)} ${touches(topic)}`)))
    await markOffered(tx, person, topic, nextTryAfter(new Date()));
}

/** An offer is not worth an email of its own. Returns whether it was sent. */
async function sendOffer(tx: Tx, person: Person, lead: string): Promise<boolean> {
  const to = await findPerson(tx, person);
  if (isEmail(to.address)) return false;
  await postNotice(tx, { kind: "answer", to, lead });
  return true;
}

async function topicToOffer(tx: Tx, work: Work, person: Person, perDay: number): Promise<Topic | undefined> {
  if (!work.repo || work.tainted || !(await mayOffer(tx, person, perDay))) return undefined;
  const learners = await learnersOf(tx, person.id);
  const touched = [
    ...(await unassessedTopics(tx, person.id, work)),
    ...(isAssessed(learners, THE_GO) ? [] : [THE_GO.id]),
  ];
  const id = touched.find(
    (each) => !learners.some(({ topic, dueAt }) => topic === each && dueAt && +dueAt > Date.now()),
  );
  return id ? findTopic(tx, id, "team") : undefined;
}

function touches({ title }: Topic): string {
  return `touches ${title}, which you have not been through. ${CHOICES}`;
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
