// A renamed repository stays the room that Drover's settings name. Polls reach it there by a redirect, while its
// webhooks bear the new name, so they are matched by its id.
import { z } from "zod";
import type { Inbox } from "../../core/channel.ts";
import { Repository } from "./shapes.ts";

export const NumberedRepository = Repository.extend({ id: z.number().optional() });
export type NumberedRepository = z.infer<typeof NumberedRepository>;

export async function rememberRoom(inbox: Inbox, room: string, id: number): Promise<void> {
  await inbox.saveCursor(`id:${room}`, String(id));
  await inbox.saveCursor(`room:${id}`, room);
}

export async function roomOfWebhook(inbox: Inbox, { id, full_name }: NumberedRepository): Promise<string> {
  const name = full_name.toLowerCase();
  const known = await inbox.cursor(`room:${id}`);
  if (!known || known === name) return name;
  const rooms = (await inbox.rooms()).map((room) => room.toLowerCase());
  // Another repository may have taken the old name since.
  const isStillIt = rooms.includes(known) && (await inbox.cursor(`id:${known}`)) === String(id);
  return isStillIt && !rooms.includes(name) ? known : name;
}
