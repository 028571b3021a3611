import { tableWords } from "../../context/words.ts";
import { isExposed } from "../../core/work.ts";
import { beforeAsking } from "../../decisions/decisions.ts";
import { intakeHooks, plainWords } from "../../intake/common/hooks.ts";
import { namedStarts, workerTools } from "../../roles/common/slots.ts";
import { chores } from "../../store/chores.ts";
import { workHooks } from "../../work/hooks.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import { workKinds } from "../../work/kinds.ts";
import { routeHandlers } from "../api.ts";
import type { Feature } from "../feature.ts";
import { erasePrivateTopics, mapOfTopics, unassessedTopics } from "./learners.ts";
import { writeLesson } from "./lesson-tool.ts";
import { offerLessonOnDecision, offerLessonOnProposal, offerLessonOnRecords, remindLearners } from "./offers.ts";
import { startLesson } from "./requests.ts";
import { LESSON_WORDS } from "./tables.ts";
import { citedIn, renewTopics } from "./topics.ts";
import { studyWords } from "./words.ts";
import { citationsChecked, LESSON_WRITING } from "./writing.ts";

export const lessons: Feature = ({ config }) => {
  const { offersPerDay } = config.learning;
  const asLines = (offer: string | undefined): string[] => (offer ? [offer] : []);
  return [
    tableWords.add(...LESSON_WORDS),
    workKinds.add(LESSON_WRITING),
    jobHandlers.add(citationsChecked),
    workerTools.add({ tools: { write_lesson: writeLesson }, ability: "lesson", isForWorkers: false }),
    namedStarts.add({
      name: "lesson",
      intentOf: () => "L",
      handle: (tx, cause, request) => startLesson(tx, cause, request).then(() => "The lesson has begun."),
    }),
    workHooks.add({
      filesToHash: (tx, { repo }) => citedIn(tx, repo?.path ?? ""),
      async onOutline(tx, work, outline) {
        if (work.repo && work.start.kind === "default" && !isExposed(work)) await renewTopics(tx, work.repo, outline);
      },
      briefingLines: async (tx, work) => asLines(await offerLessonOnRecords(tx, work, offersPerDay)),
      onProposal: async (tx, work, proposal) => asLines(await offerLessonOnProposal(tx, work, proposal, offersPerDay)),
      gapsInKnowledge: (tx, work, person) => unassessedTopics(tx, person, work),
    }),
    beforeAsking.add((tx, decision) => offerLessonOnDecision(tx, decision, offersPerDay)),
    plainWords.add(studyWords),
    intakeHooks.add({ onPersonForgotten: erasePrivateTopics }),
    chores.add({
      name: "Reminding of lessons",
      everyMs: 60_000,
      run: (tx) => remindLearners(tx, config.people, offersPerDay, new Date()),
    }),
    routeHandlers.add({
      "GET /topics": async ({ caller, transact }) => ({ items: await transact((tx) => mapOfTopics(tx, caller.id)) }),
    }),
  ];
};
