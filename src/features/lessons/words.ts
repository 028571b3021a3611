import { privateTo } from "../../core/authority.ts";
import { originOf } from "../../core/messages.ts";
import type { PlainWords } from "../../intake/common/hooks.ts";
import { study } from "./sitting.ts";
import { commissionLesson } from "./writing.ts";

/** "learn", "skip" and the like, and the single letter or digit that answers a question. They count only in private. */
export const studyWords: PlainWords = (line) => {
  const [, word, topic] =
    /^(learn|overview|answers|skip)(?: (?:now|(\S+)))?$/.exec(line) ?? /^\(?([a-d1-5])\)?$/.exec(line) ?? [];
  if (!word) return undefined;
  return async (tx, event) => {
    if (event.audience !== privateTo(event.sender)) return undefined;
    const origin = originOf(event);
    const cause = { kind: "event", id: event.id, origin, go: false, isTimer: false, tainted: false } as const;
    const reply = await study(tx, origin, { word, topic }, (wanted) => commissionLesson(tx, cause, wanted));
    return reply ? { reply } : undefined;
  };
};
