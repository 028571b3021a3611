// A repository's lesson is written by a Worker, from its files, when somebody first wants it.

import { randomInt } from "node:crypto";
import { getAgent, updateAgent } from "../../agent/agents.ts";
import { endJob } from "../../agent/jobs.ts";
import type { Cause } from "../../core/authority.ts";
import { personWithId } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { Job } from "../../core/jobs.ts";
import { listed } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { isOpen, titleFrom } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { startWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { closeWork, failWork } from "../../work/ending.ts";
import { jobHandler } from "../../work/job-handlers.ts";
import type { WorkKind } from "../../work/kinds.ts";
import { knownRepos, refOf } from "../../work/repos.ts";
import { begin } from "./sitting.ts";
import type { Course, Question, Topic } from "./tables.ts";
import { updateTopic } from "./topics.ts";

const TEACHER = "teacher";

export const LESSON_WRITING: WorkKind = {
  name: "lesson",
  wasOrdered: true,
  isBriefed: false,
  mayAskPerson: true,
  async takeReport(_tx, _work, { kind }) {
    if (kind === "done" || kind === "answer") throw new Refusal("invalid", "End with `write_lesson`.");
    return undefined;
  },
};

export async function commissionLesson(tx: Tx, cause: Cause, topic: Topic): Promise<void> {
  const repo = (await knownRepos(tx)).get(topic.repo ?? "");
  if (!repo || (topic.writer && isOpen(await getWork(tx, topic.writer)))) return;
  const work = await startWork(tx, cause, {
    title: titleFrom(`Write a lesson on ${topic.title}`),
    brief: topic.subject,
    intent: "think",
    repo: refOf(repo),
    start: { kind: "default" },
    urgent: false,
    kind: LESSON_WRITING,
    category: "lesson",
    instructions: "",
    onCreated: async (_, { worker }) => updateAgent(tx, await getAgent(tx, worker), { specialist: TEACHER }),
    // Others will take this lesson too, so it draws on nothing that is only its first learner's.
    sharedWith: topic.audience === "team" || topic.audience === "public" ? topic.audience : null,
  });
  await updateTopic(tx, topic, { writer: work.id });
}

/** The lesson travels with the job that looks its citations up. */
export const citationsChecked = jobHandler("hash-files", {
  when: ({ ok }) => ok,
  onResult: (tx, work, job, { finding }) =>
    takeCourse(tx, work, job, job.task.note as Course, finding?.kind === "hashed" ? finding.blobs : {}),
});

/** `blobs` are those of its citations that exist. */
async function takeCourse(tx: Tx, work: Work, job: Job, written: Course, blobs: Topic["blobs"]): Promise<void> {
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
  await closeWork(tx, work);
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
