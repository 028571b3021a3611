// What happens in a subscribed thread goes straight to its Worker, with no Router call.

import { roundOf } from "../changes/pull-news.ts";
import { inline, inlineAttachment } from "../context/window/inline.ts";
import { mayRead } from "../core/authority.ts";
import type { OnLines } from "../core/channel.ts";
import type { Event } from "../core/messages.ts";
import { originOf } from "../core/messages.ts";
import { lines } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, readerOf } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { howToReply, withComment } from "../work/replies.ts";
import { steerWork } from "../work/steer.ts";
import { isHome, subscribersOf } from "../work/subscriptions.ts";
import { shareWith } from "../work/writer.ts";
import { loadAttachments } from "./attachments.ts";
import { hunkOf } from "./review-threads.ts";

/** The work items that a member's message here reaches. A public Worker never hears the team. */
export async function hearersOf(tx: Tx, { thread, audience }: Event): Promise<Work[]> {
  return (await subscribersOf(tx, thread)).filter((work) =>
    isHome(work, thread)
      ? mayRead(work.origin.audience, audience) && work.state !== "stopped"
      : mayRead(readerOf(work), audience) && isOpen(work),
  );
}

/** `onLines` and `said` are what it was written under. They may quote the diff, so only the Worker of that pull request gets it. */
export async function passThrough(tx: Tx, event: Event, hearers: Work[], onLines?: OnLines, said = ""): Promise<void> {
  const attached = await loadAttachments(tx, event.id);
  for (const work of hearers) {
    const home = isHome(work, event.thread);
    const whose = event.sender.id === work.origin.person.id ? "who ordered this work" : "a member who did not order it";
    const round = home ? withComment(roundOf(work, "comment", originOf(event)), work, event, onLines) : work.round;
    const text = lines(
      `${event.senderName}, ${whose}, ${event.kind === "review" ? "reviews" : "writes"} ${home ? "on your pull request" : "in a thread that you follow"} (${event.thread}):`,
      inline(event.id, event.text),
      home && lines(hunkOf(onLines), said),
      ...attached.map(inlineAttachment),
    );
    const instructions = lines(
      home &&
        "Do what it asks, or say why not, and report `done` again. If it is not meant for you, report `done` with the text `nothing`.",
      howToReply(round, event),
    );
    await shareWith(tx, work, originOf(event));
    await steerWork(tx, work, { text, instructions, source: event.id, round });
  }
}
