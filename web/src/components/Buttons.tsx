import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

/** Longer than the gap in a slow double tap. */
const SETTLE_MS = 1000;

export interface Button {
  label: string;
  className?: string;
  press(): void;
}

interface Props {
  buttons: Button[];
  /** What they act on, such as a commit. */
  subject?: string;
  isBusy?: boolean;
  /** They appear on a page that the person was already using. */
  isNew?: boolean;
}

/** A row that takes no press just after it has moved or changed its meaning, since that was aimed at something else. */
export function Buttons({ buttons, subject, isBusy = false, isNew = false }: Props): ReactNode {
  const row = useRef<HTMLDivElement>(null);
  const last = useRef(isNew ? "" : undefined);
  const [changes, setChanges] = useState(0);
  useLayoutEffect(() => {
    // One that is not drawn, as in a phone's other pane, has no place to move from.
    if (!row.current?.offsetParent) return;
    const now = JSON.stringify([
      row.current.offsetTop,
      row.current.offsetLeft,
      subject,
      buttons.map(({ label }) => label),
    ]);
    if (last.current !== undefined && last.current !== now) setChanges((before) => before + 1);
    last.current = now;
  });
  useLayoutEffect(() => {
    if (changes === 0) return;
    const timer = setTimeout(setChanges, SETTLE_MS, 0);
    return () => clearTimeout(timer);
  }, [changes]);

  const isOff = isBusy || changes > 0;
  return (
    <div ref={row} className="actions">
      {buttons.map(({ label, className, press }, place) => (
        <button
          // By place, and never `disabled`, so that the keyboard's focus stays when Pause becomes Resume.
          key={place}
          type="button"
          className={className}
          aria-disabled={isOff}
          onClick={() => !isOff && press()}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
