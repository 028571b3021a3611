// The last step of an amendment: a yes on its exact commit, from a second person where the team has one.

import { describeChecks } from "../../changes/facts.ts";
import type { Checked } from "../../changes/go-decision.ts";
import { matterOf } from "../../changes/go-decision.ts";
import { OWNER, personWithId } from "../../core/authority.ts";
import { ARCHITECT } from "../../core/pipelines.ts";
import type { Guarded } from "../../core/records.ts";
import { listed, paragraphs, shortCommit } from "../../core/text.ts";
import { labelOf } from "../../core/work.ts";
import { GO_OR_NO, openDecision, putToPerson } from "../../decisions/decisions.ts";
import { preview } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { recipientOf } from "../../work/addressing.ts";
import { offerLessonApart } from "../lessons/offers.ts";
import { describeReviews } from "../pipelines/reviews.ts";
import { steerersOf } from "./steerers.ts";

export async function askToRatify(tx: Tx, work: Checked, { names, seconders }: Guarded): Promise<void> {
  const { submission, pipeline, origin } = work;
  const steerers = await steerersOf(tx, work);
  const uninvolved = seconders.filter((id) => !steerers.includes(id));
  const eligible = uninvolved.length > 0 ? uninvolved : seconders;
  const second = eligible.includes(OWNER.id) ? OWNER.id : eligible[0];
  const to = second ? await findPerson(tx, personWithId(second)) : recipientOf(work);
  const lead = paragraphs(
    `Agree to the amendment ${labelOf(work)}, at commit ${shortCommit(submission.commit)}? It changes ${listed(names)}. ${describeChecks(submission.checks)}`,
    describeReviews(work),
  );
  const matter = paragraphs(pipeline?.endings.findLast(({ role }) => role === ARCHITECT)?.text, matterOf(work));
  const decision = await openDecision(tx, {
    subject: { kind: "ratification", commit: submission.commit, by: second ? eligible : [origin.person.id] },
    work: work.id,
    person: second ?? origin.person.id,
    audience: work.audience,
    text: paragraphs(lead, preview(matter)),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, to, { lead, body: matter });
  const person = second ? personWithId(second) : origin.person;
  await offerLessonApart(tx, work, person, pipeline?.offersPerDay ?? 0);
  const waits = `${labelOf(work)} is ready. As an amendment it needs a second person: somebody who has had no hand in it can say "go ${decision.number}".`;
  if (second) await postNotice(tx, { kind: "blocked", to: recipientOf(work), work: work.id, lead: waits });
}
