import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { type Status, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { Untriaged } from "../../components/Untriaged.tsx";
import { useTitle } from "../../format.ts";
import { type Filter, Filters } from "./Filters.tsx";
import { isTheirs } from "./rights.ts";
import { Sender } from "./Sender.tsx";
import { Verdict } from "./Verdict.tsx";
import { isVerdict } from "./verdicts.ts";

const PAGE = 50;
/** The API gives no more than this. */
const MOST = 1000;

export function WhyPage({ status }: { status: Status }): ReactNode {
  // In the address, so that the way back from an event's page finds the same list.
  const [search, setSearch] = useSearchParams();
  const verdict = search.get("verdict");
  const filter = { verdict: isVerdict(verdict) ? verdict : undefined, about: search.get("about")?.trim() || undefined };
  const [limit, setLimit] = useState(PAGE);
  const [said, setSaid] = useState("");
  const { data, error, isPlaceholderData } = useApi(
    "GET /events",
    { query: { ...filter, limit } },
    { keepsLast: true },
  );
  const mayHaveEarlier = limit < MOST && (data?.items.length === limit || (isPlaceholderData && limit > PAGE));
  useTitle("Why");
  const choose = (chosen: Filter): void => {
    setSearch(Object.entries(chosen).filter(([, value]) => value));
    setLimit(PAGE);
    setSaid("");
  };
  return (
    <main id="main" className="page narrow why">
      <div>
        <div className="work-head">
          <h1>Why</h1>
          <Untriaged count={status.untriaged} />
        </div>
        <p className="quiet outcome">
          The messages that Drover has received, newest first, and what Drover did with each.
        </p>
      </div>
      <Filters filter={filter} onChoose={choose} />
      <Problem error={error} />
      {data?.items.length === 0 && (
        <p className="quiet">
          {filter.verdict || filter.about ? "No event matches." : "Drover has received no messages yet."}
        </p>
      )}
      <div className="events">
        {data?.items.toReversed().map((event) => (
          <article
            key={event.id}
            className={event.isShadow ? "card event in-shadow" : "card event"}
            aria-label={`From ${event.sender}`}
          >
            <Sender event={event}>
              <Link href={`/objects/${event.id}`} className="aside">
                Open
              </Link>
            </Sender>
            {event.text && <p className="as-typed">{event.text}</p>}
            <Verdict event={event} isTheirs={isTheirs(event, status.person)} onOverruled={setSaid} />
          </article>
        ))}
      </div>
      {data?.items.length === MOST && <p className="quiet">Search to find earlier events.</p>}
      {mayHaveEarlier && (
        <button type="button" className="plain" onClick={() => setLimit(Math.min(2 * limit, MOST))}>
          Show earlier events
        </button>
      )}
      <div className="said" role="status">
        {said && (
          <p className="card">
            {said}
            <button type="button" className="plain" onClick={() => setSaid("")}>
              Dismiss
            </button>
          </p>
        )}
      </div>
    </main>
  );
}
