// A reaction shows that a message was heard. It stands for the message's receipt, which is sent only if there can be none.

import type { Channel } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { EventId } from "../core/ids.ts";
import { log } from "../core/log.ts";
import { type Event, isEmail } from "../core/messages.ts";
import type { Store, Tx } from "../store/store.ts";
import { Sweeper } from "../store/sweeper.ts";

type Heard = Pick<Event, "address" | "post">;

/** In the transaction that acts on the message. */
export async function acknowledge(tx: Tx, { id, post, address }: Event): Promise<void> {
  if (!post || address.channel === "api" || isEmail(address)) return;
  await tx.db
    .insertInto("acknowledgements")
    .values({ event: id })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  tx.signal("acknowledgements");
}

export function startAcknowledging(store: Store, channels: Record<string, Channel | undefined>): Sweeper {
  return new Sweeper("Acknowledging messages", store, ["acknowledgements"], async () => {
    const owed = await store.transact("work", ({ db }) =>
      db
        .selectFrom("acknowledgements")
        .leftJoin("events", "events.id", "acknowledgements.event")
        .select(["event", "address", "post"])
        .orderBy("events.seq")
        .execute(),
    );
    const byChannel = Map.groupBy(owed, ({ address }) => address?.channel ?? "");
    await Promise.all(
      [...byChannel].map(async ([name, some]) => {
        for (const { event, address, post } of some) {
          const isShown = address !== null && (await react(channels[name], { address, post }));
          await store.transact("work", (tx) => settle(tx, event, isShown));
        }
      }),
    );
  });
}

/** It is tried once, since a late one is worth nothing. */
async function react(channel: Channel | undefined, { address, post }: Heard): Promise<boolean> {
  if (!channel?.acknowledge || !post || !address.room) return false;
  try {
    await channel.acknowledge({ ...address, room: address.room }, post);
    return true;
  } catch (error) {
    log.warn(`${address.channel}: a message got no reaction. ${messageOf(error)}`);
    return false;
  }
}

async function settle(tx: Tx, event: EventId, isShown: boolean): Promise<void> {
  await tx.db.deleteFrom("acknowledgements").where("event", "=", event).execute();
  const receipts = tx.db.updateTable("notices").where("replyTo", "=", event).where("isReceipt", "=", true);
  if (isShown) await receipts.set({ state: "sent" }).where("state", "=", "pending").execute();
  tx.signal("notices");
}
