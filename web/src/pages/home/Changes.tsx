import type { ReactNode } from "react";
import { describeTogether, isAtRest } from "../../../../src/core/api/describe-changes.ts";
import type { ChangeView } from "../../api.ts";
import { SteadyList } from "../../components/SteadyList.tsx";
import { ChangeCard } from "./ChangeCard.tsx";

/** Delivered changes hold nothing up, but stay in sight until they are merged or dropped. */
export function Changes({ changes }: { changes: ChangeView[] }): ReactNode {
  const together = describeTogether(changes);
  return (
    <section className="unmerged" aria-labelledby="unmerged">
      <h2 id="unmerged">Not merged yet</h2>
      <SteadyList items={changes.filter(isAtRest)}>
        {(work, standing) => <ChangeCard work={work} {...standing} />}
      </SteadyList>
      {together && <p className="together">{together}</p>}
    </section>
  );
}
