// The message that notices become, whether it is sent or rewritten.

import type { Channel, Outgoing } from "../core/channel.ts";
import type { Config } from "../core/config-file.ts";
import type { Store } from "../store/store.ts";
import { compose } from "./compose.ts";
import type { Next } from "./due.ts";
import { accountOf } from "./whereabouts.ts";

export interface OutboxParts {
  store: Store;
  channels: Record<string, Channel | undefined>;
  config: Pick<Config, "publicUrl" | "people" | "timezone">;
  /** With nothing once a send has worked. */
  onTrouble(channel: string, problem?: string): void;
}

export async function messageFor(next: Next, { store, config }: OutboxParts): Promise<Outgoing> {
  const message = compose(next, config.publicUrl);
  const { channel } = message.address;
  const person = next.notices.find(({ callsFor }) => callsFor)?.callsFor;
  if (!person || channel === "api") return message;
  return { ...message, mention: await store.transact("work", (tx) => accountOf(tx, config.people, person, channel)) };
}
