import { wordsIn } from "../../context/words.ts";
import type { WorkId } from "../../core/ids.ts";
import type { RecordInForce, RecordRef } from "../../core/records.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    /** The records that are in force on each repository's default branch. */
    outlines: { repo: string; records: RecordRef[] };
    /** `amends` is what its first checked commit amended. No later one may add to that. */
    workRecords: { work: WorkId; records: RecordInForce[]; amends: string[] | null };
    goLog: Row<LoggedGo>;
    /** Who has corrected a work item in a way that left no event in its mail. */
    steerers: { work: WorkId; person: string };
  }
}

/** How a go came about. */
export interface LoggedGo {
  work: WorkId;
  person: string;
  repo: string;
  kind: string;
  how: "override" | "unedited" | "edited" | "rule";
  /** For its timeline. */
  text: string;
  /** They had been assessed on all that it touches. */
  isInformed: boolean;
}

const IN_REPOSITORY = { stays: "It copies files of the repository." };

export const GOVERNANCE_WORDS = [
  wordsIn("outlines", { records: IN_REPOSITORY, repo: "none" }),
  wordsIn("workRecords", { records: IN_REPOSITORY, amends: "none" }),
  wordsIn("goLog", { text: "words", person: "none", repo: "none", kind: "none" }, { goesWith: "work" }),
  wordsIn("steerers", { person: "none" }),
];
