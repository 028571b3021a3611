// Edits and deletions. An edit of what was acted on is heard as more; any other simply changes the text.

import { givesOrders } from "../core/authority.ts";
import type { Arrival } from "../core/channel.ts";
import type { ThreadId } from "../core/ids.ts";
import type { Event, Judgement } from "../core/messages.ts";
import { lines } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { findByPost, updateEvent } from "./common/events.ts";
import { forgetDeleted, forgetEditedOut } from "./forgetting/retractions.ts";
import { withdrawRequest } from "./routing.ts";

/** To be screened as a message of its own. */
interface Afterthought {
  text: string;
  thread: ThreadId;
  isAddressed: boolean;
}

export async function takeEdit(
  tx: Tx,
  edit: Event,
  { isAddressed = false }: Arrival,
): Promise<Judgement | Afterthought> {
  const versions = edit.post ? await findByPost(tx, edit.address, edit.post) : [];
  const [original, ...edits] = versions;
  // On a forge, a member may edit a stranger's text, which does not make it theirs.
  if (original?.sender.id !== edit.sender.id)
    return { verdict: "ignore", reason: "an edit of a message that is not known to be the editor's own" };
  const actedOn = versions.findLast(({ verdict }) => verdict === "request" || verdict === "passed");
  const lead = `Edited their message ${original.id}. It now reads:`;
  if ([edit.text, lines(lead, edit.text)].includes((actedOn ?? original).text) || original.verdict === "command") {
    return { verdict: "ignore", reason: "an edit that changes nothing that is still to be acted on" };
  }
  if (givesOrders(edit.sender)) await forgetEditedOut(tx, [original, ...edits], edit.text);
  if (actedOn)
    return { text: lines(lead, edit.text), thread: original.thread, isAddressed: actedOn.verdict === "request" };
  await updateEvent(tx, original, { text: edit.text });
  if (!isAddressed || !givesOrders(edit.sender) || original.verdict === "history")
    return { verdict: "ignore", reason: `it changed the text of ${original.id}` };
  await updateEvent(tx, original, { verdict: "ignore", reason: `${edit.id} replaced it` });
  return { text: edit.text, thread: original.thread, isAddressed };
}

/** People delete what they should not have pasted. Work that it has started goes on: stopping is said, not guessed. */
export async function takeDeletion(tx: Tx, deletion: Event): Promise<Judgement> {
  const [original, ...edits] = deletion.post ? await findByPost(tx, deletion.address, deletion.post) : [];
  if (!original) return { verdict: "ignore", reason: "it deleted a message that Drover never saw" };
  for (const version of [original, ...edits])
    if (await withdrawRequest(tx, version)) await updateEvent(tx, version, { verdict: "ignore" });
  await forgetDeleted(tx, [original, ...edits]);
  return { verdict: "ignore", reason: `it deleted ${original.id}` };
}
