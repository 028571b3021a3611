// A notice is stored without the console's address, which may change. These add it on the way out. Pure.
import type { Notice } from "../core/messages.ts";

/** Stands where a long notice is cut. */
export function foldMark(id: Notice["id"]): string {
  return `(The rest: ${id})`;
}

/** Its work item's page, or else its own. */
export function pageOf({ id, work }: Notice, consoleUrl: string): string {
  return work ? `${consoleUrl}/work/${work}` : `${consoleUrl}/objects/${id}`;
}

export function linkedFoldMark(id: Notice["id"], consoleUrl: string): string {
  return `(The rest: ${consoleUrl}/objects/${id})`;
}

export function linked({ id, text }: Notice, consoleUrl: string): string {
  return text.replace(foldMark(id), () => linkedFoldMark(id, consoleUrl));
}
