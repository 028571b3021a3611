import type { ReactNode } from "react";
import { Link } from "wouter";
import { useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

/** The queue's jobs start and end without a word on the stream of changes. */
const LOOK_MS = 3000;

export function MergeQueues(): ReactNode {
  const { data, error } = useApi("GET /merge-queues", {}, { everyMs: LOOK_MS });
  if (error) return <Problem error={error} />;
  return data?.items.map(({ repo, target = "its target", changes }) => (
    <section key={`${repo} ${target}`} className="card merge-queue" aria-label={`Merge queue of ${target} in ${repo}`}>
      <h2>
        Merge queue{" "}
        <span className="quiet">
          {target} in {repo}
        </span>
      </h2>
      <ol className="list">
        {changes.map(({ id, number, title, waitsFor }) => (
          <li key={id}>
            <Link href={`/work/${id}`} className="work-line">
              <span className="number">#{number}</span>
              <span className="title">{title}</span>
              <span className="quiet">Waits for: {waitsFor}</span>
            </Link>
          </li>
        ))}
      </ol>
    </section>
  ));
}
