import { type ReactNode, useDeferredValue } from "react";
import { Link } from "wouter";
import { describeAwaitedMerges } from "../../../../src/core/api/describe-changes.ts";
import type { Need } from "../../../../src/core/api/needs-you.ts";
import type { ChangeView } from "../../api.ts";
import { Decision } from "../../components/Decision.tsx";
import { type Standing, SteadyList } from "../../components/SteadyList.tsx";
import { ChangeCard } from "./ChangeCard.tsx";

const FIRST_SCREEN = 12;

/** A long list draws its first screen before the rest, unless it must be whole for its scroll position to come back. */
export function NeedsYou({ needs, isWhole }: { needs: Need[]; isWhole: boolean }): ReactNode {
  const most = useDeferredValue(Infinity, isWhole ? Infinity : FIRST_SCREEN);
  return (
    <section aria-labelledby="needs-you">
      <div className="side-head">
        <h2 id="needs-you">Needs you {needs.length > 0 && <span className="count">{needs.length}</span>}</h2>
        {needs.filter(isChange).length > 1 && <Link href="/review">Open the queue</Link>}
      </div>
      <SteadyList items={needs.slice(0, most)}>
        {(need, standing, previous) => (
          <>
            {(!previous || groupOf(previous) !== groupOf(need)) && <h3>{groupOf(need)}</h3>}
            {need.kind === "failure" && <ChangeCard work={need.work} {...standing} />}
            {need.kind === "decision" && <Decision decision={need.decision} {...standing} />}
            {need.kind === "merges" && <AwaitedMerges changes={need.changes} {...standing} />}
          </>
        )}
      </SteadyList>
      {needs.length === 0 && <p className="quiet">Nothing right now.</p>}
    </section>
  );
}

/** Their cards are further down, under "Not merged yet". It keeps its height when it is gone, so that nothing below moves. */
function AwaitedMerges({ changes, isGone }: { changes: ChangeView[] } & Standing): ReactNode {
  return (
    <div style={{ visibility: isGone ? "hidden" : undefined }}>
      <p>{describeAwaitedMerges(changes)}</p>
      <Link href="/review">Review and merge</Link>
    </div>
  );
}

function isChange(need: Need): boolean {
  return need.kind === "decision" && need.decision.commit !== undefined;
}

function groupOf(need: Need): string {
  if (need.kind === "failure") return need.work.state === "failed" ? "Failures" : "Not done";
  if (need.kind === "merges") return "To merge";
  if (need.plan) return `Plan #${need.plan.number} ${need.plan.title}`;
  if (isChange(need)) return "Changes";
  return need.decision.isOptional ? "Suggestions" : "Questions";
}
