import { describeSpan, zoneOf } from "../../core/time.ts";
import { getMeeting, takeReminders } from "../../intake/common/meetings.ts";
import type { Surroundings } from "../../intake/common/surroundings.ts";
import { receiveArrivals } from "../../intake/receive.ts";
import type { Tx } from "../../store/store.ts";
import { arrivalOf } from "./news.ts";

/** Makes an event of each meeting that is about to start. Returns when the next is due. */
export async function remindOfMeetings(tx: Tx, surroundings: Surroundings, now: Date): Promise<Date | undefined> {
  const { due, next } = await takeReminders(tx, now);
  for (const appointment of due) {
    const stored = await getMeeting(tx, appointment.meeting);
    if (!stored) continue;
    const when = describeSpan(appointment, zoneOf(surroundings.config, stored.person));
    await receiveArrivals(
      tx,
      [arrivalOf({ ...stored, when }, "reminder", appointment.start.toISOString())],
      surroundings,
    );
  }
  return next;
}
