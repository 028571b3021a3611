// A lesson, word by word. Code asks and marks it, so it works on any channel and with the model down.

import type { Origin } from "../../core/authority.ts";
import { DAY_MS } from "../../core/durations.ts";
import { count, lines, listed, paragraphs } from "../../core/text.ts";
import type { Tx } from "../../store/store.ts";
import { isSitting, learnerOf, learnersOf, saveLearner } from "./learners.ts";
import { afterLesson, afterSkip, isOverconfident } from "./spacing.ts";
import type { Course, Learner, Question, Sitting, Topic } from "./tables.ts";
import { findTopic } from "./topics.ts";

const LETTERS = "abcde";
const WRITING = "The lesson is being made from the repository's files. It comes here in a few minutes.";
const WANTS = { learn: "lesson", overview: "overview", answers: "answers" } as const;

export interface StudyWord {
  word: string;
  topic?: string;
}

/** Starts the work that writes a topic's lesson. */
export type Commission = (topic: Topic) => Promise<void>;

/** Returns what to say. With nothing, the word was ordinary conversation. */
export async function study(
  tx: Tx,
  { person, audience }: Origin,
  { word, topic: named }: StudyWord,
  commission: Commission,
): Promise<string | undefined> {
  const [latest] = await learnersOf(tx, person.id);
  const idleMs = Date.now() - +(latest?.touchedAt ?? 0);
  const isCurrent = latest && (latest.sitting || latest.offeredAt) && idleMs < DAY_MS;
  const topic = await findTopic(tx, named ?? (isCurrent ? latest.topic : ""), audience);
  if (!topic) return undefined;
  const learner = await learnerOf(tx, person.id, topic.id);

  if (word === "skip") {
    await saveLearner(tx, learner, {
      sitting: null,
      skips: learner.skips + 1,
      dueAt: afterSkip(learner.skips, new Date()),
    });
    return "Skipped.";
  }
  if (word === "learn" || word === "overview" || word === "answers") {
    if (!topic.course) await commission(topic);
    return begin(tx, learner, topic, WANTS[word]);
  }
  const { sitting } = learner;
  return sitting?.course && isSitting(learner)
    ? answer(tx, learner, topic, { ...sitting, course: sitting.course }, word)
    : undefined;
}

export async function begin(
  tx: Tx,
  learner: Learner,
  { course, title }: Topic,
  wants: Sitting["wants"],
): Promise<string> {
  const now = new Date();
  const isStudy = learner.sawAnswersAt !== null && +now - +learner.sawAnswersAt < DAY_MS;
  const sitting = { course, wants, rating: null, answers: [], isStudy };
  if (!course || wants === "lesson") await saveLearner(tx, learner, { sitting });
  if (!course) return WRITING;
  if (wants === "lesson")
    return `Three situations on ${title}. First, how well do you think you know it? Say a number from 1 (not at all) to 5 (you could teach it).`;
  if (wants === "overview") {
    await saveLearner(tx, learner, { sitting: null, offeredAt: learner.offeredAt ?? new Date(0) });
    return paragraphs(course.overview, 'Say "learn" for the lesson.');
  }
  await saveLearner(tx, learner, { sitting: null, sawAnswersAt: now, dueAt: new Date(+now + 2 * DAY_MS) });
  const solved = course.questions.map((question) => lines(question.situation, solutionOf(question)));
  return paragraphs(...solved, "That counts as study. From tomorrow, the lesson gives a score again.");
}

async function answer(
  tx: Tx,
  learner: Learner,
  topic: Topic,
  sitting: Sitting & { course: Course },
  word: string,
): Promise<string | undefined> {
  const { course, rating, answers } = sitting;
  if (rating === null) {
    if (!/^[1-5]$/.test(word)) return "First say a number from 1 to 5.";
    await saveLearner(tx, learner, { sitting: { ...sitting, rating: Number(word) } });
    return ask(course, 0);
  }
  const question = course.questions[answers.length];
  const choice = LETTERS.indexOf(word);
  if (!question?.options[choice]) return ask(course, answers.length);
  const given = [...answers, choice];
  const verdict = choice === question.right ? `Right. ${reasoningOf(question)}` : `No. ${solutionOf(question)}`;
  // Each answer shows the right one, so starting over is no way to a better score.
  await saveLearner(tx, learner, { sitting: { ...sitting, answers: given }, sawAnswersAt: new Date() });
  const next =
    given.length < course.questions.length
      ? ask(course, given.length)
      : await mark(tx, learner, topic, { ...sitting, answers: given }, rating);
  return paragraphs(verdict, next);
}

async function mark(
  tx: Tx,
  learner: Learner,
  topic: Topic,
  { course, answers, isStudy }: Sitting & { course: Course },
  rating: number,
): Promise<string> {
  if (isStudy) {
    await saveLearner(tx, learner, { sitting: null, dueAt: learner.dueAt ?? new Date(Date.now() + 2 * DAY_MS) });
    return "You had seen these answers in the last day, so this counts as study, and gives no score.";
  }
  const score = course.questions.filter(({ right }, index) => answers[index] === right).length;
  const spacing = afterLesson(learner.card, score, rating, new Date());
  await saveLearner(tx, learner, { ...spacing, sitting: null, score, rating, assessedOn: topic.edition, skips: 0 });
  const days = Math.round((+spacing.dueAt - Date.now()) / DAY_MS);
  const gap = isOverconfident(score, rating) ? ", which is more than this shows" : "";
  return `${score} of ${answers.length}. You rated yourself ${rating} of 5${gap}. It comes up again in ${count(days, "day")}.`;
}

function ask({ questions }: Course, index: number): string {
  const { situation = "", options = [] } = questions[index] ?? {};
  const letters = options.map((_, position) => `"${LETTERS[position]}"`);
  return paragraphs(
    `**${index + 1} of ${questions.length}.** ${situation}`,
    lines(...options.map((option, position) => `- **${LETTERS[position]}** ${option}`)),
    `Say ${listed(letters, "disjunction")}.`,
  );
}

function solutionOf(question: Question): string {
  return `The answer is **${LETTERS[question.right]}**: ${question.options[question.right]?.replace(/\.$/, "")}. ${reasoningOf(question)}`;
}

function reasoningOf({ reasoning, cites }: Question): string {
  return `${reasoning} (See ${listed(cites.map((path) => `\`${path}\``))}.)`;
}
