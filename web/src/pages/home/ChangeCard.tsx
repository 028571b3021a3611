import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeMerge } from "../../../../src/core/api/describe-changes.ts";
import type { ChangeView } from "../../api.ts";
import { CardFoot } from "../../components/CardFoot.tsx";
import { actionsFor, actOn } from "../../components/ChangeActions.tsx";
import { holdAnswer } from "../../components/held-answers.ts";
import type { Standing } from "../../components/SteadyList.tsx";
import { Warnings } from "../../components/Warnings.tsx";

/** Work that has ended and still wants something: it failed or was abandoned, or its change is not merged. */
export function ChangeCard({ work, ...standing }: { work: ChangeView } & Standing): ReactNode {
  const { id, number, title, state, merge, commit, failure, warnings } = work;
  const buttons = actionsFor(work).map(([label, verb]) => ({
    label,
    press: () =>
      holdAnswer({ id, name: `“${label}” on #${number}`, text: `You said ${label.toLowerCase()}.` }, () =>
        actOn(work, verb),
      ),
  }));
  return (
    <article className="decision" aria-label={`Work ${number}`}>
      <p className="heading">
        #{number} {title}
      </p>
      {(state === "failed" || state === "abandoned") && (
        <p className="quiet">
          <span className={`risk-mark ${state}`}>{state === "failed" ? "Failed" : "Abandoned"}</span> {failure}
        </p>
      )}
      {warnings && <Warnings warnings={warnings} />}
      {merge && commit && (
        <p className={`merge-state ${merge}`}>
          {describeMerge(work)}, at {commit.slice(0, 10)}
        </p>
      )}
      <CardFoot
        {...standing}
        id={id}
        buttons={buttons}
        subject={commit}
        link={<Link href={`/work/${id}`}>Details</Link>}
      />
    </article>
  );
}
