// A repository's lesson is written by a Worker, from its files, when somebody first wants it.

import { randomInt } from "node:crypto";
import { endJob } from "../../agent/jobs.ts";
import type { Cause } from "../../core/authority.ts";
import { personWithId } from "../../core/authority.ts";
import type { Job } from "../../core/jobs.ts";
import type { Course, Question, Topic } from "../../core/learning.ts";
import { TEACHER } from "../../core/pipelines.ts";
import { listed } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isOpen, titleFrom } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { startWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";
import { failWork, stopWork } from "../../work/ending.ts";
import { getWork } from "../../work/items.ts";
import { knownRepos, refOf } from "../../work/repos.ts";
import { beginPipeline } from "../pipelines/turning.ts";
import { begin } from "./sitting.ts";
import { updateTopic } from "./topics.ts";

const PLAN = { name: "lesson", stages: [{ role: TEACHER, writes: false }] };

export async function commissionLesson(tx: Tx, cause: Cause, topic: Topic): Promise<void> {
  const repo = (await knownRepos(tx)).get(topic.repo ?? "");
  if (!repo || (topic.writer && isOpen(await getWork(tx, topic.writer)))) return;
  const [work] = await startWork(tx, cause, [
    {
      title: titleFrom(`Write a lesson on ${topic.title}`),
      brief: topic.subject,
      intent: "think",
      repo: refOf(repo),
      start: { kind: "default" },
      urgent: false,
      pipeline: beginPipeline(PLAN, false),
      after: null,
      // Others will take this lesson too, so it draws on nothing that is only its first learner's.
      sharedWith: topic.audience === "team" || topic.audience === "public" ? topic.audience : null,
    },
  ]);
  await updateTopic(tx, topic, { writer: work?.id });
}

/** `blobs` are those of its citations that exist. */
export async function takeCourse(tx: Tx, work: Work, job: Job, written: Course, blobs: Topic["blobs"]): Promise<void> {
  const missing = written.questions.flatMap(({ cites }) => cites).filter((path) => !Object.hasOwn(blobs, path));
  if (missing.length > 0)
    return endJob(
      tx,
      job,
      {
        ok: false,
        text: `The repository has no file ${listed([...new Set(missing)])}. Cite files by their whole paths.`,
      },
      "wake",
    );
  await endJob(tx, job, { ok: true, text: "The lesson is saved, and the work has ended." }, "never");
  const topic = await tx.db.selectFrom("topics").selectAll().where("writer", "=", work.id).executeTakeFirst();
  if (!topic || work.tainted)
    return failWork(tx, work, "Its topic is gone, or it has read an outsider's text. Ask for the lesson again.");

  const course = { ...written, questions: written.questions.map(shuffled) };
  await updateTopic(tx, topic, { course, blobs, writer: null });
  await stopWork(tx, work, "done");
  for (const learner of await tx.db.selectFrom("learners").selectAll().where("topic", "=", topic.id).execute()) {
    if (learner.sitting?.course !== null) continue;
    const to = await findPerson(tx, personWithId(learner.person));
    await postNotice(tx, {
      kind: "answer",
      to,
      lead: await begin(tx, learner, { ...topic, course }, learner.sitting.wants),
    });
  }
}

/** Models favour one place for the right answer. */
function shuffled(question: Question): Question {
  const { options, right } = question;
  const shift = randomInt(options.length);
  return {
    ...question,
    options: [...options.slice(shift), ...options.slice(0, shift)],
    right: (right - shift + options.length) % options.length,
  };
}
