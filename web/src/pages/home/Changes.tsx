import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeMerge, describeTogether, isAtRest } from "../../../../src/core/api/describe-changes.ts";
import type { ChangeView, Status } from "../../api.ts";
import { ChangeActions } from "../../components/ChangeActions.tsx";

/** What has ended and still wants something of its person. */
export function Changes({ status: { changes, failed } }: { status: Status }): ReactNode {
  const unmerged = changes.filter(isAtRest);
  const together = describeTogether(changes);
  return (
    <>
      {(unmerged.length > 0 || together) && (
        <section aria-labelledby="unmerged">
          <h2 id="unmerged">Not merged yet</h2>
          {together && <p>{together}</p>}
          <Rows items={unmerged} />
        </section>
      )}
      {failed.length > 0 && (
        <section aria-labelledby="failed">
          <h2 id="failed">Failed</h2>
          <Rows items={failed} />
        </section>
      )}
    </>
  );
}

function Rows({ items }: { items: ChangeView[] }): ReactNode {
  return (
    <ul className="list">
      {items.map((work) => (
        <li key={work.id} className="change">
          <Link href={`/work/${work.id}`} className="work-line">
            <span className="number">#{work.number}</span>
            <span className="title">{work.title}</span>
          </Link>
          <div className="change-foot">
            {work.merge && work.commit && (
              <span className={`merge-state ${work.merge}`}>
                {describeMerge(work)}, at {work.commit.slice(0, 10)}
              </span>
            )}
            <ChangeActions work={work} />
          </div>
        </li>
      ))}
    </ul>
  );
}
