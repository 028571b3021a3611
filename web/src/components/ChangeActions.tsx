import type { ReactNode } from "react";
import { api, type ChangeView, useAction } from "../api.ts";
import { Problem } from "./Problem.tsx";

type Verb = "merge" | "hold" | "drop" | "revert" | "resume";
type Action = [label: string, verb: Verb, isAllowed: boolean];

function actionsFor({ state, merge, commit, isYours, mayMerge }: ChangeView): Action[] {
  if (merge === "merged") return [["Revert", "revert", isYours]];
  const drop: Action = ["Drop", "drop", isYours];
  if (state === "failed") return [["Retry", "resume", isYours], drop];
  if (merge === "queued") return [["Take back the merge", "hold", isYours], drop];
  return merge ? [["Merge", "merge", mayMerge && commit !== undefined], drop] : [];
}

interface Props {
  work: ChangeView;
  /** The page has these buttons elsewhere. */
  without?: (Verb | false)[];
}

/** Merge is about the commit that is on screen, and no later one. */
export function ChangeActions({ work, without = [] }: Props): ReactNode {
  const { id, commit } = work;
  const acting = useAction(async (verb: Verb) => {
    if (verb !== "merge") return (await api(`POST /work/:id/${verb}`, { params: { id } })).text;
    await api("POST /merges", { body: { work: [id], commits: commit ? [commit] : [] } });
    return undefined;
  });
  const actions = actionsFor(work).filter(([, verb, isAllowed]) => isAllowed && !without.includes(verb));
  return (
    <div>
      <div className="actions">
        {actions.map(([label, verb]) => (
          <button
            key={verb}
            type="button"
            disabled={acting.isPending}
            // The second half of a double click would land on the row that has moved up.
            onClick={(event) => event.detail < 2 && acting.mutate(verb)}
          >
            {label}
          </button>
        ))}
      </div>
      {acting.variables === "revert" && acting.data && (
        <p className="quiet" role="status">
          {acting.data}
        </p>
      )}
      <Problem error={acting.error} />
    </div>
  );
}
