import { type ReactNode, useEffect, useState } from "react";
import { useApi } from "../../api.ts";
import { WorkLine } from "../../components/WorkLine.tsx";
import { when } from "../../format.ts";

const LAST_SEEN = "drover.last-seen";
const ABSENCE_MS = 60 * 60_000;
const BEAT_MS = 30_000;
const SHOWN = 6;
const ORDER = ["failed", "abandoned", "done", "stopped"];

/** What has ended since this browser last had Drover in front of it, if that was long ago. */
export function Digest(): ReactNode {
  const [since, setSince] = useState<string>();
  useEffect(() => {
    const look = (): void => {
      if (document.hidden) return;
      const last = Number(localStorage.getItem(LAST_SEEN));
      if (last && Date.now() - last > ABSENCE_MS) setSince(new Date(last).toISOString());
      localStorage.setItem(LAST_SEEN, String(Date.now()));
    };
    look();
    const beat = setInterval(look, BEAT_MS);
    document.addEventListener("visibilitychange", look);
    return () => {
      clearInterval(beat);
      document.removeEventListener("visibilitychange", look);
    };
  }, []);
  return since && <Ended since={since} onDismiss={() => setSince(undefined)} />;
}

function Ended({ since, onDismiss }: { since: string; onDismiss(): void }): ReactNode {
  const { data } = useApi("GET /work", { query: { endedSince: since, limit: 1000 } }, { version: since });
  if (!data || data.items.length === 0) return null;
  const groups = ORDER.map((state) => data.items.filter((work) => work.state === state)).filter(
    (group) => group.length > 0,
  );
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
        {groups
          .flat()
          .slice(0, SHOWN)
          .map((work) => (
            <WorkLine key={work.id} work={work} />
          ))}
      </ul>
    </section>
  );
}
