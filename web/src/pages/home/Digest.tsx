import { type ReactNode, useState } from "react";
import { useApi } from "../../api.ts";
import { WorkLine } from "../../components/WorkLine.tsx";
import { when } from "../../format.ts";

const SHOWN = 6;
const ORDER = ["failed", "abandoned", "done", "stopped"];

export function Digest({ since, onDismiss }: { since: string; onDismiss(): void }): ReactNode {
  const { data } = useApi("GET /work", { query: { endedSince: since, limit: 1000 } });
  const [isWhole, setIsWhole] = useState(false);
  const groups = ORDER.map((state) =>
    (data?.items ?? []).filter((work) => work.state === state && !work.speculative),
  ).filter((group) => group.length > 0);
  const ended = groups.flat();
  if (ended.length === 0) return null;
  return (
    <section className="digest" aria-labelledby="digest">
      <h2 id="digest">
        While you were away
        <button type="button" className="plain" onClick={onDismiss}>
          Dismiss
        </button>
      </h2>
      <p>
        Since {when(since)}: {groups.map((group) => `${group.length} ${group[0]?.state}`).join(", ")}.
      </p>
      <ul className="list">
        {ended.slice(0, isWhole ? undefined : SHOWN).map((work) => (
          <WorkLine key={work.id} work={work} />
        ))}
      </ul>
      {ended.length > SHOWN && (
        <button type="button" className="plain" aria-expanded={isWhole} onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show all ${ended.length}`}
        </button>
      )}
    </section>
  );
}
