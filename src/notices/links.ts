// A notice is stored without the console's address, which may change. These add it on the way out. Pure.
import type { Notice } from "../core/messages.ts";
import type { Outgoing } from "./channel.ts";

export type RemoteText = Pick<Outgoing, "text" | "file">;

/** Stands where a long notice is cut. */
export function foldMark(id: Notice["id"]): string {
  return `(The rest: ${id})`;
}

/** Its work item's page, or else its own. */
export function pageOf({ id, work }: Notice, consoleUrl: string): string {
  return work ? `${consoleUrl}/work/${work}` : `${consoleUrl}/objects/${id}`;
}

export function linked({ id, text }: Notice, consoleUrl: string): string {
  return text.replace(foldMark(id), () => `(The rest: ${consoleUrl}/objects/${id})`);
}

/** For a reader elsewhere. With no public address they could open no link, so what is cut goes along as a file. */
export function forRemoteReader(notice: Notice, publicUrl: string | undefined): RemoteText {
  const { id, text, details, work } = notice;
  if (publicUrl)
    return { text: work ? `${linked(notice, publicUrl)}\n\n${pageOf(notice, publicUrl)}` : linked(notice, publicUrl) };
  if (!details) return { text };
  return {
    text: text.replace(foldMark(id), "(The rest is in the attached file.)"),
    file: { name: `${id}.md`, content: details },
  };
}
