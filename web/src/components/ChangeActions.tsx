import type { ReactNode } from "react";
import { type ChangeView, lastingApi, useAction } from "../api.ts";
import { Buttons } from "./Buttons.tsx";
import { Problem } from "./Problem.tsx";

type Verb = "merge" | "hold" | "drop" | "revert" | "resume";
type Action = [label: string, verb: Verb];

/** Those that this person may take. */
export function actionsFor({ state, merge, commit, isYours, isDropped, mayMerge }: ChangeView): Action[] {
  const ifYours = (...actions: Action[]): Action[] => (isYours ? actions : []);
  if (merge === "merged") return ifYours(["Revert", "revert"]);
  if (state === "failed" || (state === "abandoned" && !merge))
    return isDropped ? [] : ifYours(["Retry", "resume"], ["Dismiss", "drop"]);
  if (merge === "queued") return ifYours(["Take back the merge", "hold"], ["Drop", "drop"]);
  if (!merge) return [];
  return [...(mayMerge && commit ? [["Merge", "merge"] as Action] : []), ...ifYours(["Drop", "drop"])];
}

/** Merge is about the commit that is on screen, and no later one. Resolves to what was done. */
export async function actOn({ id, number, commit }: ChangeView, verb: Verb): Promise<string> {
  if (verb !== "merge") return (await lastingApi(`POST /work/:id/${verb}`, { params: { id } })).text;
  await lastingApi("POST /merges", { body: { work: [id], commits: commit ? [commit] : [] } });
  return `You said merge to #${number}.`;
}

interface Props {
  work: ChangeView;
  /** The page has these buttons elsewhere. */
  without?: (Verb | false)[];
}

export function ChangeActions({ work, without = [] }: Props): ReactNode {
  const acting = useAction((verb: Verb) => actOn(work, verb));
  const buttons = actionsFor(work)
    .filter(([, verb]) => !without.includes(verb))
    .map(([label, verb]) => ({ label, press: () => acting.mutate(verb) }));
  return (
    <div>
      <Buttons buttons={buttons} subject={`${work.state} ${work.commit}`} isBusy={acting.isPending} />
      {acting.variables === "revert" && acting.data && (
        <p className="quiet" role="status">
          {acting.data}
        </p>
      )}
      <Problem error={acting.error} />
    </div>
  );
}
