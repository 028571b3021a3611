import { hash } from "node:crypto";
import type { CommitDiff } from "./changes.ts";

/** The same for two commits that make the same change, whatever their messages. */
export function digestOf({ commit, diff, isCut }: Pick<CommitDiff, "commit" | "diff" | "isCut">): string {
  return isCut ? commit : hash("sha256", diff);
}
