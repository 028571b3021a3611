import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";
import { type Status, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { plural, useTitle } from "../../format.ts";
import { Filters, filterIn } from "./Filters.tsx";
import { MergeQueues } from "./MergeQueues.tsx";
import { Row } from "./Row.tsx";
import "./works.css";

const PAGE = 100;
/** The API gives no more than this. */
const MOST = 1000;

export function WorksPage({ status }: { status: Status }): ReactNode {
  // In the address, so that the way back from a work item finds the same list.
  const [search, setSearch] = useSearchParams();
  const filter = filterIn(search);
  const [limit, setLimit] = useState(PAGE);
  const { data, error } = useApi("GET /worklist", { query: { ...filter, limit } }, { keepsLast: true });
  useTitle("Work");
  const isFiltered = Object.values(filter).some(Boolean);
  const { items = [], total = 0 } = data ?? {};
  const ids = new Set(items.map(({ id }) => id));
  // A plan's graph holds its tasks, but whoever filters is looking for single ones.
  const rows = isFiltered ? items : items.filter(({ plan }) => !plan || !ids.has(plan));
  return (
    <main id="main" className="page works">
      <div className="work-head">
        <h1>Work</h1>
        <span className="quiet" role="status">
          {data && plural(total, "task")}
        </span>
      </div>
      <Filters
        filter={filter}
        repos={status.repos}
        onChoose={(chosen) => {
          setSearch(
            Object.entries(chosen).flatMap(([name, value]) => (value ? [[name, value]] : [])),
            { replace: true },
          );
          setLimit(PAGE);
        }}
      />
      <Problem error={error} />
      <MergeQueues />
      {data && total === 0 && (
        <p className="quiet">
          {isFiltered ? "No work matches." : "There are no tasks yet. Ask for one in the conversation."}
        </p>
      )}
      {rows.length > 0 && (
        <ul className="works-list" aria-label="Tasks">
          {rows.map((work) => (
            <Row key={work.id} work={work} />
          ))}
        </ul>
      )}
      {total > items.length &&
        (limit < MOST ? (
          <button type="button" className="plain" onClick={() => setLimit(Math.min(2 * limit, MOST))}>
            Show earlier work
          </button>
        ) : (
          <p className="quiet">Filter to find earlier work.</p>
        ))}
    </main>
  );
}
