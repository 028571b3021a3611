// A `merge` does not cover the commit that a change has now, so its person is asked again.

import { describeChecks, describeFindings } from "../../core/change-wording.ts";
import type { Revision } from "../../core/changes.ts";
import { revisionOf } from "../../core/changes.ts";
import { isRed } from "../../core/checks.ts";
import { type Merging, MOST_NEWS_CHARACTERS, newsSince } from "../../core/landing.ts";
import type { Decision } from "../../core/messages.ts";
import { lines, paragraphs, shortCommit } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf } from "../../core/work.ts";
import { MERGE } from "../../decisions/choices.ts";
import {
  changeOffer,
  markAsked,
  mayAnswer,
  openDecision,
  openDecisions,
  workOfDecision,
} from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import { preview } from "../../notices/density.ts";
import type { Tx } from "../../store/store.ts";
import { takeAsCorrection } from "../../work/steer.ts";
import { showDiff } from "../diff.ts";
import { describeRequestedChanges } from "../facts.ts";

/** `merge` is not an answer like others, so only "no" comes here. */
export const mergeAgain = decisionKind({
  name: "merge",
  mayAnswer: "person-or-owner",
  withdrawnWhen: ["corrected", "change-ended"],
  holds: "no-words",
  gist: () => "a merge of its new commit",
  onWords: takeAsCorrection,
  async onAnswer(tx, decision) {
    const work = await workOfDecision(tx, decision);
    return `${labelOf(work)} is not merged. Say "drop ${work.number}" if it never should be.`;
  },
});

/** The open decisions that offer its current commit. */
export async function offersOf(tx: Tx, work: Work): Promise<Decision[]> {
  const commit = revisionOf(work.change)?.commit ?? "";
  return (await openDecisions(tx, work.id)).filter((decision) => decision.commit === commit);
}

/** Sends no notice. Returns the decision, and all that its person has not seen. */
export async function askAgain(
  tx: Tx,
  work: Work,
  revision: Revision,
  { to, seen }: Merging,
): Promise<{ decision: Decision; matter: string }> {
  const news = newsSince(revision, seen);
  const checks = describeChecks(revision.checks);
  const matter = lines(
    describeRequestedChanges(work.change.pull),
    describeFindings(revision.findings),
    describeNews(revision, news),
  );
  const lead = `Merge ${labelOf(work)} at commit ${shortCommit(revision.commit)}? ${checks}`;
  const text = paragraphs(lead, preview(matter));
  const offers = await offersOf(tx, work);
  const open = offers.find((decision) => mayAnswer(tx, to.person, decision));
  if (open && news && open.commit === revision.commit) await changeOffer(tx, open, { text, commit: revision.commit });
  const decision =
    open ??
    (await openDecision(tx, {
      subject: mergeAgain.subject({}),
      number: offers.length === 0 ? work.number : undefined,
      work: work.id,
      person: to.person.id,
      audience: to.audience,
      commit: revision.commit,
      text,
      options: [MERGE, "no"],
    }));
  await markAsked(tx, decision);
  return { decision, matter: lines(revision.checks.some(isRed) && checks, matter) };
}

function describeNews({ diff, isCut }: Revision, news: string[] | undefined): string {
  if (!news) return showDiff(diff, isCut);
  return news.length > 0
    ? lines(...news.map((each) => showDiff(each, each.length >= MOST_NEWS_CHARACTERS)))
    : "It differs from the commit that you saw only by lines that its target has.";
}
