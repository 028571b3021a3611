// A question about a diff is answered beside the work, and so discards nothing.

import { placeOf } from "../../changes/review/remarks.ts";
import { textIn } from "../../context/window/window.ts";
import type { Remark } from "../../core/api/review-routes.ts";
import type { Person } from "../../core/authority.ts";
import { describeChecks, describeFindings } from "../../core/change-wording.ts";
import type { Revision } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { splitPatch } from "../../core/patches.ts";
import { clip, fenced, lines, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import type { Models } from "../../model/models.ts";
import { readPrompt } from "../common/prompt.ts";

const PROMPT = readPrompt(import.meta.dirname, "explaining.md");
const DIFF_CHARACTERS = 60_000;
const TIMEOUT_MS = 120_000;

/** By one call with no tools, outside the Worker's transcript. It is booked to the work. */
export async function answerQuestion(
  models: Models,
  work: Work,
  { diff, stat, checks, findings }: Revision,
  question: Remark,
  by: Person,
): Promise<string> {
  const isAsked = ({ path }: { path: string }): number => Number(path === question.place?.path);
  const patches = splitPatch(diff).sort((one, other) => isAsked(other) - isAsked(one));
  const content = paragraphs(
    lines("## The brief", fenced(work.brief)),
    work.result && lines("## What its Worker reported", fenced(work.result)),
    lines("## What code has found", describeChecks(checks), describeFindings(findings)),
    lines("## The diff", fenced(stat), fenced(clip(lines(...patches.map(({ text }) => text)), DIFF_CHARACTERS))),
    lines("## The question", `${placeOf(question)}:`, question.text),
  );
  const outcome = await models.ask(
    { id: work.worker, role: "worker", work: work.id, person: by.id },
    { instructions: PROMPT, tools: {}, messages: [{ role: "user", content }] },
    "conversation",
    AbortSignal.timeout(TIMEOUT_MS),
  );
  if (outcome.kind === "cap")
    throw new Refusal("conflict", "A spending cap is reached, so no model was asked. The owner can raise it.");
  const answer = outcome.kind === "answer" && textIn(outcome.message);
  if (!answer) throw new Refusal("unavailable", "The model gave no answer. Ask again.");
  return answer;
}
