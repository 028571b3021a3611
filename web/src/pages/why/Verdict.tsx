import { type ReactNode, useRef, useState } from "react";
import { api, type EventView, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { VERDICTS } from "./verdicts.ts";

const OVERRULINGS = [
  ["request", "Make it a request"],
  ["candidate", "Keep as a candidate"],
  ["ignore", "Ignore it"],
] as const;

interface Props {
  event: Pick<EventView, "verdict" | "reason" | "isShadow"> & { id: string };
  isTheirs: boolean;
  /** The page says what was done, since an overruled event may leave a filtered list. */
  onOverruled(said: string): void;
}

/** Overruling takes two steps, because a new event can push another's button under the pointer. */
export function Verdict({ event: { id, verdict, reason, isShadow }, isTheirs, onOverruled }: Props): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const overruling = useAction(async (to: (typeof OVERRULINGS)[number][0]) => {
    const { text } = await api("POST /events/:id/verdict", { params: { id }, body: { verdict: to } });
    setIsOpen(false);
    opener.current?.focus();
    onOverruled(text);
  });
  const { label, tone = "" } = VERDICTS[verdict];
  const wasActedOn = !isShadow && ["request", "command", "passed"].includes(verdict);
  return (
    <div className="verdict">
      <div className="ruling">
        <p>
          <span className={isShadow ? "state" : `state ${tone}`}>{label}</span>
          {isShadow && <span className="shadow">Shadow mode: only recorded</span>}
          <span className="quiet">{reason}</span>
        </p>
        {(isTheirs || !wasActedOn) && (
          <button
            ref={opener}
            type="button"
            className="plain"
            aria-expanded={isOpen}
            onClick={() => {
              setIsOpen(!isOpen);
              overruling.reset();
            }}
          >
            Overrule
          </button>
        )}
      </div>
      {isOpen && (
        <div className="actions">
          {/* A verdict that was only recorded can be made to count as it is. */}
          {OVERRULINGS.filter(([to]) => isShadow || to !== verdict).map(([to, words]) => (
            <button key={to} type="button" disabled={overruling.isPending} onClick={() => overruling.mutate(to)}>
              {words}
            </button>
          ))}
          {(isShadow || verdict !== "request") && (
            <span className="quiet">If you make this a request, Drover treats it as your own.</span>
          )}
        </div>
      )}
      <Problem error={overruling.error} />
    </div>
  );
}
