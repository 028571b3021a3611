// What a person can be taught, and how far they are with it.
import { wordsIn } from "../../context/words.ts";
import type { Audience } from "../../core/authority.ts";
import type { WorkId } from "../../core/ids.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    topics: Topic;
    learners: Learner;
  }
}

export const QUESTIONS_IN_A_LESSON = 3;

export interface Question {
  situation: string;
  options: string[];
  /** The index of the right option. */
  right: number;
  reasoning: string;
  /** The files that show it. */
  cites: string[];
}

export interface Course {
  overview: string;
  questions: Question[];
}

export interface Topic {
  /** What a person types after "learn". */
  id: string;
  title: string;
  /** The path of its repository. Null for a topic on Drover itself. */
  repo: string | null;
  audience: Audience;
  /** What its lesson is to be made from. */
  subject: string;
  /** Changes when its subject does, and an assessment holds only for the one that it was made on. */
  edition: string;
  /** Null until it is first wanted, and again once a file that it cites has changed. */
  course: Course | null;
  /** Git's ids for the files that it cites. */
  blobs: Record<string, string>;
  /** The work that is writing its lesson. */
  writer: WorkId | null;
}

/** A lesson that a person is in. */
export interface Sitting {
  /** Null while it is being written. */
  course: Course | null;
  wants: "lesson" | "overview" | "answers";
  rating: number | null;
  answers: number[];
  /** They have seen its answers lately, so it gives no score. */
  isStudy: boolean;
}

export interface Learner {
  person: string;
  topic: string;
  /** Right answers in their last diagnostic. */
  score: number | null;
  /** How well they said that they knew it, before that, from 1 to 5. */
  rating: number | null;
  assessedOn: string | null;
  /** The spaced-repetition scheduler's own state. */
  card: object | null;
  skips: number;
  sawAnswersAt: Date | null;
  dueAt: Date | null;
  offeredAt: Date | null;
  sitting: Sitting | null;
  touchedAt: Date;
}

export const LESSON_WORDS = [
  wordsIn(
    "topics",
    { title: "words", subject: "words", course: "words", id: "whole", repo: "none", edition: "none", blobs: "none" },
    { goesWith: "nothing" },
  ),
  wordsIn(
    "learners",
    { sitting: ["course"], topic: "whole", person: "none", assessedOn: "none", card: "none" },
    { goesWith: "person" },
  ),
];
