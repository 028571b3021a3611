import { type ReactNode, useEffect, useRef } from "react";
import { type Button, Buttons } from "./Buttons.tsx";
import { forgetAnswer, isGiven, undoAnswer, useAnswer } from "./held-answers.ts";
import type { Standing } from "./SteadyList.tsx";

/** How long a card that is still on its list says what was done, before it offers its buttons again. */
const LINGER_MS = 2000;
const GONE = "This no longer waits for you.";

interface Props extends Standing {
  /** Under which its answer is held. */
  id: string;
  buttons: Button[];
  subject?: string;
  /** What it says once it is gone, if that was by other means than its buttons. */
  farewell?: string;
  link?: ReactNode;
  children?: ReactNode;
}

/** A card's buttons, and in their place what was done. It keeps its height, and Undo has a column where no button was. */
export function CardFoot({ id, buttons, subject, farewell = GONE, link, children, isGone, isNew }: Props): ReactNode {
  const answer = useAnswer(id);
  const foot = useRef<HTMLDivElement>(null);
  const outcome = isGiven(answer) ? answer.text : isGone ? farewell : undefined;
  const isOutdated = answer?.state === "sent" && !isGone;
  useEffect(() => {
    if (!isOutdated) return;
    const timer = setTimeout(forgetAnswer, LINGER_MS, id);
    return () => clearTimeout(timer);
  }, [id, isOutdated]);
  // The focus stays on the card, and not on Undo, which a second Enter would press.
  const keepingFocus = (act: () => void) => () => {
    foot.current?.focus({ preventScroll: true });
    act();
  };
  return (
    <div ref={foot} className="card-foot" tabIndex={-1} data-answered={outcome !== undefined}>
      <div className="offered">
        <Buttons
          buttons={buttons.map((button) => ({ ...button, press: keepingFocus(button.press) }))}
          subject={subject}
          isNew={isNew}
        />
      </div>
      <div className="done">
        <p role="status" title={outcome}>
          {outcome}
        </p>
      </div>
      <div className="corner">
        <span className="link">{link}</span>
        {answer?.state === "held" && (
          <button type="button" onClick={keepingFocus(() => undoAnswer(id))}>
            Undo
          </button>
        )}
      </div>
      {children && <div className="offered words">{children}</div>}
    </div>
  );
}
