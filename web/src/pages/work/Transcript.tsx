import type { ReactNode } from "react";
import { Link } from "wouter";
import { type Transcript as Entries, useApi, type WorkDetail } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { plural } from "../../format.ts";

const LABELS: Record<Entries["entries"][number]["kind"], string> = {
  mail: "Told",
  answer: "Did",
  result: "Got",
  error: "Error",
};

export function Transcript({ work }: { work: WorkDetail }): ReactNode {
  // A command's output is no change to the work, so it has to be asked for.
  const everyMs = work.state === "running" || work.state === "waiting" ? 1000 : undefined;
  const { data, error } = useApi("GET /work/:id/transcript", { params: { id: work.id } }, { everyMs });
  return (
    <div className="transcript">
      <Problem error={error} />
      {data?.running.map(({ id, title, output }) => (
        <div key={id} className="entry">
          <span className="state running">Now</span>
          <pre className="bare">{`${title}\n${output}`}</pre>
        </div>
      ))}
      {data && data.omitted > 0 && <p className="quiet entry">{plural(data.omitted, "earlier step")} not shown.</p>}
      {data?.entries.map(({ id, kind, bySubagent, text }) => (
        <div key={id} className={`entry ${kind}`}>
          <Link href={`/objects/${id}`}>{bySubagent ? `Subagent ${LABELS[kind].toLowerCase()}` : LABELS[kind]}</Link>
          <pre className="bare">{text}</pre>
        </div>
      ))}
    </div>
  );
}
