// The last step of an amendment: a yes on its exact commit, from a second person where the team has one.

import type { Gate } from "../../changes/gates.ts";
import { giveGo } from "../../changes/go.ts";
import { matterOf } from "../../changes/go-decision.ts";
import { headlineOf } from "../../changes/headline.ts";
import { OWNER, personWithId } from "../../core/authority.ts";
import { describeChecks, describeFindings } from "../../core/change-wording.ts";
import type { Revision } from "../../core/changes.ts";
import type { Config } from "../../core/config-file.ts";
import { personIdsOf } from "../../core/team-config.ts";
import { listed, paragraphs, shortCommit } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { labelOf, recipientOf } from "../../core/work.ts";
import { GO_OR_NO, openDecision, putToPerson, workOfDecision } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import { preview } from "../../notices/density.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { endWork } from "../../work/ending.ts";
import { kindOf } from "../../work/kinds.ts";
import { guardedAmong, refusalOver } from "./guard.ts";
import { noteAmended, recordsAtBase } from "./outlines.ts";
import { steerersOf } from "./steerers.ts";

/** Records and protected paths that a change alters. */
interface Guarded {
  names: string[];
  /** The people, other than its requester, who could agree to it. */
  seconders: string[];
}

/** Only those in `by` can give it. */
export const ratification = decisionKind<{ commit: string; by: string[] }>({
  name: "ratification",
  mayAnswer: { anyOf: ({ subject }) => subject.by },
  withdrawnWhen: ["corrected", "outdated", "ended"],
  holds: "no-words",
  async onAnswer(tx, decision, choice) {
    const work = await workOfDecision(tx, decision);
    if (choice === "no") {
      await endWork(tx, work, { kind: "abandoned", text: "The amendment was not agreed to." });
      return `${labelOf(work)} is not delivered.`;
    }
    await giveGo(tx, work, { scope: "gate", commit: decision.subject.commit });
    return `Agreed to ${labelOf(work)}.`;
  },
});

/** What is guarded changes only by work whose proposal has survived its review. */
export function amendmentGate({ repos, people }: Config): Gate<Guarded> {
  return {
    name: "amendment",
    async inspect(tx, work, files, isFinal) {
      const { records, amends } = await recordsAtBase(tx, work);
      const patterns = Object.entries(repos).find(([name]) => name === work.repo?.name)?.[1].protected ?? [];
      const names = guardedAmong(files, records, patterns);
      if (names.length === 0) return undefined;
      const isAmendment = (await kindOf(tx, work).survivingProposal?.(tx, work)) !== undefined;
      const allowed = isAmendment ? (amends ?? names) : [];
      const forbidden = names.filter((name) => !allowed.includes(name));
      if (forbidden.length > 0) return { refusal: refusalOver(forbidden) };
      if (isFinal) await noteAmended(tx, work, allowed);
      return { details: { names, seconders: personIdsOf(people).filter((id) => id !== work.origin.person.id) } };
    },
    ask: askToRatify,
  };
}

async function askToRatify(tx: Tx, work: Work, revision: Revision, { names, seconders }: Guarded): Promise<void> {
  const { origin } = work;
  const kind = kindOf(tx, work);
  const steerers = await steerersOf(tx, work);
  const uninvolved = seconders.filter((id) => !steerers.includes(id));
  const eligible = uninvolved.length > 0 ? uninvolved : seconders;
  const second = eligible.includes(OWNER.id) ? OWNER.id : eligible[0];
  const to = second ? await findPerson(tx, personWithId(second)) : recipientOf(work);
  const question = `Agree to the amendment ${labelOf(work)}, at commit ${shortCommit(revision.commit)}? It changes ${listed(names)}.`;
  const headline = headlineOf(question, revision, work.tainted);
  const lead = paragraphs(headline.text, describeChecks(revision.checks), await kind.describeReviews?.(tx, work));
  const matter = paragraphs(
    await kind.survivingProposal?.(tx, work),
    matterOf(work, revision),
    !headline.isWhole && describeFindings(revision.findings),
  );
  const decision = await openDecision(tx, {
    subject: ratification.subject({ commit: revision.commit, by: second ? eligible : [origin.person.id] }),
    work: work.id,
    commit: revision.commit,
    person: second ?? origin.person.id,
    audience: work.audience,
    text: paragraphs(lead, preview(matter)),
    options: GO_OR_NO,
  });
  await putToPerson(tx, decision, to, { lead, body: matter });
  const waits = `${labelOf(work)} is ready. As an amendment it needs a second person: somebody who has had no hand in it can say "go ${decision.number}".`;
  if (second) await postNotice(tx, { kind: "blocked", to: recipientOf(work), work: work.id, lead: waits });
}
