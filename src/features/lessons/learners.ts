// Where each person stands on each topic. Only they see it.

import type { TopicView } from "../../core/api/shapes.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";
import { recordsOf } from "../../work/hooks.ts";
import type { Learner, Topic } from "./tables.ts";
import { architectureTopic, findTopic, listTopics, recordTopic } from "./topics.ts";

/** After this long, a lone letter or digit is no longer taken for an answer. */
const SITS_FOR_MS = 2 * 3600_000;
const UNTOUCHED = {
  score: null,
  rating: null,
  assessedOn: null,
  card: null,
  skips: 0,
  sawAnswersAt: null,
  dueAt: null,
  offeredAt: null,
  sitting: null,
};

/** The one that was last touched comes first. */
export function learnersOf({ db }: Tx, person: string): Promise<Learner[]> {
  return db.selectFrom("learners").selectAll().where("person", "=", person).orderBy("touchedAt", "desc").execute();
}

export async function learnerOf(tx: Tx, person: string, topic: string): Promise<Learner> {
  return (
    (await learnersOf(tx, person)).find((each) => each.topic === topic) ?? {
      ...UNTOUCHED,
      person,
      topic,
      touchedAt: new Date(),
    }
  );
}

/** Changes both the row and `learner`. */
export async function saveLearner(tx: Tx, learner: Learner, changes: Partial<Learner>): Promise<void> {
  Object.assign(learner, { touchedAt: new Date() }, changes);
  await tx.db
    .insertInto("learners")
    .values(learner)
    .onConflict((conflict) => conflict.columns(["person", "topic"]).doUpdateSet(learner))
    .execute();
  tx.signal("memories");
}

export function isSitting({ sitting, touchedAt }: Learner): boolean {
  return sitting !== null && Date.now() - +touchedAt < SITS_FOR_MS;
}

export function isAssessed(learners: Learner[], { id, edition }: Topic): boolean {
  return learners.some(({ topic, assessedOn }) => topic === id && assessedOn === edition);
}

/** Of those that the work touches, the most particular first. A repository that has not been looked at yet is one. */
export async function unassessedTopics(tx: Tx, person: string, work: Work): Promise<string[]> {
  const { repo } = work;
  if (!repo) return [];
  const records = await recordsOf(tx, work);
  const learners = await learnersOf(tx, person);
  const touched = [
    ...records.filter(({ isTouched }) => isTouched).map((record) => recordTopic(repo, record)),
    architectureTopic(repo),
  ];
  const unassessed: string[] = [];
  for (const id of touched) {
    const topic = await findTopic(tx, id, "team");
    if (!topic || !isAssessed(learners, topic)) unassessed.push(id);
  }
  return unassessed;
}

export async function mapOfTopics(tx: Tx, person: string): Promise<TopicView[]> {
  const learners = await learnersOf(tx, person);
  return (await listTopics(tx, `person:${person}`)).map((topic) => {
    const { score, rating, dueAt, sawAnswersAt, assessedOn } =
      learners.find((each) => each.topic === topic.id) ?? UNTOUCHED;
    const before = assessedOn ? "outdated" : sawAnswersAt ? "studied" : "new";
    const state = isAssessed(learners, topic) ? "assessed" : before;
    return {
      id: topic.id,
      title: topic.title,
      state,
      score: score ?? undefined,
      rating: rating ?? undefined,
      dueAt: dueAt?.toISOString(),
    };
  });
}

export async function erasePrivateTopics({ db }: Tx, person: string): Promise<void> {
  await db.deleteFrom("topics").where("audience", "=", `person:${person}`).execute();
}
