import type { EventView, Status } from "../../api.ts";

/** Whether the viewer may have it forgotten, or take it back once it has been acted on. */
export function isTheirs(event: EventView | undefined, viewer: Status["person"] | undefined): boolean {
  return viewer !== undefined && (viewer.isOwner || event?.person === viewer.id);
}
