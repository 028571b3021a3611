import { memo, type ReactNode, useEffect, useRef } from "react";
import { Risk } from "../../components/Warnings.tsx";
import { plural } from "../../format.ts";
import type { Entry } from "./use-queue.ts";
import { receiptOf, type Word } from "./Verdict.tsx";

interface Props {
  entry: Entry;
  isCurrent: boolean;
  isSelected: boolean;
  said: Word | undefined;
  onToggle(entry: Entry): void;
  onOpen(id: string): void;
}

/** A No counts from the press, so that a merge of several cannot overtake it. */
export function maySelect({ isWaiting, mayMerge }: Entry, said: Word | undefined): boolean {
  return isWaiting && mayMerge && (said === undefined || said === "go");
}

export const Row = memo(({ entry, isCurrent, isSelected, said, onToggle, onOpen }: Props): ReactNode => {
  const { id, number, title, warnings, repo, merge, isWaiting } = entry;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isCurrent) row.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const facts = [repo, plural(warnings.size.files, "file"), (merge === "conflicts" || merge === "fails") && merge];
  return (
    <li ref={row} className={isWaiting && !said ? "" : "dealt-with"}>
      <input
        type="checkbox"
        aria-label={`Select #${number}`}
        checked={isSelected}
        disabled={!maySelect(entry, said)}
        onChange={() => onToggle(entry)}
      />
      {/* A Link of the router's would have every row drawn again at each step. */}
      <a
        href={`/review/${id}`}
        aria-current={isCurrent || undefined}
        onClick={(event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          onOpen(id);
        }}
      >
        <span className="title">
          <span className="number">#{number}</span> {title}
        </span>
        <span className="about quiet">
          {said ? receiptOf(said) : isWaiting ? <Risk risk={warnings.risk} /> : "No longer waiting"}
          <span>{facts.filter(Boolean).join(" · ")}</span>
        </span>
      </a>
    </li>
  );
});
