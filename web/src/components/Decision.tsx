import type { ReactNode } from "react";
import { Link } from "wouter";
import { optionsToShow } from "../../../src/core/api/describe-changes.ts";
import { api, type DecisionView, useAction } from "../api.ts";
import { LineForm } from "./LineForm.tsx";
import { hasDiff, Markdown } from "./Markdown.tsx";
import { Problem } from "./Problem.tsx";

/** The kinds that take free text beside their options. */
const IN_OWN_WORDS: Partial<Record<DecisionView["kind"], string>> = {
  question: "Answer in your own words",
  repair: "Or tell the Worker what to do",
  preview: "Or say what to change",
  stuck: "Or tell the Worker what to do",
};

interface Props {
  decision: DecisionView;
  /** It holds nothing up yet, so it is shown more quietly. */
  canWait?: boolean;
  /** Leaves out the link to the work item's page. */
  isOnItsPage?: boolean;
}

export function Decision({ decision, canWait = false, isOnItsPage = false }: Props): ReactNode {
  const { id, kind, work, headline, text, commit } = decision;
  const answering = useAction((answer: string) =>
    api("POST /decisions/:id", { params: { id }, body: { answer, commit } }),
  );
  const isOpenQuestion = kind === "question";
  const invitation = IN_OWN_WORDS[kind];
  return (
    <article className={canWait ? "decision can-wait" : "decision"} aria-label={`Decision ${decision.number}`}>
      <Markdown text={kind === "delivery" ? headline : text} />
      <div className="actions">
        {optionsToShow(decision).map((option) => (
          <button
            key={option}
            type="button"
            className={isOpenQuestion ? "" : option === "go" && !canWait ? "primary word" : "word"}
            disabled={answering.isPending}
            // The second half of a double click would land on the decision that has moved up.
            onClick={(event) => event.detail < 2 && answering.mutate(option)}
          >
            {option}
          </button>
        ))}
        {work && !isOnItsPage && (
          <Link href={`/work/${work}`} className="aside">
            {kind === "delivery" && hasDiff(text) ? "Review the diff" : "Details"}
          </Link>
        )}
      </div>
      {invitation && <LineForm label="Your answer" placeholder={invitation} verb="Answer" action={answering} />}
      <Problem error={answering.error} />
    </article>
  );
}
