import type { ReactNode } from "react";
import type { Waiting } from "../../../../src/core/api/review-routes.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { Warnings } from "../../components/Warnings.tsx";
import { plural } from "../../format.ts";
import { Sheet } from "./Sheet.tsx";
import { useNotes } from "./use-notes.ts";
import { useIsSettled } from "./Verdict.tsx";

interface Props {
  /** As they were when they were selected. A later commit is not merged. */
  changes: Waiting[];
  person: string;
  onMerge(): void;
  onClose(): void;
}

export function MergeMany({ changes, person, onMerge, onClose }: Props): ReactNode {
  const isSettled = useIsSettled();
  return (
    <Sheet title="Merge these commits?" onClose={onClose}>
      <ul className="many">
        {changes.map((change) => (
          <Item key={change.id} change={change} person={person} />
        ))}
      </ul>
      <button type="button" className="primary" disabled={!isSettled} onClick={onMerge}>
        Merge {plural(changes.length, "change")}
      </button>
    </Sheet>
  );
}

function Item({ change, person }: { change: Waiting; person: string }): ReactNode {
  const [notes] = useNotes(person, change.id);
  return (
    <li>
      <div className="actions">
        <span className="number">#{change.number}</span> {change.title}
        <code className="aside">{shortCommit(change.commit)}</code>
      </div>
      <Warnings warnings={change.warnings} />
      {notes.some(({ kind }) => kind === "comment") && <p className="problem">Your comments on it are not sent yet.</p>}
    </li>
  );
}
