// A renamed repository stays the room that Drover's settings name. Polls reach it there by a redirect, while its
// webhooks bear the new name, so they are matched by its id. The id also shows when another takes the old name.
import { z } from "zod";
import type { Inbox } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import type { Self } from "./identity.ts";
import { Repository } from "./shapes.ts";

export const NumberedRepository = Repository.extend({
  id: z.number().optional(),
  permissions: z.object({ push: z.boolean().optional() }).nullish(),
});
export type NumberedRepository = z.infer<typeof NumberedRepository>;

/** Anybody can take a name that was given up. So another repository becomes the room only if it has let Drover in. */
export async function rememberRoom(inbox: Inbox, room: string, found: NumberedRepository, self: Self): Promise<void> {
  const id = String(found.id);
  // An App sees only the repositories where it is installed.
  const isLetIn = found.private || found.permissions?.push || self.login?.endsWith("[bot]");
  const isStrangers = !isLetIn && id !== ((await inbox.cursor(`id:${room}`)) ?? id);
  if (isStrangers !== (await isTakenOver(inbox, room))) await inbox.saveCursor(`taken:${room}`, String(isStrangers));
  if (isStrangers)
    throw new Refusal(
      "forbidden",
      `${room} is no longer the repository that Drover knew, so it is not read. If yours has moved, put its new name in config.yaml. If this one is yours, let Drover's account write to it.`,
    );
  await inbox.saveCursor(`id:${room}`, id);
  await inbox.saveCursor(`room:${id}`, room);
}

export async function isTakenOver(inbox: Inbox, room: string): Promise<boolean> {
  return (await inbox.cursor(`taken:${room}`)) === "true";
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
