import type { ReactNode } from "react";
import { describeReasons, describeSize } from "../../../src/core/api/describe-changes.ts";
import type { Warnings as Shown } from "../api.ts";
import { Markdown } from "./Markdown.tsx";

const RISKS = { routine: "Routine", read: "To read", sensitive: "Sensitive" };

export function Risk({ risk }: Pick<Shown, "risk">): ReactNode {
  return <span className={`risk-mark ${risk}`}>{RISKS[risk]}</span>;
}

/** None is left out or folded, since this is where Go and Merge are pressed. */
export function Warnings({ warnings }: { warnings: Shown }): ReactNode {
  const { risk, points } = warnings;
  return (
    <div className="warnings">
      <p className="quiet">
        <Risk risk={risk} /> {describeSize(warnings)}. {describeReasons(warnings)}
      </p>
      {points.map((point) => (
        <Markdown key={point} text={point} />
      ))}
    </div>
  );
}
