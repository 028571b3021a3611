// Telegram keeps an update until a poll asks for a later one. So it holds the cursor, and Drover saves none.

import type { Api } from "grammy";
import type { Inbox } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { stayConnected } from "../common/connection.ts";
import { type Bot, LONG_POLL_SECONDS } from "./bot.ts";
import { falseEditFilter } from "./false-edits.ts";
import { arrivalOf } from "./updates.ts";

const WANTED = ["message", "edited_message", "channel_post", "edited_channel_post", "callback_query"] as const;
// Two programs that poll take turns at failing, so one good poll does not show that the other has stopped.
const CONFLICT_LASTS_MS = 180_000;

/** grammY's types name a polyfill of `AbortSignal`, but it takes the real one. */
type Signal = Parameters<Api["getMe"]>[0];

export function poll(bot: Bot, inbox: Inbox, stop: AbortSignal): void {
  const signal = stop as Signal;
  let conflictUntil = 0;

  async function pollUntilFailure(working: () => void): Promise<void> {
    const self = await bot.call((api) => api.getMe(signal));
    const sifted = falseEditFilter();
    let offset: number | undefined;
    // The first poll does not wait, so that health is known at once.
    for (let timeout = 0; !stop.aborted; timeout = LONG_POLL_SECONDS) {
      const updates = await bot.call((api) => api.getUpdates({ offset, timeout, allowed_updates: WANTED }, signal));
      if (updates.length > 0) await inbox.receive(updates.map((update) => sifted(arrivalOf(update, self, bot))));
      // No offset is kept once it has been confirmed: after a quiet week, ids start again at random.
      const last = updates.at(-1);
      offset = last && last.update_id + 1;
      if (Date.now() > conflictUntil) working();
      for (const { callback_query: press } of updates) {
        // This only stops the button's spinner, and fails for a press that has waited.
        if (press) bot.call((api) => api.answerCallbackQuery(press.id)).catch(() => {});
      }
    }
  }

  stayConnected("Telegram", inbox, stop, (working) =>
    pollUntilFailure(working).catch((error) => {
      if (error instanceof Refusal && error.code === "conflict") conflictUntil = Date.now() + CONFLICT_LASTS_MS;
      throw error;
    }),
  );
}
