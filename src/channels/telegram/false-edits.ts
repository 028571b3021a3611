// Telegram may report a message's first reaction, such as Drover's own, as an edit by the message's author.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Arrival } from "../../core/channel.ts";

const MESSAGES_REMEMBERED = 5000;

/** Turns an edit that changes nothing into noise. Make a new one after a failure, when updates come again. */
export function falseEditFilter(): (arrival: Arrival) => Arrival {
  const seen = new LRUCache<string, string>({ max: MESSAGES_REMEMBERED });
  return (arrival) => {
    const { what, address, post, text, forwarded, files } = arrival;
    if (!post) return arrival;
    const id = `${address.room}:${post}`;
    const content = hash("sha256", JSON.stringify([text, forwarded, files]));
    const isFalse = what.kind === "edit" && seen.get(id) === content;
    seen.set(id, content);
    return isFalse
      ? { ...arrival, what: { kind: "noise", reason: "the message changed, but not its words" } }
      : arrival;
  };
}
