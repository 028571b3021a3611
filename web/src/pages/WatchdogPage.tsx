import type { ReactNode } from "react";
import { showHidden } from "../../../src/core/hidden-characters.ts";
import { api, type Status, useAction, useApi, type WatchdogReport } from "../api.ts";
import { Decision } from "../components/Decision.tsx";
import { LineForm } from "../components/LineForm.tsx";
import { Markdown } from "../components/Markdown.tsx";
import { Problem } from "../components/Problem.tsx";
import { useTitle, when } from "../format.ts";

const ANSWERS_SHOWN = 5;

export function WatchdogPage({ status }: { status: Status }): ReactNode {
  const { data, error } = useApi("GET /watchdog", {});
  const asking = useAction((text: string) => api("POST /watchdog", { body: { text } }));
  useTitle("Watchdog");
  return (
    <main id="main" className="page narrow">
      <h1>Watchdog</h1>
      <LineForm label="Your question" placeholder="Why was yesterday slow?" verb="Ask" action={asking} />
      <Problem error={error ?? asking.error} />
      <div className="people outcome">
        {status.decisions
          .filter(({ kind }) => kind === "amendment")
          .map((decision) => (
            <Decision key={decision.id} decision={decision} />
          ))}
        {data?.consultations.slice(0, ANSWERS_SHOWN).map(({ id, question, answer }) => (
          <article key={id} className="card editable" aria-label={question}>
            <p className="as-typed quiet">{question}</p>
            <Markdown text={answer ?? "Looking…"} />
          </article>
        ))}
      </div>
      {data && data.amendments.length > 0 && (
        <section className="people">
          <h2>Changes in force</h2>
          {data.amendments.map((amendment) => (
            <Amendment key={amendment.id} amendment={amendment} inForce={data.amendments} />
          ))}
        </section>
      )}
      <section className="people">
        <h2>Incidents</h2>
        {data?.incidents.length === 0 && <p className="quiet">There have been no incidents.</p>}
        {data?.incidents.map(({ id, text, at, state }) => (
          <article key={id} className="card editable">
            <Markdown text={text} />
            <p className="quiet">
              <span className={`state ${state === "open" ? "failed" : "done"}`}>{state}</span>{" "}
              {new Date(at).toLocaleString()}
            </p>
          </article>
        ))}
      </section>
    </main>
  );
}

type Change = WatchdogReport["amendments"][number];

function Amendment({
  amendment: { id, name, diff, at },
  inForce,
}: {
  amendment: Change;
  inForce: Change[];
}): ReactNode {
  const isBuiltOn = inForce.some((other) => other.name === name && other.at > at);
  const reverting = useAction(() => api("DELETE /amendments/:id", { params: { id } }));
  return (
    <article className="card editable" aria-label={name}>
      <div className="byline">
        <span className="who">{name}</span>
        <time dateTime={at}>{when(at)}</time>
        <code className="aside">{id}</code>
      </div>
      <p className="as-typed quiet">{showHidden(diff)}</p>
      <div className="actions">
        <button type="button" disabled={isBuiltOn || reverting.isPending} onClick={() => reverting.mutate()}>
          Revert
        </button>
        {isBuiltOn && <span className="quiet">A later change to {name} builds on it. Revert that first.</span>}
      </div>
      <Problem error={reverting.error} />
    </article>
  );
}
