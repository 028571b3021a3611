import type { ReactNode } from "react";
import { Link } from "wouter";
import { optionsToShow } from "../../../src/core/api/describe-changes.ts";
import { api, type DecisionView, lastingApi, useAction } from "../api.ts";
import { CardFoot } from "./CardFoot.tsx";
import { holdAnswer } from "./held-answers.ts";
import { LineForm } from "./LineForm.tsx";
import { Markdown } from "./Markdown.tsx";
import { Problem } from "./Problem.tsx";
import type { Standing } from "./SteadyList.tsx";
import { Warnings } from "./Warnings.tsx";

/** The kinds that take free text beside their options. */
const IN_OWN_WORDS: Partial<Record<DecisionView["kind"], string>> = {
  question: "Answer in your own words",
  repair: "Or tell the Worker what to do",
  preview: "Or say what to change",
  stuck: "Or tell the Worker what to do",
};

interface Props extends Standing {
  decision: DecisionView;
  /** Leaves out the link to the work item's page. */
  isOnItsPage?: boolean;
}

export function Decision({ decision, isOnItsPage = false, ...standing }: Props): ReactNode {
  const { id, number, kind, work, text, commit, warnings } = decision;
  const request = (answer: string) => ({ params: { id }, body: { answer, commit } });
  const writing = useAction((answer: string) => api("POST /decisions/:id", request(answer)));
  const buttons = optionsToShow(decision).map((option) => ({
    label: option,
    className:
      kind === "question" ? undefined : option === "go" && warnings?.risk !== "sensitive" ? "primary word" : "word",
    press: () =>
      holdAnswer(
        { id, name: `Your “${option}” to decision ${number}`, text: `You said ${option}.` },
        async () => (await lastingApi("POST /decisions/:id", request(option))).text,
      ),
  }));
  const invitation = IN_OWN_WORDS[kind];
  return (
    <article className="decision" aria-label={`Decision ${number}`}>
      {kind === "delivery" && warnings ? (
        <p className="heading">Deliver {warnings.label}?</p>
      ) : (
        <Markdown text={text} />
      )}
      {warnings && <Warnings warnings={warnings} />}
      <CardFoot
        {...standing}
        id={id}
        buttons={buttons}
        subject={commit}
        farewell={writing.data?.text}
        link={work && !isOnItsPage && <Link href={`/work/${work}`}>{commit ? "Review the diff" : "Details"}</Link>}
      >
        {invitation && (
          <LineForm
            label="Your answer"
            placeholder={invitation}
            verb="Answer"
            keptAs={`drover.answer.${id}`}
            action={writing}
          />
        )}
      </CardFoot>
      <Problem error={writing.error} />
    </article>
  );
}
