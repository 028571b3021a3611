import type { ReactNode } from "react";
import { Link } from "wouter";
import { type GuessReport, useApi } from "../api.ts";
import { Figures } from "../components/Figures.tsx";
import { Problem } from "../components/Problem.tsx";
import { inUnit, unitOf, useTitle } from "../format.ts";

type Tally = GuessReport["policies"][number];

const POLICIES: Record<Tally["policy"], string> = {
  "fix-a-bug": "Fixing bugs",
  "prepare-for-a-meeting": "Preparing for meetings",
  "draft-an-answer": "Drafting answers",
};

export function AheadPage(): ReactNode {
  const { data, error } = useApi("GET /guesses", {});
  useTitle("Working ahead");
  return (
    <main id="main" className="page">
      <h1>Working ahead</h1>
      <p className="quiet">
        Speculative work that Drover started in the last 30 days, before anybody asked for it. Wasted work costs money,
        but you only hear of the work that was offered to you.
      </p>
      <Problem error={error} />
      {data?.policies.map((tally) => (
        <Policy key={tally.policy} tally={tally} resting={data.resting} />
      ))}
      {data && data.latest.length > 0 && (
        <section>
          <h2>Latest speculative work</h2>
          <ul className="list">
            {data.latest.map(({ id, number, title, outcome }) => (
              <li key={id}>
                <Link href={`/work/${id}`} className="work-line">
                  <span className="number">#{number}</span>
                  <span className="title">{title}</span>
                  <span className={`state ${outcome === "taken" ? "done" : "queued"}`}>{outcome ?? "open"}</span>
                </Link>
              </li>
            ))}
          </ul>
        </section>
      )}
    </main>
  );
}

function Policy({ tally, resting }: { tally: Tally; resting: GuessReport["resting"] }): ReactNode {
  const { policy, made, surfaced, accepted, wasted, spent, savedSeconds } = tally;
  const figures = {
    Made: made,
    Offered: surfaced,
    Accepted: accepted,
    Wasted: wasted,
    Cost: inUnit(spent[unitOf(spent)], unitOf(spent)),
    "Waiting saved": savedSeconds < 120 ? `${savedSeconds} s` : `${Math.round(savedSeconds / 60)} min`,
  };
  return (
    <section aria-label={POLICIES[policy]}>
      <h2>{POLICIES[policy]}</h2>
      <Figures values={figures} />
      {resting
        .filter((each) => each.policy === policy)
        .map(({ room, until }) => (
          <p key={room} className="quiet outcome">
            This kind of work was not wanted in {room}, so Drover has paused it there until{" "}
            {new Date(until).toLocaleDateString()}.
          </p>
        ))}
    </section>
  );
}
