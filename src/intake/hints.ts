import type { Event } from "../core/messages.ts";
import type { Tx } from "../store/store.ts";
import type { Hint } from "./common/hooks.ts";
import { intakeHooks } from "./common/hooks.ts";

export async function leaveHints(tx: Tx, hints: Hint[]): Promise<void> {
  if (hints.length > 0) for (const hooks of intakeHooks.in(tx)) await hooks.onHints?.(tx, hints);
}

/** What a candidate is, where no more is said. */
export function usualHint({ id, address }: Pick<Event, "id" | "address">): Hint {
  return { event: id, about: address.channel === "inbox" ? "question" : "bug" };
}
