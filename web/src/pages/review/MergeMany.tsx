import type { ReactNode } from "react";
import type { Waiting } from "../../../../src/core/api/review-routes.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { api, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { Warnings } from "../../components/Warnings.tsx";
import { plural } from "../../format.ts";
import { Sheet } from "./Sheet.tsx";
import { useIsSettled } from "./Verdict.tsx";

interface Props {
  /** As they were when they were selected. A later commit is not merged. */
  changes: Waiting[];
  onMerged(): void;
  onClose(): void;
}

export function MergeMany({ changes, onMerged, onClose }: Props): ReactNode {
  const isSettled = useIsSettled();
  const merging = useAction(async () => {
    await api("POST /merges", {
      body: { work: changes.map(({ id }) => id), commits: changes.map(({ commit }) => commit) },
    });
    onMerged();
  });
  return (
    <Sheet title="Merge these commits?" onClose={onClose}>
      <ul className="many">
        {changes.map((change) => (
          <li key={change.id}>
            <div className="actions">
              <span className="number">#{change.number}</span> {change.title}
              <code className="aside">{shortCommit(change.commit)}</code>
            </div>
            <Warnings warnings={change.warnings} />
          </li>
        ))}
      </ul>
      <Problem error={merging.error} />
      <button
        type="button"
        className="primary"
        disabled={!isSettled || merging.isPending}
        onClick={() => merging.mutate()}
      >
        Merge {plural(changes.length, "change")}
      </button>
    </Sheet>
  );
}
