import { wordsIn } from "../../context/words.ts";
import type { RevisionId, WorkId } from "../../core/ids.ts";
import type { Showing } from "../../core/showing.ts";

declare module "../../store/schema.ts" {
  interface Tables {
    /** No pictures are due for `revision`: they have been started, or it is older than `how`. */
    showings: { work: WorkId; how: Showing; revision: RevisionId | null };
  }
}

export const SHOWING_WORDS = wordsIn("showings", { how: "whole" }, { goesWith: "work" });
